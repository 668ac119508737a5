//! Starting weights.

use std::f32::consts::SQRT_2;

use bioexpl_data::Seed;
use bioexpl_linear::algebra::product;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::architecture::Node;
use super::{Architecture, Layer};
use crate::Activation;

/// How the starting weights are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// Two copies of a half-width network with opposite heads, so that the output starts at exactly zero.
    ///
    /// With few patients the best epoch comes early, and a random starting output would still be in it.
    Mirrored,
    /// PyTorch's default: weights and biases uniform within one over the root of the layer's inputs.
    Pytorch,
}

/// The scale and the subspace of the first layer's weights.
pub(crate) struct FirstLayer<'a> {
    /// Standard deviation of a mirrored weight.
    pub sd: f32,
    /// The mirrored starting bias of ReLU units. Above zero, most are active, and the network starts near linear.
    pub lift: f32,
    /// Orthonormal columns whose span must hold the weights.
    pub span: Option<ArrayView2<'a, f32>>,
}

impl Start {
    pub(crate) fn draw(
        self,
        architecture: &Architecture,
        nodes: &[Node],
        first: &FirstLayer<'_>,
        seed: Seed,
    ) -> Vec<Layer> {
        let mut rng = seed.child("start", 0).rng();
        let can_mirror = architecture.hidden.iter().all(|layer| layer.units >= 2);
        let mut layers = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let (inputs, units) = (node.inputs, node.shape.units);
            let (mut weights, mut bias) = (Array2::zeros((inputs, units)), Array1::zeros(units));
            let gain = node.source.map_or(1.0, |source| nodes[source].shape.activation.gain());
            let sd = |inputs: usize| (gain * inputs as f32).sqrt().recip();
            let mut normal = |rows, columns, sd: f32| -> Array2<f32> {
                Array2::<f32>::random_using((rows, columns), StandardNormal, &mut rng) * sd
            };
            let (half_in, half) = (inputs / 2, units / 2);
            if self == Self::Pytorch || !can_mirror {
                let bound = (inputs as f32).sqrt().recip();
                weights
                    .iter_mut()
                    .chain(&mut bias)
                    .for_each(|weight| *weight = rng.random_range(-bound..bound));
            } else if index == 0 {
                // An odd unit out gets inputs of its own, and starts with no say in the next layer.
                let drawn = match first.span {
                    Some(span) => product(span, normal(span.ncols(), units - half, first.sd).view()),
                    None => normal(inputs, units - half, first.sd),
                };
                weights.slice_mut(s![.., ..half]).assign(&drawn.slice(s![.., ..half]));
                weights.slice_mut(s![.., half..]).assign(&drawn);
            } else if index < architecture.head() {
                let drawn = normal(half_in, units - half, sd(half_in));
                weights.slice_mut(s![..half_in, ..half]).assign(&drawn.slice(s![.., ..half]));
                weights.slice_mut(s![half_in..2 * half_in, half..]).assign(&drawn);
            } else if index == architecture.head() {
                let drawn = normal(half_in, units, 1.0).signum() * sd(2 * half_in);
                weights.slice_mut(s![..half_in, ..]).assign(&drawn);
                weights.slice_mut(s![half_in..2 * half_in, ..]).assign(&-drawn);
            } else if index + 1 < nodes.len() {
                // The decoder's last layer stays zero, which lies in every span.
                weights = normal(inputs, units, sd(inputs));
            }
            if self == Self::Mirrored && can_mirror && index < architecture.head() {
                let lift = |layer: usize| match nodes[layer].shape.activation {
                    Activation::Relu => first.lift * SQRT_2.powi(layer as i32),
                    _ => 0.0,
                };
                bias = lift(index) - weights.sum_axis(Axis(0)) * node.source.map_or(0.0, lift);
            }
            layers.push(Layer { weights, bias, activation: node.shape.activation });
        }
        layers
    }
}
