//! Jobs that time the whole `bioexpl` command, start-up and reading included.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::Options;
use crate::timing::best_time;

/// The peer's size for one fit on LUAD: training and validation rows, genes, curated genes and epochs.
pub const LUAD: &str = "400x19452x147x200";

/// Four repeats of five folds, with one network each.
pub const FITS: u32 = 20;

const SETTINGS: &str = "--models cox-nnet --strategies bioexpl --lambda 0.001 --validation single --folds 5 \
                        --repeats 4 --epochs 200 --patience 0 --random-lists 0";

pub fn cox_nnet(size: &str, options: &Options) -> Result<f64> {
    ensure!(size == LUAD, "this job runs on LUAD, whose size is {LUAD}");
    let features = options.data_file("tcga/LUAD/expression.tsv.gz")?;
    let outcome = options.data_file("tcga/LUAD/survival.tsv")?;
    let genes = options.data_file("biomarkers/LUAD.txt")?;
    let program = options.bioexpl.as_ref().context("this job needs --bioexpl")?;

    let mut peak_bytes = 0;
    let seconds = best_time(|| {
        // A new folder each time, or the second run would find its results already there.
        let folder = tempfile::tempdir()?;
        let log = folder.path().join("log");
        let mut study = Command::new(program);
        study.arg("study").args(SETTINGS.split(' ')).args(["--threads", &options.threads.to_string()]);
        study.arg("--features").arg(&features).arg("--outcome").arg(&outcome).arg("--genes").arg(&genes);
        study.arg("--out").arg(folder.path().join("study")).stdout(Stdio::null()).stderr(File::create(&log)?);
        let end = study.spawn().with_context(|| format!("cannot run {}", program.display()))?.wait4()?;
        ensure!(end.status.success(), "the study failed ({}):\n{}", end.status, fs::read_to_string(log)?);
        peak_bytes = peak_bytes.max(end.rusage.maxrss);
        Ok(())
    })?;
    eprintln!("cox-nnet: {FITS} fits on each side; our peak memory was {} MiB", peak_bytes >> 20);
    Ok(seconds)
}
