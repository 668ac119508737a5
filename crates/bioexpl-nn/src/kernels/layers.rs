//! Forward and backward steps of a layer.

use bioexpl_linear::algebra::product_into;
use pulp::{Arch, Simd};
use tch::{Kind, Tensor};

use crate::buffer::Buffer;
use crate::task_loss::indices;
use crate::{Activation, NnError};

/// A factor of a product, and whether it is transposed.
type Factor<'a> = (&'a Buffer, bool);

/// Sets each fit's `out` to `a b`, or with `add` adds that to it.
pub(crate) fn product(out: &mut Buffer, a: Factor<'_>, b: Factor<'_>, add: bool) -> Result<(), NnError> {
    if out.host().is_none() {
        let tensor =
            |(buffer, transposed): Factor<'_>| buffer.tensor().f_transpose(1, 1 + i64::from(transposed));
        let product = tensor(a)?.f_bmm(&tensor(b)?)?;
        return Ok(if add {
            out.tensor_mut().f_add_(&product).map(drop)
        } else {
            out.tensor_mut().f_copy_(&product)
        }?);
    }
    for fit in 0..out.fits {
        let [a, b] = [a, b].map(|(buffer, transposed)| {
            buffer
                .matrix(fit, buffer.rows)
                .map(|matrix| if transposed { matrix.reversed_axes() } else { matrix })
        });
        if let (Some(out), Some(a), Some(b)) = (out.matrix_mut(fit, out.rows), a, b) {
            product_into(out, a, b, add);
        }
    }
    Ok(())
}

/// Sets `out` to `activation(input weights + bias)`.
pub(crate) fn affine(
    out: &mut Buffer,
    input: &Buffer,
    weights: &Buffer,
    bias: &Buffer,
    activation: Activation,
) -> Result<(), NnError> {
    product(out, (input, false), (weights, false), false)?;
    let (rows, columns) = (out.rows, out.columns);
    let (Some(values), Some(biases)) = (out.host_mut(), bias.host()) else {
        let result = activation.of_tensor(&out.tensor().f_add(bias.tensor())?)?;
        return Ok(out.tensor_mut().f_copy_(&result)?);
    };
    for (values, bias) in values.chunks_exact_mut(rows * columns).zip(biases.chunks_exact(columns)) {
        add_to_rows(values, bias);
        activation.apply(values);
    }
    Ok(())
}

/// Carries `gradient` back through the activation that gave `results`, and sums it into `bias_gradient`.
pub(crate) fn backpropagate_activation(
    gradient: &mut Buffer,
    results: &Buffer,
    activation: Activation,
    bias_gradient: &mut Buffer,
) -> Result<(), NnError> {
    let (rows, columns) = (gradient.rows, gradient.columns);
    let (Some(slopes), Some(values), Some(sums)) =
        (gradient.host_mut(), results.host(), bias_gradient.host_mut())
    else {
        let chained = activation.chain_tensor(results.tensor(), gradient.tensor())?;
        bias_gradient.tensor_mut().f_copy_(&chained.f_sum_dim_intlist(1, true, Kind::Float)?)?;
        return Ok(gradient.tensor_mut().f_copy_(&chained)?);
    };
    activation.chain(values, slopes);
    for (slopes, sums) in slopes.chunks_exact(rows * columns).zip(sums.chunks_exact_mut(columns)) {
        sum_rows(slopes, sums);
    }
    Ok(())
}

// Rows are too short for the compiler's own vector loops, so these two take a vector of columns at a time.

#[pulp::with_simd(add_to_rows = Arch::new())]
#[inline(always)]
fn add_to_rows_with<'a, S: Simd>(simd: S, values: &'a mut [f32], bias: &'a [f32]) {
    let (vectors, rest) = S::as_simd_f32s(bias);
    let rest = simd.partial_load_f32s(rest);
    for row in values.chunks_exact_mut(bias.len()) {
        let (row_vectors, row_rest) = S::as_mut_simd_f32s(row);
        for (value, &bias) in row_vectors.iter_mut().zip(vectors) {
            *value = simd.add_f32s(*value, bias);
        }
        simd.partial_store_f32s(row_rest, simd.add_f32s(simd.partial_load_f32s(row_rest), rest));
    }
}

