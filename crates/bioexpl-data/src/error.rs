//! What can be wrong with a cohort.

/// Why a cohort cannot be built or used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum DataError {
    #[error("{what} has {found} entries where {expected} are needed")]
    Shape { what: String, found: usize, expected: usize },
    #[error("there is no row {row} among {rows}")]
    NoSuchRow { row: usize, rows: usize },
    #[error("the {kind} {name:?} appears more than once")]
    RepeatedName { kind: &'static str, name: String },
    #[error("{what} holds an infinite value")]
    Infinite { what: String },
    #[error("the cohort has no features")]
    NoFeatures,
    #[error("none of the {genes} genes of the list {list:?} is among the features")]
    NoMatchingGenes { list: String, genes: usize },
    #[error("all {samples} samples are censored; fitting needs at least one event")]
    NoEvents { samples: usize },
    #[error("every sample has the same outcome, so there is nothing to predict")]
    ConstantOutcome,
    #[error("cross-validation needs at least 2 folds, not {folds}")]
    TooFewFolds { folds: usize },
    #[error("too few {what} for {folds} folds: there are {found}, and each fold needs one; use fewer folds")]
    TooFewForFolds { what: String, found: usize, folds: usize },
    #[error("feature {feature:?} holds {value}, but its logarithm is taken, so it cannot be negative")]
    NegativeUnderLog { feature: String, value: f32 },
    #[error("no feature varies among the training samples")]
    NoVariation,
    #[error("cannot simulate: {0}")]
    Simulation(String),
}

pub(crate) fn expect_length(what: &str, found: usize, expected: usize) -> Result<(), DataError> {
    if found == expected {
        return Ok(());
    }
    Err(DataError::Shape { what: what.to_owned(), found, expected })
}

pub(crate) fn expect_rows(chosen: &[usize], rows: usize) -> Result<(), DataError> {
    chosen.iter().find(|&&row| row >= rows).map_or(Ok(()), |&row| Err(DataError::NoSuchRow { row, rows }))
}

pub(crate) fn expect_distinct<'a>(
    kind: &'static str,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), DataError> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(DataError::RepeatedName { kind, name: name.to_owned() }),
        None => Ok(()),
    }
}
