//! An orthonormal basis of the span of the training rows.

use faer::{Mat, Side};
use ndarray::{Array1, Array2, ArrayView2};

use crate::error::{LinearError, expect_length};

/// Eigenvalues below this share of the largest are the rounding error of an f32 Gram matrix.
const ROUNDING: f64 = 1e-6;

/// The principal directions of n rows `X`, found from `X Xᵀ` alone, strongest first.
///
/// A linear layer's gradient lies in the span of its training rows. With many more genes than rows, a layer
/// trained on these coordinates is therefore the same layer, at a fraction of the cost.
#[derive(Debug, Clone)]
pub struct RowSpace {
    /// The rows in this basis: n by rank.
    pub coordinates: Array2<f32>,
    /// n by rank. The basis vectors are the columns of `Xᵀ dual`, so new rows `Y` have coordinates `Y Xᵀ dual`.
    pub dual: Array2<f32>,
}

impl RowSpace {
    /// Decomposes the Gram matrix `X Xᵀ`.
    pub fn from_gram(gram: ArrayView2<'_, f32>) -> Result<Self, LinearError> {
        let (axes, lengths) = principal_axes(gram)?;
        let [coordinates, dual] =
            [&axes * &lengths, axes / lengths].map(|own| own.mapv(|entry| entry as f32));
        Ok(Self { coordinates, dual })
    }
}

/// A Gram matrix's eigenvectors as columns, strongest first, and the roots of their eigenvalues.
pub(crate) fn principal_axes(gram: ArrayView2<'_, f32>) -> Result<(Array2<f64>, Array1<f64>), LinearError> {
    let rows = gram.nrows();
    expect_length("a row of the Gram matrix", gram.ncols(), rows)?;
    if gram.iter().any(|value| !value.is_finite()) {
        return Err(LinearError::NotFinite);
    }
    let precise = Mat::from_fn(rows, rows, |row, column| f64::from(gram[[column, row]]));
    let eigen = precise.self_adjoint_eigen(Side::Lower).map_err(|_| LinearError::NotFinite)?;
    let (vectors, values) = (eigen.U(), eigen.S().column_vector());
    let floor = values.iter().fold(0.0_f64, |largest, &value| largest.max(value)) * ROUNDING;
    let lengths: Array1<f64> =
        values.iter().rev().take_while(|&&value| value > floor).map(|value| value.sqrt()).collect();
    let axes = Array2::from_shape_fn((rows, lengths.len()), |(row, axis)| vectors[(row, rows - 1 - axis)]);
    Ok((axes, lengths))
}
