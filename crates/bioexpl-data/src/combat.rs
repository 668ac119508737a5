//! ComBat (Johnson, Li and Rabinovic 2007), fitted on some rows and applicable to others.

use std::collections::BTreeMap;

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, Axis};
use serde::{Deserialize, Serialize};

use crate::DataError;
use crate::error::expect_length;

/// sva's relative change at which the empirical Bayes estimates have converged.
const CONVERGED: f64 = 1e-4;
const MOST_ITERATIONS: usize = 1000;

/// The parametric empirical Bayes correction of one table, without covariates, as in sva's `ComBat`.
///
/// Missing values stay missing. A feature that is constant within a batch is left alone. If any batch has a single
/// sample, only means are adjusted.
///
/// ```
/// # use bioexpl_data::ComBat;
/// let values = ndarray::array![[1.0, 4.0, 2.0], [2.0, 6.0, 2.5], [3.0, 5.0, 4.0], [6.0, 9.0, 3.0]];
/// let combat = ComBat::fit(values.view(), &[Some("a"), Some("a"), Some("a"), Some("b")])?;
/// let mut sample = values.row(3).to_owned();
/// combat.apply("b", sample.view_mut());
/// assert!((sample[0] - 3.147026).abs() < 1e-5);
/// # Ok::<(), bioexpl_data::DataError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ComBat {
    /// For each batch, each feature's (factor, shift).
    corrections: BTreeMap<String, Vec<(f32, f32)>>,
}

/// Of the values that are present.
#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    mean: f64,
    /// Summed squares about the mean.
    squares: f64,
}

impl Moments {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let present = values.filter(|value| !value.is_nan());
        let count = present.clone().count() as f64;
        let mean = present.clone().sum::<f64>() / count.max(1.0);
        Self { count, mean, squares: present.map(|value| (value - mean).powi(2)).sum() }
    }

    fn variance(self) -> f64 {
        if self.count > 1.0 { self.squares / (self.count - 1.0) } else { f64::NAN }
    }
}

impl ComBat {
    /// Fits on samples by features. Samples without a batch, or without any value, play no part.
    pub fn fit(values: ArrayView2<'_, f32>, batches: &[Option<&str>]) -> Result<Self, DataError> {
        expect_length("the batch column", batches.len(), values.nrows())?;
        let members = members(values, batches);
        let means_only = members.values().any(|rows| rows.len() == 1);
        let moments_of = |rows: &Vec<usize>| -> Vec<Moments> {
            let of = |column: ArrayView1<'_, f32>| Moments::of(column.iter().map(|&value| f64::from(value)));
            values.select(Axis(0), rows).columns().into_iter().map(of).collect()
        };
        let moments: Vec<Vec<Moments>> = members.values().map(moments_of).collect();

        // Each feature's grand mean and pooled standard deviation; NaN for one that is left alone.
        let pool = |feature: usize| {
            let own = || moments.iter().map(|batch| batch[feature]);
            let count: f64 = own().map(|batch| batch.count).sum();
            let sd = (own().map(|batch| batch.squares).sum::<f64>() / count).sqrt();
            let usable = sd > 0.0 && own().all(|batch| batch.count < 2.0 || batch.squares > 0.0);
            let mean = own().map(|batch| batch.count * batch.mean).sum::<f64>() / count;
            (mean, if usable && members.len() > 1 { sd } else { f64::NAN })
        };
        let pooled: Vec<(f64, f64)> = (0..values.ncols()).map(pool).collect();
        let correct = |batch: &Vec<Moments>| {
            let standardise = |(own, &(mean, sd)): (&Moments, &(f64, f64))| Moments {
                count: own.count,
                mean: if own.count > 0.0 { (own.mean - mean) / sd } else { f64::NAN },
                squares: own.squares / (sd * sd),
            };
            let standard: Vec<Moments> = batch.iter().zip(&pooled).map(standardise).collect();
            let (locations, variances) = shrink(&standard, means_only);
            let correction = |(feature, &(mean, sd)): (usize, &(f64, f64))| {
                let factor = variances[feature].sqrt().recip();
                let shift = mean - factor * (mean + sd * locations[feature]);
                let (factor, shift) = (factor as f32, shift as f32);
                if factor.is_finite() && shift.is_finite() { (factor, shift) } else { (1.0, 0.0) }
            };
            pooled.iter().enumerate().map(correction).collect()
        };
        let corrections =
            members.keys().map(|&name| name.to_owned()).zip(moments.iter().map(correct)).collect();
        Ok(Self { corrections })
    }

