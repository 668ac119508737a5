//! One file for each subcommand.

mod apply;
mod fetch;
mod genes;
mod inspect;
mod merge;
mod pathway_files;
mod score;
mod simulate;
mod study;
mod train;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use bioexpl_io::PriorRequest;
use bioexpl_report::{Results, write_report};
use bioexpl_study::ModelKind;
use clap::{CommandFactory, Subcommand};

use crate::output::say;

#[derive(Subcommand)]
pub enum Command {
    Study(Box<study::Options>),
    Merge(merge::Options),
    Train(Box<train::Options>),
    Predict(apply::Predict),
    Explain(apply::Explain),
    Score(score::Options),
    Inspect(Box<inspect::Options>),
    Genes(genes::Options),
    Fetch(fetch::Options),
    Simulate(simulate::Options),
    /// Redraw a study's report.html and figures from its tables
    Report {
        /// The folder of a finished study
        dir: PathBuf,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Study(options) => options.run(),
            Self::Merge(options) => options.run(),
            Self::Train(options) => options.run(),
            Self::Predict(options) => options.run(),
            Self::Explain(options) => options.run(),
            Self::Score(options) => options.run(),
            Self::Inspect(options) => options.run(),
            Self::Genes(options) => options.run(),
            Self::Fetch(options) => options.run(),
            Self::Simulate(options) => options.run(),
            Self::Report { dir } => {
                write_report(&Results::read(&dir)?, &dir)?;
                say(format_args!("Report: {}", dir.join("report.html").display()));
                Ok(())
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "bioexpl", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}

/// Whether BioGraphAI is among the chosen models, or is the default.
pub fn uses_unlabelled(models: &[ModelKind], priors: &PriorRequest) -> bool {
    models.contains(&ModelKind::Biographai)
        || models.is_empty() && (priors.pathways.is_some() || priors.network.is_some())
}
