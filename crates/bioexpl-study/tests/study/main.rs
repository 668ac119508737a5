//! Studies, their folders, saved models and scores.

mod design;
mod devices;
mod folders;
mod models;
mod multiomics;
mod real_cohorts;
mod scoring;

use bioexpl_data::simulate::{Planted, Planting, expression};
use bioexpl_data::{Block, Classes, Cohort, GeneList, Outcome, Seed};
use bioexpl_report::Results;
use bioexpl_study::{Machine, Settings, Study};
use clap::Parser;
use ndarray::Array2;

fn planted(samples: usize, genes: usize, seed: u64) -> Planted {
    let (names, block) = expression(samples, genes, Seed(seed)).unwrap();
    Planting { listed: 20, causal: 8, risk_sd: 1.5 }.plant(names, block, Seed(seed)).unwrap()
}

/// The planted cohort under each kind of outcome.
fn outcomes(planted: &Planted) -> [Cohort; 3] {
    let labels: Vec<&str> =
        planted.risk.iter().map(|&risk| if risk > 1.0 { "ill" } else { "well" }).collect();
    let with = |outcome| {
        Cohort::new(planted.cohort.samples().to_vec(), planted.cohort.blocks().to_vec(), outcome).unwrap()
    };
    let targets = planted.risk.iter().map(|risk| 100.0 + 10.0 * risk).collect();
    [
        planted.cohort.clone(),
        with(Outcome::Classes(Classes::new(&labels))),
        with(Outcome::Continuous(targets)),
    ]
}

/// One repeat without random lists, unless `flags` say otherwise.
fn settings(flags: &str) -> Settings {
    let brief = ["--repeats=1", "--random-lists=0"]
        .into_iter()
        .filter(|flag| !flags.contains(&flag[..flag.len() - 2]));
    Settings::parse_from(["study"].into_iter().chain(brief).chain(flags.split_whitespace()))
}

fn run(cohort: &Cohort, lists: &[GeneList], flags: &str) -> Results {
    Study::new(cohort, lists, &settings(flags)).unwrap().run(&Machine::default(), &|_| true).unwrap()
}

fn mean_of(results: &Results, model: &str, strategy: &str, metric: &str) -> f64 {
    let mut rows = results.summary.iter();
    rows.find(|row| (&*row.model, &*row.strategy, &*row.metric) == (model, strategy, metric)).unwrap().mean
}

fn with_values(block: &Block, values: Array2<f32>) -> Block {
    Block::new(block.name(), block.features().to_vec(), values).unwrap()
}

/// An error with its causes, as the command line prints it.
fn message(error: &dyn std::error::Error) -> String {
    error.source().map_or(error.to_string(), |source| format!("{error}: {}", message(source)))
}
