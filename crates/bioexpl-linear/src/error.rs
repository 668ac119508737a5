//! Why a fit cannot be made.

/// Why a linear model or basis cannot be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum LinearError {
    #[error("{what} has length {found} where {expected} is needed")]
    Shape { what: &'static str, found: usize, expected: usize },
    #[error("{what} holds the index {index}, but there are only {length}")]
    OutOfBounds { what: &'static str, index: usize, length: usize },
    #[error("the outcome is not of the kind that the task was made for")]
    WrongOutcome,
    #[error("all {samples} training samples are censored; fitting needs at least one event")]
    NoEvents { samples: usize },
    #[error("the inputs hold a value that is not finite")]
    NotFinite,
    #[error("the features that the model may use do not vary among the training samples")]
    NoVariation,
    #[error("{name} is {value}; it must be {allowed}")]
    Setting { name: &'static str, value: f64, allowed: &'static str },
    #[error("the Cox model has no finite estimate: a column separates the events or repeats the others")]
    NotEstimable,
}

pub(crate) fn expect_length(what: &'static str, found: usize, expected: usize) -> Result<(), LinearError> {
    if found == expected { Ok(()) } else { Err(LinearError::Shape { what, found, expected }) }
}

pub(crate) fn expect_within(what: &'static str, indices: &[usize], length: usize) -> Result<(), LinearError> {
    match indices.iter().find(|&&index| index >= length) {
        Some(&index) => Err(LinearError::OutOfBounds { what, index, length }),
        None => Ok(()),
    }
}
