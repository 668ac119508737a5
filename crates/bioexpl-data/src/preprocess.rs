//! From measured values to model inputs, with everything learned from training rows alone.

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use pulp::Arch;
use serde::{Deserialize, Serialize};

use crate::error::{expect_length, expect_rows};
use crate::{Block, DataError, Transform};

/// Standardised values are clipped to this many standard deviations, so that no outlier decides a fit.
pub const CLIP: f32 = 5.0;

/// Only features whose typical count is above this say anything about a sample's depth.
const WELL_MEASURED: f32 = 6.0;

/// The fitted preprocessing of every block of a cohort.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preprocessor {
    /// One per block.
    pub scalers: Vec<Scaler>,
}

impl Preprocessor {
    /// Fits on `rows`. A block for which `chosen` gives no transform gets [`Transform::detect`]'s.
    pub fn fit(
        blocks: &[Block],
        rows: &[usize],
        chosen: impl Fn(&Block) -> Option<Transform>,
    ) -> Result<Self, DataError> {
        let scalers: Vec<Scaler> =
            blocks.iter().map(|block| Scaler::fit(block, rows, chosen(block))).collect::<Result<_, _>>()?;
        if scalers.iter().all(|scaler| scaler.inverse_sd.iter().all(|&inverse| inverse == 0.0)) {
            return Err(DataError::NoVariation);
        }
        Ok(Self { scalers })
    }

    /// The model inputs of `rows`, blocks side by side: z-scores within [`CLIP`], and 0 where missing.
    ///
    /// Each row's result depends on that row alone.
    pub fn apply(&self, blocks: &[Block], rows: &[usize]) -> Result<Array2<f32>, DataError> {
        expect_length("the list of blocks", blocks.len(), self.scalers.len())?;
        for (scaler, block) in self.scalers.iter().zip(blocks) {
            expect_length(block.name(), block.features().len(), scaler.width())?;
            expect_rows(rows, block.values().nrows())?;
        }
        let width = self.scalers.iter().map(Scaler::width).sum();
        let mut inputs = Vec::with_capacity(rows.len() * width);
        for &row in rows {
            for (scaler, block) in self.scalers.iter().zip(blocks) {
                let start = inputs.len();
                inputs.extend_from_slice(block.values().row(row).to_slice().unwrap_or_default());
                scaler.apply(&mut inputs[start..]);
            }
        }
        Ok(Array2::from_shape_vec((rows.len(), width), inputs).expect("blocks are row-major"))
    }

    /// As [`Self::apply`], but with NaN where a value is missing or its feature did not vary in training.
    pub fn apply_masked(&self, blocks: &[Block], rows: &[usize]) -> Result<Array2<f32>, DataError> {
        let mut inputs = self.apply(blocks, rows)?;
        let mut start = 0;
        for (block, scaler) in blocks.iter().zip(&self.scalers) {
            for (mut inputs, &row) in
                inputs.slice_mut(s![.., start..start + scaler.width()]).rows_mut().into_iter().zip(rows)
            {
                ndarray::Zip::from(&mut inputs)
                    .and(block.values().row(row))
                    .and(scaler.inverse_sds())
                    .for_each(|input, value, &inverse| {
                        *input = if value.is_nan() || inverse == 0.0 { f32::NAN } else { *input }
                    });
            }
            start += scaler.width();
        }
        Ok(inputs)
    }
}

/// The fitted preprocessing of one block: a transform, then standardisation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    transforms: Vec<Transform>,
    /// What a value is compared with: the median under asinh, the typical count under counts.
    reference: Vec<f32>,
    spread: Vec<f32>,
    mean: Vec<f32>,
    /// 0 for a feature that does not vary in training, which therefore never acts.
    inverse_sd: Vec<f32>,
}

impl Scaler {
    /// Fits on `rows`, with one transform for all columns or else the detected ones.
    fn fit(block: &Block, rows: &[usize], chosen: Option<Transform>) -> Result<Self, DataError> {
        let values = block.values();
        expect_rows(rows, values.nrows())?;
        let width = values.ncols();
        let transforms = chosen.map_or_else(|| Transform::detect(values, rows), |chosen| vec![chosen; width]);
        if matches!(chosen, Some(Transform::Log | Transform::Counts)) {
            refuse_negative(block, rows)?;
        }
        let mut scaler = Self {
            transforms,
            reference: vec![0.0; width],
            spread: vec![1.0; width],
            mean: Vec::new(),
            inverse_sd: Vec::new(),
        };
        if scaler.transforms.contains(&Transform::Counts) {
            let logged = Self { transforms: vec![Transform::Log; width], ..scaler.clone() };
            scaler.reference = logged.moments(values, rows).0.into_iter().map(f32::exp_m1).collect();
        }
        for column in (0..width).filter(|&column| scaler.transforms[column] == Transform::Asinh) {
            let present = rows.iter().map(|&row| values[[row, column]]).filter(|value| !value.is_nan());
            (scaler.reference[column], scaler.spread[column]) = median_and_spread(present.collect());
        }
        (scaler.mean, scaler.inverse_sd) = scaler.moments(values, rows);
        Ok(scaler)
    }

    /// Number of features; 0 if the parts of a deserialised scaler disagree.
    pub fn width(&self) -> usize {
        let parts = [&self.reference, &self.spread, &self.mean, &self.inverse_sd];
        if parts.iter().all(|part| part.len() == self.transforms.len()) { self.transforms.len() } else { 0 }
    }

