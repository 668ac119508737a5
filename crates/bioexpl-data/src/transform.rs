//! The scale on which features are modelled, and how it is recognised.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use ndarray::{ArrayView2, aview_mut1};
use serde::{Deserialize, Serialize};

/// A table with at least this many graded columns is taken for one assay, on one scale.
const ASSAY_COLUMNS: usize = 50;
/// How many columns of an assay are looked at.
const SAMPLED_COLUMNS: usize = 500;
/// No logarithm of an abundance is this large, and no percentage is larger.
const LARGEST_LOG_OR_PERCENTAGE: f32 = 100.0;

/// What is done to a feature's values before they are standardised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transform {
    /// Nothing: for log values, binary and small-integer columns, and anything roughly symmetric.
    Raw,
    /// ln(1 + x): for TPM, FPKM and intensities.
    Log,
    /// ln(1 + x / s), where s is the sample's sequencing depth relative to the training samples.
    Counts,
    /// asinh((x - median) / spread): for heavy tails of either sign, such as z-scores of unlogged values.
    Asinh,
}

impl Transform {
    /// Every transform.
    pub const ALL: [Self; 4] = [Self::Raw, Self::Log, Self::Counts, Self::Asinh];

    /// The name by which users choose it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Log => "log",
            Self::Counts => "counts",
            Self::Asinh => "asinh",
        }
    }

    /// What it does, for a report.
    pub fn description(self) -> &'static str {
        match self {
            Self::Raw => "values as given",
            Self::Log => "log(1 + x)",
            Self::Counts => "counts scaled for sequencing depth, then log(1 + x)",
            Self::Asinh => "asinh, to tame heavy tails",
        }
    }

    /// Transforms one value, and keeps NaN. It has no calls or branches, so that loops over it vectorise.
    #[inline(always)]
    pub(crate) fn of(self, value: f32, depth: f32, median: f32, spread: f32) -> f32 {
        let is_asinh = self == Self::Asinh;
        let scaled = (value - if is_asinh { median } else { 0.0 }) / if is_asinh { spread } else { depth };
        let size = if is_asinh { scaled.abs() } else { scaled }.clamp(0.0, 1e18);
        let logarithm = ln(size + if is_asinh { (size * size + 1.0).sqrt() } else { 1.0 });
        if (self == Self::Raw) | value.is_nan() { value } else { logarithm.copysign(scaled) }
    }

    /// A sound transform for each column of a samples by features table, judged on `rows` alone.
    pub fn detect(values: ArrayView2<'_, f32>, rows: &[usize]) -> Vec<Self> {
        let profile = |column: usize| Profile::of(rows.iter().map(|&row| values[[row, column]]));
        let stride = values.ncols().div_ceil(SAMPLED_COLUMNS).max(1);
        let graded: Vec<Profile> = (0..values.ncols()).step_by(stride).filter_map(profile).collect();
        let skewed = |column| profile(column).is_some_and(|profile| profile.skewness.abs() > 2.0);
        let alone = |column| if skewed(column) { Self::Asinh } else { Self::Raw };
        if graded.len() < ASSAY_COLUMNS {
            return (0..values.ncols()).map(alone).collect();
        }
        let shared = Self::for_assay(&graded);
        let mut negative = vec![false; values.ncols()];
        // A logarithm would erase a column that goes below zero, which may be one that was not looked at.
        for &row in rows.iter().filter(|_| matches!(shared, Self::Log | Self::Counts)) {
            aview_mut1(&mut negative)
                .zip_mut_with(&values.row(row), |negative, &value| *negative |= value < 0.0);
        }
        (0..values.ncols()).map(|column| if negative[column] { alone(column) } else { shared }).collect()
    }

    fn for_assay(columns: &[Profile]) -> Self {
        let mut skewness: Vec<f64> = columns.iter().map(|column| column.skewness.abs()).collect();
        skewness.sort_unstable_by(f64::total_cmp);
        let typical_skewness = skewness[skewness.len() / 2];
        let abundances = columns.iter().all(|column| column.smallest >= 0.0)
            && columns.iter().any(|column| column.largest > LARGEST_LOG_OR_PERCENTAGE);
        // A few columns of counts have fractions, such as the mean of a repeated gene.
        let whole = columns.iter().filter(|column| column.whole).count();
        if abundances && 10 * whole >= 9 * columns.len() {
            Self::Counts
        } else if abundances && typical_skewness > 0.5 {
            Self::Log
        } else if typical_skewness > 1.0 {
            Self::Asinh
        } else {
            Self::Raw
        }
    }
}

/// The logarithm of a positive normal number, to single precision.
#[inline(always)]
fn ln(x: f32) -> f32 {
    // x is a power of 2 times a factor within √2 of 1, whose logarithm is 2 atanh(s).
    let bits = x.to_bits() as i32;
    let power = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let factor = f32::from_bits(bits.wrapping_sub(power << 23) as u32);
    let s = (factor - 1.0) / (factor + 1.0);
    let square = s * s;
    let series =
        2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    power as f32 * LN_2 + s * series
}

/// The shape of one graded column.
struct Profile {
    smallest: f32,
    largest: f32,
    whole: bool,
    skewness: f64,
}

impl Profile {
    /// `None` for a column that is empty, constant, two-valued or made of small integers.
    fn of(column: impl Iterator<Item = f32>) -> Option<Self> {
        let values: Vec<f32> = column.filter(|value| !value.is_nan()).collect();
        let smallest = values.iter().copied().reduce(f32::min)?;
        let largest = values.iter().copied().reduce(f32::max)?;
        let whole = values.iter().all(|&value| value == value as i64 as f32);
        if values.iter().all(|&value| value == smallest || value == largest)
            || whole && largest - smallest <= 10.0
        {
            return None;
        }
        let count = values.len() as f64;
        let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / count;
        let moment =
            |power| values.iter().map(|&value| (f64::from(value) - mean).powi(power)).sum::<f64>() / count;
        Some(Self { smallest, largest, whole, skewness: moment(3) / moment(2).powf(1.5) })
    }
}

#[cfg(test)]
mod tests {
    use super::Transform;

    #[test]
    fn transforms_match_the_standard_library() {
        for value in (-300..400).map(|step| 1.1_f32.powi(step)) {
            for (actual, expected) in [
                (Transform::Counts.of(value, 2.0, 7.0, 3.0), (value / 2.0).ln_1p()),
                (Transform::Log.of(-value, 1.0, 0.0, 1.0), 0.0),
                (Transform::Asinh.of(value, 2.0, 7.0, 3.0), ((value - 7.0) / 3.0).asinh()),
                (Transform::Asinh.of(-value, 1.0, 0.0, 1.0), (-value).asinh()),
            ] {
                assert!(
                    (actual - expected).abs() <= 3e-7 * expected.abs().max(1.0),
                    "{actual} for {expected}"
                );
            }
        }
        assert!(Transform::ALL.iter().all(|transform| transform.of(f32::NAN, 1.0, 0.0, 1.0).is_nan()));
    }
}
