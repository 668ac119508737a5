//! Small cases with known answers, and the inputs on which a plain Gram matrix goes wrong.

use bioexpl_distance::{
    AlignmentTarget, Geometry, Metric, Reduction, Scratch, Threads, between, condensed, square,
};
use ndarray::{Array2, array, s};

use crate::{GEOMETRIES, METRICS, align, assert_close, normal};

/// The same rows with zero columns added, so that they take the Gram form.
fn widened(rows: &Array2<f32>) -> Array2<f32> {
    let mut wide = Array2::zeros((rows.nrows(), 40));
    wide.slice_mut(s![.., ..rows.ncols()]).assign(rows);
    wide
}

#[test]
fn d1_duplicate_rows_add_no_gradient_and_tied_maxima_share_it() {
    let (knowledge, latent) = (array![[0.0], [1.0], [3.0]], array![[1.0, 2.0], [1.0, 2.0], [4.0, 6.0]]);
    for latent in [widened(&latent), latent] {
        assert_eq!(condensed(latent.view(), Metric::Euclidean, Threads::One).unwrap(), [0.0, 5.0, 5.0]);
        let (alignment, gradient) = align(&knowledge, &latent, Geometry::Euclidean);
        assert!((alignment.loss - 0.222222).abs() < 1e-6 && !alignment.collapsed);
        let expected = array![[0.04, 0.0533333], [-0.04, -0.0533333], [0.0, 0.0]];
        assert_close(&gradient.slice(s![.., ..2]).to_owned(), &expected, 1e-5);
    }
}

#[test]
fn d1_equal_rows_are_reported_as_collapsed() {
    for (width, value) in [(2, 0.3), (40, 0.3), (40, 0.0)] {
        let (knowledge, latent) = (array![[0.0], [1.0], [3.0]], Array2::<f32>::from_elem((3, width), value));
        let (alignment, gradient) = align(&knowledge, &latent, Geometry::Euclidean);
        assert!((alignment.loss - 1.555556).abs() < 1e-6 && alignment.collapsed);
        assert!(gradient.iter().all(|&value| value == 0.0));
        assert!(align(&knowledge, &latent, Geometry::Cosine).0.collapsed);
    }
}

#[test]
fn d2_close_rows_far_from_the_origin_and_from_the_rest_keep_their_precision() {
    let rows = array![[-1e6, 7e5], [4096.0, 4096.0], [4096.5, 4096.0], [4096.0, 4097.0]];
    for rows in [widened(&rows), rows] {
        let alone = condensed(rows.slice(s![1.., ..]), Metric::Euclidean, Threads::One).unwrap();
        assert_eq!(alone, [0.5, 1.0, 1.118034]);
        assert_eq!(condensed(rows.view(), Metric::Euclidean, Threads::One).unwrap()[3..], alone);
    }
}

#[test]
fn equal_rows_give_exactly_zero() {
    for width in [1, 8, 9, 700] {
        let mut rows = normal(200, width, 1) + 30.0;
        let copy = rows.row(3).to_owned();
        rows.row_mut(150).assign(&copy);
        for metric in METRICS {
            assert_eq!(square(rows.view(), metric, Threads::One).unwrap()[[3, 150]], 0.0);
            let all = between(rows.view(), rows.view(), metric, Threads::One).unwrap();
            assert!(all.diag().iter().all(|&distance| distance == 0.0));
        }
    }
}

#[test]
fn a_constant_target_counts_as_zero_distances() {
    let (alignment, _) = align(&Array2::ones((3, 2)), &array![[0.0], [1.0], [2.0]], Geometry::Euclidean);
    assert!((alignment.loss - 1.5).abs() < 1e-12);
}

#[test]
fn a_zero_row_has_similarity_zero_and_no_gradient() {
    let latent = array![[0.0, 0.0], [2.0, 0.0], [0.0, 0.0], [0.0, 3.0]];
    assert_eq!(condensed(latent.view(), Metric::Cosine, Threads::One).unwrap(), [1.0; 6]);
    let (alignment, gradient) = align(&Array2::ones((4, 1)), &latent, Geometry::Cosine);
    assert_eq!(alignment.loss, 6.0);
    assert_close(&gradient, &array![[0.0, 0.0], [0.0, -1.0], [0.0, 0.0], [-2.0 / 3.0, 0.0]], 1e-12);
}

#[test]
fn cosine_sees_the_direction_of_tiny_and_huge_rows() {
    let rows = array![[1e-30_f32, 0.0], [1e30, 0.0], [0.0, 1e-30], [-1e30, 0.0]];
    assert_eq!(condensed(rows.view(), Metric::Cosine, Threads::One).unwrap(), [0.0, 1.0, 2.0, 1.0, 2.0, 1.0]);
}

#[test]
fn single_precision_holds_for_near_twins_and_near_perfect_alignment() {
    let knowledge = normal(150, 24, 1);
    let mut twins = normal(150, 24, 2);
    let shifted = &twins.slice(s![..75, ..]) + normal(75, 24, 3) * 1e-6;
    twins.slice_mut(s![75.., ..]).assign(&shifted);
    // Twins would tie for the maximum in single precision alone, where its gradient is then shared.
    twins.slice_mut(s![..2, ..]).mapv_inplace(|value| 3.0 * value);
    let aligned = &knowledge * 3.0 + normal(150, 24, 4) * 0.01 + 100.0;
    for latent in [twins, aligned] {
        let (alignment, gradient) = align(&knowledge, &latent, Geometry::Euclidean);
        let (exact, expected) =
            align(&knowledge.mapv(f64::from), &latent.mapv(f64::from), Geometry::Euclidean);
        assert!((alignment.loss / exact.loss - 1.0).abs() < 1e-3, "{alignment:?} for {exact:?}");
        assert_close(&gradient, &expected, 1e-3);
    }
}

#[test]
fn the_weighted_mean_gradient_is_added_to_what_is_there() {
    let (knowledge, latent) = (normal(10, 3, 1).mapv(f64::from), normal(10, 5, 2).mapv(f64::from));
    for geometry in GEOMETRIES {
        let (sum, gradient) = align(&knowledge, &latent, geometry);
        let target = AlignmentTarget::new(knowledge.view(), geometry).unwrap();
        for mut total in [Array2::ones((10, 5)), Array2::ones((5, 10)).reversed_axes()] {
            let scratch = &mut Scratch::default();
            let mean = target.add_gradient(
                latent.view(),
                Reduction::Mean,
                9.0,
                total.view_mut(),
                Threads::One,
                scratch,
            );
            assert!((mean.unwrap().loss - sum.loss / 45.0).abs() < 1e-12);
            assert_close(&total, &(&gradient / 5.0 + 1.0), 1e-12);
        }
    }
}

#[test]
fn fewer_than_two_rows_have_no_pairs() {
    for rows in [0, 1] {
        let values = normal(rows, 3, 1);
        assert_eq!(condensed(values.view(), Metric::Euclidean, Threads::One).unwrap(), [0.0; 0]);
        assert_eq!(
            square(values.view(), Metric::Cosine, Threads::One).unwrap(),
            Array2::<f32>::zeros((rows, rows))
        );
        for geometry in GEOMETRIES {
            let (alignment, gradient) = align(&values, &values, geometry);
            assert_eq!((alignment.loss, gradient), (0.0, Array2::zeros((rows, 3))));
        }
    }
}
