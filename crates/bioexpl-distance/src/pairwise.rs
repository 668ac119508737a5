use std::mem::take;

use ndarray::{Array2, ArrayView2};
use pulp::Simd;

use crate::buffer::{Buffer, try_zeroed};
use crate::packed::{BLOCK, Form, Packed, stride};
use crate::pairs::Tile;
use crate::product::GROUP;
use crate::rows::{RowStore, Rows};
use crate::simd::{Vector, arch, steps};
use crate::{DistanceError, Real, Threads};

/// Columns handled at a time. Squared distances add up over slabs, which bounds both the working memory
/// and the rounding error of wide rows.
const SLAB: usize = 512;

/// A group of rows meets this many bytes of packed rows at a stretch: few enough to stay in the second-level
/// cache, and enough that the result is written in long runs.
const SPAN_BYTES: usize = 256 << 10;

/// The distance between rows `a` and `b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// `|a - b|`
    #[default]
    Euclidean,
    /// `|a - b|^2`
    SquaredEuclidean,
    /// `1 - a.b / (|a| |b|)`. As in scikit-learn, a zero row is at distance 1 from every other row.
    Cosine,
}

/// The distances of all pairs `i < j`, in the order of SciPy's `pdist`: (0, 1), (0, 2), ..., (1, 2), ...
///
/// # Errors
/// If there are no columns, a value is not finite, squares overflow, or the result does not fit in memory.
pub fn condensed<T: Real>(
    rows: ArrayView2<'_, T>,
    metric: Metric,
    threads: Threads,
) -> Result<Vec<T>, DistanceError> {
    distances(rows, None, Layout::Condensed(rows.nrows()), metric, threads)
}

/// The symmetric matrix of all distances, with a zero diagonal.
///
/// # Errors
/// As for [`condensed`].
pub fn square<T: Real>(
    rows: ArrayView2<'_, T>,
    metric: Metric,
    threads: Threads,
) -> Result<Array2<T>, DistanceError> {
    let len = rows.nrows();
    let mut values = distances(rows, None, Layout::UpperTriangle(len), metric, threads)?;
    // In bands, so that each cache line of the upper triangle is read once.
    for band in (0..len).step_by(16) {
        let end = len.min(band + 16);
        for column in 0..end {
            for row in band.max(column + 1)..end {
                values[row * len + column] = values[column * len + row];
            }
        }
    }
    Ok(Array2::from_shape_vec((len, len), values).expect("sized by the layout"))
}

/// The distance from each row of `left` (down) to each row of `right` (across), as SciPy's `cdist`.
///
/// ```
/// use bioexpl_distance::{Metric, Threads, between};
/// use ndarray::array;
///
/// let (left, right) = (array![[1.0, 0.0]], array![[2.0, 0.0], [0.0, 3.0], [-1.0, 0.0]]);
/// assert_eq!(between(left.view(), right.view(), Metric::Cosine, Threads::One)?, array![[0.0, 1.0, 2.0]]);
/// # Ok::<(), bioexpl_distance::DistanceError>(())
/// ```
///
/// # Errors
/// As for [`condensed`], and if the two differ in their number of columns.
pub fn between<T: Real>(
    left: ArrayView2<'_, T>,
    right: ArrayView2<'_, T>,
    metric: Metric,
    threads: Threads,
) -> Result<Array2<T>, DistanceError> {
    if left.ncols() != right.ncols() {
        return Err(DistanceError::ColumnMismatch { left: left.ncols(), right: right.ncols() });
    }
    let values = distances(right, Some(left), Layout::Rectangle(right.nrows()), metric, threads)?;
    Ok(Array2::from_shape_vec((left.nrows(), right.nrows()), values).expect("sized by the layout"))
}

/// Where the pairs go in the result, given its number of columns.
#[derive(Clone, Copy)]
enum Layout {
    Condensed(usize),
    UpperTriangle(usize),
    Rectangle(usize),
}

impl Layout {
    /// The number of values before `row`.
    #[inline(always)]
    fn start(self, row: usize) -> usize {
        match self {
            Self::Condensed(columns) => row * columns - row * (row + 1) / 2,
            Self::UpperTriangle(columns) | Self::Rectangle(columns) => row * columns,
        }
    }

    #[inline(always)]
    fn index(self, row: usize, column: usize) -> usize {
        self.start(row) + column - if matches!(self, Self::Condensed(_)) { row + 1 } else { 0 }
    }
}

