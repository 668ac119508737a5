//! The shape of the network.

use bioexpl_nn::require;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::{GeneGraph, Result};

/// A part of the model that can be left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The next three together; the modalities' encodings are then only set side by side
    Fusion,
    /// The low-rank outer product of the modalities
    TensorFusion,
    /// Attention from each modality to the others
    CrossAttention,
    /// The gate on that attention
    Gating,
    /// The next three, with the pooling by pathway and the context loss
    Pathways,
    /// Messages along the network's edges
    GraphConvolution,
    /// Attention along those edges
    EdgeAttention,
    /// Attention over the pathways
    PathwayAttention,
    /// The Gaussian noise of the latent layer
    Sampling,
    /// Soft labels and unlabelled samples
    WeakSupervision,
    /// All six ACKR terms
    Ackr,
    /// The ridge model that a study averages with the network
    LinearPath,
}

/// Which parts the network has, and how large they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// The parts left out.
    pub without: Vec<Part>,
    /// The units of each modality's encoding and of the latent layer. The two layers before that have twice as many.
    pub width: usize,
    /// The number of graph convolutions.
    pub graph_layers: usize,
    /// β of the smoothing exp(−βL) of the inputs; 0 for none.
    pub diffusion: f32,
}

impl Default for Design {
    fn default() -> Self {
        Self { without: Vec::new(), width: 16, graph_layers: 1, diffusion: 0.0 }
    }
}

impl Design {
    /// Whether neither the part nor one that contains it is left out.
    pub fn has(&self, part: Part) -> bool {
        let container = match part {
            Part::TensorFusion | Part::CrossAttention => Some(Part::Fusion),
            Part::Gating => Some(Part::CrossAttention),
            Part::GraphConvolution | Part::PathwayAttention => Some(Part::Pathways),
            Part::EdgeAttention => Some(Part::GraphConvolution),
            Part::WeakSupervision => Some(Part::Ackr),
            _ => None,
        };
        !self.without.contains(&part) && container.is_none_or(|container| self.has(container))
    }

    /// Refuses sizes that cannot be trained.
    pub fn check(&self) -> Result<()> {
        require((1..=512).contains(&self.width), "the width", self.width as f64, "from 1 to 512")?;
        let layers = self.graph_layers;
        require((1..=8).contains(&layers), "the number of graph layers", layers as f64, "from 1 to 8")?;
        require(
            (0.0..=10.0).contains(&self.diffusion),
            "the diffusion",
            self.diffusion.into(),
            "from 0 to 10",
        )
    }
}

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
        self.graph.diffuse(self.design.diffusion, inputs.view_mut());
        Ok(inputs)
    }

    /// Carries a gradient in the `prepared` inputs back to the given ones. The smoothing is its own transpose.
    pub(crate) fn unprepare(&self, mut gradient: Array2<f32>, prepared: ArrayView2<'_, f32>) -> Array2<f32> {
        gradient
            .zip_mut_with(&prepared, |slope, value| *slope = if value.is_nan() { f32::NAN } else { *slope });
        self.graph.diffuse(self.design.diffusion, gradient.view_mut());
        gradient.mapv(|slope| if slope.is_nan() { 0.0 } else { slope }) * ndarray::aview1(&self.scales)
    }
}
