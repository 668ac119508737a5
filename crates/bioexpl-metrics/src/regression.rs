//! Scores of predicted numbers.

use crate::error::{Result, check_column, check_defined, check_finite};
use crate::standard_deviation;

/// The mean squared error, Σ (truth − predicted)² / n.
pub fn mse(truth: &[f64], predicted: &[f64]) -> Result<f64> {
    check_finite("target", truth)?;
    check_column("prediction", predicted, truth.len())?;
    check_defined(!truth.is_empty(), "the mean squared error", "there are no rows")?;
    Ok(truth.iter().zip(predicted).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / truth.len() as f64)
}

/// 1 - (squared error) / (squared error of the mean of `truth`). It is negative for a model worse than that
/// mean, and undefined for a constant target.
///
/// ```
/// assert_eq!(bioexpl_metrics::r_squared(&[1.0, 2.0, 3.0], &[1.0, 2.0, 4.0])?, 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn r_squared(truth: &[f64], predicted: &[f64]) -> Result<f64> {
    let error = mse(truth, predicted)?;
    check_defined(truth.iter().any(|&value| value != truth[0]), "R squared", "the target is constant")?;
    let rows = truth.len() as f64;
    Ok(1.0 - error * rows / (standard_deviation(truth)?.powi(2) * (rows - 1.0)))
}
