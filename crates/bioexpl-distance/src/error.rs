use ndarray::ArrayView2;

use crate::Real;

/// Why distances or a loss could not be computed. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum DistanceError {
    #[error("the value at row {row}, column {column} is NaN or infinite; distances need finite values")]
    NonFinite { row: usize, column: usize },
    #[error("the values are so large that their squares would overflow; rescale them")]
    Overflow,
    #[error("the matrix has no columns; distances need at least one")]
    NoColumns,
    #[error("one set of rows has {left} columns and the other {right}; they must have the same")]
    ColumnMismatch { left: usize, right: usize },
    #[error("the latent matrix has {latent} rows and the target {target}; they must hold the same samples")]
    RowMismatch { latent: usize, target: usize },
    #[error("the gradient has shape {gradient:?} and the latent matrix {latent:?}; they must be the same")]
    GradientShape { gradient: (usize, usize), latent: (usize, usize) },
    #[error("the alignment loss takes up to a million rows, and these are {rows}; use mini-batches")]
    TooManyRows { rows: usize },
    #[error("the distances of {rows} rows do not fit in memory; use fewer rows")]
    OutOfMemory { rows: usize },
}

impl DistanceError {
    /// Finds the cause once a kernel has met a length that it cannot use.
    pub(crate) fn out_of_range<T: Real>(values: ArrayView2<'_, T>) -> Self {
        match values.indexed_iter().find(|(_, value)| !value.is_finite()) {
            Some(((row, column), _)) => Self::NonFinite { row, column },
            None => Self::Overflow,
        }
    }
}
