//! Every instruction set that this processor has, against the definitions.

use std::cell::Cell;

use ndarray::{Array2, Axis};
use pulp::Arch;

use crate::{AlignmentTarget, Geometry, Metric, Real, Reduction, Scratch, Threads, condensed};

thread_local! {
    pub static ARCH: Cell<Arch> = Cell::new(Arch::new());
}

fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets
}

/// Irregular values that both precisions hold exactly.
fn wavy(rows: usize, columns: usize) -> Array2<f64> {
    let value = |row: usize, column: usize| ((row * row + 3 * column * (row + column) + 1) as f32).sin();
    Array2::from_shape_fn((rows, columns), |(row, column)| value(row, column).into())
}

fn pair_values(rows: &Array2<f64>, geometry: Geometry) -> Vec<f64> {
    let pairs =
        (0..rows.nrows()).flat_map(|a| (a + 1..rows.nrows()).map(move |b| (rows.row(a), rows.row(b))));
    let values = pairs.map(|(a, b)| match geometry {
        Geometry::Euclidean => (&a - &b).pow2().sum().sqrt(),
        Geometry::Cosine => a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt(),
    });
    values.collect()
}

fn plain_loss(knowledge: &Array2<f64>, latent: &Array2<f64>, geometry: Geometry) -> f64 {
    let [target, actual] = [knowledge, latent].map(|rows| {
        let values = pair_values(rows, geometry);
        let scale =
            if geometry == Geometry::Cosine { 1.0 } else { values.iter().copied().fold(0.0, f64::max) };
        values.into_iter().map(move |value| value / scale)
    });
    target.zip(actual).map(|(target, actual)| (target - actual).powi(2)).sum()
}

fn check<T: Real>(rows: usize, columns: usize, tolerance: f64) {
    let (knowledge, mut latent) = (wavy(rows, 3), wavy(rows, columns));
    let close = latent.row(0).mapv(|value| f64::from(value as f32 * 1.001 + 0.001));
    latent.index_axis_mut(Axis(0), rows - 1).assign(&close);
    let (knowledge_t, latent_t) = (knowledge.mapv(T::nearest), latent.mapv(T::nearest));
    let context = format!("{rows} x {columns} on {:?}", ARCH.get());

    let distances = condensed(latent_t.view(), Metric::Euclidean, Threads::One).unwrap();
    for (ours, exact) in distances.into_iter().zip(pair_values(&latent, Geometry::Euclidean)) {
        assert!((ours.into() - exact).abs() <= tolerance * exact, "{context}: {ours} for {exact}");
    }
    for geometry in [Geometry::Euclidean, Geometry::Cosine] {
        let target = AlignmentTarget::new(knowledge_t.view(), geometry).unwrap();
        let (mut gradient, scratch) = (Array2::zeros(latent.dim()), &mut Scratch::default());
        let ours = target.add_gradient(
            latent_t.view(),
            Reduction::Sum,
            T::one(),
            gradient.view_mut(),
            Threads::One,
            scratch,
        );
        let (ours, exact) = (ours.unwrap().loss, plain_loss(&knowledge, &latent, geometry));
        assert!(
            (ours - exact).abs() <= tolerance * exact,
            "{context}, {geometry:?}: loss {ours} for {exact}"
        );

        let (direction, gradient) = (wavy(columns, rows).reversed_axes(), gradient.mapv(Into::<f64>::into));
        let [ahead, behind] =
            [1e-7, -1e-7].map(|step| plain_loss(&knowledge, &(&latent + &direction * step), geometry));
        let (ours, exact) = ((&gradient * &direction).sum(), (ahead - behind) / 2e-7);
        let size = gradient.pow2().sum().sqrt();
        assert!((ours - exact).abs() <= 1e-4 * size, "{context}, {geometry:?}: slope {ours} for {exact}");
    }
}

#[test]
fn every_instruction_set_matches_the_definitions_and_finite_differences() {
    for arch in instruction_sets() {
        ARCH.set(arch);
        for (rows, columns) in [(5, 2), (17, 16), (32, 100), (97, 17), (201, 8), (300, 57), (9, 530)] {
            check::<f32>(rows, columns, 2e-5);
            check::<f64>(rows, columns, 1e-12);
        }
    }
}
