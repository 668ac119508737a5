//! Telling when new values are plainly not on the scale that a model was trained on.

use bioexpl_data::{Block, Scaler};
use ndarray::{Array2, ArrayView1};
use serde::{Deserialize, Serialize};

/// In a block with fewer features, each has units of its own and is checked alone.
const ASSAY_FEATURES: usize = 50;
/// With fewer samples, a cohort's spread says little.
const COHORT_SAMPLES: usize = 10;

/// How far the training samples lay from their own mean. A sample's distance is its median absolute z-score.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct UsualScale {
    typical: f32,
    farthest: f32,
}

fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().filter(|value| !value.is_nan()).collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f32::total_cmp).1)
}

fn distance(z_scores: ArrayView1<'_, f32>) -> Option<f32> {
    median(z_scores.iter().map(|z| z.abs()))
}

fn spread(z_scores: ArrayView1<'_, f32>) -> Option<f32> {
    let present: ndarray::Array1<f32> = z_scores.iter().copied().filter(|z| !z.is_nan()).collect();
    (present.len() >= COHORT_SAMPLES).then(|| present.std(0.0))
}

impl UsualScale {
    pub fn of(block: &Block, rows: &[usize], scaler: &Scaler) -> Self {
        let of_row = |&row: &usize| distance(ndarray::aview1(&scaler.z_scores(block.values().row(row))));
        let distances: Vec<f32> = rows.iter().filter_map(of_row).collect();
        Self {
            farthest: distances.iter().copied().fold(0.0, f32::max),
            typical: median(distances).unwrap_or(0.0),
        }
    }

    /// The evidence, in words, if `block` is on another scale.
    pub fn mismatch(&self, samples: &[String], block: &Block, scaler: &Scaler) -> Option<String> {
        let mut z_scores = Array2::zeros(block.values().dim());
        for (mut z_scores, values) in z_scores.rows_mut().into_iter().zip(block.values().rows()) {
            z_scores.assign(&ndarray::aview1(&scaler.z_scores(values)));
        }
        let far = |what: String, distance: f32| {
            format!("{what} lies {distance:.1} standard deviations from the training mean")
        };
        if block.features().len() < ASSAY_FEATURES {
            // One patient can be extreme in one feature, but not most of a cohort.
            let limit = if samples.len() >= COHORT_SAMPLES { 5.0 } else { 100.0 };
            let outlying = block.features().iter().zip(z_scores.columns()).find_map(|(feature, z_scores)| {
                distance(z_scores)
                    .filter(|&distance| distance > limit)
                    .map(|distance| far(format!("the typical {:?}", feature.name), distance))
            });
            return outlying.or_else(|| collapse(&z_scores));
        }

        let distances: Vec<f32> =
            z_scores.rows().into_iter().map(|z_scores| distance(z_scores).unwrap_or(f32::NAN)).collect();
        let typical = median(distances.iter().copied())?;
        let sample_limit = (1.25 * self.farthest).max(2.0);
        if typical
            > if samples.len() >= COHORT_SAMPLES { (2.0 * self.typical).max(1.0) } else { sample_limit }
        {
            return Some(format!(
                "{}, where {:.1} was usual",
                far("the typical value".into(), typical),
                self.typical
            ));
        }
        if let Some((sample, &distance)) =
            samples.iter().zip(&distances).find(|(_, distance)| **distance > 1.5 * sample_limit)
        {
            return Some(far(format!("the typical value of sample {sample:?}"), distance));
        }
        collapse(&z_scores)
    }
}

/// The evidence, if the features hardly vary, as logarithms do beside the values that they were taken of.
fn collapse(z_scores: &Array2<f32>) -> Option<String> {
    // Features that are mostly one value, such as mutations, do not vary in a small cohort.
    let spread = median(z_scores.columns().into_iter().filter_map(spread).filter(|&spread| spread > 1e-5))?;
    (spread < 0.25).then(|| format!("the typical feature varies {spread:.2} times as much as in training"))
}
