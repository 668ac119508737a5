//! Times each job beside its peers, and prints one row per size with the fastest of them.

mod biographai;
mod command;
mod fits;
mod jobs;
mod kernels;
mod paths;
mod peers;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::jobs::{JOBS, Job};
use crate::peers::Peer;

/// Run this through `cargo xtask bench`, which provides the paths.
#[derive(Parser)]
struct Options {
    #[arg(value_name = "JOB", value_parser = PossibleValuesParser::new(JOBS.iter().map(|job| job.name)))]
    jobs: Vec<String>,
    #[arg(long = "size")]
    sizes: Vec<String>,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    #[arg(long)]
    python: PathBuf,
    #[arg(long)]
    peer_script: PathBuf,
    #[arg(long)]
    data: Option<PathBuf>,
    #[arg(long)]
    bioexpl: Option<PathBuf>,
}

impl Options {
    /// A file in the data folder.
    fn data_file(&self, name: &str) -> Result<PathBuf> {
        let file = self.data.as_ref().context("this job needs --data or BIOEXPL_DATA")?.join(name);
        ensure!(file.is_file(), "{} is missing; check --data or BIOEXPL_DATA", file.display());
        Ok(file)
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(options.sizes.is_empty() || options.jobs.len() == 1, "--sizes needs exactly one job");
    rayon::ThreadPoolBuilder::new().num_threads(options.threads).use_current_thread().build_global()?;
    timing::settle_allocator();
    tch::set_num_threads(options.threads.try_into()?);

    println!("job\tsize\tours\tpeer\tpeer_seconds\tratio");
    for job in JOBS {
        let named = options.jobs.iter().any(|name| name == job.name);
        if options.jobs.is_empty() && job.needs_data && options.data.is_none() {
            eprintln!("{}: skipped, as it needs --data or BIOEXPL_DATA", job.name);
        } else if named || options.jobs.is_empty() {
            compare(job, &options).with_context(|| format!("cannot time {}", job.name))?;
        }
    }
    Ok(())
}

fn compare(job: &Job, options: &Options) -> Result<()> {
    let chosen: Vec<&str> = options.sizes.iter().map(String::as_str).collect();
    let sizes = if chosen.is_empty() { job.sizes } else { &chosen };
    let mut log_ratios = 0.0;
    for size in sizes {
        // The two sides take turns, so that a change in the machine's load tends to reach both.
        let (ours, Peer { name, seconds }) = (job.time)(size, options)?;
        println!("{}\t{size}\t{ours:.3e}\t{name}\t{seconds:.3e}\t{:.2}", job.name, seconds / ours);
        log_ratios += (seconds / ours).ln();
    }
    if sizes.len() > 1 {
        eprintln!("{}: geometric mean ratio {:.2}", job.name, (log_ratios / sizes.len() as f64).exp());
    }
    Ok(())
}
