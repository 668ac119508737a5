//! Bad or thin input gets an error that names the cause, never a panic or a number.

use bioexpl_metrics::*;

use crate::outcome;

/// What each function makes of `values`, when its other inputs are three sound rows.
fn verdicts(values: &[f64]) -> Vec<Option<MetricError>> {
    let (outcome, sound, positive) =
        (outcome(&[1.0, 2.0, 3.0], &[1, 1, 0]), [0.1, 0.5, 0.7], [true, false, true]);
    let weights = CensoringWeights::fit(&outcome).unwrap();
    let table: Vec<f64> = values.iter().flat_map(|&value| [value, 1.0 - value]).collect();
    vec![
        concordance(&outcome, values).err(),
        uno_c(&weights, &outcome, values, 3.0).err(),
        dynamic_auc(&weights, &outcome, values, 2.0).err(),
        brier(&weights, &outcome, values, 2.0).err(),
        integrated_brier(&weights, &outcome, &table, &[1.0, 2.0]).err(),
        survival_calibration(&outcome, values, 2.0, 2).err(),
        probability_calibration(&positive, values, 2).err(),
        Roc::new(&positive, values).err(),
        macro_auc(&[0, 1, 0], &table, 2).err(),
        log_loss(&[0, 1, 0], &table, 2).err(),
        mse(values, &sound).err(),
        r_squared(&sound, values).err(),
        pearson(&sound, values).err(),
        spearman(values, &sound).err(),
        paired_t(&sound, values).err(),
    ]
}

/// The same, for functions that take any number of values.
fn unpaired_verdicts(values: &[f64]) -> Vec<Option<MetricError>> {
    vec![
        mean(values).err(),
        median(values).err(),
        standard_error(values).err(),
        corrected_resampled_t(values, 0.25).err(),
        signed_rank(values, RankMethod::Auto).err(),
        rank_sum(&[1.0], values, RankMethod::Auto).err(),
    ]
}

#[test]
fn values_that_are_not_finite_are_refused() {
    assert!(verdicts(&[0.2, 0.9, 0.4]).iter().all(Option::is_none));
    for bad in [f64::NAN, f64::INFINITY] {
        let values = [0.2, bad, 0.4];
        let others = vec![holm(&values).err(), benjamini_hochberg(&values).err()];
        for (index, verdict) in
            [verdicts(&values), unpaired_verdicts(&values), others].concat().iter().enumerate()
        {
            assert!(matches!(verdict, Some(MetricError::Value { .. })), "function {index}: {verdict:?}");
        }
    }
}

#[test]
fn unequal_lengths_are_refused() {
    for (index, verdict) in verdicts(&[0.2, 0.4]).iter().enumerate() {
        assert!(matches!(verdict, Some(MetricError::Length { .. })), "function {index}: {verdict:?}");
    }
    assert!(matches!(log_loss(&[0, 1], &[0.5; 5], 2), Err(MetricError::Length { .. })));
}

#[test]
fn thin_data_leave_statistics_undefined() {
    let (nobody, censored) = (outcome(&[], &[]), outcome(&[1.0, 2.0], &[0, 0]));
    let weights = CensoringWeights::fit(&censored).unwrap();
    let thin = vec![
        concordance(&nobody, &[]).err(),
        KaplanMeier::fit(&nobody).err(),
        brier(&weights, &nobody, &[], 1.0).err(),
        dynamic_auc(&weights, &censored, &[0.0, 1.0], 1.5).err(),
        log_rank(&nobody, &[]).err(),
        log_rank(&censored, &[0, 1]).err(),
        survival_calibration(&censored, &[0.5, 0.6], 3.0, 1).err(),
        ConfusionMatrix::new(&[], &[], 2).err(),
        auc(&[true, true], &[0.1, 0.2]).err(),
        macro_auc(&[1, 1], &[0.5; 4], 2).err(),
        log_loss(&[], &[], 2).err(),
        r_squared(&[0.1; 3], &[0.0; 3]).err(),
        pearson(&[0.1; 3], &[1.0, 2.0, 3.0]).err(),
        paired_t(&[1.0], &[2.0]).err(),
    ];
    for (index, verdict) in [thin, unpaired_verdicts(&[])].concat().iter().enumerate() {
        assert!(verdict.as_ref().is_some_and(MetricError::is_undefined), "function {index}: {verdict:?}");
    }
}

#[test]
fn messages_give_the_place_and_what_is_accepted() {
    let message = |error: Option<MetricError>| error.unwrap().to_string();
    assert_eq!(message(holm(&[0.5, 1.5]).err()), "p-value at index 1 is 1.5; it must be between 0 and 1");
    assert_eq!(
        message(ConfusionMatrix::new(&[0, 2], &[0, 1], 2).err()),
        "class at index 1 is 2; it must be below the number of classes"
    );
    assert_eq!(message(quantile(&[1.0], 95.0).err()), "the quantile is 95; it must be between 0 and 1");
}

#[test]
fn large_rank_tests_are_approximated_or_refused() -> Result<()> {
    let values: Vec<f64> = (1..=501).map(f64::from).collect();
    assert_eq!(signed_rank(&values, RankMethod::Auto)?.method, RankMethod::NormalWithContinuity);
    assert!(matches!(signed_rank(&values, RankMethod::Exact), Err(MetricError::Limit { limit: 500, .. })));
    assert!(matches!(
        rank_sum(&values, &[0.0], RankMethod::Exact),
        Err(MetricError::Limit { limit: 120, .. })
    ));
    Ok(())
}
