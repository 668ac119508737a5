//! The formulas against PyTorch, and the properties of masks and parts.

mod oracle;
mod properties;

use bioexpl_nn::Engine;
use ndarray::{ArrayView, Dimension};

/// The fused kernels, and the tensor operations that a GPU runs.
const ENGINES: [Engine; 2] = [Engine::Fused, Engine::Tensors(tch::Device::Cpu)];

#[track_caller]
fn assert_close<D: Dimension>(found: ArrayView<'_, f32, D>, expected: ArrayView<'_, f32, D>, tolerance: f32) {
    assert_eq!(found.shape(), expected.shape());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let close = (found - expected).abs() <= tolerance * (1.0 + expected.abs());
        assert!(close || found.is_nan() && expected.is_nan(), "value {at} is {found}, not {expected}");
    }
}
