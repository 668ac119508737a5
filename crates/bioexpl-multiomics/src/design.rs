//! The shape of the network.

use bioexpl_nn::require;
use serde::{Deserialize, Serialize};

use crate::Result;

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
        check_diffusion(self.diffusion)
    }
}

pub(crate) fn check_diffusion(beta: f32) -> Result<()> {
    require((0.0..=10.0).contains(&beta), "the diffusion", beta.into(), "from 0 to 10")
}
