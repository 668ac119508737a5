//! Tensors whose memory the fused kernels can reach.

use std::ptr::NonNull;

use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, ArrayViewMut3};
use tch::{Kind, Tensor};

use crate::{Engine, NnError, to_tensor};

/// A contiguous f32 tensor of one matrix per fit.
///
/// Under [`Engine::Fused`] it is never resized or replaced, so its memory stays where it is.
#[derive(Debug)]
pub(crate) struct Buffer {
    tensor: Tensor,
    pub fits: usize,
    pub rows: usize,
    pub columns: usize,
    /// Set under [`Engine::Fused`].
    host: Option<NonNull<f32>>,
}

impl Buffer {
    pub fn zeros(engine: Engine, fits: usize, rows: usize, columns: usize) -> Result<Self, NnError> {
        let tensor =
            Tensor::f_zeros([fits as i64, rows as i64, columns as i64], (Kind::Float, engine.device()))?;
        let host = (engine == Engine::Fused)
            .then(|| NonNull::new(tensor.data_ptr().cast()).unwrap_or(NonNull::dangling()));
        Ok(Self { tensor, fits, rows, columns, host })
    }

    pub fn from_array(engine: Engine, values: ArrayView3<'_, f32>) -> Result<Self, NnError> {
        let (fits, rows, columns) = values.dim();
        if let Engine::Tensors(device) = engine {
            return Ok(Self { tensor: to_tensor(values, device)?, fits, rows, columns, host: None });
        }
        let mut buffer = Self::zeros(engine, fits, rows, columns)?;
        let host = buffer.host_mut().and_then(|host| ArrayViewMut3::from_shape(values.dim(), host).ok());
        host.into_iter().for_each(|mut host| host.assign(&values));
        Ok(buffer)
    }

    pub fn zeros_like(&self) -> Result<Self, NnError> {
        let engine = if self.host.is_some() { Engine::Fused } else { Engine::Tensors(self.tensor.device()) };
        Self::zeros(engine, self.fits, self.rows, self.columns)
    }

    pub fn tensor(&self) -> &Tensor {
        &self.tensor
    }

    /// For the tensor forms, which may put a new tensor in its place. The fused kernels then no longer reach it.
    pub fn tensor_mut(&mut self) -> &mut Tensor {
        self.host = None;
        &mut self.tensor
    }

    pub fn assign(&mut self, values: &Tensor) -> Result<(), NnError> {
        Ok(self.tensor.f_copy_(values)?)
    }

    pub fn host(&self) -> Option<&[f32]> {
        // SAFETY: the tensor owns this many contiguous values, and is written only through `&mut self`.
        self.host.map(|start| unsafe { NonNull::slice_from_raw_parts(start, self.len()).as_ref() })
    }

    pub fn host_mut(&mut self) -> Option<&mut [f32]> {
        // SAFETY: as in `host`, and no kernel holds a view of the tensor while it borrows the buffer.
        self.host.map(|start| unsafe { NonNull::slice_from_raw_parts(start, self.len()).as_mut() })
    }

    /// The first `rows` rows of one fit's matrix.
    pub fn matrix(&self, fit: usize, rows: usize) -> Option<ArrayView2<'_, f32>> {
        let start = fit * self.rows * self.columns;
        ArrayView2::from_shape((rows, self.columns), &self.host()?[start..start + rows * self.columns]).ok()
    }

    pub fn matrix_mut(&mut self, fit: usize, rows: usize) -> Option<ArrayViewMut2<'_, f32>> {
        let (start, columns) = (fit * self.rows * self.columns, self.columns);
        ArrayViewMut2::from_shape((rows, columns), &mut self.host_mut()?[start..start + rows * columns]).ok()
    }

    fn len(&self) -> usize {
        self.fits * self.rows * self.columns
    }
}
