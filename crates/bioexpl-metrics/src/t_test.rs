//! Student's t for paired scores, plain or corrected for overlapping training sets.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::{Result, check_column, check_finite, check_parameter};
use crate::{mean, standard_deviation};

/// A mean with its 95% interval, tested against zero.
///
/// Values that are all equal give an interval of no width, with p = 1 if they are zero and p = 0 otherwise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TTest {
    /// The mean.
    pub mean: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// Lower end of the 95% interval.
    pub low: f64,
    /// Upper end of the 95% interval.
    pub high: f64,
    /// The t statistic, on n - 1 degrees of freedom.
    pub statistic: f64,
    /// The two-sided p-value.
    pub p: f64,
}

/// The paired t-test of `first - second`, for independent pairs: t = mean / (sd / √n), of the differences.
pub fn paired_t(first: &[f64], second: &[f64]) -> Result<TTest> {
    corrected_resampled_t(&differences(first, second)?, 0.0)
}

/// The corrected resampled t of Nadeau and Bengio (2003), for one score or paired difference per fold.
///
/// The variance of the mean of n values is (1 / n + `test_to_train`) s², so the interval does not shrink to
/// nothing as repeats grow. For k-fold cross-validation, the ratio of test to training rows is 1 / (k - 1).
///
/// ```
/// let gains = [0.02, 0.05, -0.01, 0.04, 0.03];
/// let test = bioexpl_metrics::corrected_resampled_t(&gains, 1.0 / 4.0)?;
/// assert!(test.low < 0.0 && test.p > 0.05);
/// # Ok::<(), bioexpl_metrics::MetricError>(())
/// ```
pub fn corrected_resampled_t(values: &[f64], test_to_train: f64) -> Result<TTest> {
    let valid = (0.0..f64::INFINITY).contains(&test_to_train);
    check_parameter(valid, "the ratio of test to training rows", test_to_train, "finite and not negative")?;
    let (mean, count) = (mean(values)?, values.len());
    let standard_error = standard_deviation(values)? * (1.0 / count as f64 + test_to_train).sqrt();
    let statistic = if mean == 0.0 { 0.0 } else { mean / standard_error };
    let margin = student(count - 1).inverse_cdf(0.975) * standard_error;
    let p = two_sided_p(statistic, count - 1);
    Ok(TTest { mean, standard_error, low: mean - margin, high: mean + margin, statistic, p })
}

fn differences(first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
    check_finite("the first sample", first)?;
    check_column("the second sample", second, first.len())?;
    Ok(first.iter().zip(second).map(|(a, b)| a - b).collect())
}

pub(crate) fn two_sided_p(statistic: f64, freedom: usize) -> f64 {
    2.0 * student(freedom).sf(statistic.abs())
}

fn student(freedom: usize) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom as f64).expect("callers check for enough values")
}
