//! The distance and alignment kernels in `f32`, on one thread.
#![allow(missing_docs, reason = "criterion's macros generate public functions")]

use bioexpl_distance::{AlignmentTarget, Geometry, Metric, Reduction, Scratch, Threads, condensed};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::Array2;
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

fn normal(shape: (usize, usize)) -> Array2<f32> {
    Array2::random_using(shape, StandardNormal, &mut ChaCha8Rng::seed_from_u64(shape.1 as u64))
}

/// Throughput is in floating-point operations, at two per pair and column.
fn distances(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("condensed");
    for (rows, columns) in [(32, 100), (400, 142), (1000, 478), (4000, 16), (4000, 478), (500, 20_000)] {
        let values = normal((rows, columns));
        group.throughput(Throughput::Elements((rows * (rows - 1) * columns) as u64));
        for metric in [Metric::Euclidean, Metric::Cosine] {
            group.bench_function(format!("{metric:?}/{rows}x{columns}"), |bencher| {
                bencher.iter(|| condensed(values.view(), metric, Threads::One).unwrap());
            });
        }
    }
}

fn alignment(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("alignment");
    for (rows, curated, width) in
        [(32, 3, 100), (300, 147, 32), (300, 147, 140), (650, 147, 140), (4000, 147, 140)]
    {
        let (knowledge, latent) = (normal((rows, curated)), normal((rows, width)));
        let (mut gradient, mut scratch) = (Array2::zeros(latent.dim()), Scratch::default());
        let target = || AlignmentTarget::new(knowledge.view(), Geometry::Euclidean).unwrap();
        let streaming = AlignmentTarget::streaming(knowledge.view(), Geometry::Euclidean).unwrap();
        group.bench_function(format!("target/{rows}x{curated}x{width}"), |bencher| bencher.iter(target));
        for (name, target) in [("stored", target()), ("streaming", streaming)] {
            group.bench_function(format!("{name}/{rows}x{curated}x{width}"), |bencher| {
                bencher.iter(|| {
                    let (latent, gradient) = (latent.view(), gradient.view_mut());
                    target
                        .add_gradient(latent, Reduction::Sum, 1.0, gradient, Threads::One, &mut scratch)
                        .unwrap()
                });
            });
        }
    }
}

criterion_group! {
    name = kernels;
    config = Criterion::default().sample_size(10).warm_up_time(std::time::Duration::from_millis(300)).measurement_time(std::time::Duration::from_secs(1));
    targets = distances, alignment
}
criterion_main!(kernels);
