//! Where, and by which kernels, a model is trained.

use tch::{Cuda, Device};

use crate::NnError;

/// How the tensors of a model are computed on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// On the CPU, by fused SIMD kernels that work in the tensors' memory.
    Fused,
    /// By libtorch's operations, on any device.
    Tensors(Device),
}

impl Engine {
    /// The first GPU. libtorch's CUDA half is loaded only now, so that one binary serves machines without it.
    ///
    /// Call this before any work on tensors: libtorch looks for CUDA once, and remembers not finding it.
    pub fn cuda() -> Result<Self, NnError> {
        // SAFETY: the library's initialisers only register its kernels with the libtorch that is already loaded.
        let library = unsafe { libloading::Library::new("libtorch_cuda.so") }.map_err(|error| {
            NnError::NoCuda(format!("{error}; `cargo xtask setup --cuda` installs libtorch's CUDA libraries"))
        })?;
        // The kernels stay registered, so the library must stay loaded.
        std::mem::forget(library);
        if !Cuda::is_available() {
            return Err(NnError::NoCuda("the driver reports no GPU".to_owned()));
        }
        Ok(Self::Tensors(Device::Cuda(0)))
    }

    /// The device that holds the tensors.
    pub fn device(self) -> Device {
        match self {
            Self::Fused => Device::Cpu,
            Self::Tensors(device) => device,
        }
    }
}
