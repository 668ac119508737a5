//! Rows rearranged for the product kernel: in blocks, each block transposed.

use std::cell::Cell;

use pulp::Simd;

use crate::buffer::Buffer;
use crate::rows::Rows;
use crate::simd::{MAX_LANES, Vector, arch, padded, steps};
use crate::transpose::transpose;
use crate::{Real, Threads};

/// Rows per block: a whole number of three-vector runs for every instruction set.
pub(crate) const BLOCK: usize = 96;

/// The most working memory that a thread keeps between calls, for each precision.
const SPARE_BYTES: usize = 8 << 20;

/// How the value of a pair is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// Squared distance, from the differences.
    #[default]
    Differences,
    /// Squared distance, as `|a|^2 + |b|^2 - 2 a.b` of centred rows: half the arithmetic.
    Gram,
    /// `a.b`
    Dot,
}

impl Form {
    /// With few columns, so many pairs are close that the Gram form would save nothing.
    pub fn for_distances(width: usize) -> Self {
        if width <= 8 { Self::Differences } else { Self::Gram }
    }
}

/// A block is one line per column, and then one of squared distances from the centre.
#[derive(Clone, Debug, Default)]
pub(crate) struct Packed<T: Real> {
    lines: Buffer<T>,
    form: Form,
}

/// Up to `BLOCK` rows, both as given and packed.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a, T> {
    pub rows: Rows<'a, T>,
    pub lines: &'a [T],
    pub squares: &'a [T],
    pub stride: usize,
    pub form: Form,
}

/// The length of a packed line, and of a line of pair values, for a matrix of `rows` rows.
pub(crate) fn stride(rows: usize) -> usize {
    padded(rows).min(BLOCK)
}

impl<T: Real> Packed<T> {
    /// Starts from the memory that the last [`Self::recycle`] on this thread left.
    pub fn recycled() -> Self {
        Self {
            lines: Buffer::from(T::spare().try_with(Cell::take).unwrap_or_default()),
            form: Form::default(),
        }
    }

    /// Keeps a modest buffer for the next call. Faulting it in afresh can take as long as the distances.
    pub fn recycle(self) {
        let storage = self.lines.into_storage();
        if size_of_val(storage.as_slice()) <= SPARE_BYTES {
            // This fails only while the thread ends, and then there is no next call.
            let _ = T::spare().try_with(|spare| spare.set(storage));
        }
    }

    /// Packs at least one row. Returns the largest distance of a row from `centre`, or `None` if a value is
    /// not finite or so large that sums of squares might overflow.
    pub fn fill(&mut self, rows: Rows<'_, T>, centre: &[T], form: Form, threads: Threads) -> Option<T> {
        let (stride, blocks) = (stride(rows.len), rows.len.div_ceil(BLOCK));
        let size = (rows.width + 1) * stride;
        self.form = form;
        let tasks = self.lines.reuse(blocks * size).chunks_exact_mut(size).enumerate();
        // Moving a value costs about as much as sixteen multiplications.
        threads.for_products(16 * rows.len * rows.width).for_each(tasks, &mut (), |(), (index, lines)| {
            pack(rows_of_block(rows, index), centre, form, lines, stride);
        });

        let limit = T::max_value() * T::nearest(1e-6);
        let (mut largest, mut usable) = (T::zero(), true);
        for index in 0..blocks {
            for &square in self.block(rows, index).squares {
                usable &= square <= limit;
                largest = if square > largest { square } else { largest };
            }
        }
        usable.then(|| largest.sqrt())
    }

    /// `rows` are those that were packed.
    #[inline(always)]
    pub fn block<'a>(&'a self, rows: Rows<'a, T>, index: usize) -> Block<'a, T> {
        let stride = stride(rows.len);
        let (lines, rest) = self.lines[index * (rows.width + 1) * stride..].split_at(rows.width * stride);
        let rows = rows_of_block(rows, index);
        Block { rows, lines, squares: &rest[..padded(rows.len)], stride, form: self.form }
    }
}

#[inline(always)]
fn rows_of_block<T: Real>(rows: Rows<'_, T>, index: usize) -> Rows<'_, T> {
    rows.select(index * BLOCK..rows.len.min((index + 1) * BLOCK))
}

#[pulp::with_simd(pack = arch())]
#[inline(always)]
fn pack_with<'a, S: Simd, T: Real>(
    simd: S,
    rows: Rows<'a, T>,
    centre: &'a [T],
    form: Form,
    block: &'a mut [T],
    stride: usize,
) {
    let (lines, squares) = block.split_at_mut(rows.width * stride);
    // A band at a time, so that it is still in the first-level cache when it is centred.
    for first in (0..rows.len).step_by(MAX_LANES) {
        transpose::<T, S>(rows.select(first..rows.len.min(first + MAX_LANES)), &mut lines[first..], stride);
        for at in steps::<T, S>(MAX_LANES) {
            let mut sum = Vector::zero(simd);
            for (line, &middle) in lines.chunks_exact_mut(stride).zip(centre) {
                let offset = Vector::load(simd, line, first + at) - Vector::splat(simd, middle);
                sum = offset.mul_add(offset, sum);
                if form == Form::Gram {
                    offset.store(line, first + at);
                }
            }
            sum.store(squares, first + at);
        }
    }
}