#[pulp::with_simd(sum_rows = Arch::new())]
#[inline(always)]
fn sum_rows_with<'a, S: Simd>(simd: S, values: &'a [f32], sums: &'a mut [f32]) {
    let columns = sums.len();
    for (vector, sums) in sums.chunks_mut(S::F32_LANES).enumerate() {
        let mut sum = simd.splat_f32s(0.0);
        for row in values.chunks_exact(columns) {
            sum = simd.add_f32s(sum, simd.partial_load_f32s(&row[vector * S::F32_LANES..][..sums.len()]));
        }
        simd.partial_store_f32s(sums, sum);
    }
}

/// Two rounds of multiply and xor-shift; the constants are small enough for libtorch's signed integers.
const MIXING: [(u32, u32); 2] = [(16, 0x7feb_352d), (15, 0x2c1b_3c6d)];

/// Zeroes a share `rate` of the values and scales up the rest.
///
/// The mask is a hash of a fit's key and the position. So the backward pass needs no stored mask, and every
/// device draws the same one.
pub(crate) fn dropout(values: &mut Buffer, rate: f32, keys: &[u32]) -> Result<(), NnError> {
    let (threshold, scale) = ((f64::from(rate) * 2_f64.powi(32)) as u32, 1.0 / (1.0 - rate));
    let size = values.rows * values.columns;
    let Some(host) = values.host_mut() else {
        let (tensor, low_bits) = (values.tensor_mut(), i64::from(u32::MAX));
        let keys = indices(keys.iter().map(|&key| key as usize), tensor)?.f_unsqueeze(1)?;
        let mut hash = Tensor::f_arange(size as i64, (Kind::Int64, tensor.device()))?
            .f_add(&keys)?
            .f_bitwise_and(low_bits)?;
        for (shift, factor) in MIXING {
            let shifted = hash.f_bitwise_right_shift_tensor_scalar(i64::from(shift))?;
            hash = hash
                .f_bitwise_xor_tensor(&shifted)?
                .f_mul_scalar(i64::from(factor))?
                .f_bitwise_and(low_bits)?;
        }
        let mask = hash.f_ge(i64::from(threshold))?.f_view_as(tensor)?.f_mul_scalar(f64::from(scale))?;
        return Ok(tensor.f_mul_(&mask).map(drop)?);
    };
    for (values, &key) in host.chunks_exact_mut(size).zip(keys) {
        Arch::new().dispatch(
            #[inline(always)]
            // By reference, the compiler would gather `scale` from memory for every vector.
            move || {
                let mut start = key;
                for value in values {
                    let hash = MIXING
                        .iter()
                        .fold(start, |hash, &(shift, factor)| (hash ^ (hash >> shift)).wrapping_mul(factor));
                    *value *= if hash >= threshold { scale } else { 0.0 };
                    start = start.wrapping_add(1);
                }
            },
        );
    }
    Ok(())
}

pub(crate) fn copy(out: &mut Buffer, from: &Buffer) -> Result<(), NnError> {
    match (out.host_mut(), from.host()) {
        (Some(out), Some(from)) => out.copy_from_slice(from),
        _ => out.tensor_mut().f_copy_(from.tensor())?,
    }
    Ok(())
}

/// Fills the top of each fit's `out` with its rows of the one matrix in `table`.
pub(crate) fn gather(out: &mut Buffer, table: &Buffer, rows: &[&[usize]]) -> Result<(), NnError> {
    let (size, columns) = (out.rows * out.columns, out.columns);
    for (fit, rows) in rows.iter().enumerate() {
        if let (Some(out), Some(table)) = (out.host_mut(), table.host()) {
            for (out, &row) in out[fit * size..].chunks_exact_mut(columns).zip(*rows) {
                out.copy_from_slice(&table[row * columns..][..columns]);
            }
        } else {
            let chosen = table
                .part(0, table.rows)?
                .f_index_select(0, &indices(rows.iter().copied(), table.tensor())?)?;
            out.part(fit, rows.len())?.f_copy_(&chosen)?;
        }
    }
    Ok(())
}
