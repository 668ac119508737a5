#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::_MM_HINT_T1;

use pulp::Simd;

use crate::Real;
use crate::rows::Rows;
use crate::simd::{MAX_LANES, padded};

const SIDE: usize = 8;

/// Writes column `k` of `rows` at `lines[k * stride..]`, repeating the last row to a padded length.
#[inline(always)]
pub(crate) fn transpose<T: Real, S: Simd>(rows: Rows<'_, T>, lines: &mut [T], stride: usize) {
    for first in (0..padded(rows.len)).step_by(SIDE) {
        let mut band: [&[T]; SIDE] = [&[]; SIDE];
        for (offset, row) in band.iter_mut().enumerate() {
            *row = rows.row((first + offset).min(rows.len - 1));
        }
        let lines = &mut lines[first..];
        #[cfg(target_arch = "x86_64")]
        if size_of::<T>() == size_of::<f32>()
            && !S::IS_SCALAR
            && rows.width >= SIDE
            && let Some(simd) = pulp::x86::V3::try_new()
        {
            for column in (0..rows.width).step_by(SIDE) {
                // The last square overlaps its neighbour instead of being cut short.
                let column = column.min(rows.width - SIDE);
                if column % MAX_LANES == 0 {
                    // The pieces of wide rows lie too far apart for the processor to foresee.
                    for row in band {
                        simd.sse._mm_prefetch::<_MM_HINT_T1>(
                            row.as_ptr().wrapping_add(MAX_LANES * rows.stride + column).cast(),
                        );
                    }
                }
                transpose_square(simd, &band, column, &mut lines[column * stride..], stride);
            }
            continue;
        }
        for column in 0..rows.width {
            for (cell, row) in lines[column * stride..][..SIDE].iter_mut().zip(band) {
                *cell = row[column];
            }
        }
    }
}

/// Eight columns of eight rows of 32-bit values, by shuffles.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn transpose_square<T: Real>(
    simd: pulp::x86::V3,
    band: &[&[T]; SIDE],
    column: usize,
    lines: &mut [T],
    stride: usize,
) {
    use bytemuck::{cast_slice, pod_read_unaligned};

    let avx = simd.avx;
    for half in [0, 4] {
        let at = column + half;
        let mut quads = [avx._mm256_setzero_ps(); 4];
        for (row, quad) in quads.iter_mut().enumerate() {
            let low = pod_read_unaligned(cast_slice(&band[row][at..at + 4]));
            let high = pod_read_unaligned(cast_slice(&band[row + 4][at..at + 4]));
            *quad = avx._mm256_set_m128(high, low);
        }
        for _ in 0..2 {
            let [a, b, c, d] = quads;
            quads = [
                avx._mm256_unpacklo_ps(a, c),
                avx._mm256_unpackhi_ps(a, c),
                avx._mm256_unpacklo_ps(b, d),
                avx._mm256_unpackhi_ps(b, d),
            ];
        }
        for (line, quad) in quads.into_iter().enumerate() {
            lines[(half + line) * stride..][..SIDE].copy_from_slice(cast_slice(&[quad]));
        }
    }
}
