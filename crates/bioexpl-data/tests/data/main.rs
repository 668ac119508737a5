//! The public API against worked cases and properties.

mod cohort;
mod combat;
mod folds;
mod preprocess;
mod simulate;

use bioexpl_data::{Block, Feature, Seed};
use ndarray::{Array2, ArrayView1};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;

fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::random_using((rows, columns), StandardNormal, &mut Seed(seed).rng())
}

fn block(values: Array2<f32>) -> Block {
    let features = (0..values.ncols()).map(|column| Feature::gene(format!("g{column}"))).collect();
    Block::new("mrna", features, values).unwrap()
}

fn correlation(a: ArrayView1<'_, f32>, b: ArrayView1<'_, f32>) -> f32 {
    let centred = |values: ArrayView1<'_, f32>| (&values - values.mean().unwrap()) / values.std(0.0);
    (centred(a) * centred(b)).mean().unwrap()
}
