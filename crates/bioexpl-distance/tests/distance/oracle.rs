//! The answers of `fixtures/oracles/distance.py`.

use bioexpl_distance::{Real, Threads, condensed};
use ndarray::Array2;
use serde::Deserialize;

use crate::{GEOMETRIES, METRICS, align, assert_close};

#[derive(Deserialize)]
struct Case {
    name: String,
    knowledge: Vec<Vec<f64>>,
    latent: Vec<Vec<f64>>,
    distances: [Vec<f64>; 3],
    alignments: [Answer; 2],
}

#[derive(Deserialize)]
struct Answer {
    loss: f64,
    gradient: Vec<Vec<f64>>,
}

fn matrix<T: Real>(rows: &[Vec<f64>]) -> Array2<T> {
    Array2::from_shape_fn((rows.len(), rows[0].len()), |(row, column)| T::from(rows[row][column]).unwrap())
}

fn check<T: Real>(tolerance: f64) {
    let lines = include_str!("../../../../fixtures/oracles/distance.jsonl").lines().skip(1);
    let cases: Vec<Case> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(cases.len(), 5);
    for case in cases {
        println!("{}", case.name);
        let (knowledge, latent) = (matrix::<T>(&case.knowledge), matrix::<T>(&case.latent));
        for (metric, expected) in METRICS.into_iter().zip(case.distances) {
            let actual = condensed(latent.view(), metric, Threads::One).unwrap();
            assert_eq!(actual.len(), expected.len());
            for (actual, expected) in actual.into_iter().zip(expected) {
                // The floor is for cosine distances near 0, where SciPy's own answer cancels.
                let error = (actual.into() - expected).abs();
                assert!(error <= tolerance * expected.max(1e-2), "{metric:?}: {actual} for {expected}");
            }
        }
        for (geometry, expected) in GEOMETRIES.into_iter().zip(case.alignments) {
            let (alignment, gradient) = align(&knowledge, &latent, geometry);
            assert!((alignment.loss / expected.loss - 1.0).abs() <= tolerance, "{geometry:?}: {alignment:?}");
            // Cosine gradients within a distant cluster are a thousandth of the terms that make them.
            let slack = if case.name.contains("clusters") { 1e3 } else { 1.0 };
            assert_close(
                &gradient,
                &matrix(&expected.gradient),
                tolerance * if geometry == GEOMETRIES[1] { slack } else { 1.0 },
            );
        }
    }
}

#[test]
fn single_precision_matches_scipy_and_autograd() {
    check::<f32>(1e-5);
}

#[test]
fn double_precision_matches_scipy_and_autograd() {
    check::<f64>(1e-12);
}
