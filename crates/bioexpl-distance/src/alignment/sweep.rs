//! The one pass over all pairs.
//!
//! Each pair has a weight `w`: its residual, divided by its distance if Euclidean. The gradient of row `i`
//! follows from `sum_j w_ij` and the product `sum_j w_ij z_j`, which a tile adds to for both of its blocks.

use std::iter::from_fn;
use std::ops::RangeInclusive;

use pulp::Simd;

use super::{AlignmentTarget, Geometry};
use crate::buffer::Buffer;
use crate::packed::{BLOCK, Packed, stride};
use crate::pairs::Tile;
use crate::product::{ADD_PRODUCT, Factors, GROUP, multiply};
use crate::rows::Rows;
use crate::simd::{Vector, add_difference, arch, padded, steps};
use crate::{Real, Threads};

/// Below this share of the largest distance, a pair's weight is so great that its terms in the product
/// would cancel. It is added from its differences instead.
const NEAR: f64 = 1.0 / 512.0;

/// With so few blocks a round has little to share out, so two halves of the tiles are summed apart, side by side.
const FEW_BLOCKS: RangeInclusive<usize> = 4..=7;

pub(super) struct Sweep<'a, T: Real> {
    pub target: &'a AlignmentTarget<T>,
    pub rows: Rows<'a, T>,
    pub packed: &'a Packed<T>,
    /// Stands in for the largest distance.
    pub guess: T,
    /// The rows less their centre, padded, if the gradient is wanted.
    pub offsets: Option<&'a [T]>,
}

/// What the sweep gathers for one block of rows.
#[derive(Clone, Debug)]
pub(super) struct Tally<T> {
    pub weights: [T; BLOCK],
    /// For each group, the largest squared distance to a later row.
    pub largest_squares: [T; BLOCK / GROUP],
    /// The sums of `r^2`, `r e` and `e^2`.
    moments: [f64; 3],
}

pub(super) struct Totals<T> {
    pub loss: f64,
    pub largest_square: T,
    /// The guess over the true maximum, less 1.
    pub excess: f64,
    /// The sum of each residual times its scaled distance.
    pub stretch: f64,
}

/// One thread's tiles.
#[derive(Debug, Default)]
pub(super) struct Workspace<T> {
    pub latent: Buffer<T>,
    target: Buffer<T>,
}

/// The memory of the second half of the tiles, where there are [`FEW_BLOCKS`].
#[derive(Debug, Default)]
pub(super) struct Second<T> {
    tallies: Vec<Tally<T>>,
    products: Buffer<T>,
    workspace: Workspace<T>,
}

/// A block's number, and the memory that only the task holding it may write.
struct Share<'a, T> {
    block: usize,
    tally: &'a mut Tally<T>,
    products: &'a mut [T],
}

impl<T: Real> Sweep<'_, T> {
    pub fn run(
        &self,
        tallies: &mut Vec<Tally<T>>,
        products: &mut [T],
        workspace: &mut Workspace<T>,
        second: &mut Second<T>,
        threads: Threads,
    ) -> Totals<T> {
        let (blocks, size) = (self.rows.len.div_ceil(BLOCK), products.len());
        tallies.clear();
        tallies.resize(
            blocks,
            Tally { weights: [T::zero(); _], largest_squares: [T::zero(); _], moments: [0.0; 3] },
        );

        if FEW_BLOCKS.contains(&blocks) {
            let Second { tallies: more_tallies, products: more_products, workspace: more_workspace } = second;
            more_tallies.clone_from(tallies);
            let halves = [
                (&mut tallies[..], &mut *products, workspace),
                (more_tallies, more_products.reuse(size), more_workspace),
            ];
            threads.for_each(
                halves.into_iter().enumerate(),
                &mut (),
                |(), (half, (tallies, products, workspace))| {
                    if half == 1 {
                        products.fill(T::zero());
                    }
                    self.play(self.dealer(half), tallies, products, workspace, Threads::One);
                },
            );
            add_all(products, more_products);
            tallies.iter_mut().zip(more_tallies).for_each(|(tally, more)| tally.absorb(more));
        } else {
            self.play(|_| true, tallies, products, workspace, threads);
        }

        let squares = tallies.iter().flat_map(|tally| tally.largest_squares);
        let largest_square = squares.fold(T::zero(), T::max);
        let [rr, re, ee] =
            [0, 1, 2].map(|moment| tallies.iter().map(|tally| tally.moments[moment]).sum::<f64>());
        let excess = if largest_square.is_zero() {
            0.0
        } else {
            self.guess.into() / largest_square.sqrt().into() - 1.0
        };
        let loss = (rr + excess * (2.0 * re + excess * ee)).max(0.0);
        Totals { loss, largest_square, excess, stretch: (1.0 + excess) * (re + excess * ee) }
    }

    /// Deals each tile in turn to the half with less work so far, and says whether that is `half`.
    fn dealer(&self, half: usize) -> impl FnMut((usize, usize)) -> bool + Send {
        let (len, mut pairs) = (self.rows.len, [0, 0]);
        move |(left, right)| {
            let [down, across] = [left, right].map(|block| padded(BLOCK.min(len - block * BLOCK)));
            let lighter = usize::from(pairs[1] < pairs[0]);
            pairs[lighter] += down * across / (1 + usize::from(left == right));
            lighter == half
        }
    }

    /// Visits the tiles whose two blocks are `wanted`.
    fn play(
        &self,
        mut wanted: impl FnMut((usize, usize)) -> bool + Send,
        tallies: &mut [Tally<T>],
        products: &mut [T],
        workspace: &mut Workspace<T>,
        threads: Threads,
    ) {
        let size = BLOCK * padded(self.rows.width);
        // In each round, every block meets the one whose number adds up to the round's, modulo the count.
        // So tasks never share memory, and each sum has one order however many threads there are.
        for split in 1..=tallies.len() {
            let (early, late) = tallies.split_at_mut(split);
            let (early_products, late_products) = products.split_at_mut(products.len().min(split * size));
            let tasks = outside_in(0, early, early_products, size).chain(outside_in(
                split,
                late,
                late_products,
                size,
            ));
            let numbered =
                tasks.map(|(left, right)| ((left.block, right.as_ref().unwrap_or(&left).block), left, right));
            threads.for_each(
                numbered.filter(|task| wanted(task.0)),
                workspace,
                |workspace, (blocks, left, right)| {
                    let target = self.target.tile(blocks, &mut workspace.target);
                    visit(self, target, workspace.latent.reuse(stride(self.rows.len).pow(2)), left, right);
                },
            );
        }
    }
}

