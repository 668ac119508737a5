//! The sweep behind pairwise distances: a slab of columns at a time, and in it a strip of rows for each thread.

use std::mem::take;
use std::ops::Range;

use ndarray::ArrayView2;
use pulp::Simd;

use crate::buffer::Buffer;
use crate::packed::{BLOCK, Form, Packed, stride};
use crate::pairs::Tile;
use crate::product::GROUP;
use crate::rows::Rows;
use crate::simd::{MAX_LANES, Vector, arch, steps};
use crate::{DistanceError, Metric, Real, Threads};

/// Columns handled at a time. Squared distances add up over slabs, which bounds both the working memory
/// and the rounding error of wide rows.
const SLAB: usize = 512;

/// A group of rows meets this many bytes of packed rows at a stretch: few enough to stay in the second-level
/// cache, and enough that the result is written in long runs.
const SPAN_BYTES: usize = 256 << 10;

/// Where the pairs go in the result, given its number of columns.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Condensed(usize),
    UpperTriangle(usize),
    Rectangle(usize),
}

impl Layout {
    /// The number of values before `row`.
    #[inline(always)]
    pub fn start(self, row: usize) -> usize {
        match self {
            Self::Condensed(columns) => row * columns - row * (row + 1) / 2,
            Self::UpperTriangle(columns) | Self::Rectangle(columns) => row * columns,
        }
    }

    #[inline(always)]
    pub fn index(self, row: usize, column: usize) -> usize {
        self.start(row) + column - if matches!(self, Self::Condensed(_)) { row + 1 } else { 0 }
    }
}

/// Few rows give threads little to share in a slab, so wide ones are cut into parts of columns with a result each.
///
/// The count depends on the shape alone, so that the bits do not depend on the threads.
fn parts(pairs: usize, width: usize) -> usize {
    const MOST_PARTS: usize = 16;
    const MOST_VALUES: usize = 1 << 19;
    1 << (width / (2 * SLAB)).min(MOST_VALUES / pairs.max(1)).clamp(1, MOST_PARTS).ilog2()
}

/// The rows to compare, each as given and as read.
pub(crate) struct Sides<'a, 'l, 'r, T: Real> {
    pub left: Option<(ArrayView2<'l, T>, Rows<'a, T>)>,
    pub right: (ArrayView2<'r, T>, Rows<'a, T>),
    pub layout: Layout,
}

impl<T: Real> Sides<'_, '_, '_, T> {
    /// Fills `out`, which must hold zeros. Each side has a row.
    pub fn write(&self, metric: Metric, threads: Threads, out: &mut [T]) -> Result<(), DistanceError> {
        match parts(out.len(), self.right.1.width) {
            1 => self.accumulate(0..self.right.1.width, metric, threads, out),
            parts => self.accumulate_in_parts(parts, metric, threads, out),
        }
    }

    /// Writes the distances within some `columns`.
    fn accumulate(
        &self,
        columns: Range<usize>,
        metric: Metric,
        threads: Threads,
        out: &mut [T],
    ) -> Result<(), DistanceError> {
        let (layout, len) = (self.layout, self.left.map_or(self.right.1.len, |(_, rows)| rows.len));
        let (mut centre, mut right_packed, mut left_packed) =
            (Vec::new(), Packed::recycled(), Packed::default());
        let mut lines = Buffer::default();
        for start in columns.clone().step_by(SLAB) {
            let own = start..columns.end.min(start + SLAB);
            let (form, right_slab) = (Form::for_distances(own.len()), self.right.1.columns(own.clone()));
            right_slab.centre(&mut centre);
            right_packed
                .fill(right_slab, &centre, form, threads)
                .ok_or_else(|| DistanceError::out_of_range(self.right.0))?;
            let mut left = (&right_packed, right_slab);
            if let Some((view, rows)) = self.left {
                let slab = rows.columns(own.clone());
                left_packed
                    .fill(slab, &centre, form, threads)
                    .ok_or_else(|| DistanceError::out_of_range(view))?;
                left = (&left_packed, slab);
            }
            let step = Step::new(start > columns.start, own.end == columns.end, metric);
            let slab = Slab { left, right: (&right_packed, right_slab), layout, step };

            let mut rest = &mut *out;
            let strips = (0..len.div_ceil(BLOCK)).map(|block| {
                let size = layout.start(len.min((block + 1) * BLOCK)) - layout.start(block * BLOCK);
                let strip;
                (strip, rest) = take(&mut rest).split_at_mut(size);
                (block, strip)
            });
            threads.for_each(strips, &mut lines, |lines, (block, strip)| {
                write_strip(&slab, block, lines.reuse(GROUP * stride(right_slab.len)), strip);
            });
        }
        right_packed.recycle();
        Ok(())
    }

    /// Like [`Self::accumulate`] on all columns, in two or more `parts` side by side.
    fn accumulate_in_parts(
        &self,
        parts: usize,
        metric: Metric,
        threads: Threads,
        out: &mut [T],
    ) -> Result<(), DistanceError> {
        let bound = |part: usize| match self.right.1.width {
            width if part == parts => width,
            width => width * part / parts / MAX_LANES * MAX_LANES,
        };
        let within = if threads == Threads::Pool && rayon::current_num_threads() > parts {
            threads
        } else {
            Threads::One
        };
        let (mut later, mut results) = (vec![vec![T::zero(); out.len()]; parts - 1], vec![Ok(()); parts]);
        let sums = [&mut *out].into_iter().chain(later.iter_mut().map(Vec::as_mut_slice));
        threads.for_each(sums.zip(&mut results).enumerate(), &mut (), |(), (part, (sums, result))| {
            *result = self.accumulate(bound(part)..bound(part + 1), Metric::SquaredEuclidean, within, sums);
        });
        results.into_iter().collect::<Result<(), _>>()?;
        for (part, squares) in (2..).zip(&later) {
            write_all(Step::new(true, part == parts, metric), squares, out);
        }
        Ok(())
    }
}

