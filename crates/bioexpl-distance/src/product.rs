//! The matrix-product kernel, which takes nearly all the time of every call.

use pulp::Simd;

use crate::Real;
use crate::simd::Vector;

/// Rows of the result that one call computes.
pub(crate) const GROUP: usize = 8;

/// `out[r][c] = sum over k of left[r][k] * right[k][c]`
pub(crate) const PRODUCT: u8 = 0;
/// `out[r][c] += sum over k of left[r][k] * right[k][c]`
pub(crate) const ADD_PRODUCT: u8 = 1;
/// `out[r][c] = sum over k of (left[r][k] - right[k][c])^2`
pub(crate) const SQUARED_DIFFERENCE: u8 = 2;

/// `left[r][k]` is at `r * left_row_step + k * left_depth_step`, and `right[k][c]` at `k * right_step + c`.
#[derive(Clone, Copy)]
pub(crate) struct Factors<'a, T> {
    pub left: &'a [T],
    pub left_row_step: usize,
    pub left_depth_step: usize,
    pub right: &'a [T],
    pub right_step: usize,
    pub depth: usize,
}

/// Computes `GROUP` rows of `columns` values, rounded up to whole vectors; `out[r][c]` is at
/// `r * right_step + c`. Every value is summed in the order of `k`, wherever it stands.
#[inline(always)]
pub(crate) fn multiply<const OPERATION: u8, T: Real, S: Simd>(
    simd: S,
    factors: Factors<'_, T>,
    columns: usize,
    out: &mut [T],
) {
    if S::REGISTER_COUNT >= 32 {
        band::<OPERATION, GROUP, T, S>(simd, factors, columns, out);
    } else {
        for row in [0, GROUP / 2] {
            let half = Factors { left: &factors.left[row * factors.left_row_step..], ..factors };
            band::<OPERATION, { GROUP / 2 }, T, S>(simd, half, columns, &mut out[row * factors.right_step..]);
        }
    }
}

#[inline(always)]
fn band<const OPERATION: u8, const ROWS: usize, T: Real, S: Simd>(
    simd: S,
    factors: Factors<'_, T>,
    columns: usize,
    out: &mut [T],
) {
    let lanes = Vector::<T, S>::LANES;
    let (mut done, vectors) = (0, columns.div_ceil(lanes));
    while done < vectors {
        let rest = Factors { right: &factors.right[done * lanes..], ..factors };
        let out = &mut out[done * lanes..];
        // A lone vector cannot keep the multipliers busy, so four are split evenly.
        done += match vectors - done {
            1 => registers::<OPERATION, ROWS, 1, T, S>(simd, rest, out),
            left if left == 2 || left == 4 || OPERATION == SQUARED_DIFFERENCE => {
                registers::<OPERATION, ROWS, 2, T, S>(simd, rest, out)
            }
            _ => registers::<OPERATION, ROWS, 3, T, S>(simd, rest, out),
        };
    }
}

/// Computes as much as the registers hold, and returns its width in vectors.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "fixed ranges are what gets unrolled into registers")]
fn registers<const OPERATION: u8, const ROWS: usize, const VECTORS: usize, T: Real, S: Simd>(
    simd: S,
    factors: Factors<'_, T>,
    out: &mut [T],
) -> usize {
    let Factors { left, left_row_step, left_depth_step, right, right_step, depth } = factors;
    let lanes = Vector::<T, S>::LANES;
    assert!(depth > 0 && (ROWS - 1) * left_row_step + (depth - 1) * left_depth_step < left.len());
    assert!((depth - 1) * right_step + VECTORS * lanes <= right.len());

    let mut sums = [[Vector::zero(simd); VECTORS]; ROWS];
    for k in 0..depth {
        // SAFETY: the second assertion covers this range for the largest `k`.
        let line = unsafe { right.get_unchecked(k * right_step..k * right_step + VECTORS * lanes) };
        let mut columns = [Vector::zero(simd); VECTORS];
        for vector in 0..VECTORS {
            columns[vector] = Vector::load(simd, line, vector * lanes);
        }
        for row in 0..ROWS {
            // SAFETY: the first assertion covers this index for the largest `row` and `k`.
            let value = unsafe { *left.get_unchecked(row * left_row_step + k * left_depth_step) };
            let value = Vector::splat(simd, value);
            for vector in 0..VECTORS {
                let sum = &mut sums[row][vector];
                *sum = if OPERATION == SQUARED_DIFFERENCE {
                    let difference = value - columns[vector];
                    difference.mul_add(difference, *sum)
                } else {
                    value.mul_add(columns[vector], *sum)
                };
            }
        }
    }
    for row in 0..ROWS {
        let line = &mut out[row * right_step..][..VECTORS * lanes];
        for vector in 0..VECTORS {
            let (sum, at) = (sums[row][vector], vector * lanes);
            let sum = if OPERATION == ADD_PRODUCT { sum + Vector::load(simd, line, at) } else { sum };
            sum.store(line, at);
        }
    }
    VECTORS
}
