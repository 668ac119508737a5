use std::ffi::OsString;
use std::path::{PathBuf, absolute};

use anyhow::{Result, anyhow, bail};
use bioexpl_io::IoError;
use bioexpl_study::{Destination, Shard};
use clap::Parser;

use super::Command;
use crate::{Cli, config};

/// Join the shards of a study into its results. It reads the study's input files again
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bioexpl merge shards/1 shards/2 shards/3 --out results
  bioexpl merge shards/* --out results -- --features moved/rna.tsv.gz --outcome moved/survival.tsv")]
pub struct Options {
    /// The folders that `bioexpl study --shard` wrote
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    /// Options of `bioexpl study` that name input files which have moved. All paths then start from here
    #[arg(last = true, value_name = "MOVED")]
    moved: Vec<OsString>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let ran_in = Shard::check_set(&self.shards)?;
        let shards = self.shards.iter().map(absolute).collect::<Result<Vec<_>, _>>()?;
        let mut arguments = ["bioexpl", "study", "--config"].map(OsString::from).to_vec();
        arguments.extend([
            shards[0].join(Shard::RECORD).into(),
            "--out".into(),
            absolute(&self.destination.out)?.into(),
        ]);
        arguments.extend(self.destination.force.then(|| "--force".into()));
        // Input paths are recorded as typed. Where they no longer hold from there, they may from here.
        if let Some(folder) = ran_in.filter(|_| self.moved.is_empty()) {
            std::env::set_current_dir(folder)?;
        }
        arguments.extend(self.moved);
        let Command::Study(study) = Cli::parse_from(config::expand(arguments)?).command else {
            bail!("expected a study")
        };
        study.run_or_merge(&shards).map_err(|error| match error.is::<IoError>() {
            true => anyhow!(
                "cannot merge without the input files that the shards read: {error:#}\n\
                 If they have moved, name them after `--`, as in `-- --features NEW_PATH`"
            ),
            false => error,
        })
    }
}