/// Distances to the rows of `right`, from those of `left` or else from one another.
fn distances<T: Real>(
    right: ArrayView2<'_, T>,
    left: Option<ArrayView2<'_, T>>,
    layout: Layout,
    metric: Metric,
    threads: Threads,
) -> Result<Vec<T>, DistanceError> {
    let (len, width) = (left.map_or(right.nrows(), |left| left.nrows()), right.ncols());
    let pairs = len.checked_mul(right.nrows()).filter(|&pairs| pairs < usize::MAX / 2);
    let mut out =
        pairs.and_then(|_| try_zeroed(layout.start(len))).ok_or(DistanceError::OutOfMemory { rows: len })?;
    if len == 0 || right.nrows() == 0 {
        return Ok(out);
    }
    let threads = threads.for_products(out.len().saturating_mul(width.max(32)));

    let (mut right_store, mut left_store) = (RowStore::default(), RowStore::default());
    let (mut right_scales, mut left_scales) = (Vec::new(), Vec::new());
    let right_rows = read(right, metric, &mut right_store, &mut right_scales)?;
    let left_rows = left.map(|left| read(left, metric, &mut left_store, &mut left_scales)).transpose()?;

    let (mut centre, mut right_packed, mut left_packed) = (Vec::new(), Packed::recycled(), Packed::default());
    let mut lines = Buffer::default();
    for start in (0..width).step_by(SLAB) {
        let columns = start..width.min(start + SLAB);
        let (form, right_slab) = (Form::for_distances(columns.len()), right_rows.columns(columns.clone()));
        right_slab.centre(&mut centre);
        right_packed
            .fill(right_slab, &centre, form, threads)
            .ok_or_else(|| DistanceError::out_of_range(right))?;
        let mut left_side = (&right_packed, right_slab);
        if let Some((view, rows)) = left.zip(left_rows) {
            let slab = rows.columns(columns.clone());
            left_packed
                .fill(slab, &centre, form, threads)
                .ok_or_else(|| DistanceError::out_of_range(view))?;
            left_side = (&left_packed, slab);
        }
        let finish = if columns.end == width { metric } else { Metric::SquaredEuclidean };
        let slab =
            Slab { left: left_side, right: (&right_packed, right_slab), layout, add: start > 0, finish };

        let mut rest = out.as_mut_slice();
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
    if metric == Metric::Cosine {
        let left_scales = if left.is_some() { &left_scales } else { &right_scales };
        set_zero_rows_apart(left_scales, &right_scales, layout, &mut out);
    }
    Ok(out)
}

/// Cosine distance is half the squared distance of unit rows, so it shares their care over precision.
fn read<'a, 'v: 'a, T: Real>(
    view: ArrayView2<'v, T>,
    metric: Metric,
    store: &'a mut RowStore<T>,
    scales: &mut Vec<T>,
) -> Result<Rows<'a, T>, DistanceError> {
    if metric == Metric::Cosine { store.unit(view, scales) } else { store.plain(view) }
}

fn set_zero_rows_apart<T: Real>(left_scales: &[T], right_scales: &[T], layout: Layout, out: &mut [T]) {
    if !left_scales.iter().chain(right_scales).any(T::is_zero) {
        return;
    }
    for (row, left) in left_scales.iter().enumerate() {
        let first = if matches!(layout, Layout::Rectangle(_)) { 0 } else { row + 1 };
        for (column, right) in right_scales.iter().enumerate().skip(first) {
            if left.is_zero() || right.is_zero() {
                out[layout.index(row, column)] = T::one();
            }
        }
    }
}

struct Slab<'a, T: Real> {
    left: (&'a Packed<T>, Rows<'a, T>),
    right: (&'a Packed<T>, Rows<'a, T>),
    layout: Layout,
    /// The result already holds the squared distances of earlier slabs.
    add: bool,
    finish: Metric,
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
                    write_line(simd, slab, squares, &mut strip[at..][..partners.len()]);
                }
            }
        }
    }
}

#[inline(always)]
fn write_line<S: Simd, T: Real>(simd: S, slab: &Slab<'_, T>, squares: &[T], out: &mut [T]) {
    for at in steps::<T, S>(out.len()) {
        let mut sum = Vector::load_clipped(simd, squares, at);
        if slab.add {
            sum = sum + Vector::load_clipped(simd, out, at);
        }
        let distance = match slab.finish {
            Metric::Euclidean => sum.sqrt(),
            Metric::SquaredEuclidean => sum,
            Metric::Cosine => sum * Vector::splat(simd, T::nearest(0.5)),
        };
        distance.store_clipped(out, at);
    }
}
