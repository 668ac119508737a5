use bioexpl_distance::{
    AlignmentTarget, DistanceError, Geometry, Metric, Reduction, Scratch, Threads, between, condensed,
};
use ndarray::{Array2, arr0};

use crate::{GEOMETRIES, METRICS, normal};

#[test]
fn a_value_that_is_not_finite_is_located() {
    let places = [(0, 0, 3), (99, 2, 3), (50, 39, 40), (7, 599, 600)];
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for ((row, column, width), zeros) in
            places.into_iter().flat_map(|place| [(place, false), (place, true)])
        {
            let good = normal(100, width, 1);
            let mut values = if zeros { Array2::zeros(good.dim()) } else { good.clone() };
            values[[row, column]] = bad;
            let expected = Some(DistanceError::NonFinite { row, column });
            for metric in METRICS {
                assert_eq!(condensed(values.view(), metric, Threads::One).err(), expected);
                assert_eq!(between(values.view(), good.view(), metric, Threads::One).err(), expected);
                assert_eq!(between(good.view(), values.view(), metric, Threads::One).err(), expected);
            }
            for geometry in GEOMETRIES {
                assert_eq!(AlignmentTarget::streaming(values.view(), geometry).err(), expected);
                let target = AlignmentTarget::new(good.view(), geometry).unwrap();
                let (mut gradient, scratch) = (good.clone(), &mut Scratch::default());
                let result = target.add_gradient(
                    values.view(),
                    Reduction::Sum,
                    1.0,
                    gradient.view_mut(),
                    Threads::One,
                    scratch,
                );
                assert_eq!((result.err(), &gradient), (expected.clone(), &good));
            }
        }
    }
}

#[test]
fn overflow_is_an_error_not_an_infinite_distance() {
    let values = normal(5, 20, 1) * 1e20;
    assert_eq!(condensed(values.view(), Metric::Euclidean, Threads::One), Err(DistanceError::Overflow));
}

#[test]
fn mismatched_shapes_are_named() {
    let (narrow, wide, empty) = (normal(4, 2, 1), normal(5, 3, 1), normal(4, 0, 1));
    let message =
        between(narrow.view(), wide.view(), Metric::Euclidean, Threads::One).unwrap_err().to_string();
    assert!(message.contains("2 columns and the other 3"), "{message}");
    assert_eq!(condensed(empty.view(), Metric::Euclidean, Threads::One), Err(DistanceError::NoColumns));

    let (target, scratch) =
        (AlignmentTarget::new(narrow.view(), Geometry::Euclidean).unwrap(), &mut Scratch::default());
    let loss = target.loss(wide.view(), Reduction::Sum, Threads::One, scratch);
    assert_eq!(loss, Err(DistanceError::RowMismatch { latent: 5, target: 4 }));
    assert_eq!(
        target.loss(empty.view(), Reduction::Sum, Threads::One, scratch),
        Err(DistanceError::NoColumns)
    );
    let result = target.add_gradient(
        narrow.view(),
        Reduction::Sum,
        1.0,
        wide.clone().view_mut(),
        Threads::One,
        scratch,
    );
    assert_eq!(result, Err(DistanceError::GradientShape { gradient: (5, 3), latent: (4, 2) }));
}

#[test]
fn a_result_beyond_memory_is_refused() {
    let one = arr0(1.0_f32);
    for rows in [1 << 30, 1 << 40] {
        let (values, expected) =
            (one.broadcast((rows, 1)).unwrap(), Some(DistanceError::OutOfMemory { rows }));
        assert_eq!(condensed(values, Metric::Euclidean, Threads::One).err(), expected);
        let target = AlignmentTarget::new(values, Geometry::Euclidean);
        assert_eq!(target.err(), Some(DistanceError::TooManyRows { rows }));
    }
}
