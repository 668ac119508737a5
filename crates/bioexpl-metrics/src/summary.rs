//! Location and spread.

use crate::error::{Result, check_defined, check_finite, check_parameter};

/// The normal quantile that leaves 2.5% in each tail.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// The arithmetic mean. That of equal values is exactly their value.
pub fn mean(values: &[f64]) -> Result<f64> {
    check_finite("value", values)?;
    check_defined(!values.is_empty(), "the mean", "there are no values")?;
    let origin = values[0];
    Ok(origin + values.iter().map(|value| value - origin).sum::<f64>() / values.len() as f64)
}

/// The sample standard deviation, with divisor n - 1.
pub fn standard_deviation(values: &[f64]) -> Result<f64> {
    let centre = mean(values)?;
    check_defined(values.len() > 1, "the standard deviation", "it needs at least two values")?;
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    Ok((squares / (values.len() - 1) as f64).sqrt())
}

/// The standard error of the mean of independent values. Scores of overlapping folds are not independent:
/// see [`corrected_resampled_t`](crate::corrected_resampled_t).
pub fn standard_error(values: &[f64]) -> Result<f64> {
    Ok(standard_deviation(values)? / (values.len() as f64).sqrt())
}

/// The quantile at `share`, from 0 to 1, interpolated linearly as NumPy and R do by default.
pub fn quantile(values: &[f64], share: f64) -> Result<f64> {
    check_finite("value", values)?;
    check_parameter((0.0..=1.0).contains(&share), "the quantile", share, "between 0 and 1")?;
    check_defined(!values.is_empty(), "a quantile", "there are no values")?;
    let position = share * (values.len() - 1) as f64;
    let mut values = values.to_vec();
    let (_, &mut below, rest) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = rest.iter().copied().reduce(f64::min).unwrap_or(below);
    Ok(below + position.fract() * (above - below))
}

/// The middle value, or the mean of the middle two.
pub fn median(values: &[f64]) -> Result<f64> {
    quantile(values, 0.5)
}
