//! Forward and backward steps of a layer.

use bioexpl_linear::algebra::product_into;
use pulp::{Arch, Simd};
use tch::Kind;

use crate::buffer::Buffer;
use crate::{Activation, NnError};

/// A factor of a product, and whether it is transposed.
type Factor<'a> = (&'a Buffer, bool);

/// Sets each fit's `out` to `a b`, or with `add` adds that to it.
pub(crate) fn product(out: &mut Buffer, a: Factor<'_>, b: Factor<'_>, add: bool) -> Result<(), NnError> {
    if out.host().is_none() {
        let tensor =
            |(buffer, transposed): Factor<'_>| buffer.tensor().f_transpose(1, 1 + i64::from(transposed));
        let (a, b, out) = (tensor(a)?, tensor(b)?, out.tensor_mut());
        *out = if add { out.f_baddbmm_(&a, &b)? } else { a.f_bmm(&b)? };
        return Ok(());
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
        *out.tensor_mut() = activation.of_tensor(&out.tensor().f_add(bias.tensor())?)?;
        return Ok(());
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
        *gradient.tensor_mut() = activation.chain_tensor(results.tensor(), gradient.tensor())?;
        *bias_gradient.tensor_mut() = gradient.tensor().f_sum_dim_intlist(1, true, Kind::Float)?;
        return Ok(());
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

pub(crate) fn copy(out: &mut Buffer, from: &Buffer) -> Result<(), NnError> {
    match (out.host_mut(), from.host()) {
        (Some(out), Some(from)) => out.copy_from_slice(from),
        _ => out.assign(from.tensor())?,
    }
    Ok(())
}
