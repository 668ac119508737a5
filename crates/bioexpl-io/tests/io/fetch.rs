//! Downloads, from a server that each test starts.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use bioexpl_io::{Fetcher, IoError, Progress, Resource, read_cohort};

use crate::server::{Answer, Server};
use crate::support::*;

struct Setup {
    folder: Folder,
    server: Server,
    fetcher: Fetcher,
}

impl Setup {
    fn new(answers: Vec<Answer>) -> Self {
        let (folder, server) = (Folder::new(), Server::start(answers));
        let (mirror, cache) = (Some(server.address.clone()), folder.path().join("cache"));
        let fetcher = Fetcher { mirror, pause: Duration::ZERO, ..Fetcher::new(cache) };
        Self { folder, server, fetcher }
    }

    fn fetch(&self, resource: &Resource) -> Result<PathBuf, IoError> {
        self.fetcher.fetch(resource, &mut |_| ())
    }

    #[track_caller]
    fn assert_nothing_kept(&self) {
        assert_eq!(self.fetcher.cache.read_dir().unwrap().count(), 0);
        assert_eq!(self.folder.path().read_dir().unwrap().count(), 1);
    }
}

fn study() -> Resource {
    Resource::Study("s".into())
}

#[test]
fn a_file_is_downloaded_once_with_its_checksum() {
    let mut setup = Setup::new(vec![Answer::Body(b"abc".into()), Answer::Body(b"new".into())]);
    let mut received = 0;
    let mut count =
        |progress: Progress<'_>| received += if let Progress::Received(bytes) = progress { bytes } else { 0 };
    let path = setup.fetcher.fetch(&Resource::GeneTable, &mut count).unwrap();
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), received), ("abc", 3));
    assert_eq!(
        fs::read_to_string(path.with_file_name("SHA256SUMS")).unwrap(),
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  hgnc_complete_set.txt\n"
    );
    assert_eq!(setup.fetch(&Resource::GeneTable).unwrap(), path);
    assert_eq!(setup.server.requests(), ["/hgnc_complete_set.txt"]);

    fs::write(&path, "edited").unwrap();
    assert_refused(setup.fetch(&Resource::GeneTable), "has changed since it was downloaded");
    setup.fetcher.refresh = true;
    assert_eq!(fs::read_to_string(setup.fetch(&Resource::GeneTable).unwrap()).unwrap(), "new");
}

#[test]
fn passing_faults_are_retried() {
    let body = gzip(FEATURES);
    let short = body[..body.len() - 4].to_vec();
    let setup = Setup::new(vec![
        Answer::Status(503),
        Answer::Cut(body.clone()),
        Answer::Body(short),
        Answer::Body(body.clone()),
    ]);
    assert_eq!(fs::read(setup.fetch(&Resource::Ctd).unwrap()).unwrap(), body);
}

#[test]
fn a_failure_leaves_no_file() {
    let cut = || Answer::Cut(FEATURES.into());
    for (answers, message) in [
        (vec![cut(), cut(), cut(), cut()], "not downloaded in 4 attempts"),
        (vec![Answer::Status(404)], "does not offer this file (status 404)"),
        (vec![Answer::Body(b"<html>Are you human?".into())], "a web page"),
        (
            vec![Answer::Body(gzip(FEATURES)), Answer::Status(403)],
            "protein.info.v12.0.txt.gz: the server does not",
        ),
    ] {
        let (count, setup) = (answers.len(), Setup::new(answers));
        assert_refused(setup.fetch(&Resource::String), message);
        assert_eq!(setup.server.requests().len(), count);
        setup.assert_nothing_kept();
    }
}

#[test]
fn a_silent_server_times_out() {
    let mut setup = Setup::new(vec![Answer::Stall(FEATURES.into())]);
    (setup.fetcher.timeout, setup.fetcher.attempts) = (Duration::from_millis(200), 1);
    assert_refused(setup.fetch(&Resource::Ctd), "timeout");
    setup.assert_nothing_kept();
}

#[test]
fn a_study_is_unpacked_ready_to_read() {
    let files = [("./s/data_rppa.txt", FEATURES), ("s/data_clinical_patient.txt", OUTCOME)];
    let setup = Setup::new(vec![Answer::Body(gzip(tar(&files)))]);
    let folder = setup.fetch(&study()).unwrap();
    assert_eq!(setup.server.requests(), ["/s.tar.gz"]);
    assert!(folder.ends_with("cbioportal/s") && folder.join("data_rppa.txt").is_file());
    assert_usual(read_cohort(&request(folder, None)), "a fetched study");
}

#[test]
fn nothing_leaves_the_studys_folder() {
    let outside = Folder::new();
    let absolute = outside.path().join("a").display().to_string();
    for name in ["../../a", "s/../../../a", &absolute] {
        let setup = Setup::new(vec![Answer::Body(gzip(tar(&[("s/data.txt", "1"), (name, "2")])))]);
        assert_refused(setup.fetch(&study()), "is unsafe");
        setup.assert_nothing_kept();
    }
    let link = format!("-> {}", outside.path().display());
    let setup = Setup::new(vec![Answer::Body(gzip(tar(&[("s/link", &link), ("s/link/a", "2")])))]);
    assert!(!setup.fetch(&study()).unwrap().join("link").is_symlink());
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
    assert_refused(setup.fetch(&Resource::Study("../s".into())), "only letters, digits");
}
