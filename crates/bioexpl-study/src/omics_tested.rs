//! What a test of BioGraphAI keeps of pathways, modalities and uncertainty.

use bioexpl_data::Outcome;
use ndarray::{ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::Study;
use crate::error::Result;
use crate::fit::{Ensemble, Fold, sum_blocks};

/// What BioGraphAI says of one split's test rows, besides its predictions.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OmicsTested {
    pub uncertainty: Vec<f64>,
    /// The networks' share of the output; the rest is the linear path's.
    pub network_share: f64,
    /// Each modality's mean absolute attribution.
    pub modalities: Vec<f32>,
    /// Each pathway's, scaled to a mean of 1.
    pub pathways: Vec<f32>,
    /// For each of [`strata`]: each pathway's mean attribution, on that scale.
    pub profiles: Vec<Vec<f32>>,
}

pub(crate) fn strata(outcome: &Outcome) -> Vec<String> {
    match outcome {
        Outcome::Classes(classes) => classes.names().to_vec(),
        _ => vec!["lower predictions".into(), "higher predictions".into()],
    }
}

impl OmicsTested {
    pub fn new(
        study: &Study<'_>,
        split: usize,
        fold: &Fold<'_>,
        ensemble: &Ensemble,
        contrast: ArrayView2<'_, f32>,
        attributions: ArrayView2<'_, f32>,
    ) -> Result<Option<Self>> {
        let (graphs, outputs) = (&ensemble.graphs, &ensemble.scores.test);
        if graphs.is_empty() {
            return Ok(None);
        }
        let (inputs, cohort) = (fold.masked()?.test.view(), study.cohort);
        let column_means =
            |values: ndarray::Array2<f32>| values.sum_axis(Axis(0)) / values.nrows().max(1) as f32;
        let by_pathway = graphs.pathway_attribution(inputs, contrast, fold.engine)?;
        let by_pathway = &by_pathway / by_pathway.abs().mean().unwrap_or(0.0).max(f32::MIN_POSITIVE);
        let stratum_of: Vec<usize> = match cohort.outcome().select(&study.splits[split].test) {
            Outcome::Classes(classes) => classes.labels().to_vec(),
            _ => {
                let level = ensemble.scores.held_out.mean().unwrap_or(0.0);
                outputs.iter().map(|&output| usize::from(output > level)).collect()
            }
        };
        let profile = |stratum| {
            let rows: Vec<usize> = (0..stratum_of.len()).filter(|&row| stratum_of[row] == stratum).collect();
            column_means(by_pathway.select(Axis(0), &rows)).to_vec()
        };
        let widths = cohort.blocks().iter().map(|block| block.features().len());
        Ok(Some(Self {
            uncertainty: graphs.uncertainty(&fold.task, outputs.view(), inputs, fold.engine)?,
            network_share: graphs.0.iter().map(|(weight, _)| f64::from(*weight)).sum(),
            modalities: column_means(sum_blocks(attributions, widths).abs()).to_vec(),
            pathways: column_means(by_pathway.abs()).to_vec(),
            profiles: (0..strata(cohort.outcome()).len()).map(profile).collect(),
        }))
    }
}
