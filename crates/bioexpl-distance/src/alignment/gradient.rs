//! From the sweep's products to the gradient, in place. Rows of `products` and `offsets` are padded.

use ndarray::{ArrayViewMut2, aview1};
use pulp::Simd;

use super::sweep::{Sweep, Tally, Totals, Workspace};
use crate::Real;
use crate::packed::{BLOCK, stride};
use crate::pairs::Tile;
use crate::product::GROUP;
use crate::rows::Rows;
use crate::simd::{Vector, add_difference, arch, dot, padded, steps};

/// Squared distances within this many rounding errors of the largest tie with it. The Gram form rounds equal
/// distances differently, and the gradient should not depend on that.
const TIE: f64 = 64.0;

#[pulp::with_simd(subtract_centre = arch())]
#[inline(always)]
pub(super) fn subtract_centre_with<'a, S: Simd, T: Real>(
    simd: S,
    rows: Rows<'a, T>,
    centre: &'a [T],
    offsets: &'a mut [T],
) {
    for (row, offset) in offsets.chunks_exact_mut(centre.len()).take(rows.len).enumerate() {
        let row = rows.row(row);
        for at in steps::<T, S>(rows.width) {
            (Vector::load_clipped(simd, row, at) - Vector::load(simd, centre, at)).store(offset, at);
        }
    }
}

/// Adds the gradient that flows through the maximum, shared among the pairs that reach it.
#[pulp::with_simd(pull_farthest = arch())]
#[inline(always)]
pub(super) fn pull_farthest_with<'a, S: Simd, T: Real>(
    simd: S,
    sweep: &'a Sweep<'a, T>,
    totals: &'a Totals<T>,
    tallies: &'a [Tally<T>],
    workspace: &'a mut Workspace<T>,
    products: &'a mut [T],
) {
    let (rows, largest) = (sweep.rows, totals.largest_square);
    let lines = workspace.latent.reuse(GROUP * stride(rows.len));
    let (mut ties, mut last) = (0_usize, (0, 0));
    for_each_farthest(simd, sweep, largest, tallies, lines, |a, b| (ties, last) = (ties + 1, (a, b)));

    let weight = T::nearest(totals.stretch / largest.sqrt().into() / ties as f64);
    let mut pull = |a: usize, b: usize| pull_pair(rows, (a, b), weight, products);
    // Ties can be as many as the pairs, so they are found again instead of listed.
    if ties == 1 {
        pull(last.0, last.1);
    } else {
        for_each_farthest(simd, sweep, largest, tallies, lines, pull);
    }
}

#[pulp::with_simd(pull_pair = arch())]
#[inline(always)]
fn pull_pair_with<'a, S: Simd, T: Real>(
    simd: S,
    rows: Rows<'a, T>,
    pair: (usize, usize),
    weight: T,
    products: &'a mut [T],
) {
    for (a, b) in [pair, (pair.1, pair.0)] {
        add_difference(simd, &mut products[a * padded(rows.width)..], weight, rows.row(a), rows.row(b));
    }
}

#[inline(always)]
fn for_each_farthest<S: Simd, T: Real>(
    simd: S,
    sweep: &Sweep<'_, T>,
    largest: T,
    tallies: &[Tally<T>],
    lines: &mut [T],
    mut visit: impl FnMut(usize, usize),
) {
    let bound =
        largest - (largest * T::epsilon() * T::nearest(TIE)).max(T::min_positive_value()).min(largest);
    for (left, tally) in tallies.iter().enumerate() {
        for (index, _) in tally.largest_squares.iter().enumerate().filter(|&(_, &square)| square > bound) {
            for right in left..tallies.len() {
                let tile = Tile::within(sweep.packed, sweep.rows, (left, right));
                tile.fill(index * GROUP, lines);
                tile.for_each_above(simd, index * GROUP, lines, bound, |row, column| {
                    visit(left * BLOCK + row, right * BLOCK + column);
                });
            }
        }
    }
}

/// `factor / M * sum_j (w_ij + x / G) (z_i - z_j)`, with `sums` as room for one row.
#[pulp::with_simd(finish_euclidean = arch())]
#[inline(always)]
pub(super) fn finish_euclidean_with<'a, S: Simd, T: Real>(
    simd: S,
    sweep: &'a Sweep<'a, T>,
    totals: &'a Totals<T>,
    tallies: &'a [Tally<T>],
    factor: f64,
    sums: &'a mut [T],
    products: &'a mut [T],
) {
    let (Rows { len, width, .. }, line) = (sweep.rows, sums.len());
    let offsets = &sweep.offsets.expect("a gradient is wanted")[..len * line];
    sums.fill(T::zero());
    for offset in offsets.chunks_exact(line) {
        for at in steps::<T, S>(width) {
            (Vector::load(simd, sums, at) + Vector::load(simd, offset, at)).store(sums, at);
        }
    }
    let correction = totals.excess / sweep.guess.into();
    let (each, all) = (Vector::splat(simd, T::nearest(correction)), T::nearest(correction * len as f64));
    let factor = Vector::splat(simd, T::nearest(factor / totals.largest_square.sqrt().into()));
    for (row, (offset, product)) in
        offsets.chunks_exact(line).zip(products.chunks_exact_mut(line)).enumerate()
    {
        let weights = Vector::splat(simd, tallies[row / BLOCK].weights[row % BLOCK] + all);
        for at in steps::<T, S>(width) {
            let others = each.mul_add(Vector::load(simd, sums, at), Vector::load(simd, product, at));
            ((weights * Vector::load(simd, offset, at) - others) * factor).store(product, at);
        }
    }
}

/// Keeps the part of each product that turns its unit row, and undoes the row's scaling.
#[pulp::with_simd(finish_cosine = arch())]
#[inline(always)]
pub(super) fn finish_cosine_with<'a, S: Simd, T: Real>(
    simd: S,
    units: Rows<'a, T>,
    scales: &'a [T],
    factor: f64,
    products: &'a mut [T],
) {
    for (row, (product, &scale)) in products.chunks_exact_mut(padded(units.width)).zip(scales).enumerate() {
        let unit = units.row(row);
        let along = Vector::splat(simd, -dot(simd, unit, product));
        let factor = Vector::splat(simd, T::nearest(factor) * scale);
        for at in steps::<T, S>(units.width) {
            let across = Vector::load_clipped(simd, unit, at).mul_add(along, Vector::load(simd, product, at));
            (across * factor).store(product, at);
        }
    }
}

#[pulp::with_simd(add_to = arch())]
#[inline(always)]
pub(super) fn add_to_with<'a, 'v, S: Simd, T: Real>(
    simd: S,
    gradient: ArrayViewMut2<'v, T>,
    products: &'a [T],
) {
    let (width, mut gradient) = (gradient.ncols(), gradient);
    for (mut row, product) in gradient.outer_iter_mut().zip(products.chunks_exact(padded(width))) {
        let Some(values) = row.as_slice_mut() else {
            row += &aview1(&product[..width]);
            continue;
        };
        for at in steps::<T, S>(width) {
            (Vector::load_clipped(simd, values, at) + Vector::load(simd, product, at))
                .store_clipped(values, at);
        }
    }
}
