//! The steps of dense training. Each has a fused form on host memory and a tensor form for any device.

mod layers;
mod losses;

pub(crate) use layers::{affine, backpropagate_activation, copy, dropout, gather, product};
pub(crate) use losses::{BatchAlignment, BatchTask, reconstruction_gradient};
