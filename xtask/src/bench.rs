//! `cargo xtask bench`: provides the peers and our binary, and leaves the timing to the `benches` package.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::{env, fs, io, process, thread};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use crate::setup::Device;
use crate::{setup, workspace};

#[derive(clap::Args)]
#[command(
    after_help = "The peers are installed with pip on first use (several gigabytes), and cached. To use \
                        an interpreter that has benches/requirements.txt, name it in BIOEXPL_PEER_PYTHON."
)]
pub struct Options {
    /// Jobs of docs/performance.md, such as distance, kal, ig and cox-nnet [default: all]
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    /// Threads for both sides [default: 1, and beside a GPU one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where both sides train; only the jobs that train run on a GPU
    #[arg(long, value_enum, default_value_t)]
    device: Device,
    /// Sizes in place of the job's usual ones, such as 777x33
    #[arg(long, value_name = "SIZE,...", value_delimiter = ',')]
    sizes: Vec<String>,
    /// The folder that holds tcga/LUAD and biomarkers [default: BIOEXPL_DATA]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let (shell, on_gpu) = (Shell::new()?, options.device == Device::Cuda);
    if on_gpu {
        setup::run(true)?;
    }
    let [bioexpl, benches] = setup::build(&["--bins"], [("bioexpl", "bin"), ("benches", "bin")])?;
    let usual_threads = if on_gpu { thread::available_parallelism()? } else { NonZeroUsize::MIN };
    let mut bench = shell
        .cmd(benches)
        .arg("--bioexpl")
        .arg(bioexpl)
        .args(&options.jobs)
        .args(options.sizes.iter().flat_map(|size| ["--size", size]))
        .args(["--threads", &options.threads.unwrap_or(usual_threads).to_string()])
        .args(["--device", if on_gpu { "cuda" } else { "cpu" }])
        .arg("--peer-script")
        .arg(workspace::root().join("benches/time_peers.py"));
    if let Some(data) = options.data.clone().or_else(|| path_variable("BIOEXPL_DATA")) {
        ensure!(data.is_dir(), "{} is not a folder; check --data or BIOEXPL_DATA", data.display());
        bench = bench.arg("--data").arg(data);
    }
    let python = path_variable("BIOEXPL_PEER_PYTHON").map_or_else(cached_peers, Ok)?;
    let status = process::Command::from(bench.arg("--python").arg(python)).status()?;
    ensure!(status.success(), "the benchmark did not finish");
    Ok(())
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The interpreter of a virtual environment that has the peers, made or brought up to date if need be.
fn cached_peers() -> Result<PathBuf> {
    let (cache, requirements) = (setup::cache_folder()?, workspace::root().join("benches/requirements.txt"));
    let folder = cache.join("peers");
    let (python, installed) = (folder.join("bin/python"), folder.join("installed.txt"));
    fs::create_dir_all(&cache)?;
    let lock = fs::File::create(cache.join("peers.lock"))?;
    lock.lock()?;

    let wanted =
        fs::read(&requirements).with_context(|| format!("cannot read {}", requirements.display()))?;
    if !python.exists() || !fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        eprintln!("Installing the peers in {}. Later runs will reuse them.", folder.display());
        install(process::Command::new("python3").args(["-m", "venv", "--clear"]).arg(&folder))?;
        install(process::Command::new(&python).args(["-m", "pip", "install", "-r"]).arg(&requirements))?;
        // Written last, so that an interrupted installation is done again.
        fs::write(installed, wanted)?;
    }
    Ok(python)
}

fn install(step: &mut process::Command) -> Result<()> {
    let status = step.stdout(io::stderr()).status();
    ensure!(
        status.is_ok_and(|status| status.success()),
        "{step:?} failed; install Python with venv and pip, or name an interpreter that has the peers in \
         BIOEXPL_PEER_PYTHON"
    );
    Ok(())
}
