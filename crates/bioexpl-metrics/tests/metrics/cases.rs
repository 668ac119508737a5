//! Small inputs with known answers, at the places where libraries disagree or go wrong.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use bioexpl_metrics::*;

use crate::outcome;

const TIED_RISK: [f64; 6] = [3.0, 2.0, 0.5, 1.0, 2.0, 0.0];

fn tied_outcome() -> Survival {
    outcome(&[2.0, 4.0, 4.0, 4.0, 7.0, 9.0], &[1, 1, 1, 0, 1, 0])
}

#[track_caller]
fn assert_near(ours: f64, known: f64) {
    assert_abs_diff_eq!(ours, known, epsilon = 1e-6);
}

#[test]
fn concordance_gives_half_credit_to_exact_ties_only() -> Result<()> {
    let pairs = concordance(&tied_outcome(), &TIED_RISK)?;
    assert_eq!(pairs, Concordance { concordant: 9, discordant: 2, tied: 1 });
    assert_near(pairs.index(), 0.791667);
    assert_eq!(concordance(&tied_outcome(), &[1.0; 6])?.index(), 0.5);
    let two_deaths = outcome(&[1.0, 2.0], &[1, 1]);
    assert_eq!(concordance(&two_deaths, &[1e-9, 0.0])?.index(), 1.0);
    assert_eq!(concordance(&two_deaths, &[0.0, -0.0])?.index(), 0.5);
    Ok(())
}

#[test]
fn concordance_below_one_half_is_not_flipped() -> Result<()> {
    assert_near(concordance(&tied_outcome(), &TIED_RISK.map(|risk| -risk))?.index(), 0.208333);
    Ok(())
}

#[test]
fn concordance_needs_a_comparable_pair() {
    let error = concordance(&outcome(&[3.0, 5.0, 8.0], &[0, 0, 1]), &[1.0, 2.0, 3.0]).unwrap_err();
    assert!(matches!(error, MetricError::Undefined { .. }));
}

#[test]
fn unos_c_needs_truncation_where_the_censoring_curve_reaches_zero() -> Result<()> {
    let weights = CensoringWeights::fit(&outcome(&[1.0, 2.0, 3.0, 5.0, 6.0], &[1, 0, 1, 1, 0]))?;
    let (test, risk) = (outcome(&[1.5, 4.0, 5.0, 6.0, 8.0], &[1, 1, 0, 1, 0]), [2.0, 3.0, 1.0, 0.0, 0.5]);
    assert_near(uno_c(&weights, &test, &risk, 5.5)?, 0.892857);
    assert_near(uno_c(&weights, &test, &risk, weights.limit())?, 0.892857);
    assert!(uno_c(&weights, &test, &risk, f64::INFINITY).unwrap_err().is_undefined());
    assert_eq!(weights.horizons(&test), 1.5..6.0);
    Ok(())
}

#[test]
fn unos_c_counts_censoring_at_the_time_of_a_death() -> Result<()> {
    let weights = CensoringWeights::fit(&tied_outcome())?;
    assert_near(uno_c(&weights, &tied_outcome(), &TIED_RISK, 8.0)?, 0.728916);
    Ok(())
}

#[test]
fn brier_names_the_usable_range() -> Result<()> {
    let outcome = outcome(&[2.0, 3.0, 5.0, 7.0, 9.0], &[1, 0, 1, 1, 0]);
    let weights = CensoringWeights::fit(&outcome)?;
    let at = |time| brier(&weights, &outcome, &[0.2, 0.5, 0.4, 0.7, 0.9], time);
    assert_near(at(6.0)?, 0.077333);
    for time in [1.0, 9.0, 10.0] {
        assert_eq!(at(time), Err(MetricError::Horizon { time, from: 2.0, until: 9.0 }));
    }
    Ok(())
}

#[test]
fn signed_rank_drops_zeros_and_handles_ties() -> Result<()> {
    let test = |method| signed_rank(&[0.0, 1.0, 1.0, -2.0, 3.0, 3.0, 4.0, 5.0], method);
    assert_eq!(test(RankMethod::Auto)?, RankTest { statistic: 25.0, p: 0.078125, method: RankMethod::Exact });
    assert_near(test(RankMethod::Normal)?.p, 0.062039);
    assert_near(test(RankMethod::NormalWithContinuity)?.p, 0.074880);
    Ok(())
}

#[test]
fn no_difference_gives_a_p_value_of_one() -> Result<()> {
    for method in [RankMethod::Exact, RankMethod::Normal, RankMethod::NormalWithContinuity] {
        assert_eq!(signed_rank(&[0.0; 5], method)?.p, 1.0);
        assert_eq!(rank_sum(&[0.1; 3], &[0.1; 4], method)?.p, 1.0);
    }
    let test = corrected_resampled_t(&[0.0; 5], 0.25)?;
    assert_eq!((test.p, test.low, test.high), (1.0, 0.0, 0.0));
    Ok(())
}

