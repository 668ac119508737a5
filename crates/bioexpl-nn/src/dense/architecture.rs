//! The shapes of the networks.

use crate::error::require;
use crate::{Activation, NnError};

const MOST_UNITS: usize = 16_384;

/// A hidden layer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hidden {
    /// Its width.
    pub units: usize,
    /// What follows the affine map.
    pub activation: Activation,
    /// The share of its outputs that training drops.
    pub dropout: f32,
}

/// Hidden layers and a linear head.
#[derive(Debug, Clone, PartialEq)]
pub struct Architecture {
    /// From the inputs to the head.
    pub hidden: Vec<Hidden>,
    /// Index of the hidden layer that the alignment loss acts on.
    pub latent: usize,
    /// Whether a mirror of the hidden layers also learns to rebuild the inputs from the last of them.
    pub decoder: bool,
}

/// A layer as the trainer sees it, with the layer that feeds it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Node {
    pub source: Option<usize>,
    pub inputs: usize,
    pub shape: Hidden,
}

impl Architecture {
    /// Equal layers but for their widths, with the first as the latent one.
    pub fn uniform(widths: &[usize], activation: Activation, dropout: f32) -> Self {
        Self {
            hidden: widths.iter().map(|&units| Hidden { units, activation, dropout }).collect(),
            latent: 0,
            decoder: false,
        }
    }

    /// Cox-nnet (Ching et al. 2018): one tanh layer of ⌈√genes⌉ units, and at least 8.
    pub fn cox_nnet(genes: usize) -> Self {
        Self::uniform(&[((genes as f64).sqrt().ceil() as usize).max(8)], Activation::Tanh, 0.0)
    }

    /// DeepSurv (Katzman et al. 2018): three SELU layers of 40, with dropout.
    pub fn deepsurv() -> Self {
        Self::uniform(&[40; 3], Activation::Selu, 0.1)
    }

    /// AESurv (Shen et al. 2024): an autoencoder of 512 and 32 units, with the head on its code.
    pub fn aesurv() -> Self {
        Self::autoencoder(&[512, 32], 0.5)
    }

    /// ReLU layers down to a linear code, which is the latent layer, and a mirrored decoder.
    pub fn autoencoder(widths: &[usize], dropout: f32) -> Self {
        let mut hidden = Self::uniform(widths, Activation::Relu, dropout).hidden;
        if let Some(code) = hidden.last_mut() {
            (code.activation, code.dropout) = (Activation::Identity, 0.0);
        }
        Self { hidden, latent: widths.len().saturating_sub(1), decoder: true }
    }

    /// A general network: ReLU layers of 128 and 32, with dropout.
    pub fn mlp() -> Self {
        Self::uniform(&[128, 32], Activation::Relu, 0.1)
    }

    /// Refuses shapes that cannot be trained.
    pub fn check(&self) -> Result<(), NnError> {
        require(
            self.latent < self.hidden.len(),
            "the latent layer",
            self.latent as f64 + 1.0,
            "one of the hidden layers",
        )?;
        self.hidden.iter().try_for_each(|layer| {
            require(
                (1..=MOST_UNITS).contains(&layer.units),
                "a layer's width",
                layer.units as f64,
                "from 1 to 16384",
            )?;
            require(
                (0.0..1.0).contains(&layer.dropout),
                "the dropout",
                f64::from(layer.dropout),
                "from 0 to below 1",
            )
        })
    }

    /// Index of the head among [`Self::nodes`].
    pub(crate) fn head(&self) -> usize {
        self.hidden.len()
    }

    /// The hidden layers, the head, and then any decoder.
    pub(crate) fn nodes(&self, inputs: usize, outputs: usize) -> Vec<Node> {
        let linear = |units| Hidden { units, activation: Activation::Identity, dropout: 0.0 };
        let mut shapes = self.hidden.clone();
        shapes.push(linear(outputs));
        if self.decoder {
            shapes.extend(self.hidden.iter().rev().skip(1).copied().chain([linear(inputs)]));
        }
        let node = |(index, &shape): (usize, &Hidden)| {
            let source = index.checked_sub(if index == self.head() + 1 { 2 } else { 1 });
            Node { source, inputs: source.map_or(inputs, |source| shapes[source].units), shape }
        };
        shapes.iter().enumerate().map(node).collect()
    }
}
