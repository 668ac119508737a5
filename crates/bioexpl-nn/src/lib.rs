//! The knowledge-alignment loss for any tch model, dense networks, and one trainer.
//!
//! - [`AlignmentLoss`] guides a model of your own, in your own training loop.
//! - [`train`] runs any [`Model`]: several fits at once, full or mini-batches, with early stopping.
//! - [`DenseJob`] trains Cox-nnet, DeepSurv, AESurv or an MLP on that trainer, and gives [`Network`]s.

mod activation;
mod alignment;
mod buffer;
mod clip;
mod denormals;
mod dense;
mod engine;
mod error;
mod kernels;
mod optimiser;
mod task_loss;
mod trainer;

pub use activation::Activation;
pub use alignment::AlignmentLoss;
pub use bioexpl_distance::{Geometry, Reduction};
pub use buffer::{to_array, to_tensor};
pub use dense::{Architecture, DenseJob, Descent, Guidance, Hidden, Layer, Network, Recipe, Start};
pub use engine::Engine;
pub use error::NnError;
pub use optimiser::{Optimiser, Parameter};
pub use task_loss::task_loss;
pub use trainer::{History, Model, Restore, Schedule, train};