impl<T: Real> Tally<T> {
    fn absorb(&mut self, other: &Self) {
        add_all(&mut self.weights, &other.weights);
        self.largest_squares
            .iter_mut()
            .zip(other.largest_squares)
            .for_each(|(own, other)| *own = own.max(other));
        self.moments.iter_mut().zip(other.moments).for_each(|(own, other)| *own += other);
    }
}

#[pulp::with_simd(add_all = arch())]
#[inline(always)]
fn add_all_with<'a, S: Simd, T: Real>(simd: S, sums: &'a mut [T], terms: &'a [T]) {
    for at in steps::<T, S>(sums.len()) {
        (Vector::load(simd, sums, at) + Vector::load(simd, terms, at)).store(sums, at);
    }
}

/// Pairs the first block with the last, and so on inwards. A block left in the middle meets itself.
fn outside_in<'a, T>(
    first: usize,
    tallies: &'a mut [Tally<T>],
    products: &'a mut [T],
    size: usize,
) -> impl Iterator<Item = (Share<'a, T>, Option<Share<'a, T>>)> {
    let memory = tallies.iter_mut().zip(products.chunks_mut(size)).enumerate();
    let mut shares =
        memory.map(move |(index, (tally, products))| Share { block: first + index, tally, products });
    from_fn(move || Some((shares.next()?, shares.next_back())))
}

#[pulp::with_simd(visit = arch())]
#[inline(always)]
fn visit_with<'a, S: Simd, T: Real>(
    simd: S,
    sweep: &'a Sweep<'a, T>,
    target: &'a [T],
    weights: &'a mut [T],
    left: Share<'a, T>,
    right: Option<Share<'a, T>>,
) {
    let (mut left, mut right) = (left, right);
    let blocks = (left.block, right.as_ref().map_or(left.block, |right| right.block));
    let tile = Tile::within(sweep.packed, sweep.rows, blocks);
    let (stride, width) = (tile.right.stride, padded(sweep.rows.width));
    for group in tile.groups() {
        let (lines, target) = (&mut weights[group * stride..], &target[group * stride..]);
        tile.fill(group, lines);
        match (sweep.target.geometry(), sweep.offsets) {
            (Geometry::Cosine, _) => {
                left.tally.moments[0] += weigh_similarities(simd, &tile, group, target, lines)
            }
            (_, None) => weigh_distances::<false, S, T>(
                simd,
                sweep,
                &tile,
                group,
                target,
                lines,
                (&mut left, &mut right),
            ),
            (_, Some(_)) => weigh_distances::<true, S, T>(
                simd,
                sweep,
                &tile,
                group,
                target,
                lines,
                (&mut left, &mut right),
            ),
        }
    }
    let Some(offsets) = sweep.offsets else { return };

    for group in tile.groups() {
        let first = if tile.diagonal { group } else { 0 };
        let factors = Factors {
            left: &weights[group * stride + first..],
            left_row_step: stride,
            left_depth_step: 1,
            right: &offsets[(blocks.1 * BLOCK + first) * width..],
            right_step: width,
            depth: tile.right.rows.len - first,
        };
        multiply::<ADD_PRODUCT, T, S>(simd, factors, sweep.rows.width, &mut left.products[group * width..]);
    }
    let products = &mut *right.as_mut().unwrap_or(&mut left).products;
    for group in (0..tile.right.rows.len).step_by(GROUP) {
        let factors = Factors {
            left: &weights[group..],
            left_row_step: 1,
            left_depth_step: stride,
            right: &offsets[blocks.0 * BLOCK * width..],
            right_step: width,
            depth: if tile.diagonal { tile.rows(group).end } else { tile.left.rows.len },
        };
        multiply::<ADD_PRODUCT, T, S>(simd, factors, sweep.rows.width, &mut products[group * width..]);
    }
}

