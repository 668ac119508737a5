//! From a new cohort's tables to a model's inputs.

use std::collections::BTreeMap;

use bioexpl_data::{Block, Preprocessor};
use bioexpl_report::words::listed;
use ndarray::Array2;

use super::TrainedModel;
use crate::StudyError;
use crate::error::{Result, require};
use crate::fit::Rows;

/// Fewer samples give means and standard deviations too rough to predict with.
const FEWEST_TO_RESCALE: usize = 10;

/// Samples that are ready for one model.
#[derive(Debug, Clone)]
pub struct NewSamples {
    /// With NaN for what is missing.
    pub(super) inputs: Array2<f32>,
    /// For each sample, the share of the model's features that it lacks.
    pub missing: Vec<f64>,
    /// What was filled in or decided.
    pub notes: Vec<String>,
}

impl TrainedModel {
    /// Joins `blocks` with the model's features by name, and standardises them as in training.
    ///
    /// Values on a plainly different scale are refused. With `rescale` they are standardised by the new cohort
    /// itself, so that each sample's result depends on the others.
    pub fn prepare(&self, samples: &[String], blocks: &[Block], rescale: bool) -> Result<NewSamples> {
        self.prepare_batches(samples, blocks, &BTreeMap::new(), rescale)
    }

    /// The same with each sample's batch, which a model that was trained with batches needs.
    pub fn prepare_batches(
        &self,
        samples: &[String],
        blocks: &[Block],
        batches: &BTreeMap<String, String>,
        rescale: bool,
    ) -> Result<NewSamples> {
        let corrects = !self.about.combat.is_empty() && !rescale;
        let cause = match corrects {
            true => "the model corrects for batches; name each sample's with --clinical FILE --batch COLUMN",
            false => "it applies to a model that was trained with --batch, and not with --rescale",
        };
        require(corrects != batches.is_empty(), "--batch", cause)?;
        let same_rows = blocks.iter().all(|block| block.values().nrows() == samples.len());
        require(same_rows, "--features", "each table needs a row for each sample")?;
        let enough = !rescale || samples.len() >= FEWEST_TO_RESCALE;
        require(
            enough,
            "--rescale",
            format!("it needs at least {FEWEST_TO_RESCALE} samples, and there are {}", samples.len()),
        )?;

        let (mut aligned, mut notes) = (Vec::new(), Vec::new());
        for (known, source) in self.about.blocks.iter().zip(self.sources(blocks)?) {
            let zeroed = source
                .filter(|_| self.about.missing_is_zero)
                .map(|source| with_zeros(source, blocks.len() > 1));
            let zeroed = zeroed.transpose()?;
            aligned.push(Block::aligned(
                &known.name,
                &known.features,
                zeroed.as_ref().or(source),
                samples.len(),
            )?);
        }
        let missing = self.check_coverage(samples, &aligned, &mut notes)?;

        let rows: Vec<usize> = (0..samples.len()).collect();
        let new = Rows { blocks: &aligned, samples, batches, rows: &rows };
        let mut inputs = if rescale {
            notes.push(
                "features were standardised by this cohort, so each result depends on the other samples"
                    .into(),
            );
            new.masked(&Preprocessor::fit(&aligned, &rows, |_| None)?, &[])?
        } else {
            for ((known, block), scaler) in
                self.about.blocks.iter().zip(&aligned).zip(&self.about.preprocessor.scalers)
            {
                if let Some(evidence) = known.scale.mismatch(samples, block, scaler) {
                    return Err(StudyError::OtherScale { block: known.name.clone(), evidence });
                }
            }
            new.masked(&self.about.preprocessor, &self.about.combat)?
        };
        // What never varied in training must not act, even if it varies in a rescaled cohort.
        let inverse_sds = self.about.preprocessor.scalers.iter().flat_map(|scaler| scaler.inverse_sds());
        for (mut column, _) in
            inputs.columns_mut().into_iter().zip(inverse_sds).filter(|(_, inverse)| **inverse == 0.0)
        {
            column.fill(f32::NAN);
        }
        let trained = self.batches();
        let known =
            |sample: &&String| batches.get(*sample).is_some_and(|batch| trained.contains(&batch.as_str()));
        let uncorrected: Vec<&String> = samples.iter().filter(|sample| corrects && !known(sample)).collect();
        if !uncorrected.is_empty() {
            notes.push(format!(
                "samples of no batch seen in training are not corrected: {}",
                listed(uncorrected)
            ));
        }
        Ok(NewSamples { inputs, missing, notes })
    }

    /// The new table for each of the model's. Tables of one cohort share gene names, so with several only names tell.
    fn sources<'a>(&self, blocks: &'a [Block]) -> Result<Vec<Option<&'a Block>>> {
        let known = &self.about.blocks;
        if let ([_], [only]) = (&known[..], blocks) {
            return Ok(vec![Some(only)]);
        }
        let names = self.tables();
        for name in blocks.iter().map(Block::name) {
            let cause = format!(
                "the model has no table called {name:?}; give each as NAME=PATH, from {}",
                names.join(", ")
            );
            require(names.contains(&name), "--features", cause)?;
        }
        Ok(names.iter().map(|&name| blocks.iter().find(|block| block.name() == name)).collect())
    }
}

/// With 0 for each missing value. Among several tables, a row without any value is a sample that this one lacks.
fn with_zeros(block: &Block, among_several: bool) -> Result<Block> {
    let mut values = block.values().to_owned();
    for mut row in values.rows_mut() {
        if !among_several || row.iter().any(|value| !value.is_nan()) {
            row.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
        }
    }
    Ok(Block::new(block.name(), block.features().to_vec(), values)?)
}
