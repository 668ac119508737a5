//! Adjusted p-values for a family of tests.

use crate::error::{Result, check_probabilities};
use crate::ranks::Ranking;

/// Holm's adjusted p-values, in the order given. They bound the chance of any false rejection.
///
/// ```
/// assert_eq!(bioexpl_metrics::holm(&[0.04, 0.01])?, [0.04, 0.02]);
/// # Ok::<(), bioexpl_metrics::MetricError>(())
/// ```
pub fn holm(p: &[f64]) -> Result<Vec<f64>> {
    let mut adjusted = vec![0.0; p.len()];
    let mut floor = 0.0_f64;
    for (smaller, test) in ascending(p)?.into_iter().enumerate() {
        floor = floor.max(p[test] * (p.len() - smaller) as f64).min(1.0);
        adjusted[test] = floor;
    }
    Ok(adjusted)
}

/// Benjamini and Hochberg's adjusted p-values, in the order given. They bound the false discovery rate.
pub fn benjamini_hochberg(p: &[f64]) -> Result<Vec<f64>> {
    let mut adjusted = vec![0.0; p.len()];
    let mut ceiling = 1.0_f64;
    for (smaller, test) in ascending(p)?.into_iter().enumerate().rev() {
        ceiling = ceiling.min(p[test] * (p.len() as f64 / (smaller + 1) as f64));
        adjusted[test] = ceiling;
    }
    Ok(adjusted)
}

fn ascending(p: &[f64]) -> Result<Vec<usize>> {
    check_probabilities("p-value", p, p.len())?;
    Ok(Ranking::new(p).ties().flatten().collect())
}
