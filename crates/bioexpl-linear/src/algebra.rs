//! faer's products on ndarray views. Like ndarray's own, they panic if shapes disagree.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::RealField;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array1, Array2, ArrayBase, ArrayView2, ArrayViewMut2, Ix2, LinalgScalar, ViewRepr};

/// `ArrayView2<f32>`, spelled so that a struct which holds one can still have its lifetime shortened.
pub type View<'a> = ArrayBase<ViewRepr<&'a f32>, Ix2, f32>;

pub(crate) fn matrix<T>(view: ArrayView2<'_, T>) -> MatRef<'_, T> {
    let ((rows, columns), strides) = (view.dim(), view.strides());
    // SAFETY: the same elements as the view, borrowed for as long.
    unsafe { MatRef::from_raw_parts(view.as_ptr(), rows, columns, strides[0], strides[1]) }
}

fn matrix_mut<T>(mut view: ArrayViewMut2<'_, T>) -> MatMut<'_, T> {
    let ((rows, columns), strides) = (view.dim(), [view.strides()[0], view.strides()[1]]);
    // SAFETY: the same elements as the view, which is consumed, so nothing else can reach them.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr(), rows, columns, strides[0], strides[1]) }
}

/// Sets `out` to `a b`, or with `add` adds that to it. Fastest when `out` is row-major.
pub fn product_into<T: RealField + LinalgScalar>(
    out: ArrayViewMut2<'_, T>,
    a: ArrayView2<'_, T>,
    b: ArrayView2<'_, T>,
    add: bool,
) {
    let mode = if add { Accum::Add } else { Accum::Replace };
    // faer is column-major, so it is given the transposed problem.
    let (out, a, b) = (matrix_mut(out).transpose_mut(), matrix(a).transpose(), matrix(b).transpose());
    faer::linalg::matmul::matmul(out, mode, b, a, T::one(), Par::Seq);
}

/// The product `a b`, row-major.
pub fn product<T: RealField + LinalgScalar>(a: ArrayView2<'_, T>, b: ArrayView2<'_, T>) -> Array2<T> {
    let mut out = Array2::from_elem((a.nrows(), b.ncols()), <T as num_traits::Zero>::zero());
    product_into(out.view_mut(), a, b, false);
    out
}

/// The inner products of all pairs of rows, at half the cost of a full product.
pub fn gram(rows: ArrayView2<'_, f32>) -> Array2<f32> {
    let mut gram = Array2::zeros((rows.nrows(), rows.nrows()));
    let (out, full) = (matrix_mut(gram.view_mut()).transpose_mut(), BlockStructure::Rectangular);
    let (left, right) = (matrix(rows), matrix(rows).transpose());
    triangular::matmul(
        out,
        BlockStructure::TriangularLower,
        Accum::Replace,
        left,
        full,
        right,
        full,
        1.0,
        Par::Seq,
    );
    for row in 0..gram.nrows() {
        (0..row).for_each(|column| gram[[row, column]] = gram[[column, row]]);
    }
    gram
}

/// The `chosen` columns, row-major. ndarray's `select` would walk down each column, missing the cache at every step.
pub fn columns(values: ArrayView2<'_, f32>, chosen: &[usize]) -> Array2<f32> {
    let mut out = Array2::zeros((values.nrows(), chosen.len()));
    for (mut out, row) in out.rows_mut().into_iter().zip(values.rows()) {
        out.iter_mut().zip(chosen).for_each(|(out, &column)| *out = row[column]);
    }
    out
}

/// Each column's mean square, which for centred columns is its variance.
pub fn mean_squares(values: ArrayView2<'_, f32>) -> Array1<f32> {
    let mut sums = Array1::zeros(values.ncols());
    values.rows().into_iter().for_each(|row| sums.zip_mut_with(&row, |sum, value| *sum += value * value));
    sums / values.nrows().max(1) as f32
}

/// The largest variance along any direction once column `j` is multiplied by `scales[j]`, by power iteration.
pub fn top_variance(values: ArrayView2<'_, f32>, scales: &Array1<f32>) -> f32 {
    const ITERATIONS: usize = 20;
    // Uneven entries, so that no symmetry among the columns hides the top direction.
    let mut direction = Array2::from_shape_fn((1, values.ncols()), |(_, column)| 1.5 + (column as f32).sin());
    let mut variance = 0.0;
    for _ in 0..ITERATIONS {
        let length = direction.pow2().sum().sqrt().max(f32::MIN_POSITIVE);
        let scores = product((direction / length * scales).view(), values.t());
        variance = scores.pow2().mean().unwrap_or(0.0);
        direction = product(scores.view(), values) * scales;
    }
    variance
}
