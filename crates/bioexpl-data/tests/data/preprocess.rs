//! Defaults must be safe on every usual scale, and learn nothing from test rows.

use bioexpl_data::{CLIP, DataError, Preprocessor, Transform};
use ndarray::{Array2, Axis, array, concatenate, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{block, correlation, normal};

fn fitted(values: &Array2<f32>, training: usize, chosen: Option<Transform>) -> (Preprocessor, Array2<f32>) {
    let (blocks, rows) = ([block(values.clone())], Vec::from_iter(0..values.nrows()));
    let preprocessor = Preprocessor::fit(&blocks, &rows[..training], |_| chosen).unwrap();
    let inputs = preprocessor.apply(&blocks, &rows).unwrap();
    (preprocessor, inputs)
}

/// The same expression as log values, abundances, counts at uneven depths, and z-scores of abundances.
fn scales(truth: &Array2<f32>) -> [(Transform, Array2<f32>); 4] {
    let abundances = (truth + 6.0).exp();
    let depths = (normal(truth.nrows(), 1, 1) * 0.7).exp();
    let heavy = (truth * 1.5).exp();
    let z_scores = (&heavy - heavy.mean_axis(Axis(0)).unwrap()) / heavy.std_axis(Axis(0), 0.0);
    [
        (Transform::Raw, truth + 6.0),
        (Transform::Counts, (&abundances * &depths).round()),
        (Transform::Log, abundances),
        (Transform::Asinh, z_scores),
    ]
}

#[test]
fn each_usual_scale_is_recognised_and_undone() {
    let truth = normal(150, 120, 0);
    for (expected, values) in scales(&truth) {
        let (preprocessor, inputs) = fitted(&values, 150, None);
        assert_eq!(preprocessor.scalers[0].transforms(), [expected; 120]);
        for (input, truth) in inputs.columns().into_iter().zip(truth.columns()) {
            let least = if expected == Transform::Asinh { 0.85 } else { 0.98 };
            assert!(correlation(input, truth) > least, "{expected:?}: {}", correlation(input, truth));
            assert!(input.mean().unwrap().abs() < 0.02 && (input.std(0.0) - 1.0).abs() < 0.05);
        }
    }
}

#[test]
fn binary_and_small_integer_columns_are_only_standardised() {
    let noise = normal(200, 80, 0);
    for values in
        [noise.mapv(|value| f32::from(value > 1.5)), noise.mapv(|value| value.round().clamp(-2.0, 2.0))]
    {
        let (preprocessor, inputs) = fitted(&values, 200, None);
        assert_eq!(preprocessor.scalers[0].transforms(), [Transform::Raw; 80]);
        assert!(correlation(inputs.column(0), values.column(0)) > 0.9999);
    }
}

#[test]
fn clinical_columns_are_judged_one_by_one() {
    let (age, marker) = (normal(200, 1, 0) * 10.0 + 60.0, (normal(200, 1, 1) * 2.0).exp());
    let values = concatenate![Axis(1), age, marker, normal(200, 1, 2).mapv(|value| f32::from(value > 1.5))];
    let (preprocessor, _) = fitted(&values, 200, None);
    assert_eq!(preprocessor.scalers[0].transforms(), [Transform::Raw, Transform::Asinh, Transform::Raw]);
}

#[test]
fn missing_constant_and_extreme_values_are_harmless() {
    let nan = f32::NAN;
    let values = array![
        [1.0, 0.1, nan],
        [nan, 0.1, nan],
        [3.0, 0.1, nan],
        [4.0, 9.0, 2.0],
        [-f32::MAX, f32::MAX, nan]
    ];
    let (preprocessor, inputs) = fitted(&values, 3, None);
    assert_eq!(inputs.column(0), array![-1.0, 0.0, 1.0, 2.0, -CLIP]);
    assert_eq!(inputs.slice(s![.., 1..]), Array2::<f32>::zeros((5, 2)));
    assert_eq!(
        format!("{:?}", preprocessor.scalers[0].z_scores(array![9.0, 1.0, 1.0].view())),
        "[7.0, NaN, NaN]"
    );
}

#[test]
fn unusable_tables_are_refused() {
    let blocks = [block(array![[1.0, -2.0], [1.0, -2.0], [2.0, 5.0]])];
    assert_eq!(Preprocessor::fit(&blocks, &[0, 1], |_| None), Err(DataError::NoVariation));
    assert_eq!(Preprocessor::fit(&blocks, &[], |_| None), Err(DataError::NoVariation));
    let error = Preprocessor::fit(&blocks, &[0, 2], |_| Some(Transform::Log)).unwrap_err();
    assert!(error.to_string().contains("feature \"g1\" holds -2"));
    let preprocessor = Preprocessor::fit(&blocks, &[0, 2], |_| None).unwrap();
    assert!(preprocessor.apply(&[block(normal(3, 5, 0))], &[0]).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn test_rows_change_nothing_but_their_own_inputs(
        (scale, columns, seed) in (0..4_usize, 1..90_usize, any::<u64>()),
        is_chosen in any::<bool>(),
        intruder in prop::sample::select(vec![-1e30, -0.5, 0.0, 1e30, f32::NAN]),
    ) {
        let (transform, mut values) = scales(&normal(40, columns, seed))[scale].clone();
        values.zip_mut_with(&normal(40, columns, 1), |value, &draw| *value = if draw > 1.3 { f32::NAN } else { *value });
        let chosen = is_chosen.then_some(transform);
        let (before, inputs) = fitted(&values, 30, chosen);
        values.slice_mut(s![35.., ..]).fill(intruder);
        let (after, changed) = fitted(&values, 30, chosen);
        assert_eq!(before, after);
        assert_eq!(inputs.slice(s![..35, ..]), changed.slice(s![..35, ..]));
        assert!(changed.iter().all(|input| input.abs() <= CLIP));
    }
}

#[test]
fn counts_stay_counts_when_a_repeated_gene_was_averaged() {
    let [_, (_, mut counts), ..] = scales(&normal(40, 60, 0));
    counts[[3, 0]] += 0.5;
    assert_eq!(fitted(&counts, 40, None).0.scalers[0].transforms(), [Transform::Counts; 60]);
}

#[test]
fn a_negative_column_among_abundances_is_not_erased() {
    for column in [0, 1] {
        let mut values = (normal(40, 600, 0) + 6.0).exp();
        let score = normal(40, 1, 1).column(0).mapv(|value| value - 9.0);
        values.column_mut(column).assign(&score);
        assert!(correlation(fitted(&values, 40, None).1.column(column), score.view()) > 0.95);
    }
}

#[test]
fn a_row_that_is_not_there_is_an_error() {
    let (values, absent) = (normal(4, 3, 0), Some(DataError::NoSuchRow { row: 4, rows: 4 }));
    let blocks = [block(values.clone())];
    assert_eq!(Preprocessor::fit(&blocks, &[0, 4], |_| None).err(), absent);
    assert_eq!(fitted(&values, 4, None).0.apply(&blocks, &[4]).err(), absent);
}
