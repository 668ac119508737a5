//! The knowledge-alignment loss for any tch model, dense networks, and one trainer.
//!
//! - [`AlignmentLoss`] guides a model of your own, in your own training loop. [`task_loss`] is the loss to add it to.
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
mod stopping;
mod task_loss;
mod tensors;
mod trainer;

pub use activation::Activation;
pub use alignment::{AlignmentLoss, StackedAlignment};
pub use bioexpl_distance::{Geometry, Reduction};
pub use dense::{Architecture, DenseJob, Descent, Guidance, Hidden, Layer, Network, Recipe, Start, Trained};
pub use engine::Engine;
pub use error::{NnError, require};
pub use optimiser::{Optimiser, Parameter};
pub use stopping::History;
pub use task_loss::{Outcomes, StackedLoss, task_loss};
pub use tensors::{take_rows, to_array, to_indices, to_tensor};
pub use trainer::{Model, Restore, Schedule, train};
