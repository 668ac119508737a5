//! Telling when new samples have too few of a model's features.

use bioexpl_data::Block;
use bioexpl_report::words::listed;
use ndarray::{Array1, Axis, aview1, s};

use super::TrainedModel;
use crate::StudyError;
use crate::error::Result;

/// A sample needs this share of the features in the tables that it has. With less, it is nearly the training mean.
const LEAST_MEASURED: f64 = 0.1;

impl TrainedModel {
    /// The share of the model's features that each sample lacks, unless too much is absent from the `aligned` blocks.
    pub(super) fn check_coverage(
        &self,
        samples: &[String],
        aligned: &[Block],
        notes: &mut Vec<String>,
    ) -> Result<Vec<f64>> {
        let (all_weights, mut start) = (self.feature_weights(), 0);
        // For each sample: the features that it has, and those of the tables in which it has any.
        let (mut counts, mut needed) = (vec![(0, 0); samples.len()], 0);
        for block in aligned {
            let weights = all_weights.slice(s![start..start + block.features().len()]);
            start += weights.len();
            let used = Vec::from_iter((0..weights.len()).filter(|&column| weights[column] > 0.0));
            let mut present = vec![false; weights.len()];
            for ((measured, within), values) in counts.iter_mut().zip(block.values().rows()) {
                let own = used.iter().filter(|&&column| !values[column].is_nan()).count();
                *measured += own;
                *within += if own > 0 { used.len() } else { 0 };
                present.iter_mut().zip(values).for_each(|(present, value)| *present |= !value.is_nan());
            }
            needed += used.len();
            let absent = Vec::from_iter(used.iter().copied().filter(|&column| !present[column]));
            if absent.is_empty() {
                continue;
            }
            let examples = listed(absent.iter().map(|&column| &block.features()[column].name));
            let weight = weights.select(Axis(0), &absent).sum() / weights.sum();
            let count = format!(
                "{} of the model's {} features ({:.1}%), with {:.0}% of their weight,",
                absent.len(),
                used.len(),
                100.0 * absent.len() as f64 / used.len() as f64,
                100.0 * weight
            );
            // A model of several tables was trained to do without one.
            if (2 * absent.len() > used.len() || weight > 0.5)
                && (present.contains(&true) || aligned.len() == 1)
            {
                return Err(StudyError::MostlyAbsent { block: block.name().into(), count, examples });
            }
            let fate = if self.graphs.is_empty() { "count as the training mean" } else { "are masked" };
            notes.push(format!("{}: {count} are absent and {fate}: {examples}", block.name()));
        }
        let is_bare = |&(measured, within): &(usize, usize)| {
            needed > 0 && (measured == 0 || (measured as f64) < LEAST_MEASURED * within as f64)
        };
        if let Some(row) = counts.iter().position(is_bare) {
            return Err(StudyError::EmptySample(samples[row].clone()));
        }
        Ok(counts.iter().map(|(measured, _)| (needed - measured) as f64 / needed.max(1) as f64).collect())
    }

    /// Each feature's share of the squared input weights. For BioGraphAI, the inputs' scales stand in for those.
    fn feature_weights(&self) -> Array1<f64> {
        let dense = self.committee.members.iter().map(|member| {
            let squares = member
                .network
                .input_weights()
                .map_axis(Axis(1), |own| own.iter().map(|&weight| f64::from(weight).powi(2)).sum());
            (member.weight, squares)
        });
        let graphs = (self.graphs.0.iter()).map(|(weight, graph)| {
            (*weight, aview1(graph.structure().scales()).mapv(|scale| f64::from(scale).powi(2)))
        });
        dense.chain(graphs).fold(
            Array1::zeros(self.features().count()),
            |sum, (weight, squares): (_, Array1<f64>)| {
                sum + &squares / squares.sum().max(f64::MIN_POSITIVE) * f64::from(weight)
            },
        )
    }
}
