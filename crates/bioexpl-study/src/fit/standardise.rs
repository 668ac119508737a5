//! From a cohort's tables to model inputs, corrected for batches.

use std::collections::BTreeMap;

use bioexpl_data::{Block, CLIP, ComBat, Preprocessor};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::error::Result;

/// Some rows of some tables.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub blocks: &'a [Block],
    /// The name of every row of the blocks.
    pub samples: &'a [String],
    pub batches: &'a BTreeMap<String, String>,
    pub rows: &'a [usize],
}

impl Rows<'_> {
    fn batches(&self) -> impl Iterator<Item = Option<&str>> {
        self.rows.iter().map(|&row| self.batches.get(&self.samples[row]).map(String::as_str))
    }

    fn columns(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.blocks
            .iter()
            .scan(0, |end, block| Some(std::mem::replace(end, *end + block.features().len())..*end))
    }

    /// One ComBat for each table's z-scores, or none without batches.
    pub fn fit_combat(&self, preprocessor: &Preprocessor) -> Result<Vec<ComBat>> {
        if self.batches.is_empty() {
            return Ok(Vec::new());
        }
        let (inputs, batches) = (self.masked(preprocessor, &[])?, Vec::from_iter(self.batches()));
        Ok(self
            .columns()
            .map(|own| ComBat::fit(inputs.slice(s![.., own]), &batches))
            .collect::<Result<_, _>>()?)
    }

    /// The inputs, with NaN for what is missing.
    pub fn masked(&self, preprocessor: &Preprocessor, combat: &[ComBat]) -> Result<Array2<f32>> {
        let mut inputs = preprocessor.apply_masked(self.blocks, self.rows)?;
        for (combat, columns) in combat.iter().zip(self.columns()) {
            for (mut sample, batch) in
                inputs.slice_mut(s![.., columns]).rows_mut().into_iter().zip(self.batches())
            {
                batch.into_iter().for_each(|batch| combat.apply(batch, sample.view_mut()));
                sample.mapv_inplace(|value| value.clamp(-CLIP, CLIP));
            }
        }
        Ok(inputs)
    }

    /// The inputs, with 0 for what is missing.
    pub fn filled(&self, preprocessor: &Preprocessor, combat: &[ComBat]) -> Result<Array2<f32>> {
        match combat {
            [] => Ok(preprocessor.apply(self.blocks, self.rows)?),
            _ => Ok(filled(self.masked(preprocessor, combat)?.view())),
        }
    }
}

/// Masked inputs as the models without masks see them.
pub(crate) fn filled(masked: ArrayView2<'_, f32>) -> Array2<f32> {
    masked.mapv(|value| if value.is_nan() { 0.0 } else { value })
}

/// From samples by features to samples by blocks of the given widths.
pub(crate) fn sum_blocks(
    mut values: ArrayView2<'_, f32>,
    widths: impl ExactSizeIterator<Item = usize>,
) -> Array2<f32> {
    let mut sums = Array2::zeros((values.nrows(), widths.len()));
    for (mut sum, width) in sums.columns_mut().into_iter().zip(widths) {
        let (own, rest) = values.split_at(Axis(1), width);
        sum.iter_mut().zip(own.rows()).for_each(|(sum, row)| *sum = row.iter().sum());
        values = rest;
    }
    sums
}
