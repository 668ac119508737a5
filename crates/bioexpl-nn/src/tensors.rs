//! Copies between arrays and tensors.

use std::iter::repeat;

use ndarray::{Array, ArrayView, Dimension, IxDyn};
use tch::{Device, Kind, Tensor};

use crate::NnError;

/// Copies an array of any layout to `device`.
pub fn to_tensor<D: Dimension>(values: ArrayView<'_, f32, D>, device: Device) -> Result<Tensor, NnError> {
    let shape: Vec<i64> = values.shape().iter().map(|&length| length as i64).collect();
    let values = values.as_standard_layout();
    Ok(Tensor::f_from_slice(values.as_slice().unwrap_or_default())?.f_view(&shape[..])?.f_to(device)?)
}

/// Copies a tensor from any device, as f32.
pub fn to_array<D: Dimension>(tensor: &Tensor) -> Result<Array<f32, D>, NnError> {
    let shape: Vec<usize> = tensor.size().into_iter().map(|length| length as usize).collect();
    let values = Vec::try_from(tensor.f_detach()?.f_to_kind(Kind::Float)?.f_reshape(-1)?)?;
    Array::from_shape_vec(IxDyn(&shape), values).and_then(Array::into_dimensionality).map_err(|_| {
        NnError::Shape {
            what: "a tensor",
            found: tensor.size(),
            expected: format!("of {} dimensions", D::NDIM.unwrap_or_default()),
        }
    })
}

/// Copies row numbers to `device`, as lists by `height`. A shorter list is filled up with `padding`.
pub fn to_indices(
    lists: impl IntoIterator<Item = impl IntoIterator<Item = usize>>,
    height: usize,
    padding: usize,
    device: Device,
) -> Result<Tensor, NnError> {
    let padded = lists.into_iter().flat_map(|rows| rows.into_iter().chain(repeat(padding)).take(height));
    let rows: Vec<i64> = padded.map(|row| row as i64).collect();
    Ok(Tensor::f_from_slice(&rows)?.f_view([-1, height as i64])?.f_to(device)?)
}

/// Fits by samples by columns: the rows of a matrix that `rows` (fits by samples) names.
pub fn take_rows(table: &Tensor, rows: &Tensor) -> Result<Tensor, NnError> {
    Ok(Tensor::f_embedding(table, rows, -1, false, false)?)
}