struct Slab<'a, T: Real> {
    left: (&'a Packed<T>, Rows<'a, T>),
    right: (&'a Packed<T>, Rows<'a, T>),
    layout: Layout,
    step: Step,
}

/// How squared distances enter the result.
#[derive(Clone, Copy)]
struct Step {
    /// The result already holds the squared distances of earlier columns.
    add: bool,
    finish: Metric,
}

impl Step {
    fn new(add: bool, is_last: bool, metric: Metric) -> Self {
        Self { add, finish: if is_last { metric } else { Metric::SquaredEuclidean } }
    }
}

/// Computes the part of the result that belongs to one block of left rows.
#[pulp::with_simd(write_strip = arch())]
#[inline(always)]
fn write_strip_with<'a, S: Simd, T: Real>(
    simd: S,
    slab: &'a Slab<'a, T>,
    block: usize,
    lines: &'a mut [T],
    strip: &'a mut [T],
) {
    let ((packed, rows), layout) = (slab.right, slab.layout);
    let (left, origin) = (slab.left.0.block(slab.left.1, block), layout.start(block * BLOCK));
    let triangular = !matches!(layout, Layout::Rectangle(_));
    let (first, end) = (if triangular { block } else { 0 }, rows.len.div_ceil(BLOCK));
    let span = (SPAN_BYTES / (BLOCK * rows.width * size_of::<T>())).max(1);
    let mut tiles = Vec::with_capacity(span.min(end));
    for start in (first..end).step_by(span) {
        tiles.clear();
        for other in start..end.min(start + span) {
            tiles.push((
                other,
                Tile { left, right: packed.block(rows, other), diagonal: triangular && other == block },
            ));
        }
        for group in (0..left.rows.len).step_by(GROUP) {
            for (other, tile) in &tiles {
                tile.fill(group, lines);
                for row in tile.rows(group) {
                    let partners = tile.partners(row);
                    let at = layout.index(block * BLOCK + row, other * BLOCK + partners.start) - origin;
                    let squares = &lines[(row - group) * tile.right.stride + partners.start..];
                    write_line(simd, slab.step, squares, &mut strip[at..][..partners.len()]);
                }
            }
        }
    }
}

#[pulp::with_simd(write_all = arch())]
#[inline(always)]
fn write_all_with<'a, S: Simd, T: Real>(simd: S, step: Step, squares: &'a [T], out: &'a mut [T]) {
    write_line(simd, step, squares, out);
}

#[inline(always)]
fn write_line<S: Simd, T: Real>(simd: S, step: Step, squares: &[T], out: &mut [T]) {
    for at in steps::<T, S>(out.len()) {
        let mut sum = Vector::load_clipped(simd, squares, at);
        if step.add {
            sum = sum + Vector::load_clipped(simd, out, at);
        }
        let distance = match step.finish {
            Metric::Euclidean => sum.sqrt(),
            Metric::SquaredEuclidean => sum,
            Metric::Cosine => sum * Vector::splat(simd, T::nearest(0.5)),
        };
        distance.store_clipped(out, at);
    }
}
