use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use bioexpl_study::{Destination, Machine, Progress, Provenance, Study, StudyError};

use crate::{planted, settings};

const FLAGS: &str = "--epochs 20 --random-lists 15";

fn run_in(
    out: &Path,
    flags: &str,
    threads: usize,
    watch: &(dyn Fn(Progress) -> bool + Sync),
) -> Result<(), StudyError> {
    let planted = planted(60, 100, 0);
    let study =
        Study::new(&planted.cohort, &[planted.informative], &settings(&flags.replace("--force", "")))?;
    let destination = Destination { out: out.to_owned(), force: flags.contains("--force") };
    let machine = Machine { threads: threads.try_into().ok(), ..Machine::default() };
    study.run_in(&destination, &Provenance::default(), &machine, watch).map(drop)
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of = |path: PathBuf| {
        if path.is_dir() {
            files(&path)
        } else {
            [(path.file_name().unwrap().into(), fs::read(&path).unwrap())].into()
        }
    };
    paths.flat_map(of).collect()
}

#[test]
fn threads_and_interruptions_change_no_file() {
    let [one, three, resumed] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [whole, rest] = [0, 0].map(AtomicU64::new);
    run_in(one.path(), FLAGS, 1, &|now| whole.fetch_max(now.total, Ordering::Relaxed) < u64::MAX).unwrap();
    run_in(three.path(), FLAGS, 3, &|_| true).unwrap();
    assert!(matches!(
        run_in(resumed.path(), FLAGS, 1, &|now| 4 * now.done < 3 * now.total),
        Err(StudyError::Stopped)
    ));
    fs::write(resumed.path().join("unfinished/arms-0"), b"cut short").unwrap();
    run_in(resumed.path(), FLAGS, 2, &|now| rest.fetch_max(now.total, Ordering::Relaxed) < u64::MAX).unwrap();

    assert!(3 * rest.into_inner() < 2 * whole.into_inner(), "finished work was done again");
    assert!(files(one.path()).contains_key(Path::new("report.html")));
    assert!(files(one.path()) == files(three.path()) && files(one.path()) == files(resumed.path()));
    run_in(one.path(), FLAGS, 1, &|_| panic!("a finished study ran again")).unwrap();
}

#[test]
fn another_study_is_neither_mixed_in_nor_overwritten_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let run = |flags| run_in(folder.path(), flags, 1, &|_| true);
    assert!(run_in(folder.path(), "--models ridge", 1, &|now| 2 * now.done < now.total).is_err());
    assert!(matches!(run("--models ridge --seed 1"), Err(StudyError::OtherStudy(_))));
    run("--models ridge").unwrap();
    let before = files(folder.path());
    assert!(matches!(run("--models ridge --seed 1"), Err(StudyError::OtherStudy(_))));
    assert!(files(folder.path()) == before);
    run("--models ridge --seed 1 --force").unwrap();
    assert!(files(folder.path()) != before);
}

#[test]
fn a_study_is_replaced_only_by_a_finished_one_and_a_users_figures_stay() {
    let (folder, fresh) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let run = |flags| run_in(folder.path(), flags, 1, &|_| true);
    run("--epochs 3").unwrap();
    fs::write(folder.path().join("figures/mine.svg"), "mine").unwrap();
    let before = files(folder.path());
    assert!(run("--dropout 2 --force").is_err());
    assert!(files(folder.path()) == before);

    let other = "--models ridge --strategies baseline";
    assert!(run_in(folder.path(), &format!("{other} --force"), 1, &|now| 2 * now.done < now.total).is_err());
    let interrupted = files(folder.path());
    assert!(before.iter().all(|(name, contents)| interrupted[name] == *contents));
    run("--epochs 3").unwrap();
    assert!(files(folder.path()) == interrupted);

    run(other).unwrap();
    run_in(fresh.path(), other, 1, &|_| true).unwrap();
    fs::write(fresh.path().join("figures/mine.svg"), "mine").unwrap();
    assert!(files(folder.path()) == files(fresh.path()));
}

#[test]
fn a_users_own_files_are_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("outcome.tsv"), "mine").unwrap();
    assert!(matches!(run_in(folder.path(), "--force", 1, &|_| true), Err(StudyError::InTheWay(_))));
    assert_eq!(files(folder.path()), [("outcome.tsv".into(), b"mine".to_vec())].into());
}

#[test]
fn a_study_stops_within_an_arm() {
    let (folder, calls) = (tempfile::tempdir().unwrap(), AtomicU64::new(0));
    let only_at_first = |_| calls.fetch_add(1, Ordering::Relaxed) == 0;
    let endless = run_in(folder.path(), "--epochs 100000000000 --patience 0", 1, &only_at_first);
    assert!(matches!(endless, Err(StudyError::Stopped)));
}

#[test]
fn a_second_run_on_a_folder_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let second_is_refused =
        |_| matches!(run_in(folder.path(), "--models ridge", 1, &|_| true), Err(StudyError::Busy(_)));
    run_in(folder.path(), "--models ridge", 1, &second_is_refused).unwrap();
}

#[test]
fn a_failed_start_does_not_claim_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run_in(folder.path(), "--learning-rate 1e6", 1, &|_| true).is_err());
    run_in(folder.path(), "--models ridge", 1, &|_| true).unwrap();
}
