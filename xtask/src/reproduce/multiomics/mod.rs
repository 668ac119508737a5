//! The experiments of the BioGraphAI paper, whose own figures cannot be compared: it names no task and no split.

mod cohorts;
mod files;
mod measure;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::cohorts::find_cohorts;
pub use self::measure::measure;
pub use self::tables::compare;

/// Starts the name of each of this part's items in `results.tsv`.
pub const ITEM: &str = "multiomics";
const SEEDS: u64 = 3;
const SIMULATED: &str = "simulated";

const FULL: &str = "biographai";
const RIVALS: [&str; 3] = ["ridge", "elastic-net", "mlp"];
/// The paper's three, of which `ackr` holds its weak supervision, and our own addition.
const ABLATIONS: [&str; 4] = ["fusion", "pathways", "ackr", "linear-path"];
const MISSING_PERCENTS: [u32; 6] = [0, 10, 20, 30, 40, 50];
const SOFT_LABELS: [&str; 3] = ["informative", "absent", "random"];
/// Two rankings of pathways are compared on this many of their first.
const TOP_PATHWAYS: usize = 10;

/// Every figure, by cohort, condition and metric, with a value for each seed.
#[derive(Debug, Default)]
pub struct Measured {
    cohorts: Vec<String>,
    values: BTreeMap<[String; 3], Vec<f64>>,
}

impl Measured {
    fn add(&mut self, cohort: &str, condition: &str, metric: &str, value: f64) {
        self.values.entry([cohort, condition, metric].map(String::from)).or_default().push(value);
    }

    fn get(&self, cohort: &str, condition: &str, metric: &str) -> &[f64] {
        self.values.get(&[cohort, condition, metric].map(String::from)).map_or(&[], Vec::as_slice)
    }
}
