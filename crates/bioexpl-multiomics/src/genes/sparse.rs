//! Sparse matrices, and the runs of samples that their products work on.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::{Deserialize, Serialize};
use tch::{Device, Tensor};

use crate::Result;

/// The number of samples that go through the graph together.
pub(super) const LANES: usize = 16;

/// One number for each of those samples. Its loops become single vector instructions.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn map(mut self, function: impl Fn(f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = function(self.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        let mut values = self.0;
        for width in [8, 4, 2, 1] {
            for lane in 0..width {
                values[lane] += values[lane + width];
            }
        }
        values[0]
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }

        impl $name<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self([other; LANES]))
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Compressed rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sparse {
    /// Where each row ends among the cells.
    ends: Vec<usize>,
    /// (column, value).
    cells: Vec<(u32, f32)>,
}

impl Sparse {
    /// From (row, column, value).
    pub fn new(rows: usize, cells: impl IntoIterator<Item = (usize, usize, f32)>) -> Self {
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.sort_by_key(|&(row, column, _)| (row, column));
        Self {
            ends: (0..rows).map(|row| cells.partition_point(|cell| cell.0 <= row)).collect(),
            cells: cells.into_iter().map(|(_, column, value)| (column as u32, value)).collect(),
        }
    }

    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.cells[if row == 0 { 0 } else { self.ends[row - 1] }..self.ends[row]]
    }

    /// (row, column, value), row after row.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |cell| (row, cell.0 as usize, cell.1)))
    }

    pub fn transpose(&self, columns: usize) -> Self {
        Self::new(columns, self.cells().map(|(row, column, value)| (column, row, value)))
    }

    /// Whether a deserialised matrix has this shape, so that no product can go astray.
    pub fn has_shape(&self, rows: usize, columns: usize) -> bool {
        self.rows() == rows
            && self.ends.is_sorted()
            && self.ends.last().copied().unwrap_or(0) == self.len()
            && self.cells.iter().all(|&(column, value)| (column as usize) < columns && value.is_finite())
    }

    /// One row of the product with a dense matrix of `N` columns.
    #[inline(always)]
    pub(super) fn times<const N: usize>(&self, row: usize, dense: &[[Lanes; N]]) -> [Lanes; N] {
        let mut sums = [Lanes::default(); N];
        for &(column, value) in self.row(row) {
            let terms = &dense[column as usize];
            for index in 0..N {
                sums[index] += terms[index] * value;
            }
        }
        sums
    }

    pub fn to_device(&self, device: Device) -> Result<DeviceSparse> {
        let send = |values: Vec<i64>| Tensor::f_from_slice(&values)?.f_to(device);
        let values: Vec<f32> = self.cells.iter().map(|cell| cell.1).collect();
        Ok(DeviceSparse {
            bounds: send([0].iter().chain(&self.ends).map(|&end| end as i64).collect())?,
            columns: send(self.cells.iter().map(|cell| cell.0.into()).collect())?,
            values: Tensor::f_from_slice(&values)?.f_to(device)?,
        })
    }
}

/// A [`Sparse`] matrix on a device.
pub(crate) struct DeviceSparse {
    bounds: Tensor,
    columns: Tensor,
    values: Tensor,
}

impl DeviceSparse {
    /// The product with the first dimension of `dense`, with autograd.
    ///
    /// libtorch's sparse tensors would wait for the host in every backward pass, which a bag of embeddings does not.
    pub fn times(&self, dense: &Tensor) -> Result<Tensor> {
        const SUM: i64 = 0;
        let (mut shape, rows) = (dense.size(), dense.f_flatten(1, -1)?);
        shape[0] = -1;
        let Self { bounds, columns, values } = self;
        let bags = Tensor::f_embedding_bag(&rows, columns, bounds, false, SUM, false, Some(values), true)?;
        Ok(bags.0.f_reshape(shape)?)
    }
}
