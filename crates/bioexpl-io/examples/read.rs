//! Reads a cohort with the options of `bioexpl study`, and prints what was understood.
//!
//! `cargo run --release -p bioexpl-io --features clap --example read -- --features X --outcome Y`

use std::process::ExitCode;

use bioexpl_io::{CohortRequest, read_cohort};
use clap::Parser;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    request: CohortRequest,
    /// Print every value
    #[arg(long)]
    values: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let loaded = match read_cohort(&options.request) {
        Ok(loaded) => loaded,
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    };
    loaded.notes.iter().for_each(|note| eprintln!("{note}"));
    println!("{} samples, {} features", loaded.cohort.samples().len(), loaded.cohort.features().count());
    if options.values {
        println!("{:#?}\n{:#?}", loaded.cohort, loaded.lists.iter().map(|l| &l.genes).collect::<Vec<_>>());
    }
    ExitCode::SUCCESS
}
