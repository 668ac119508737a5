use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};
use pulp::Simd;

use crate::simd::{Vector, add_difference, arch, dot, padded, steps};
use crate::{DistanceError, Real};

/// A matrix whose rows are slices.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T> {
    values: &'a [T],
    pub stride: usize,
    pub len: usize,
    pub width: usize,
}

impl<'a, T: Real> Rows<'a, T> {
    pub fn contiguous(values: &'a [T], width: usize) -> Self {
        Self { values, stride: width, len: values.len() / width, width }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.stride..][..self.width]
    }

    #[inline(always)]
    pub fn select(self, rows: Range<usize>) -> Self {
        Self { values: &self.values[rows.start * self.stride..], len: rows.len(), ..self }
    }

    pub fn columns(self, columns: Range<usize>) -> Self {
        Self { values: &self.values[columns.start..], width: columns.len(), ..self }
    }

    /// A point amid the rows: the mean of a spread of them, padded with zeros.
    pub fn centre(self, centre: &mut Vec<T>) {
        centre.clear();
        centre.resize(padded(self.width), T::zero());
        average(self, centre);
    }
}

#[pulp::with_simd(average = arch())]
#[inline(always)]
fn average_with<'a, S: Simd, T: Real>(simd: S, rows: Rows<'a, T>, centre: &'a mut [T]) {
    let count = (rows.len / 4).clamp(1, 32);
    let (first, share) = (rows.row(0), T::nearest(1.0 / count as f64));
    // Averaging offsets from one row keeps the precision of rows far from the origin.
    for sample in 1..count {
        add_difference(simd, centre, share, rows.row(sample * rows.len / count), first);
    }
    for at in steps::<T, S>(rows.width) {
        (Vector::load(simd, centre, at) + Vector::load_clipped(simd, first, at)).store(centre, at);
    }
}

/// Room for the rows that cannot be read where they lie.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowStore<T> {
    values: Vec<T>,
}

impl<T: Real> RowStore<T> {
    /// The rows as they are: borrowed in standard layout, or else copied.
    pub fn plain<'a, 'v: 'a>(&'a mut self, view: ArrayView2<'v, T>) -> Result<Rows<'a, T>, DistanceError> {
        let values = match view.to_slice() {
            Some(values) if !values.is_empty() => values,
            _ => self.copy(view)?,
        };
        Ok(Rows::contiguous(values, view.ncols()))
    }

    /// The rows scaled to length 1, with each one's factor in `scales`. A zero row gets the factor 0.
    pub fn unit(
        &mut self,
        view: ArrayView2<'_, T>,
        scales: &mut Vec<T>,
    ) -> Result<Rows<'_, T>, DistanceError> {
        scales.resize(view.nrows(), T::zero());
        normalise(self.copy(view)?, view.ncols(), scales);
        Ok(Rows::contiguous(&self.values, view.ncols()))
    }

    fn copy(&mut self, view: ArrayView2<'_, T>) -> Result<&mut [T], DistanceError> {
        if view.ncols() == 0 {
            return Err(DistanceError::NoColumns);
        }
        self.values.resize(view.len(), T::zero());
        ArrayViewMut2::from_shape(view.dim(), &mut self.values).expect("sized for the view").assign(&view);
        Ok(&mut self.values)
    }
}

#[pulp::with_simd(normalise = arch())]
#[inline(always)]
fn normalise_with<'a, S: Simd, T: Real>(simd: S, values: &'a mut [T], width: usize, scales: &'a mut [T]) {
    for (row, scale) in values.chunks_exact_mut(width).zip(scales) {
        let mut squares = dot(simd, row, row);
        let mut largest = T::one();
        if !(squares * T::epsilon()).is_normal() {
            // The squares left the range of `T`, but the direction is still there.
            largest = row.iter().fold(T::min_positive_value(), |largest, value| largest.max(value.abs()));
            row.iter_mut().for_each(|value| *value /= largest);
            squares = dot(simd, row, row);
        }
        let factor = if squares.is_zero() { T::zero() } else { squares.sqrt().recip() };
        for at in steps::<T, S>(width) {
            (Vector::load_clipped(simd, row, at) * Vector::splat(simd, factor)).store_clipped(row, at);
        }
        *scale = factor / largest;
    }
}
