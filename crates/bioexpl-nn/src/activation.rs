//! Activation functions, on slices and on tensors.

use pulp::Arch;
use serde::{Deserialize, Serialize};
use tch::{TchError, Tensor};

const SELU_SCALE: f32 = 1.050_701;
const SELU_FLOOR: f32 = 1.758_099_3;

/// The function that follows a layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the standard functions of these names")]
pub enum Activation {
    Identity,
    Tanh,
    Relu,
    Selu,
}

impl Activation {
    /// Applies it to a tensor, with autograd.
    pub(crate) fn of_tensor(self, values: &Tensor) -> Result<Tensor, TchError> {
        match self {
            Self::Identity => Ok(values.shallow_clone()),
            Self::Tanh => values.f_tanh(),
            Self::Relu => values.f_relu(),
            Self::Selu => values.f_selu(),
        }
    }

    /// Applies it in place.
    pub(crate) fn apply(self, values: &mut [f32]) {
        #[inline(always)]
        fn map(values: &mut [f32], function: impl Fn(f32) -> f32) {
            Arch::new().dispatch(
                #[inline(always)]
                || values.iter_mut().for_each(|value| *value = function(*value)),
            );
        }
        match self {
            Self::Identity => {}
            Self::Tanh => map(values, |x| 1.0 - 2.0 / (exp(2.0 * x) + 1.0)),
            Self::Relu => map(values, |x| if x < 0.0 { 0.0 } else { x }),
            Self::Selu => map(values, |x| if x > 0.0 { SELU_SCALE * x } else { SELU_FLOOR * (exp(x) - 1.0) }),
        }
    }

    /// Multiplies `gradient` by the slope at the points where the function gave `results`.
    pub(crate) fn chain(self, results: &[f32], gradient: &mut [f32]) {
        #[inline(always)]
        fn scale(results: &[f32], gradient: &mut [f32], slope: impl Fn(f32) -> f32) {
            Arch::new().dispatch(
                #[inline(always)]
                || {
                    gradient
                        .iter_mut()
                        .zip(results)
                        .for_each(|(gradient, &result)| *gradient *= slope(result))
                },
            );
        }
        match self {
            Self::Identity => {}
            Self::Tanh => scale(results, gradient, |y| 1.0 - y * y),
            Self::Relu => scale(results, gradient, |y| if y > 0.0 { 1.0 } else { 0.0 }),
            Self::Selu => scale(results, gradient, |y| if y > 0.0 { SELU_SCALE } else { y + SELU_FLOOR }),
        }
    }

    /// [`Self::chain`] on tensors.
    pub(crate) fn chain_tensor(self, results: &Tensor, gradient: &Tensor) -> Result<Tensor, TchError> {
        match self {
            Self::Identity => Ok(gradient.shallow_clone()),
            Self::Tanh => Tensor::f_tanh_backward(gradient, results),
            Self::Relu => results.f_threshold_backward(gradient, 0.0),
            Self::Selu => {
                let (alpha, scale) = (f64::from(SELU_FLOOR / SELU_SCALE), f64::from(SELU_SCALE));
                Tensor::f_elu_backward(gradient, alpha, scale, 1.0, true, results)
            }
        }
    }

    /// The mean squared slope near zero, by which starting weights are scaled to keep a signal's size.
    pub(crate) fn gain(self) -> f32 {
        match self {
            Self::Identity | Self::Tanh => 1.0,
            Self::Relu => 0.5,
            Self::Selu => 1.6,
        }
    }
}

/// exp to a relative error of 3e-7, without calls or branches, so that loops over it vectorise.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = x.clamp(-80.0, 80.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * std::f32::consts::LN_2;
    let series = 1.0
        + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}