    /// Each feature's transform.
    pub fn transforms(&self) -> &[Transform] {
        &self.transforms
    }

    /// Each feature's training mean, after its transform.
    pub fn means(&self) -> &[f32] {
        &self.mean
    }

    /// One over each feature's training standard deviation; 0 where it does not vary.
    pub fn inverse_sds(&self) -> &[f32] {
        &self.inverse_sd
    }

    /// One sample's unclipped z-scores: NaN where it is missing or the feature did not vary in training.
    pub fn z_scores(&self, sample: ArrayView1<'_, f32>) -> Vec<f32> {
        let mut values = sample.to_vec();
        self.transform(&mut values);
        for ((value, mean), &inverse) in values.iter_mut().zip(&self.mean).zip(&self.inverse_sd) {
            *value = if inverse == 0.0 { f32::NAN } else { (*value - mean) * inverse };
        }
        values
    }

    fn apply(&self, sample: &mut [f32]) {
        self.transform(sample);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for ((value, mean), inverse) in sample.iter_mut().zip(&self.mean).zip(&self.inverse_sd) {
                    let z = (*value - mean) * inverse;
                    *value = if z.is_nan() { 0.0 } else { z.clamp(-CLIP, CLIP) };
                }
            },
        );
    }

    fn transform(&self, sample: &mut [f32]) {
        if self.transforms.iter().fold(true, |raw, &transform| raw & (transform == Transform::Raw)) {
            return;
        }
        let depth = if self.transforms.contains(&Transform::Counts) { self.depth(sample) } else { 1.0 };
        let parameters = self.transforms.iter().zip(self.reference.iter().zip(&self.spread));
        Arch::new().dispatch(
            #[inline(always)]
            move || {
                for (value, (transform, (median, spread))) in sample.iter_mut().zip(parameters) {
                    *value = transform.of(*value, depth, *median, *spread);
                }
            },
        );
    }

    /// The median ratio of a sample's counts to the training samples' geometric means (Anders and Huber 2010).
    fn depth(&self, counts: &[f32]) -> f32 {
        let mut ratios: Vec<f32> = (counts.iter().zip(&self.reference))
            .filter(|&(&count, &typical)| (typical > WELL_MEASURED) & (count > 0.0))
            .map(|(count, typical)| count / typical)
            .collect();
        if ratios.is_empty() { 1.0 } else { quantile(&mut ratios, 0.5) }
    }

    /// The mean and inverse standard deviation of the transformed values that are present.
    fn moments(&self, values: ArrayView2<'_, f32>, rows: &[usize]) -> (Vec<f32>, Vec<f32>) {
        let width = values.ncols();
        // Sums are taken around each column's first value, so a constant column has exactly no variance.
        let mut origin = vec![f32::NAN; width];
        let (mut counts, mut sums, mut squares) =
            (vec![0.0_f32; width], vec![0.0_f64; width], vec![0.0_f64; width]);
        for &row in rows {
            let mut sample = values.row(row).to_vec();
            self.transform(&mut sample);
            Arch::new().dispatch(
                #[inline(always)]
                || {
                    let totals = counts.iter_mut().zip(sums.iter_mut().zip(&mut squares));
                    for ((&value, origin), (count, (sum, square))) in
                        sample.iter().zip(&mut origin).zip(totals)
                    {
                        *origin = if origin.is_nan() { value } else { *origin };
                        let offset = if value.is_nan() { 0.0 } else { f64::from(value) - f64::from(*origin) };
                        *count += if value.is_nan() { 0.0 } else { 1.0 };
                        *sum += offset;
                        *square += offset * offset;
                    }
                },
            );
        }
        (0..width)
            .map(|column| {
                let count = f64::from(counts[column]);
                let offset = sums[column] / count;
                let inverse_sd = (squares[column] / count - offset * offset).sqrt().recip() as f32;
                let mean = (f64::from(origin[column]) + offset) as f32;
                (
                    if mean.is_finite() { mean } else { 0.0 },
                    if inverse_sd.is_finite() { inverse_sd } else { 0.0 },
                )
            })
            .unzip()
    }
}

fn refuse_negative(block: &Block, rows: &[usize]) -> Result<(), DataError> {
    let values = block.values();
    let mut cells = rows.iter().flat_map(|&row| values.row(row).into_iter().zip(block.features()));
    match cells.find(|&(&value, _)| value < 0.0) {
        Some((&value, feature)) => Err(DataError::NegativeUnderLog { feature: feature.name.clone(), value }),
        None => Ok(()),
    }
}

fn quantile(values: &mut [f32], share: f32) -> f32 {
    let index = (share * (values.len() - 1) as f32).round() as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// The spread is the interquartile range, kept from vanishing in columns that are mostly one value.
fn median_and_spread(mut values: Vec<f32>) -> (f32, f32) {
    if values.is_empty() {
        return (0.0, 1.0);
    }
    let median = quantile(&mut values, 0.5);
    let range = quantile(&mut values, 0.75) - quantile(&mut values, 0.25);
    let total: f64 = values.iter().map(|value| f64::from((value - median).abs())).sum();
    let deviation = (total / values.len() as f64) as f32;
    let spread = range.max(0.1 * deviation);
    (median, if spread.is_normal() { spread } else { 1.0 })
}
