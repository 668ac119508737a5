//! Fully connected networks: their shapes, recipes, training and trained form.

mod architecture;
mod dual;
mod feed;
mod job;
mod network;
mod pass;
mod recipe;
mod stack;
mod start;

pub use architecture::{Architecture, Hidden};
pub use job::{DenseJob, Guidance, Trained};
pub use network::{Layer, Network};
pub use recipe::{Descent, Recipe};
pub use start::Start;
