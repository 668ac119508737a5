//! The survival study: Tables 1 and 2, Figure 3, and notes S2 and S3.

mod claims;
mod cohorts;
mod figures;
mod measure;
mod tables;
#[cfg(test)]
mod tests;
mod trend;

use anyhow::Result;
use bioexpl_report::words::{counted, grouped};

pub use self::cohorts::find_cohorts;
pub use self::measure::measure;
use super::comparison::{Comparison, Estimate};
use super::overhead::Overhead;
use super::scores::{BASELINE, BIOEXPL, Scores, average};

pub const FEW_REPEATS: usize = 2;

/// In the order of the paper's tables.
const COHORTS: [&str; 10] =
    ["LIHC", "BRCA", "COAD", "LUSC", "SKCM", "LUAD", "LAML", "KIRC", "KIRP", "GBMLGG"];
/// The cohort of Figures 3b and 3c.
const SHOWCASE: &str = "LIHC";
const NETWORKS: [&str; 3] = ["cox-nnet", "deepsurv", "aesurv"];
const STRATEGIES: [&str; 4] = [BASELINE, "filtering", "weighting", BIOEXPL];
/// The lambdas of Figure 3c.
const LAMBDAS: [f64; 6] = [1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0];
/// How many genes Figure 3b counts among.
const TOP: usize = 100;
/// With fewer genes, a cohort is a panel, where the paper has whole transcriptomes.
const WHOLE_TRANSCRIPTOME: usize = 10_000;

pub struct Measured {
    cohorts: Vec<Cohort>,
    /// One for each network, if [`SHOWCASE`] is among the cohorts.
    showcase: Vec<Showcase>,
    /// The cohort that was timed, and each network's cost on it.
    overhead: (&'static str, Vec<Overhead>),
}

struct Cohort {
    name: &'static str,
    patients: usize,
    genes: usize,
    /// The curated genes that it measures.
    curated: usize,
    ridge: Scores,
    /// In the order of [`NETWORKS`].
    networks: Vec<Network>,
}

/// One network's C-indices on one cohort.
struct Network {
    name: &'static str,
    /// In the order of [`STRATEGIES`].
    strategies: [Scores; 4],
    /// BioExPL with a random list.
    random: Scores,
    /// BioExPL with cosine similarity.
    cosine: Scores,
}

/// What Figures 3b and 3c show of one network.
struct Showcase {
    network: &'static str,
    /// Curated genes in the top, without and with BioExPL.
    baseline_top: usize,
    bioexpl_top: usize,
    /// In one repeat: the curated list's genes in the top, and the median random list's.
    control_top: (usize, f64),
    /// The C-index at each of [`LAMBDAS`], with each list.
    curated_path: Vec<Scores>,
    random_path: Vec<Scores>,
}

impl Measured {
    fn repeats(&self) -> usize {
        self.cohorts[0].ridge.repeats()
    }

    fn cohort(&self, name: &str) -> Option<&Cohort> {
        self.cohorts.iter().find(|cohort| cohort.name == name)
    }

    /// The cohorts that are like the paper's.
    fn whole(&self) -> Vec<&Cohort> {
        self.cohorts.iter().filter(|cohort| cohort.is_whole()).collect()
    }
}

impl Cohort {
    fn is_whole(&self) -> bool {
        self.genes >= WHOLE_TRANSCRIPTOME
    }

    /// The first cell of its row in a table.
    fn label(&self) -> String {
        let name = format!("{}{}", self.name, if self.is_whole() { "" } else { " (panel)" });
        let (patients, genes) = (grouped(self.patients), grouped(self.genes));
        format!("{name}\n{patients} patients, {genes} genes, {} curated", self.curated)
    }

    fn estimate(&self, value: impl Into<Estimate>) -> Estimate {
        Estimate { size: Some((self.patients, self.genes)), ..value.into() }
    }
}

impl Network {
    fn baseline(&self) -> &Scores {
        &self.strategies[0]
    }

    fn bioexpl(&self) -> &Scores {
        &self.strategies[3]
    }

    /// BioExPL's gain in C-index, in percent of the baseline's.
    fn gain(&self) -> f64 {
        100.0 * (self.bioexpl().mean() / self.baseline().mean() - 1.0)
    }
}

pub fn compare(measured: &Measured, comparison: &mut Comparison) -> Result<()> {
    let (cohorts, repeats) =
        (counted(measured.cohorts.len(), "TCGA cohort"), counted(measured.repeats(), "repeat"));
    comparison.scope.push(format!("{cohorts}, {repeats}"));
    let claims = claims::judge(measured, comparison)?;
    comparison.claims.extend(claims);
    for section in
        [tables::strategies, tables::random_lists, trend::section, figures::showcase, tables::notes]
    {
        let section = section(measured, comparison)?;
        comparison.sections.push(section);
    }
    Ok(())
}
