//! The values of all pairs between two blocks, a group of rows at a time.

use std::ops::Range;

use pulp::Simd;

use crate::Real;
use crate::packed::{Block, Form, Packed};
use crate::product::{Factors, GROUP, PRODUCT, SQUARED_DIFFERENCE, multiply};
use crate::rows::Rows;
use crate::simd::{MAX_LANES, Vector, arch, padded, squared_distance, steps};

/// A squared distance below this share of `|a|^2 + |b|^2` is recomputed. Longer sums start with more
/// rounding error, so they may lose fewer bits.
fn cancellation_limit(width: usize) -> f64 {
    if width <= 256 { 1.0 / 32.0 } else { 1.0 / 16.0 }
}

/// Rows of `left` against rows of `right`, which stand for the tile's columns.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, T> {
    pub left: Block<'a, T>,
    pub right: Block<'a, T>,
    /// Both are the same block, and only pairs with row < column count.
    pub diagonal: bool,
}

impl<'a, T: Real> Tile<'a, T> {
    /// Two blocks of one matrix.
    #[inline(always)]
    pub fn within(packed: &'a Packed<T>, rows: Rows<'a, T>, (left, right): (usize, usize)) -> Self {
        Self { left: packed.block(rows, left), right: packed.block(rows, right), diagonal: left == right }
    }

    /// The first row of each group.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = usize> + use<T> {
        (0..self.left.rows.len).step_by(GROUP)
    }

    #[inline(always)]
    pub fn rows(&self, group: usize) -> Range<usize> {
        group..self.left.rows.len.min(group + GROUP)
    }

    /// The columns that `fill` writes: whole vectors around the pairs that count.
    #[inline(always)]
    pub fn columns(&self, group: usize) -> Range<usize> {
        let start = if self.diagonal { group / MAX_LANES * MAX_LANES } else { 0 };
        start..padded(self.right.rows.len)
    }

    /// The columns whose pair with `row` counts.
    #[inline(always)]
    pub fn partners(&self, row: usize) -> Range<usize> {
        (if self.diagonal { row + 1 } else { 0 })..self.right.rows.len
    }

    /// Writes a group's values to `GROUP` lines of `right.stride`, with 0 for a pair that does not count.
    #[inline(always)]
    pub fn fill(&self, group: usize, lines: &mut [T]) {
        fill(self, group, lines);
    }

    /// Visits the row and column of each of a group's values that exceeds `bound`.
    #[inline(always)]
    pub fn for_each_above<S: Simd>(
        &self,
        simd: S,
        group: usize,
        lines: &[T],
        bound: T,
        mut visit: impl FnMut(usize, usize),
    ) {
        let columns = self.columns(group);

        for row in self.rows(group) {
            let line = &lines[(row - group) * self.right.stride..][columns.clone()];
            for at in steps::<T, S>(line.len()) {
                for lane in Vector::splat(simd, bound).lanes_below(Vector::load(simd, line, at)) {
                    visit(row, columns.start + at + lane);
                }
            }
        }
    }
}

#[pulp::with_simd(fill = arch())]
#[inline(always)]
fn fill_with<'a, S: Simd, T: Real>(simd: S, tile: &'a Tile<'a, T>, group: usize, lines: &'a mut [T]) {
    let (Tile { left, right, diagonal }, columns) = (tile, tile.columns(group));
    let factors = Factors {
        left: &left.lines[group..],
        left_row_step: 1,
        left_depth_step: left.stride,
        right: &right.lines[columns.start..],
        right_step: right.stride,
        depth: left.rows.width,
    };
    if left.form == Form::Differences {
        multiply::<SQUARED_DIFFERENCE, T, S>(simd, factors, columns.len(), &mut lines[columns.start..]);
    } else {
        multiply::<PRODUCT, T, S>(simd, factors, columns.len(), &mut lines[columns.start..]);
    }
    let ragged = *diagonal || right.rows.len < columns.end;
    match (left.form, ragged) {
        (Form::Gram, false) => finish::<true, false, T, S>(simd, tile, group, lines),
        (Form::Gram, true) => finish::<true, true, T, S>(simd, tile, group, lines),
        (_, true) => finish::<false, true, T, S>(simd, tile, group, lines),
        (_, false) => {}
    }
}

/// For `GRAM`, turns products into squared distances. For `RAGGED`, zeroes the pairs that do not count.
#[inline(always)]
fn finish<const GRAM: bool, const RAGGED: bool, T: Real, S: Simd>(
    simd: S,
    tile: &Tile<'_, T>,
    group: usize,
    lines: &mut [T],
) {
    let (Tile { left, right, .. }, columns, lanes) = (tile, tile.columns(group), Vector::<T, S>::LANES);
    let (stride, right_squares) = (right.stride, &right.squares[columns.clone()]);
    let limit = Vector::splat(simd, T::nearest(cancellation_limit(left.rows.width)));
    for row in tile.rows(group) {
        let line = &mut lines[(row - group) * stride..][columns.clone()];
        let (square, partners) = (Vector::splat(simd, left.squares[row]), tile.partners(row));
        for (step, (values, squares)) in
            line.chunks_exact_mut(lanes).zip(right_squares.chunks_exact(lanes)).enumerate()
        {
            let at = columns.start + step * lanes;
            let (mut value, mut floor) = (Vector::load(simd, values, 0), Vector::zero(simd));
            if GRAM {
                let squares = square + Vector::load(simd, squares, 0);
                value = value.mul_add(Vector::splat(simd, T::nearest(-2.0)), squares);
                floor = squares * limit;
            }
            if RAGGED && (at < partners.start || at + lanes > partners.end) {
                value = keep(simd, value, at, partners.clone());
                floor = keep(simd, floor, at, partners.clone());
            }
            value.store(values, 0);
            if GRAM {
                for lane in value.lanes_below(floor) {
                    std::hint::cold_path();
                    values[lane] = squared_distance(simd, left.rows.row(row), right.rows.row(at + lane));
                }
            }
        }
    }
}

/// Zeroes the lanes outside `columns` of a vector that starts at column `at`.
#[inline(always)]
fn keep<T: Real, S: Simd>(simd: S, values: Vector<T, S>, at: usize, columns: Range<usize>) -> Vector<T, S> {
    let (index, zero) = (Vector::counting_from(simd, at), Vector::zero(simd));
    let start = Vector::splat(simd, T::nearest(f64::from(columns.start as u32)));
    let end = Vector::splat(simd, T::nearest(f64::from(columns.end as u32)));
    index.if_below(start, zero, index.if_below(end, values, zero))
}
