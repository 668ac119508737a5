//! Jobs that time the whole `bioexpl` command, start-up, reading and writing included.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::{ResourceUsage, Wait4};

use crate::jobs::{Times, dimensions};
use crate::peers::Peer;
use crate::timing::best_time;
use crate::{Options, peers};

/// The peer's size for one fit on LUAD: training and validation rows, genes, curated genes and epochs.
pub const LUAD: &str = "400x19452x147x200";

/// Four repeats of five folds, with one guided network each.
pub const FITS: u32 = 20;
const PLAIN_FITS: &str =
    "--strategies bioexpl --validation single --folds 5 --repeats 4 --patience 0 --random-lists 0";
const PAPER_NETWORK: &str = "--models mlp --lambda 0.1 --hidden 100,10,4 --optimiser adam --learning-rate 0.01 \
                             --batch-size 32 --dropout 0 --weight-decay 0 --start pytorch --transform raw";
/// The number of the peer's fits that the default study is set against.
const STUDY_BUDGET: u32 = 40;

/// The files of features, outcome and genes.
pub type Files = [PathBuf; 3];

/// `size` is the number of epochs.
pub fn simulation(size: &str, options: &Options) -> Times {
    let ([epochs], folder) = (dimensions(size)?, tempfile::tempdir()?);
    let files = simulate("paper", folder.path(), options)?;
    let settings = format!("{PLAIN_FITS} {PAPER_NETWORK} --epochs {epochs}");
    let ours = study(&files, &settings, options.threads, options)?;
    Ok((ours, peers::fastest("simulation", size, options)?.times(FITS)))
}

/// The flags of a study of [`FITS`] guided fits.
pub fn guided_fits(model: &str, epochs: usize) -> String {
    format!("{PLAIN_FITS} --models {model} --lambda 0.001 --epochs {epochs}")
}

/// Only the epochs of `size` can be chosen.
pub fn network(model: &str, size: &str, options: &Options) -> Times {
    let ([shape @ .., epochs], [luad_shape @ .., _]) = (dimensions::<4>(size)?, dimensions::<4>(LUAD)?);
    ensure!(shape == luad_shape, "this job runs on LUAD, so its size can differ from {LUAD} only in epochs");
    let ours = study(&luad(options)?, &guided_fits(model, epochs), options.threads, options)?;
    Ok((ours, peers::fastest(model, size, options)?.times(FITS)))
}

/// Every model, strategy and random list of a study with no flag, against a few plain Cox-nnet fits.
pub fn default_study(size: &str, options: &Options) -> Times {
    ensure!(size == LUAD, "this job runs on LUAD, whose size is {LUAD}");
    let ours = study(&luad(options)?, "", options.threads, options)?;
    Ok((ours, peers::fastest("cox-nnet", size, options)?.times(STUDY_BUDGET)))
}

/// A study without random lists on `size` threads, against itself on one.
pub fn threads(size: &str, options: &Options) -> Times {
    let [threads] = dimensions(size)?;
    let time = |threads| study(&luad(options)?, "--random-lists 0", threads, options);
    Ok((time(threads)?, Peer { name: "one-thread".to_owned(), seconds: time(1)? }))
}

/// Writes a cohort in `folder`.
pub fn simulate(kind: &str, folder: &Path, options: &Options) -> Result<Files> {
    let cohort = folder.join("cohort");
    run(bioexpl(options)?.arg("simulate").args(kind.split_whitespace()).arg("--out").arg(&cohort), folder)?;
    Ok(["features.tsv", "outcome.tsv", "genes.txt"].map(|name| cohort.join(name)))
}

pub fn luad(options: &Options) -> Result<Files> {
    Ok([
        options.data_file("tcga/LUAD/expression.tsv.gz")?,
        options.data_file("tcga/LUAD/survival.tsv")?,
        options.data_file("biomarkers/LUAD.txt")?,
    ])
}

fn bioexpl(options: &Options) -> Result<Command> {
    Ok(Command::new(options.bioexpl.as_ref().context("this job needs --bioexpl")?))
}

pub fn study(
    [features, outcome, genes]: &Files,
    settings: &str,
    threads: usize,
    options: &Options,
) -> Result<f64> {
    let (mut peak_bytes, mut processor_seconds) = (0, f64::INFINITY);
    let seconds = best_time(|| {
        // A new folder each time, or the second run would find its results already there.
        let (folder, mut study) = (tempfile::tempdir()?, bioexpl(options)?);
        study.arg("study").args(settings.split_whitespace()).args(["--threads", &threads.to_string()]);
        study.args(["--device", options.device_name()]);
        study.arg("--features").arg(features).arg("--outcome").arg(outcome).arg("--genes").arg(genes);
        let usage = run(study.arg("--out").arg(folder.path().join("study")), folder.path())?;
        peak_bytes = peak_bytes.max(usage.maxrss);
        processor_seconds = processor_seconds.min((usage.utime + usage.stime).as_secs_f64());
        Ok(())
    })?;
    eprintln!(
        "our study took {processor_seconds:.1} s of processor time, and {} MiB at its peak",
        peak_bytes >> 20
    );
    Ok(seconds)
}

/// Keeps the command's messages in `folder`, to show them if it fails.
fn run(command: &mut Command, folder: &Path) -> Result<ResourceUsage> {
    let log = folder.join("log");
    let child = command.stdout(Stdio::null()).stderr(File::create(&log)?).spawn();
    let end = child.with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    ensure!(end.status.success(), "{command:?} failed ({}):\n{}", end.status, fs::read_to_string(log)?);
    Ok(end.rusage)
}
