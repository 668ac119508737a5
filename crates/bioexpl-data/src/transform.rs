//! The scale on which features are modelled, and how it is recognised.

use ndarray::ArrayView2;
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

    /// A sound transform for each column of a samples by features table, judged on `rows` alone.
    pub fn detect(values: ArrayView2<'_, f32>, rows: &[usize]) -> Vec<Self> {
        let profile = |column: usize| Profile::of(rows.iter().map(|&row| values[[row, column]]));
        let stride = values.ncols().div_ceil(SAMPLED_COLUMNS).max(1);
        let graded: Vec<Profile> = (0..values.ncols()).step_by(stride).filter_map(profile).collect();
        if graded.len() >= ASSAY_COLUMNS {
            return vec![Self::for_assay(&graded); values.ncols()];
        }
        let skewed = |column| profile(column).is_some_and(|profile| profile.skewness.abs() > 2.0);
        (0..values.ncols()).map(|column| if skewed(column) { Self::Asinh } else { Self::Raw }).collect()
    }

    fn for_assay(columns: &[Profile]) -> Self {
        let mut skewness: Vec<f64> = columns.iter().map(|column| column.skewness.abs()).collect();
        skewness.sort_unstable_by(f64::total_cmp);
        let typical_skewness = skewness[skewness.len() / 2];
        let abundances = columns.iter().all(|column| column.smallest >= 0.0)
            && columns.iter().any(|column| column.largest > LARGEST_LOG_OR_PERCENTAGE);
        if abundances && columns.iter().all(|column| column.whole) {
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
