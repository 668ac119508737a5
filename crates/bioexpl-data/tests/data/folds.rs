//! Stratified folds.

use bioexpl_data::{Classes, DataError, Outcome, Seed, Split, stratified_folds};
use bioexpl_metrics::Survival;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn survival(events: &[bool]) -> Outcome {
    Outcome::Survival(Survival::new(vec![1.0; events.len()], events.to_vec()).unwrap())
}

fn counts(splits: &[Split], holds: impl Fn(usize) -> bool) -> Vec<usize> {
    splits.iter().map(|split| split.test.iter().filter(|&&row| holds(row)).count()).collect()
}

fn is_even(counts: Vec<usize>) -> bool {
    counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1
}

#[test]
fn what_cannot_be_split_is_refused_by_its_cause() {
    let refusal =
        |outcome: &Outcome, folds| stratified_folds(outcome, None, folds, Seed(0)).unwrap_err().to_string();
    assert!(refusal(&survival(&[false; 9]), 3).contains("all 9 samples are censored"));
    assert!(
        refusal(&survival(&[true, true, false, false]), 3)
            .contains("too few events for 3 folds: there are 2")
    );
    assert!(refusal(&survival(&[true; 9]), 1).contains("at least 2 folds"));
    assert!(refusal(&Outcome::Classes(Classes::new(&["a", "a", "b"])), 2).contains("class \"b\""));
    assert!(refusal(&Outcome::Classes(Classes::new(&["a"; 4])), 2).contains("same outcome"));
    assert!(refusal(&Outcome::Continuous(vec![1.0; 4]), 2).contains("same outcome"));
}

#[test]
fn numbers_are_balanced_by_quartile_and_seeds_give_repeats() {
    let outcome = Outcome::Continuous((0..40).map(f64::from).collect());
    let folds = |seed| stratified_folds(&outcome, None, 5, Seed(0).child("repeat", seed)).unwrap();
    (0..4).for_each(|band| assert_eq!(counts(&folds(0), |row| row / 10 == band), [2; 5]));
    assert_eq!(folds(0), folds(0));
    assert_ne!(folds(0), folds(1));
}

#[test]
fn a_class_found_only_in_mixed_groups_reaches_every_fold() {
    let labels: Vec<&str> =
        (0..40).map(|row| if row < 8 && row % 2 == 0 { "rare" } else { "common" }).collect();
    let groups: Vec<String> = (0..40).map(|row| (row / 2).to_string()).collect();
    for seed in 0..10 {
        let splits = stratified_folds(&Outcome::Classes(Classes::new(&labels)), Some(&groups), 4, Seed(seed));
        assert_eq!(counts(&splits.unwrap(), |row| labels[row] == "rare"), [1; 4]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn folds_partition_the_rows_and_keep_their_promises(
        rows in prop::collection::vec((0..3_usize, 0..25_usize), 5..80),
        folds in 2..6_usize,
        (grouped, by_class, seed) in any::<(bool, bool, u64)>(),
    ) {
        let groups: Vec<String> = rows.iter().map(|row| row.1.to_string()).collect();
        let (outcome, strata) = match by_class {
            true => (Outcome::Classes(Classes::new(&Vec::from_iter(rows.iter().map(|row| row.0.to_string())))), 0..3),
            false => (survival(&Vec::from_iter(rows.iter().map(|row| row.0 == 0))), 0..1),
        };
        let splits = match stratified_folds(&outcome, grouped.then_some(&groups[..]), folds, Seed(seed)) {
            Err(DataError::TooFewForFolds { .. } | DataError::NoEvents { .. } | DataError::ConstantOutcome) => {
                return Err(TestCaseError::reject("too small"));
            }
            splits => splits.unwrap(),
        };
        for row in 0..rows.len() {
            assert_eq!(counts(&splits, |other| other == row).iter().sum::<usize>(), 1);
            assert!(splits.iter().all(|split| split.train.contains(&row) != split.test.contains(&row)));
            let holding = counts(&splits, |other| groups[other] == groups[row]).into_iter().filter(|&count| count > 0);
            assert!(!grouped || holding.count() == 1);
        }
        for stratum in strata.filter(|&stratum| rows.iter().any(|row| row.0 == stratum)) {
            let counts = counts(&splits, |row| rows[row].0 == stratum);
            assert!(!counts.contains(&0) && (grouped || is_even(counts)));
        }
        assert!(grouped || is_even(counts(&splits, |_| true)));
    }
}