/// Turns a group's similarities into weights, and returns its loss.
#[inline(always)]
fn weigh_similarities<S: Simd, T: Real>(
    simd: S,
    tile: &Tile<'_, T>,
    group: usize,
    target: &[T],
    lines: &mut [T],
) -> f64 {
    let (columns, mut loss) = (tile.columns(group), Vector::zero(simd));
    for row in 0..tile.rows(group).len() {
        for step in steps::<T, S>(columns.len()) {
            let at = row * tile.right.stride + columns.start + step;
            let residual = Vector::load(simd, lines, at) - Vector::load(simd, target, at);
            loss = residual.mul_add(residual, loss);
            residual.store(lines, at);
        }
    }
    loss.sum().into()
}

/// Tallies a group's squared distances and, for a `GRADIENT`, turns them into weights.
#[inline(always)]
fn weigh_distances<'a, const GRADIENT: bool, S: Simd, T: Real>(
    simd: S,
    sweep: &Sweep<'_, T>,
    tile: &Tile<'_, T>,
    group: usize,
    target: &[T],
    lines: &mut [T],
    (left, right): (&mut Share<'a, T>, &mut Option<Share<'a, T>>),
) {
    let (columns, stride, width) = (tile.columns(group), tile.right.stride, padded(sweep.rows.width));
    let (scale, target_scale, near) =
        (sweep.guess.recip(), sweep.target.scale(), sweep.guess * T::nearest(NEAR));
    let (zero, nears) = (Vector::zero(simd), Vector::splat(simd, near));
    let (mut moments, mut largest) = ([zero; 3], zero);
    for row in tile.rows(group) {
        let line = &mut lines[(row - group) * stride..][columns.clone()];
        let target = &target[(row - group) * stride..][columns.clone()];
        let column_weights = &mut right.as_mut().unwrap_or(left).tally.weights[columns.clone()];
        let (mut row_weights, mut any_near) = (zero, zero);
        let mut near_weights = [T::zero(); BLOCK];
        for at in steps::<T, S>(line.len()) {
            let square = Vector::load(simd, line, at);
            let distance = square.sqrt();
            let scaled = distance * Vector::splat(simd, scale);
            let residual = scaled - Vector::load(simd, target, at) * Vector::splat(simd, target_scale);
            let [rr, re, ee] = moments;
            moments =
                [residual.mul_add(residual, rr), residual.mul_add(scaled, re), scaled.mul_add(scaled, ee)];
            largest = largest.max(square);
            if GRADIENT {
                let weight = zero.if_below(distance, residual / distance, zero);
                distance.if_below(nears, weight, zero).store(&mut near_weights, at);
                any_near = any_near.max(distance.if_below(nears, distance, zero));
                let weight = distance.if_below(nears, zero, weight);
                weight.store(line, at);
                row_weights = row_weights + weight;
                (Vector::load(simd, column_weights, at) + weight).store(column_weights, at);
            }
        }
        if GRADIENT {
            left.tally.weights[row] += row_weights.sum();
        }
        if zero.lanes_below(any_near).next().is_some() {
            for (column, &weight) in columns.clone().zip(&near_weights) {
                if !weight.is_zero() {
                    let (a, b) = (tile.left.rows.row(row), tile.right.rows.row(column));
                    add_difference(simd, &mut left.products[row * width..], weight, b, a);
                    add_difference(
                        simd,
                        &mut right.as_mut().unwrap_or(left).products[column * width..],
                        weight,
                        a,
                        b,
                    );
                }
            }
        }
    }
    for (total, moment) in left.tally.moments.iter_mut().zip(moments) {
        *total += moment.sum().into();
    }
    let so_far = &mut left.tally.largest_squares[group / GROUP];
    *so_far = so_far.max(largest.largest());
}
