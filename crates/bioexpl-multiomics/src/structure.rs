//! A design joined with a cohort's genes.

use bioexpl_nn::require;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{Design, GeneGraph, Part, Result};

/// Everything about a network but its weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    pub(crate) design: Design,
    pub(crate) graph: GeneGraph,
    pub(crate) outputs: usize,
    /// A factor for each feature, where 0 masks it.
    scales: Vec<f32>,
}

impl Structure {
    /// A network of `outputs` outputs on the features of `graph`.
    pub fn new(design: Design, graph: GeneGraph, outputs: usize) -> Self {
        Self { scales: vec![1.0; graph.modalities.iter().sum()], design, graph, outputs }
    }

    /// Multiplies each input by a factor of its own. One whose factor is 0 is masked.
    pub fn scaled(mut self, factor: impl Fn(usize) -> f32) -> Self {
        self.scales.iter_mut().enumerate().for_each(|(feature, scale)| *scale = factor(feature));
        self
    }

    /// Each input's factor.
    pub fn scales(&self) -> &[f32] {
        &self.scales
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The names of the pathways that the network uses.
    pub fn pathways(&self) -> &[String] {
        if self.has(Part::Pathways) { self.graph.pathways() } else { &[] }
    }

    /// Whether the design has the part, and the data give it something to do.
    pub(crate) fn has(&self, part: Part) -> bool {
        let possible = match part {
            Part::TensorFusion | Part::CrossAttention | Part::Gating => self.graph.modalities.len() > 1,
            Part::Pathways | Part::GraphConvolution | Part::EdgeAttention | Part::PathwayAttention => {
                !self.graph.pathways().is_empty()
            }
            _ => true,
        };
        possible && self.design.has(part)
    }

    pub(crate) fn graph_layers(&self) -> usize {
        if self.has(Part::GraphConvolution) { self.design.graph_layers } else { 0 }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.design.check()?;
        let features = self.graph.modalities.iter().fold(0_usize, |sum, &width| sum.saturating_add(width));
        let sound = self.scales.len() == features && self.graph.is_sound(features);
        require(sound, "the number of features", features as f64, "that of the gene graph")
    }

    /// Scales and then smooths the inputs.
    pub(crate) fn prepare(&self, inputs: ArrayView2<'_, f32>) -> Result<Array2<f32>> {
        let width = inputs.ncols();
        require(width == self.scales.len(), "the number of inputs", width as f64, "that of the features")?;
        let mut inputs = inputs.as_standard_layout().into_owned();
        inputs.zip_mut_with(&ndarray::aview1(&self.scales), |value, &scale| {
            *value = if scale == 0.0 { f32::NAN } else { *value * scale }
        });
        self.graph.diffuse(self.design.diffusion, inputs.view_mut())?;
        Ok(inputs)
    }

    /// Carries a gradient in the `prepared` inputs back to the given ones. The smoothing is its own transpose.
    pub(crate) fn unprepare(
        &self,
        mut gradient: Array2<f32>,
        prepared: ArrayView2<'_, f32>,
    ) -> Result<Array2<f32>> {
        gradient
            .zip_mut_with(&prepared, |slope, value| *slope = if value.is_nan() { f32::NAN } else { *slope });
        self.graph.diffuse(self.design.diffusion, gradient.view_mut())?;
        Ok(gradient.mapv(|slope| if slope.is_nan() { 0.0 } else { slope }) * ndarray::aview1(&self.scales))
    }
}
