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

        let mut used = self.used_features().into_iter();
        let (mut aligned, mut notes) = (Vec::new(), Vec::new());
        let (mut lacking, mut needed) = (vec![0_usize; samples.len()], 0);
        for (known, source) in self.about.blocks.iter().zip(self.sources(blocks)?) {
            let zeroed = source
                .filter(|_| self.about.missing_is_zero)
                .map(|source| with_zeros(source, blocks.len() > 1));
            let zeroed = zeroed.transpose()?;
            let block =
                Block::aligned(&known.name, &known.features, zeroed.as_ref().or(source), samples.len())?;
            let used: Vec<usize> = used
                .by_ref()
                .take(known.features.len())
                .enumerate()
                .filter(|(_, used)| *used)
                .map(|(at, _)| at)
                .collect();
            let mut present = vec![false; known.features.len()];
            for (lacking, values) in lacking.iter_mut().zip(block.values().rows()) {
                *lacking += used.iter().filter(|&&column| values[column].is_nan()).count();
                present.iter_mut().zip(values).for_each(|(present, value)| *present |= !value.is_nan());
            }
            needed += used.len();
            let absent: Vec<&str> = used
                .iter()
                .filter(|&&column| !present[column])
                .map(|&column| &*known.features[column].name)
                .collect();
            let (block_name, examples) = (known.name.clone(), listed(absent.iter().copied()));
            // A model of several tables was trained to do without one.
            if 2 * absent.len() > used.len() && (present.contains(&true) || self.about.blocks.len() == 1) {
                return Err(StudyError::MostlyAbsent {
                    block: block_name,
                    absent: absent.len(),
                    needed: used.len(),
                    examples,
                });
            }
            if !absent.is_empty() {
                let share = 100.0 * absent.len() as f64 / used.len() as f64;
                let count = format!("{} of the model's {} features ({share:.1}%)", absent.len(), used.len());
                let fate = if self.graphs.is_empty() { "count as the training mean" } else { "are masked" };
                notes.push(format!("{block_name}: {count} are absent and {fate}: {examples}"));
            }
            aligned.push(block);
        }
        if let Some(row) = lacking.iter().position(|&lacking| needed > 0 && lacking == needed) {
            return Err(StudyError::EmptySample(samples[row].clone()));
        }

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
        let known = |sample: &&String| {
            batches
                .get(*sample)
                .is_some_and(|batch| self.about.combat.iter().any(|combat| combat.knows(batch)))
        };
        let uncorrected: Vec<&String> = samples.iter().filter(|sample| corrects && !known(sample)).collect();
        if !uncorrected.is_empty() {
            notes.push(format!(
                "samples of no batch seen in training are not corrected: {}",
                listed(uncorrected)
            ));
        }
        Ok(NewSamples {
            inputs,
            missing: lacking.iter().map(|&lacking| lacking as f64 / needed.max(1) as f64).collect(),
            notes,
        })
    }

    /// Whether each feature has any weight. A sparse or filtered model needs few.
    fn used_features(&self) -> Vec<bool> {
        let mut used = vec![false; self.features().count()];
        for member in &self.committee.members {
            for (used, weights) in used.iter_mut().zip(member.network.input_weights().rows()) {
                *used = *used || weights.iter().any(|&weight| weight != 0.0);
            }
        }
        for (_, graph) in &self.graphs.0 {
            used.iter_mut().zip(graph.structure().scales()).for_each(|(used, &scale)| *used |= scale != 0.0);
        }
        used
    }

    /// The new table for each of the model's. Tables of one cohort share gene names, so with several only names tell.
    fn sources<'a>(&self, blocks: &'a [Block]) -> Result<Vec<Option<&'a Block>>> {
        let known = &self.about.blocks;
        if let ([_], [only]) = (&known[..], blocks) {
            return Ok(vec![Some(only)]);
        }
        let names: Vec<&str> = known.iter().map(|block| block.name.as_str()).collect();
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
