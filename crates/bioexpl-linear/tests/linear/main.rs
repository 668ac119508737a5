//! The public API against oracles, worked cases and properties.

mod bases;
mod cox;
mod oracles;
mod tuning;

use ndarray::{Array, Array2, Dimension};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;

fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::random_using((rows, columns), StandardNormal, &mut bioexpl_data::Seed(seed).rng())
}

/// Every value is within `tolerance` times the largest expected one.
#[track_caller]
fn assert_close<D: Dimension>(actual: &Array<f32, D>, expected: &Array<f32, D>, tolerance: f32) {
    assert_eq!(actual.dim(), expected.dim());
    let size = expected.fold(0.0_f32, |size, value| size.max(value.abs()));
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance * size, "{actual} for {expected}");
    }
}
