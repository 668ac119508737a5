//! The command line: parse, call, print. It is a library so that the Python package can offer it too.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let words = ["bioexpl", "simulate", "paper", "--out"].map(Into::into);
//! assert_eq!(bioexpl::run([&words[..], &[folder.path().into()]].concat()), 0);
//! assert!(folder.path().join("features.tsv").is_file());
//! # Ok::<(), std::io::Error>(())
//! ```

mod commands;
mod config;
mod formats;
mod inputs;
mod output;
mod progress;
mod training;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
pub use inputs::{SampleRequest, read_inputs};
pub use training::Training;

/// Does a list of known genes improve a patient model?
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// A TOML file of options, such as a study's own study.toml. Options given here take precedence
    #[arg(long, global = true, value_name = "FILE", help_heading = "Options")]
    config: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Try it without data of your own:
  bioexpl simulate survival --out demo
  bioexpl study --features demo/features.tsv --outcome demo/outcome.tsv --genes demo/genes.txt --out demo/study

Results are for research, not for clinical decisions.";

/// Runs the command, whose own name is the first of `arguments`, and returns its exit status.
///
/// Help and bad usage end the process.
pub fn run(arguments: Vec<OsString>) -> u8 {
    match config::expand(arguments).and_then(|arguments| Cli::parse_from(arguments).command.run()) {
        Err(error) if !output::is_closed_pipe(&error) => {
            output::say(format_args!("error: {error:#}"));
            1
        }
        _ => 0,
    }
}