#[test]
fn perfect_agreement_gives_numbers_and_not_nan() -> Result<()> {
    let test = corrected_resampled_t(&[0.1; 7], 0.25)?;
    assert_eq!((test.p, test.low, test.high), (0.0, 0.1, 0.1));
    assert_eq!(spearman(&[1.0, 2.0, 3.0], &[9.0, 5.0, 4.0])?, Correlation { r: -1.0, p: 0.0 });
    Ok(())
}

#[test]
fn pairing_matters_for_shared_folds() -> Result<()> {
    let (first, second) = ([0.61, 0.72, 0.55, 0.68, 0.80], [0.60, 0.70, 0.52, 0.64, 0.75]);
    let differences: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
    assert_eq!(signed_rank(&differences, RankMethod::Auto)?.p, 0.0625);
    assert_near(rank_sum(&first, &second, RankMethod::Auto)?.p, 0.690476);
    Ok(())
}

#[test]
fn exact_signed_rank_reaches_both_far_tails() -> Result<()> {
    for sign in [1.0, -1.0] {
        let differences: Vec<f64> = (1..=60).map(|size| sign * f64::from(size)).collect();
        assert_relative_eq!(signed_rank(&differences, RankMethod::Exact)?.p, 0.5_f64.powi(59), epsilon = 0.0);
    }
    Ok(())
}

#[test]
fn the_median_survives_rounding() -> Result<()> {
    for half in 1..60 {
        let times: Vec<f64> = (1..=2 * half).map(f64::from).collect();
        assert_eq!(
            KaplanMeier::fit(&outcome(&times, &vec![1; times.len()]))?.median(),
            Some(f64::from(half))
        );
    }
    assert_eq!(KaplanMeier::fit(&outcome(&[1.0, 2.0, 3.0], &[1, 0, 0]))?.median(), None);
    Ok(())
}

#[test]
fn log_rank_ignores_groups_that_meet_no_event() -> Result<()> {
    let plain = log_rank(&outcome(&[2.0, 3.0, 4.0, 5.0], &[1; 4]), &[0, 0, 1, 1])?;
    let padded = log_rank(&outcome(&[2.0, 3.0, 4.0, 5.0, 1.0], &[1, 1, 1, 1, 0]), &[1, 1, 3, 3, 4])?;
    assert_eq!((padded.statistic, padded.degrees_of_freedom), (plain.statistic, 1));
    Ok(())
}

#[test]
fn calibration_leaves_out_a_bin_with_no_follow_up() -> Result<()> {
    let outcome = outcome(&[1.0, 2.0, 1.0, 2.0, 1.0, 9.0], &[1, 1, 0, 0, 1, 0]);
    let bins = survival_calibration(&outcome, &[0.25, 0.25, 0.5, 0.5, 0.75, 0.75], 5.0, 3)?;
    let points: Vec<_> = bins.iter().map(|bin| (bin.predicted, bin.observed)).collect();
    assert_eq!(points, [(0.25, 0.0), (0.75, 0.5)]);
    Ok(())
}

#[test]
fn macro_averages_skip_absent_classes() -> Result<()> {
    let matrix = ConfusionMatrix::new(&[0, 0, 1, 1], &[0, 2, 1, 1], 4)?;
    assert_eq!(matrix.balanced_accuracy(), 0.75);
    assert_near(matrix.macro_f1(), (2.0 / 3.0 + 1.0 + 0.0) / 3.0);
    assert_eq!(macro_auc(&[0, 2], &[0.5, 0.3, 0.2, 0.1, 0.5, 0.4], 3)?, 1.0);
    Ok(())
}

#[test]
fn the_best_threshold_separates_neighbouring_floats() -> Result<()> {
    let above = 1.0_f64.next_up();
    assert_eq!(Roc::new(&[false, true], &[1.0, above])?.best_threshold(), above);
    Ok(())
}

#[test]
fn a_unanimous_bin_lies_within_its_interval() -> Result<()> {
    for rows in 1..200 {
        assert_eq!(probability_calibration(&vec![true; rows], &vec![0.5; rows], 1)?[0].high, 1.0);
        assert_eq!(probability_calibration(&vec![false; rows], &vec![0.5; rows], 1)?[0].low, 0.0);
    }
    Ok(())
}

#[test]
fn a_probability_rounded_past_one_is_accepted() -> Result<()> {
    assert_near(log_loss(&[0], &[f64::from(1.0_f32.next_up()), 0.0], 2)?, 0.0);
    Ok(())
}
