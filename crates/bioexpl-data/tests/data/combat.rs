use bioexpl_data::ComBat;
use ndarray::{Array2, array};

fn corrected(mut values: Array2<f32>, batches: &[&str]) -> Array2<f32> {
    let named: Vec<Option<&str>> = batches.iter().copied().map(Some).collect();
    let combat = ComBat::fit(values.view(), &named).unwrap();
    values.rows_mut().into_iter().zip(batches).for_each(|(sample, batch)| combat.apply(batch, sample));
    values
}

#[test]
fn a_batch_of_one_sample_gets_the_figures_of_sva() {
    let values = array![[1.0, 4.0, 2.0], [2.0, 6.0, 2.5], [3.0, 5.0, 4.0], [6.0, 9.0, 3.0]];
    let found = corrected(values, &["1", "1", "1", "2"]);
    for (found, expected) in found.column(0).iter().zip([1.801786, 2.801786, 3.801786, 3.147026]) {
        assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
    }
}

#[test]
fn means_and_variances_match_numpy_with_missing_values() {
    let case: serde_json::Value =
        serde_json::from_str(include_str!("../../../../fixtures/oracles/combat.json")).unwrap();
    let list = |key: &str| case[key].as_array().unwrap().iter();
    let batches: Vec<&str> = list("batches").map(|batch| batch.as_str().unwrap()).collect();
    let table = |key: &str| {
        let cells = list(key).map(|cell| cell.as_f64().unwrap_or(f64::NAN) as f32).collect();
        Array2::from_shape_vec((batches.len(), 6), cells).unwrap()
    };
    for (found, expected) in corrected(table("values"), &batches).iter().zip(&table("corrected")) {
        assert!(
            (found - expected).abs() < 1e-4 || found.is_nan() && expected.is_nan(),
            "{found}, {expected}"
        );
    }
}

#[test]
fn what_cannot_be_corrected_stays_as_it_is() {
    let mut values = super::normal(8, 4, 0);
    values.slice_mut(ndarray::s![..4, 0]).fill(1.0);
    let found = corrected(values.clone(), &["a", "a", "a", "a", "b", "b", "b", "b"]);
    assert_eq!(found.column(0), values.column(0));
    assert_ne!(found.column(1), values.column(1));
    assert_eq!(corrected(values.clone(), &["a"; 8]), values);
}
