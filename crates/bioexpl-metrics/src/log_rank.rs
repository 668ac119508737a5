//! The log-rank test.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::Survival;
use crate::error::{Result, check_defined, check_length, check_limit};

/// Bounds the covariance matrix, whose size is the square of this.
const MAX_GROUPS: usize = 100;

/// The outcome of a log-rank test.
#[derive(Debug, Clone, PartialEq)]
pub struct LogRank {
    /// The chi-squared statistic.
    pub statistic: f64,
    /// One less than the number of groups that were at risk at an event.
    pub degrees_of_freedom: usize,
    /// The p-value.
    pub p: f64,
    /// Events in each group.
    pub observed: Vec<usize>,
    /// Events expected in each group if all shared one curve.
    pub expected: Vec<f64>,
}

/// Tests whether groups share one survival curve, with the hypergeometric variance at tied times.
/// `groups` holds each row's group, numbered from 0 and below 100. Empty groups are ignored.
///
/// For two groups, χ² = (observed − expected)² / variance, of the events in either.
///
/// ```
/// use bioexpl_metrics::{Survival, log_rank};
///
/// let test = log_rank(&Survival::new(vec![1.0, 2.0], vec![true, true])?, &[0, 1])?;
/// assert_eq!((test.observed[0], test.expected[0]), (1, 0.5));
/// assert!((test.statistic - 1.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn log_rank(outcome: &Survival, groups: &[usize]) -> Result<LogRank> {
    check_length("group", groups.len(), outcome.len())?;
    let count = groups.iter().max().map_or(0, |last| last.saturating_add(1));
    check_limit("groups", count, MAX_GROUPS)?;
    let (mut observed, mut expected) = (vec![0; count], vec![0.0; count]);
    let mut covariance = vec![vec![0.0; count]; count];
    let mut at_risk = vec![0.0; count];
    for tied in outcome.risk_sets().iter().rev() {
        tied.events.iter().chain(tied.censored).for_each(|&row| at_risk[groups[row]] += 1.0);
        if tied.events.is_empty() {
            continue;
        }
        tied.events.iter().for_each(|&row| observed[groups[row]] += 1);
        let (total, events) = (tied.at_risk as f64, tied.events.len() as f64);
        let spread = events * (total - events) / (total - 1.0).max(1.0) / (total * total);
        for (group, row) in covariance.iter_mut().enumerate() {
            expected[group] += events * at_risk[group] / total;
            for (other, cell) in row.iter_mut().enumerate() {
                *cell += spread * at_risk[group] * (f64::from(group == other) * total - at_risk[other]);
            }
        }
    }

    // Excesses sum to zero, so one informative group is redundant. The rest have a definite covariance.
    let mut free: Vec<usize> = (0..count).filter(|&group| covariance[group][group] > 0.0).collect();
    free.pop();
    check_defined(!free.is_empty(), "the log-rank test", "no event tells two groups apart")?;
    let excess = observed.iter().zip(&expected).map(|(&seen, due)| seen as f64 - due).collect();
    let statistic = inverse_quadratic_form(covariance, excess, &free);
    let p = ChiSquared::new(free.len() as f64).expect("at least one degree of freedom").sf(statistic);
    Ok(LogRank { statistic, degrees_of_freedom: free.len(), p, observed, expected })
}

/// x' M⁻¹ x over the `kept` indices, on which M is positive definite, by Gaussian elimination.
fn inverse_quadratic_form(mut matrix: Vec<Vec<f64>>, mut x: Vec<f64>, kept: &[usize]) -> f64 {
    let mut form = 0.0;
    for (done, &pivot) in kept.iter().enumerate() {
        form += x[pivot] * x[pivot] / matrix[pivot][pivot];
        let rest = &kept[done + 1..];
        for &row in rest {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            x[row] -= factor * x[pivot];
            for &column in rest {
                matrix[row][column] -= factor * matrix[pivot][column];
            }
        }
    }
    form
}
