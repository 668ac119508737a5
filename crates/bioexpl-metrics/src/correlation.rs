//! Pearson's and Spearman's correlations.

use crate::error::{Result, check_defined, check_length};
use crate::t_test::two_sided_p;
use crate::{mean, ranks, standard_deviation};

/// A correlation, tested against zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Correlation {
    /// The coefficient, from -1 to 1.
    pub r: f64,
    /// The two-sided p-value, from Student's t on n - 2 degrees of freedom.
    pub p: f64,
}

/// Pearson's correlation of at least three pairs: cov(x, y) / (sd(x) sd(y)).
pub fn pearson(x: &[f64], y: &[f64]) -> Result<Correlation> {
    check_length("the second sample", y.len(), x.len())?;
    let (x_mean, y_mean) = (mean(x)?, mean(y)?);
    check_defined(x.len() > 2, "the correlation", "it needs at least three pairs")?;
    let scale = standard_deviation(x)? * standard_deviation(y)?;
    check_defined(scale > 0.0, "the correlation", "one variable is constant")?;
    let products: f64 = x.iter().zip(y).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum();
    let r = (products / (x.len() - 1) as f64 / scale).clamp(-1.0, 1.0);
    let freedom = x.len() - 2;
    Ok(Correlation { r, p: two_sided_p(r * (freedom as f64 / ((1.0 - r) * (1.0 + r))).sqrt(), freedom) })
}

/// Spearman's correlation: [`pearson`] on average ranks. As in SciPy, its p-value is approximate.
pub fn spearman(x: &[f64], y: &[f64]) -> Result<Correlation> {
    pearson(&ranks(x)?, &ranks(y)?)
}
