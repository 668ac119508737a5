//! The simulation study: Figure 2, with notes S2 and S3 on the same data.

mod claims;
mod figures;
mod measure;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use anyhow::Result;
use bioexpl_report::words::counted;

pub use self::measure::measure;
use super::comparison::Comparison;
use super::overhead::Overhead;
use super::scores::Scores;

/// The fewest with which the paper's test can reach p < 0.01.
pub const FEW_REPEATS: usize = 5;

/// Zero is the baseline.
const LAMBDAS: [f64; 6] = [0.0, 0.001, 0.01, 0.1, 1.0, 10.0];
/// The place in [`LAMBDAS`] at which the paper quotes importance.
const QUOTED: usize = 3;

/// The guided features, the one that interacts with them, the independent one, and the irrelevant ones.
const GROUPS: [(&str, RangeInclusive<usize>); 4] =
    [("x1-x3", 1..=3), ("x4", 4..=4), ("x5", 5..=5), ("x6-x100", 6..=100)];

/// The test MSE at each of [`LAMBDAS`].
type Curve = Vec<Scores>;

pub struct Measured {
    last_epoch: Curve,
    best_epoch: Curve,
    /// At each lambda, for the last epoch.
    collapses: Vec<Collapses>,
    /// At each lambda, the mean importance of each of [`GROUPS`].
    importance: Vec<[f64; 4]>,
    /// The last epoch on each data set, from the one above. These and the next two have fewer repeats.
    data_sets: Vec<Curve>,
    /// The last epoch on data generated as the paper's text says.
    text_form: Curve,
    /// The last epoch under cosine similarity, at each lambda but zero.
    cosine: Vec<Scores>,
    overhead: Vec<Overhead>,
}

/// The paper's network ends in four ReLU units. When all of them die, it predicts one value for every sample.
#[derive(Clone, Copy)]
struct Collapses {
    /// The share of fits in which that happened.
    share: f64,
    /// The mean error of the other fits.
    error_of_rest: f64,
}

impl Measured {
    fn repeats(&self) -> usize {
        self.last_epoch[0].repeats()
    }

    /// Each lambda but zero, with its Euclidean and cosine scores on the same folds.
    fn geometries(&self) -> impl Iterator<Item = (f64, &Scores, &Scores)> {
        let pairs = self.data_sets[0][1..].iter().zip(&self.cosine);
        LAMBDAS[1..].iter().zip(pairs).map(|(lambda, (euclidean, cosine))| (*lambda, euclidean, cosine))
    }
}

pub fn compare(measured: &Measured, comparison: &mut Comparison) -> Result<()> {
    comparison.scope.push(format!("Simulation, {}", counted(measured.repeats(), "repeat")));
    let claims = claims::judge(measured, comparison)?;
    comparison.claims.extend(claims);
    for section in [figures::error, figures::importance, figures::data_sets, figures::notes] {
        let section = section(measured, comparison)?;
        comparison.sections.push(section);
    }
    Ok(())
}

fn lambda_cell(lambda: f64) -> String {
    format!("lambda={lambda}")
}
