//! The steps of dense training. Each has a fused form on host memory and a tensor form for any device.

mod dropout;
mod layers;

pub(crate) use dropout::Dropout;
pub(crate) use layers::{affine, backpropagate_activation, copy, product};
