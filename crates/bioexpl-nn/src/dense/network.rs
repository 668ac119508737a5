//! A trained network.

use bioexpl_linear::LinearModel;
use bioexpl_linear::algebra::product;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use tch::{Device, Tensor};

use crate::{Activation, NnError, to_tensor};

/// `activation(inputs · weights + bias)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// Inputs by units.
    pub weights: Array2<f32>,
    /// One per unit.
    pub bias: Array1<f32>,
    /// What follows the affine map.
    pub activation: Activation,
}

/// One or more layers in a chain, without dropout or decoder. A linear model is a network of one layer.
#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    layers: Vec<Layer>,
}

impl From<LinearModel> for Network {
    fn from(model: LinearModel) -> Self {
        Self {
            layers: vec![Layer {
                weights: model.weights,
                bias: model.intercepts,
                activation: Activation::Identity,
            }],
        }
    }
}

impl Network {
    /// Checks that there is a layer, and that each fits the one before.
    pub fn new(layers: Vec<Layer>) -> Result<Self, NnError> {
        let chained = layers.windows(2).all(|pair| pair[0].weights.ncols() == pair[1].weights.nrows());
        if layers.is_empty()
            || !chained
            || layers.iter().any(|layer| layer.bias.len() != layer.weights.ncols())
        {
            let found =
                layers.iter().flat_map(|layer| layer.weights.shape()).map(|&length| length as i64).collect();
            return Err(NnError::Shape {
                what: "the network",
                found,
                expected: "a chain of layers".to_owned(),
            });
        }
        Ok(Self { layers })
    }

    /// From the inputs to the head.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The first layer's weights: inputs by units.
    pub fn input_weights(&self) -> ArrayView2<'_, f32> {
        self.layers[0].weights.view()
    }

    /// Number of outputs.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].bias.len()
    }

    /// The same network on other inputs, such as genes in place of a row space.
    pub fn with_input_weights(&self, weights: Array2<f32>) -> Result<Self, NnError> {
        let first =
            Layer { weights, bias: self.layers[0].bias.clone(), activation: self.layers[0].activation };
        Self::new([first].into_iter().chain(self.layers[1..].iter().cloned()).collect())
    }

    /// Adds `amount` to every output.
    pub fn shift(&mut self, amount: f32) {
        self.layers.iter_mut().rev().take(1).for_each(|head| head.bias += amount);
    }

    /// Samples by outputs.
    pub fn predict(&self, inputs: ArrayView2<'_, f32>) -> Result<Array2<f32>, NnError> {
        let mut values = self.first_affine(inputs)?;
        for (index, layer) in self.layers.iter().enumerate() {
            if index > 0 {
                values = product(values.view(), layer.weights.view()) + &layer.bias;
            }
            layer.activation.apply(values.as_slice_mut().unwrap_or_default());
        }
        Ok(values)
    }

    /// The first layer's values before its activation.
    pub fn first_affine(&self, inputs: ArrayView2<'_, f32>) -> Result<Array2<f32>, NnError> {
        if inputs.ncols() != self.input_weights().nrows() {
            let found = vec![inputs.nrows() as i64, inputs.ncols() as i64];
            let expected = format!("samples by {} features", self.input_weights().nrows());
            return Err(NnError::Shape { what: "the input", found, expected });
        }
        Ok(product(inputs, self.input_weights()) + &self.layers[0].bias)
    }

    /// The map from [`Self::first_affine`] to the outputs, as tensor operations with autograd.
    pub fn after_first_affine(
        &self,
        device: Device,
    ) -> Result<impl Fn(&Tensor) -> Result<Tensor, tch::TchError> + use<>, NnError> {
        let first = self.layers[0].activation;
        let on_device = |layer: &Layer| {
            let bias = to_tensor(layer.bias.view().insert_axis(Axis(0)), device)?;
            Ok((to_tensor(layer.weights.view(), device)?, bias, layer.activation))
        };
        let rest = self.layers[1..].iter().map(on_device).collect::<Result<Vec<_>, NnError>>()?;
        Ok(move |values: &Tensor| {
            rest.iter().try_fold(first.of_tensor(values)?, |values, (weights, bias, activation)| {
                activation.of_tensor(&bias.f_addmm(&values, weights)?)
            })
        })
    }
}
