//! The Cox loss: worked cases and properties.

use approx::assert_abs_diff_eq;
use bioexpl_linear::{CoxLoss, LinearError, Ties, cox_regression};
use bioexpl_metrics::Survival;
use ndarray::Array2;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Time, event and log risk.
type Row = (f64, bool, f64);

const SET_A: [Row; 6] = [
    (2.0, true, 3.0),
    (4.0, true, 2.0),
    (4.0, true, 0.5),
    (4.0, false, 1.0),
    (7.0, true, 2.0),
    (9.0, false, 0.0),
];
const BRESLOW: [f64; 6] = [-0.500740, -0.082750, -0.795334, 0.337438, 0.798047, 0.243339];
const EFRON: [f64; 6] = [-0.500740, -0.213110, -0.824421, 0.376459, 0.904118, 0.257694];

fn evaluate(rows: &[Row], ties: Ties) -> (f64, Vec<f64>) {
    let (times, events, risk): (Vec<_>, Vec<_>, Vec<_>) = rows.iter().copied().collect();
    let mut gradient = vec![f64::NAN; rows.len()];
    let loss = CoxLoss::new(&Survival::new(times, events).unwrap(), ties).evaluate(&risk, &mut gradient);
    (loss.unwrap(), gradient)
}

#[track_caller]
fn check(rows: &[Row], ties: Ties, loss: f64, gradient: &[f64]) {
    let actual = evaluate(rows, ties);
    assert_abs_diff_eq!(actual.0, loss, epsilon = 1e-5);
    assert_abs_diff_eq!(actual.1[..], gradient, epsilon = 1e-5);
}

#[test]
fn l1_tied_times_in_any_row_order() {
    for order in [[0, 1, 2, 3, 4, 5], [5, 3, 2, 0, 4, 1]] {
        check(&order.map(|row| SET_A[row]), Ties::Breslow, 4.327481, &order.map(|row| BRESLOW[row]));
        check(&order.map(|row| SET_A[row]), Ties::Efron, 4.073470, &order.map(|row| EFRON[row]));
    }
}

#[test]
fn l2_large_risks_do_not_overflow() {
    let shifted = SET_A.map(|(time, event, risk)| (time, event, risk + 1000.0));
    check(&shifted, Ties::Breslow, 4.327481, &BRESLOW);
    check(&shifted, Ties::Efron, 4.073470, &EFRON);
    let spread = [(1.0, true, 800.0), (2.0, true, 0.0), (3.0, true, -1.0)];
    check(&spread, Ties::Efron, 0.313262, &[0.0, -0.268941, 0.268941]);
}

#[test]
fn l3_batches_without_a_comparison_cost_nothing() {
    check(&[(1.0, false, 0.1), (2.0, false, 0.2), (3.0, false, 0.3)], Ties::Efron, 0.0, &[0.0; 3]);
    check(&[(1.0, true, 0.7)], Ties::Efron, 0.0, &[0.0]);
    check(&[], Ties::Efron, 0.0, &[]);
}

#[test]
fn a_risk_that_is_not_a_number_shows_in_the_loss() {
    for broken in [f64::NAN, f64::INFINITY] {
        assert!(!evaluate(&[(1.0, true, 0.0), (2.0, false, broken)], Ties::Efron).0.is_finite());
    }
}

#[test]
fn hazard_ratios_without_a_finite_estimate_are_refused() {
    let survival = Survival::new((1..=20).map(f64::from).collect(), vec![true; 20]).unwrap();
    let noise = crate::normal(20, 1, 0).mapv(f64::from);
    let separating = Array2::from_shape_fn((20, 1), |(row, _)| f64::from(row < 10));
    let repeated = Array2::from_shape_fn((20, 2), |(row, _)| noise[[row, 0]]);
    for inputs in [separating, repeated, Array2::ones((20, 1)), Array2::zeros((20, 0)), &noise * f64::NAN] {
        assert_eq!(cox_regression(inputs.view(), &survival), Err(LinearError::NotEstimable));
    }
    assert!(cox_regression(noise.view(), &survival).is_ok());
}

/// The definition, one event at a time.
fn brute_force(rows: &[Row], ties: Ties) -> f64 {
    let term = |(index, &(time, _, risk)): (usize, &Row)| {
        let tied = |row: &&Row| row.1 && row.0 == time;
        let removed =
            ties.share_removed(rows[..index].iter().filter(tied).count(), rows.iter().filter(tied).count());
        let at_risk = rows.iter().filter(|row| row.0 >= time);
        let largest = at_risk.clone().map(|row| row.2).fold(f64::MIN, f64::max);
        let weights =
            at_risk.map(|row| (row.2 - largest).exp() * if tied(&row) { 1.0 - removed } else { 1.0 });
        weights.sum::<f64>().ln() + largest - risk
    };
    rows.iter().enumerate().filter(|(_, row)| row.1).map(term).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn loss_and_gradient_follow_the_definition(
        rows in prop::collection::vec(((0..6).prop_map(f64::from), any::<bool>(), -3.0..3.0), 1..25),
        ties in prop::sample::select(vec![Ties::Efron, Ties::Breslow]),
        spread in prop::sample::select(vec![1.0, 30.0, 500.0]),
    ) {
        let rows: Vec<Row> = rows.into_iter().map(|(time, event, risk)| (time, event, risk * spread)).collect();
        let (loss, gradient) = evaluate(&rows, ties);
        assert_abs_diff_eq!(loss, brute_force(&rows, ties), epsilon = 1e-8);
        for (row, slope) in gradient.into_iter().enumerate() {
            let moved = |by: f64| {
                let mut rows = rows.clone();
                rows[row].2 += by;
                brute_force(&rows, ties)
            };
            assert_abs_diff_eq!(slope, (moved(1e-4) - moved(-1e-4)) / 2e-4, epsilon = 1e-6);
        }
    }
}
