use std::ffi::OsString;
use std::path::{PathBuf, absolute};

use anyhow::{Result, bail};
use bioexpl_study::{Destination, Shard};
use clap::Parser;

use super::Command;
use crate::{Cli, config};

/// Join the shards of a study into its results. It reads the study's input files again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bioexpl merge shards/1 shards/2 shards/3 --out results")]
pub struct Options {
    /// The folders that `bioexpl study --shard` wrote
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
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
        // Input paths are recorded as typed. Where that folder is gone, they may still hold from here.
        if ran_in.is_dir() {
            std::env::set_current_dir(ran_in)?;
        }
        let Command::Study(study) = Cli::try_parse_from(config::expand(arguments)?)?.command else {
            bail!("expected a study")
        };
        study.run_or_merge(&shards)
    }
}
