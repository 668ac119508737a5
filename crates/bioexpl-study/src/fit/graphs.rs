//! BioGraphAI networks as members of a model.

use std::sync::Arc;

use bioexpl_attribution::IntegratedGradients;
use bioexpl_linear::Task;
use bioexpl_multiomics::BioGraph;
use bioexpl_nn::Engine;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::error::Result;

/// A weighted sum of BioGraphAI networks on masked inputs. Other models have none.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Graphs(pub Vec<(f32, Arc<BioGraph>)>);

impl Graphs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn pathways(&self) -> &[String] {
        self.0.first().map_or(&[], |(_, graph)| graph.structure().pathways())
    }

    pub fn add_outputs(
        &self,
        sum: &mut Array2<f32>,
        inputs: ArrayView2<'_, f32>,
        engine: Engine,
    ) -> Result<()> {
        for (weight, graph) in &self.0 {
            sum.scaled_add(weight / graph.fits() as f32, &graph.predict(inputs, engine)?.sum_axis(Axis(0)));
        }
        Ok(())
    }

    /// Adds to the results of [`super::Committee::path_gradient`].
    pub fn add_path_gradient(
        &self,
        (gradient, gaps): &mut (Array2<f32>, Array1<f32>),
        inputs: ArrayView2<'_, f32>,
        contrast: ArrayView2<'_, f32>,
        method: IntegratedGradients,
        engine: Engine,
    ) -> Result<()> {
        for (weight, graph) in &self.0 {
            let own = graph.path_gradient(inputs, contrast, method, engine)?;
            gradient.scaled_add(*weight, &own.gradient);
            gaps.scaled_add(*weight, &own.gaps);
        }
        Ok(())
    }

    /// Samples by [`Self::pathways`].
    pub fn pathway_attribution(
        &self,
        inputs: ArrayView2<'_, f32>,
        contrast: ArrayView2<'_, f32>,
        engine: Engine,
    ) -> Result<Array2<f32>> {
        let mut sum = Array2::zeros((inputs.nrows(), self.pathways().len()));
        for (weight, graph) in &self.0 {
            sum.scaled_add(*weight, &graph.pathway_attribution(inputs, contrast, engine)?);
        }
        Ok(sum)
    }

    /// How uncertain each sample's `outputs` are, when they vary as the networks' inner fits and latent samples do.
    ///
    /// For classes it is the entropy of the mean probabilities, from 0 to 1. Otherwise it is the standard deviation
    /// of the log risk or the target. It is empty without networks.
    pub fn uncertainty(
        &self,
        task: &Task,
        outputs: ArrayView2<'_, f32>,
        inputs: ArrayView2<'_, f32>,
        engine: Engine,
    ) -> Result<Vec<f64>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let total: f32 = self.0.iter().map(|(weight, _)| weight).sum();
        let (mut mean, mut square) =
            (Array2::<f64>::zeros(outputs.dim()), Array2::<f64>::zeros(outputs.dim()));
        for (weight, graph) in &self.0 {
            let draws = graph.draws(inputs, engine)?;
            let offsets = &outputs - draws.sum_axis(Axis(0)) / draws.dim().0 as f32;
            let share = f64::from(weight / total) / draws.dim().0 as f64;
            for draw in draws.outer_iter() {
                let values = super::readout::interpreted(task, (&draw + &offsets).view());
                mean.scaled_add(share, &values);
                square.scaled_add(share, &(values - super::readout::interpreted(task, outputs)).pow2());
            }
        }
        Ok(match task {
            Task::Classes { weights, .. } => {
                let terms = mean.mapv(|probability| -probability * probability.max(f64::MIN_POSITIVE).ln());
                (terms.sum_axis(Axis(1)) / (weights.len() as f64).ln()).to_vec()
            }
            _ => square.column(0).sqrt().to_vec(),
        })
    }
}
