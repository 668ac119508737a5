//! Agreement with brute force, on inputs full of ties.

use approx::assert_abs_diff_eq;
use bioexpl_metrics::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn level() -> impl Strategy<Value = f64> {
    (-4..5).prop_map(f64::from)
}

fn cohort() -> impl Strategy<Value = (Survival, Vec<f64>)> {
    vec(((0..8).prop_map(f64::from), any::<bool>(), level()), 1..50).prop_map(|rows| {
        let (times, events, risk) = rows.into_iter().collect();
        (Survival::new(times, events).unwrap(), risk)
    })
}

/// 1 if `a` is higher, a half for a tie, and otherwise 0.
fn credit(a: f64, b: f64) -> f64 {
    f64::from(a > b) + f64::from(a == b) / 2.0
}

/// The time and credit of every comparable pair.
fn comparable_pairs(outcome: &Survival, risk: &[f64]) -> Vec<(f64, f64)> {
    let (times, events) = (outcome.times(), outcome.events());
    let pairs = (0..risk.len()).filter(|&a| events[a]).flat_map(|a| (0..risk.len()).map(move |b| (a, b)));
    pairs
        .filter(|&(a, b)| times[a] < times[b] || (times[a] == times[b] && !events[b]))
        .map(|(a, b)| (times[a], credit(risk[a], risk[b])))
        .collect()
}

#[track_caller]
fn check_concordance(outcome: &Survival, risk: &[f64]) {
    let pairs = comparable_pairs(outcome, risk);
    let count = |credit| pairs.iter().filter(|pair| pair.1 == credit).count() as u64;
    let expected = Concordance { concordant: count(1.0), discordant: count(0.0), tied: count(0.5) };
    assert_eq!(concordance(outcome, risk).ok(), (!pairs.is_empty()).then_some(expected));
}

#[test]
fn concordance_counts_every_pair_as_its_tree_deepens() {
    for rows in [63, 64, 65, 1023, 1024, 1025, 16_383, 16_384, 20_000] {
        let scatter =
            |step: usize, span: usize| (0..rows).map(|row| (row * step % span) as f64).collect::<Vec<_>>();
        let events = (0..rows).map(|row| row % (rows / 30) == 0).collect();
        check_concordance(&Survival::new(scatter(37, 101), events).unwrap(), &scatter(7919, rows / 3));
    }
}

fn two_sided(observed: f64, all: &[f64]) -> f64 {
    let lower = all.iter().filter(|&&sum| sum <= observed).count();
    let upper = all.iter().filter(|&&sum| sum >= observed).count();
    (2.0 * lower.min(upper) as f64 / all.len() as f64).min(1.0)
}

