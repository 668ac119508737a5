//! Files in a temporary folder, and short ways to read and check them.

use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};

use bioexpl_data::{Block, Outcome};
use bioexpl_io::{CohortRequest, FeatureRequest, IoError, Loaded, LoadedFeatures, Note, read_cohort};

/// Four patients, whom most tests share.
pub const FEATURES: &str = "sample,TP53,EGFR,KRAS\nP1,1.5,0,7\nP2,0,2.25,0\nP3,3,0,0.125\nP4,0,0,1234.5\n";
pub const OUTCOME: &str = "sample,time,event\nP1,5.5,1\nP2,8,0\nP3,12,1\nP4,20,0\n";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn request(&self, features: impl AsRef<[u8]>, outcome: impl AsRef<[u8]>) -> CohortRequest {
        request(self.write("features.txt", features), Some(self.write("outcome.txt", outcome)))
    }
}

pub fn request(features: impl AsRef<Path>, outcome: Option<PathBuf>) -> CohortRequest {
    let mut request = CohortRequest::default();
    request.features.features = vec![features.into()];
    request.outcome.outcome = outcome;
    request
}

pub fn read(features: impl AsRef<[u8]>, outcome: impl AsRef<[u8]>) -> Result<Loaded, IoError> {
    read_with(features, outcome, |_, _| ())
}

pub fn read_with(
    features: impl AsRef<[u8]>,
    outcome: impl AsRef<[u8]>,
    change: impl FnOnce(&mut CohortRequest, &Folder),
) -> Result<Loaded, IoError> {
    let folder = Folder::new();
    let mut request = folder.request(features, outcome);
    change(&mut request, &folder);
    read_cohort(&request)
}

pub fn read_alone(path: impl AsRef<Path>) -> Result<LoadedFeatures, IoError> {
    bioexpl_io::read_features(&FeatureRequest { features: vec![path.into()], ..Default::default() }, &[])
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Names are written as they are, even those that a careful writer would refuse.
pub fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let link = content.strip_prefix("-> ");
        if let Some(target) = link {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        let content = if link.is_some() { "" } else { content };
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A block as `EGFR 0 2.25; TP53 1.5 NaN`.
pub fn show(block: &Block) -> String {
    let values = block.values();
    let columns = block.features().iter().zip(values.columns()).map(|(feature, values)| {
        values.iter().fold(feature.name.clone(), |text, value| format!("{text} {value}"))
    });
    columns.collect::<Vec<_>>().join("; ")
}

pub fn values(loaded: &Loaded) -> String {
    show(&loaded.cohort.blocks()[0])
}

/// Each sample's survival as `P1 5; P2 8+`, where `+` marks censoring.
pub fn survival(loaded: &Loaded) -> String {
    let Outcome::Survival(survival) = loaded.cohort.outcome() else { panic!("not survival") };
    let rows = loaded.cohort.samples().iter().zip(survival.times()).zip(survival.events());
    let rows = rows.map(|((name, time), event)| format!("{name} {time}{}", if *event { "" } else { "+" }));
    rows.collect::<Vec<_>>().join("; ")
}

/// Checks that the cohort is that of [`FEATURES`] and [`OUTCOME`].
#[track_caller]
pub fn assert_usual(loaded: Result<Loaded, IoError>, case: &str) {
    let loaded = loaded.unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_eq!(values(&loaded), "EGFR 0 2.25 0 0; KRAS 7 0 0.125 1234.5; TP53 1.5 0 3 0", "{case}");
    assert_eq!(survival(&loaded), "P1 5.5; P2 8+; P3 12; P4 20+", "{case}");
}

#[track_caller]
pub fn assert_noted(notes: &[Note], text: &str) {
    assert!(notes.iter().any(|note| note.to_string().contains(text)), "no {text:?} in {notes:#?}");
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, IoError>, text: &str) {
    let message = result.expect_err(text).to_string();
    assert!(message.contains(text), "no {text:?} in {message:?}");
}
