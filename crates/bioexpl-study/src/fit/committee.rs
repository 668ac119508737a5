//! A weighted sum of networks on the same inputs.

use bioexpl_attribution::{IntegratedGradients, Target};
use bioexpl_linear::algebra::product_into;
use bioexpl_linear::{Basis, Inputs};
use bioexpl_nn::{Network, to_array, to_tensor};
use ndarray::{Array1, Array2, ArrayView2, Ix1, Ix2, s};
use tch::Device;

use crate::error::Result;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Member {
    pub weight: f32,
    pub network: Network,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Committee {
    pub members: Vec<Member>,
}

impl Committee {
    pub fn outputs(&self) -> usize {
        self.members.first().map_or(0, |member| member.network.outputs())
    }

    pub fn predict(&self, inputs: ArrayView2<'_, f32>) -> Result<Array2<f32>> {
        let mut sum = Array2::zeros((inputs.nrows(), self.outputs()));
        for Member { weight, network } in &self.members {
            sum.scaled_add(*weight, &network.predict(inputs)?);
        }
        Ok(sum)
    }

    /// The same networks on the features themselves, from one of the bases of `inputs`.
    pub fn on_features(&self, inputs: &Inputs, basis: &Basis) -> Result<Self> {
        let moved = |Member { weight, network }: &Member| {
            let weights = inputs.to_genes(basis, network.input_weights().t())?.reversed_axes();
            Ok(Member { weight: *weight, network: network.with_input_weights(weights)? })
        };
        Ok(Self { members: self.members.iter().map(moved).collect::<Result<_>>()? })
    }

    /// Integrated Gradients from inputs of zero, before multiplying by the inputs; and each sample's completeness gap.
    ///
    /// `contrast` weights each sample's outputs into the score that is explained.
    pub fn path_gradient(
        &self,
        inputs: ArrayView2<'_, f32>,
        contrast: ArrayView2<'_, f32>,
        method: IntegratedGradients,
        device: Device,
    ) -> Result<(Array2<f32>, Array1<f32>)> {
        let (mut gradient, mut gap) = (Array2::zeros(inputs.dim()), Array1::zeros(inputs.nrows()));
        let contrast = to_tensor(contrast, device)?;
        for Member { weight, network } in &self.members {
            // A linear model has one gradient all along the path.
            let method = IntegratedGradients {
                steps: if network.layers().len() == 1 { 1 } else { method.steps },
                ..method
            };
            let end = to_tensor(network.first_affine(inputs)?.view(), device)?;
            let start = to_tensor(network.layers()[0].bias.slice(s![ndarray::NewAxis, ..]), device)?;
            let path = method.path_average(
                network.after_first_affine(device)?,
                &end,
                &start,
                Target::Weighted(&contrast),
            )?;
            let on_units = to_array::<Ix2>(&path.gradient)? * *weight;
            product_into(gradient.view_mut(), on_units.view(), network.input_weights().t(), true);
            gap.scaled_add(*weight, &to_array::<Ix1>(&path.gap)?);
        }
        Ok((gradient, gap))
    }
}
