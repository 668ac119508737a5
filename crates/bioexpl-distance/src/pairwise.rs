//! Distances between all pairs of rows.

use ndarray::{Array2, ArrayView2};

use crate::buffer::try_zeroed;
use crate::rows::{RowStore, Rows};
use crate::slabs::{Layout, Sides};
use crate::{DistanceError, Real, Threads};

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

    let sides = Sides { left: left.zip(left_rows), right: (right, right_rows), layout };
    sides.write(metric, threads, &mut out)?;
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