fn masked_sum(values: &[f64], mask: u32) -> f64 {
    values.iter().enumerate().filter(|(index, _)| mask >> index & 1 == 1).map(|(_, value)| value).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn concordance_counts_every_pair((outcome, risk) in cohort()) {
        check_concordance(&outcome, &risk);
    }

    #[test]
    fn ranks_tell_apart_values_that_differ_in_the_last_bits(parts in vec((level(), 0..200_u64), 0..70)) {
        let values: Vec<f64> = parts.iter().map(|(base, ulps)| f64::from_bits(base.to_bits() + ulps)).collect();
        let rank = |&value: &f64| 0.5 + values.iter().map(|&other| credit(value, other)).sum::<f64>();
        assert_eq!(ranks(&values)?, values.iter().map(rank).collect::<Vec<_>>());
    }

    #[test]
    fn risk_sets_list_rows_by_time_then_event_then_index((outcome, _) in cohort()) {
        let mut expected: Vec<usize> = (0..outcome.len()).collect();
        expected.sort_by_key(|&row| (outcome.times()[row].to_bits(), !outcome.events()[row]));
        let listed: Vec<usize> = outcome.risk_sets().iter().flat_map(|tied| [tied.events, tied.censored].concat()).collect();
        assert_eq!(listed, expected);
    }

    #[test]
    fn unos_c_weights_every_pair((training, _) in cohort(), (outcome, risk) in cohort()) {
        let weights = CensoringWeights::fit(&training)?;
        let truncation = weights.limit().min(6.0);
        let (mut earned, mut total) = (0.0, 0.0);
        for (time, credit) in comparable_pairs(&outcome, &risk).into_iter().filter(|pair| pair.0 < truncation) {
            earned += credit / weights.uncensored_at(time).powi(2);
            total += 1.0 / weights.uncensored_at(time).powi(2);
        }
        match uno_c(&weights, &outcome, &risk, truncation) {
            Ok(index) => assert_abs_diff_eq!(index, earned / total, epsilon = 1e-12),
            Err(error) => assert!(error.is_undefined() && total == 0.0),
        }
    }

    #[test]
    fn survival_times_censoring_is_the_share_still_followed((outcome, _) in cohort(), time in 0.0..9.0) {
        let curve = KaplanMeier::fit(&outcome)?;
        let followed = outcome.times().iter().filter(|&&end| end > time).count();
        let product = curve.survival_at(time) * CensoringWeights::fit(&outcome)?.uncensored_at(time);
        assert_abs_diff_eq!(product, followed as f64 / outcome.len() as f64, epsilon = 1e-12);
        assert_eq!(curve.at_risk_at(time), followed);
        assert!(curve.steps().iter().all(|step| (step.low..=step.high).contains(&step.survival)));
    }

    #[test]
    fn log_rank_ignores_the_numbering_of_groups((outcome, risk) in cohort()) {
        let test = |shift: usize| {
            let groups: Vec<usize> = risk.iter().map(|risk| (risk.abs() as usize + shift) % 5).collect();
            log_rank(&outcome, &groups).map(|test| test.statistic)
        };
        match (test(0), test(2)) {
            (Ok(first), Ok(second)) => assert_abs_diff_eq!(first, second, epsilon = 1e-9),
            (first, second) => assert_eq!(first, second),
        }
    }

    #[test]
    fn roc_agrees_with_every_pair_and_threshold(cases in vec(level(), 1..20), controls in vec(level(), 1..20)) {
        let scores = [&cases[..], &controls].concat();
        let positive: Vec<bool> = (0..scores.len()).map(|row| row < cases.len()).collect();
        let roc = Roc::new(&positive, &scores)?;
        let wins: f64 = cases.iter().flat_map(|&a| controls.iter().map(move |&b| credit(a, b))).sum();
        assert_abs_diff_eq!(roc.auc(), wins / (cases.len() * controls.len()) as f64, epsilon = 1e-12);
        assert_eq!(rank_sum(&cases, &controls, RankMethod::Normal)?.statistic, wins);

        let truth: Vec<usize> = positive.iter().map(|&case| usize::from(case)).collect();
        let balanced = |threshold: f64| {
            let called: Vec<usize> = scores.iter().map(|&score| usize::from(score >= threshold)).collect();
            ConfusionMatrix::new(&truth, &called, 2).unwrap().balanced_accuracy()
        };
        let best = scores.iter().map(|&score| balanced(score)).fold(0.0, f64::max);
        assert_abs_diff_eq!(balanced(roc.best_threshold()), best, epsilon = 1e-12);
    }

    #[test]
    fn exact_signed_rank_counts_every_sign_pattern(differences in vec(level(), 1..11)) {
        let sizes: Vec<f64> = differences.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
        let ranks = ranks(&sizes)?;
        let all: Vec<f64> = (0..1 << ranks.len()).map(|mask| masked_sum(&ranks, mask)).collect();
        let test = signed_rank(&differences, RankMethod::Exact)?;
        assert_eq!(test.p, two_sided(test.statistic, &all));
    }

    #[test]
    fn exact_rank_sum_counts_every_split(first in vec(level(), 1..7), second in vec(level(), 1..7)) {
        let ranks = ranks(&[&first[..], &second].concat())?;
        let splits = (0..1_u32 << ranks.len()).filter(|mask| mask.count_ones() as usize == first.len());
        let all: Vec<f64> = splits.map(|mask| masked_sum(&ranks, mask)).collect();
        let expected = two_sided(ranks[..first.len()].iter().sum(), &all);
        assert_abs_diff_eq!(rank_sum(&first, &second, RankMethod::Exact)?.p, expected, epsilon = 1e-12);
    }

    #[test]
    fn calibration_bins_hold_every_row_and_ignore_their_order((outcome, risk) in cohort(), bins in 1..12_usize) {
        let mut positive = outcome.events().to_vec();
        let mut probability: Vec<f64> = risk.iter().map(|risk| (risk + 4.0) / 8.0).collect();
        let forward = probability_calibration(&positive, &probability, bins)?;
        assert_eq!(forward.iter().map(|bin| bin.rows).sum::<usize>(), positive.len());
        assert!(forward.len() <= bins && forward.is_sorted_by(|a, b| a.predicted < b.predicted));
        assert!(forward.iter().all(|bin| (bin.low..=bin.high).contains(&bin.observed)));
        positive.reverse();
        probability.reverse();
        assert_eq!(probability_calibration(&positive, &probability, bins)?, forward);
    }
}
