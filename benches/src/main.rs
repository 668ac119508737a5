//! Times each job beside its peers, and prints one row per size with the fastest of them.

mod binding;
mod biographai;
mod command;
mod fits;
mod jobs;
mod kernels;
mod library;
mod paths;
mod peers;
mod scale;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bioexpl_nn::Engine;
use bioexpl_study::{Device, Machine};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::jobs::{JOBS, Job};
use crate::peers::Peer;

/// Run this through `cargo xtask bench`, which provides the paths.
#[derive(Clone, Parser)]
struct Options {
    #[arg(value_name = "JOB", value_parser = PossibleValuesParser::new(JOBS.iter().map(|job| job.name)))]
    jobs: Vec<String>,
    #[arg(long = "size")]
    sizes: Vec<String>,
    #[arg(long)]
    threads: usize,
    #[arg(long, value_enum, default_value_t)]
    device: Device,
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

    fn machine(&self) -> Machine {
        Machine { threads: self.threads.try_into().ok(), device: self.device }
    }

    fn engine(&self) -> Result<Engine> {
        Ok(self.machine().engine()?)
    }

    fn device_name(&self) -> &'static str {
        if self.device == Device::Cuda { "cuda" } else { "cpu" }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(options.sizes.is_empty() || options.jobs.len() == 1, "--sizes needs exactly one job");
    options.engine()?;
    rayon::ThreadPoolBuilder::new().num_threads(options.threads).use_current_thread().build_global()?;
    timing::settle_allocator();
    tch::set_num_threads(options.threads.try_into()?);

    println!("job\tsize\tours\tpeer\tpeer_seconds\tratio");
    for job in JOBS {
        let suits_device = job.on_gpu || options.device != Device::Cuda;
        if options.jobs.iter().any(|name| name == job.name) {
            ensure!(suits_device, "{} runs on the CPU alone", job.name);
        } else if !options.jobs.is_empty() || !suits_device || job.on_request {
            continue;
        } else if job.needs_data && options.data.is_none() {
            eprintln!("{}: skipped, as it needs --data or BIOEXPL_DATA", job.name);
            continue;
        }
        compare(job, &options).with_context(|| format!("cannot time {}", job.name))?;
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
