use bioexpl_distance::{
    AlignmentTarget, Geometry, Metric, Reduction, Scratch, Threads, between, condensed, square,
};
use ndarray::{Array2, ArrayView1, Axis, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rayon::ThreadPoolBuilder;

use crate::{GEOMETRIES, METRICS, align, assert_close, evaluate, normal};

/// Sizes around every vector, group, block, slab and part boundary; spread out, tied, or along one line.
fn matrices() -> impl Strategy<Value = Array2<f32>> {
    let columns = prop_oneof![4 => 1..70_usize, 1 => 505..535_usize, 1 => 2040..4200_usize];
    (prop_oneof![4 => 2..35_usize, 3 => 90..200_usize, 1 => 289..400_usize], columns, 0..3, any::<u64>())
        .prop_map(|(rows, columns, kind, seed)| match kind {
            0 => normal(rows, columns, seed),
            1 => normal(rows, columns, seed).mapv(|value| f32::from(value > 1.0)),
            _ => {
                normal(rows, 1, seed) * normal(1, columns, !seed) + normal(rows, columns, seed) * 0.01 + 20.0
            }
        })
}

fn definition(a: ArrayView1<'_, f64>, b: ArrayView1<'_, f64>, metric: Metric) -> f64 {
    let (squared, lengths) = ((&a - &b).pow2().sum(), (a.dot(&a) * b.dot(&b)).sqrt());
    match metric {
        Metric::Euclidean => squared.sqrt(),
        Metric::SquaredEuclidean => squared,
        Metric::Cosine if lengths == 0.0 => 1.0,
        Metric::Cosine => 1.0 - a.dot(&b) / lengths,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_form_of_result_matches_the_definition(rows in matrices(), metric in prop::sample::select(&METRICS[..])) {
        let (exact, cut) = (rows.mapv(f64::from), rows.nrows() / 3);
        let all = square(rows.view(), metric, Threads::One).unwrap();
        let across = between(rows.slice(s![..cut, ..]), rows.slice(s![cut.., ..]), metric, Threads::One).unwrap();
        let mut pairs = condensed(rows.view(), metric, Threads::One).unwrap().into_iter();
        for ((a, b), &distance) in all.indexed_iter().filter(|&((a, b), _)| a < b) {
            let expected = definition(exact.row(a), exact.row(b), metric);
            let tolerance = 3e-5 * expected + if metric == Metric::Cosine { 1e-8 } else { 0.0 };
            let other = if a < cut && b >= cut { across[[a, b - cut]] } else { distance };
            for actual in [distance, other] {
                prop_assert!((f64::from(actual) - expected).abs() <= tolerance, "({a}, {b}): {actual} for {expected}");
            }
            prop_assert_eq!((pairs.next(), all[[b, a]], all[[a, a]]), (Some(distance), distance, 0.0));
        }
        prop_assert_eq!(pairs.next(), None);
    }

    #[test]
    fn layout_and_streaming_do_not_change_the_bits(rows in matrices()) {
        let by_column = rows.t().as_standard_layout().into_owned().reversed_axes();
        let backwards = rows.slice(s![..;-1, ..;-1]).as_standard_layout().into_owned();
        let wider = ndarray::concatenate![Axis(1), rows, rows].as_standard_layout().into_owned();
        let latent = normal(rows.nrows(), 21, 1);
        for view in [by_column.view(), backwards.slice(s![..;-1, ..;-1]), wider.slice(s![.., rows.ncols()..])] {
            for metric in METRICS {
                prop_assert_eq!(condensed(view, metric, Threads::One), condensed(rows.view(), metric, Threads::One));
            }
            for geometry in GEOMETRIES {
                let streaming = AlignmentTarget::streaming(view, geometry).unwrap();
                prop_assert_eq!(evaluate(&streaming, latent.view(), Threads::One), align(&rows, &latent, geometry));
                let stored = AlignmentTarget::new(latent.view(), geometry).unwrap().clone();
                prop_assert_eq!(evaluate(&stored, view, Threads::One), align(&latent, &rows, geometry));
            }
        }
    }

    #[test]
    fn the_euclidean_loss_ignores_scale_shift_and_row_order(rows in matrices()) {
        let (knowledge, latent) = (normal(rows.nrows(), 4, 1).mapv(f64::from), rows.mapv(f64::from));
        let (alignment, gradient) = align(&knowledge, &latent, Geometry::Euclidean);
        let reversed = |rows: &Array2<f64>| rows.slice(s![..;-1, ..]).to_owned();
        let (moved, moved_gradient) = align(&reversed(&knowledge), &(reversed(&latent) * 4.0 + 8.0), Geometry::Euclidean);
        prop_assert!((alignment.loss - moved.loss).abs() <= 1e-10 * alignment.loss.max(1.0));
        // The offset keeps the tolerance meaningful where the gradient is zero, as it is for two rows.
        assert_close(&(reversed(&moved_gradient) * 4.0 + 1.0), &(gradient + 1.0), 1e-9);
    }

    #[test]
    fn scratch_carries_nothing_over(first in matrices(), second in matrices()) {
        let scratch = &mut Scratch::default();
        for (latent, geometry) in [&first, &second, &second, &first].into_iter().zip(GEOMETRIES.into_iter().cycle()) {
            let target = AlignmentTarget::streaming(normal(latent.nrows(), 3, 1).view(), geometry).unwrap();
            let poison = Array2::from_elem(latent.dim(), f32::NAN);
            prop_assert!(target.loss(poison.view(), Reduction::Sum, Threads::One, scratch).is_err());
            let mut gradient = Array2::zeros(latent.dim());
            let alignment = target.add_gradient(latent.view(), Reduction::Sum, 1.0, gradient.view_mut(), Threads::One, scratch);
            prop_assert_eq!((alignment.unwrap(), gradient), evaluate(&target, latent.view(), Threads::One));
        }
    }
}

#[test]
fn the_number_of_threads_does_not_change_the_bits() {
    let (wide, in_parts, latent) = (normal(650, 600, 1), normal(110, 4500, 3), normal(650, 40, 2));
    let results = |threads| {
        let distances = METRICS.map(|metric| {
            (
                condensed(wide.view(), metric, threads),
                square(in_parts.view(), metric, threads),
                between(wide.slice(s![..300, ..]), wide.view(), metric, threads),
            )
        });
        let targets = GEOMETRIES
            .map(|geometry| AlignmentTarget::streaming(wide.slice(s![.., ..20]), geometry).unwrap());
        let few = AlignmentTarget::new(wide.slice(s![..300, ..20]), Geometry::Euclidean).unwrap();
        let of_few = evaluate(&few, latent.slice(s![..300, ..]), threads);
        (distances, of_few, targets.map(|target| evaluate(&target, latent.view(), threads)))
    };
    let expected = results(Threads::One);
    for count in [2, 3, 8] {
        let pool = ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        assert!(pool.install(|| results(Threads::Pool)) == expected, "{count} threads");
    }
}
