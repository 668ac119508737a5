//! Why training cannot go on.

use std::sync::atomic::{AtomicBool, Ordering};

/// Why a network cannot be built, trained or run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NnError {
    #[error(
        "the loss diverged: it was {loss:.3e} at epoch {epoch}; lower the learning rate, the weight decay or lambda"
    )]
    Diverged { epoch: usize, loss: f64 },
    #[error("{name} is {value}; it must be {allowed}")]
    Setting { name: &'static str, value: f64, allowed: &'static str },
    #[error("{what} has shape {found:?}; it must be {expected}")]
    Shape { what: &'static str, found: Vec<i64>, expected: String },
    #[error("training was stopped")]
    Stopped,
    #[error("CUDA is not available: {0}")]
    NoCuda(String),
    #[error(transparent)]
    Distance(#[from] bioexpl_distance::DistanceError),
    #[error(transparent)]
    Linear(#[from] bioexpl_linear::LinearError),
    #[error("libtorch failed: {0}")]
    Torch(tch::TchError),
}

impl NnError {
    /// Fails with [`Self::Stopped`] once `stop` is set.
    pub fn unless_stopped(stop: &AtomicBool) -> Result<(), Self> {
        if stop.load(Ordering::Relaxed) { Err(Self::Stopped) } else { Ok(()) }
    }
}

impl From<tch::TchError> for NnError {
    fn from(error: tch::TchError) -> Self {
        Self::Torch(error)
    }
}

/// Fails with [`NnError::Setting`] unless the condition `holds`.
pub fn require(holds: bool, name: &'static str, value: f64, allowed: &'static str) -> Result<(), NnError> {
    if holds { Ok(()) } else { Err(NnError::Setting { name, value, allowed }) }
}