    /// The batches of one sample, which keep [`Self::fit`] from adjusting variances.
    pub fn lone_batches<'a>(values: ArrayView2<'_, f32>, batches: &[Option<&'a str>]) -> Vec<&'a str> {
        members(values, batches)
            .into_iter()
            .filter(|(_, rows)| rows.len() == 1)
            .map(|(batch, _)| batch)
            .collect()
    }

    /// The batches that it was fitted on.
    pub fn batches(&self) -> impl Iterator<Item = &str> {
        self.corrections.keys().map(String::as_str)
    }

    /// Corrects one sample of `batch`. A sample of an unknown batch stays as it is.
    pub fn apply(&self, batch: &str, mut sample: ArrayViewMut1<'_, f32>) {
        for (value, (factor, shift)) in
            sample.iter_mut().zip(self.corrections.get(batch).into_iter().flatten())
        {
            *value = *value * factor + shift;
        }
    }
}

/// Each batch's rows that have any value.
fn members<'a>(values: ArrayView2<'_, f32>, batches: &[Option<&'a str>]) -> BTreeMap<&'a str, Vec<usize>> {
    let mut members = BTreeMap::<_, Vec<usize>>::new();
    for (row, (values, batch)) in values.rows().into_iter().zip(batches).enumerate() {
        if let Some(batch) = batch.filter(|_| values.iter().any(|value| !value.is_nan())) {
            members.entry(batch).or_default().push(row);
        }
    }
    members
}

/// One batch's location and variance of each standardised feature, shrunk towards those of the others.
fn shrink(features: &[Moments], means_only: bool) -> (Array1<f64>, Array1<f64>) {
    let mut locations: Array1<f64> = features.iter().map(|feature| feature.mean).collect();
    let mut variances: Array1<f64> = features.iter().map(|feature| feature.variance()).collect();
    let (of_locations, of_variances) =
        (Moments::of(locations.iter().copied()), Moments::of(variances.iter().copied()));
    // With a single feature there is no prior to borrow from.
    if of_locations.count < 2.0 {
        return (
            locations,
            variances.mapv(|variance| if means_only || variance.is_nan() { 1.0 } else { variance }),
        );
    }
    let location = |own: f64, count: f64, variance: f64| {
        let trust = of_locations.variance() * count;
        (trust * own + variance * of_locations.mean) / (trust + variance)
    };
    if means_only {
        // sva counts every batch as one sample here.
        return (locations.mapv(|own| location(own, 1.0, 1.0)), Array1::ones(features.len()));
    }
    let (mean, spread) = (of_variances.mean, of_variances.variance().max(1e-12));
    let (shape, rate) = (2.0 + mean * mean / spread, mean + mean.powi(3) / spread);
    variances.mapv_inplace(|variance| if variance.is_nan() { 1.0 } else { variance });
    for _ in 0..MOST_ITERATIONS {
        let mut change = 0.0_f64;
        for ((own, old_location), old_variance) in features.iter().zip(&mut locations).zip(&mut variances) {
            let new_location = location(own.mean, own.count, *old_variance);
            let squares = own.squares + own.count * (own.mean - new_location).powi(2);
            let new_variance = (0.5 * squares + rate) / (0.5 * own.count + shape - 1.0);
            change = change.max((new_location / *old_location - 1.0).abs());
            change = change.max((new_variance / *old_variance - 1.0).abs());
            (*old_location, *old_variance) = (new_location, new_variance);
        }
        if change < CONVERGED {
            break;
        }
    }
    (locations, variances)
}
