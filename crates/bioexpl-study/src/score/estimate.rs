//! Intervals that reflect the number of patients.

use std::collections::BTreeMap;

use bioexpl_data::Seed;
use bioexpl_metrics::{corrected_resampled_t, mean, quantile};
use rand::Rng;
use rayon::prelude::*;

/// A metric, or a difference of two, on each test fold; with one test set, also on each bootstrap resample.
#[derive(Debug, Clone)]
pub(crate) struct Sampled {
    pub folds: Vec<Option<f64>>,
    pub resamples: Vec<Option<f64>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Estimate {
    pub mean: f64,
    /// The number of folds in which it is defined.
    pub folds: usize,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Two-sided, against zero.
    pub p: Option<f64>,
}

impl Sampled {
    /// Paired by fold and by resample.
    pub fn minus(&self, other: &Self) -> Self {
        let subtract = |a: &[Option<f64>], b: &[Option<f64>]| {
            a.iter().zip(b).map(|(a, b)| Some((*a)? - (*b)?)).collect()
        };
        Self {
            folds: subtract(&self.folds, &other.folds),
            resamples: subtract(&self.resamples, &other.resamples),
        }
    }

    /// By the percentile bootstrap if there are resamples, and otherwise by the corrected resampled t.
    pub fn estimate(&self, test_to_train: f64) -> Option<Estimate> {
        let [folds, resamples] =
            [&self.folds, &self.resamples].map(|values| values.iter().flatten().copied().collect::<Vec<_>>());
        let (mean, count) = (mean(&folds).ok()?, folds.len());
        if self.resamples.is_empty() {
            let test = corrected_resampled_t(&folds, test_to_train).ok();
            let (low, high, p) =
                (test.map(|test| test.low), test.map(|test| test.high), test.map(|test| test.p));
            return Some(Estimate { mean, folds: count, low, high, p });
        }
        let tail = |sign: f64| resamples.iter().filter(|&&value| value * sign <= 0.0).count();
        let p = (2.0 * (1 + tail(1.0).min(tail(-1.0))) as f64 / (1 + resamples.len()) as f64).min(1.0);
        let (low, high) = (quantile(&resamples, 0.025).ok(), quantile(&resamples, 0.975).ok());
        Some(Estimate { mean, folds: count, low, high, p: Some(p) })
    }
}

/// Bootstrap resamples of `rows` rows. Rows of one group are drawn together.
pub(crate) fn resamples(
    rows: usize,
    groups: Option<Vec<&String>>,
    seed: Seed,
) -> impl IndexedParallelIterator<Item = Vec<usize>> {
    let mut members = BTreeMap::<_, Vec<usize>>::new();
    for row in 0..rows {
        members.entry(groups.as_ref().map(|groups| groups[row]).ok_or(row)).or_default().push(row);
    }
    let members: Vec<Vec<usize>> = members.into_values().collect();
    // A large cohort's interval is narrow, and its resamples are slow.
    let count = if rows > 10_000 { 250 } else { 1000 };
    (0..count).into_par_iter().map(move |resample| {
        let mut rng = seed.child("bootstrap", resample).rng();
        (0..members.len()).flat_map(|_| &members[rng.random_range(0..members.len())]).copied().collect()
    })
}
