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
use bioexpl_report::page::Page;
use bioexpl_report::{Results, write_report};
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
    #[command(after_help = "Example:\n  bioexpl report results")]
    Report {
        /// The folder of a finished study
        dir: PathBuf,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Examples:
  source <(bioexpl completions bash)
  bioexpl completions fish > ~/.config/fish/completions/bioexpl.fish")]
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
                say(format_args!("Report: {}", dir.join(Page::FILE).display()));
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
