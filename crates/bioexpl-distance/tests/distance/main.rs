//! The public API against oracles, worked cases and properties.

mod cases;
mod errors;
mod oracle;
mod properties;

use bioexpl_distance::{Alignment, AlignmentTarget, Geometry, Metric, Real, Reduction, Scratch, Threads};
use ndarray::{Array2, ArrayView2};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

const METRICS: [Metric; 3] = [Metric::Euclidean, Metric::SquaredEuclidean, Metric::Cosine];
const GEOMETRIES: [Geometry; 2] = [Geometry::Euclidean, Geometry::Cosine];

fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::random_using((rows, columns), StandardNormal, &mut ChaCha8Rng::seed_from_u64(seed))
}

/// The summed loss and its gradient.
fn evaluate<T: Real>(
    target: &AlignmentTarget<T>,
    latent: ArrayView2<'_, T>,
    threads: Threads,
) -> (Alignment, Array2<T>) {
    let (mut gradient, scratch) = (Array2::zeros(latent.dim()), &mut Scratch::default());
    let alignment =
        target.add_gradient(latent, Reduction::Sum, T::one(), gradient.view_mut(), threads, scratch).unwrap();
    assert_eq!(target.loss(latent, Reduction::Sum, threads, scratch), Ok(alignment));
    (alignment, gradient)
}

fn align<T: Real>(knowledge: &Array2<T>, latent: &Array2<T>, geometry: Geometry) -> (Alignment, Array2<T>) {
    evaluate(&AlignmentTarget::new(knowledge.view(), geometry).unwrap(), latent.view(), Threads::One)
}

/// Every value is within `tolerance` times the largest expected one.
#[track_caller]
fn assert_close<T: Real>(actual: &Array2<T>, expected: &Array2<f64>, tolerance: f64) {
    let size = expected.fold(0.0_f64, |size, value| size.max(value.abs()));
    assert_eq!(actual.dim(), expected.dim());
    for ((place, &actual), expected) in actual.indexed_iter().zip(expected) {
        assert!(
            (actual.into() - expected).abs() <= tolerance * size,
            "at {place:?}: {actual} for {expected}"
        );
    }
}
