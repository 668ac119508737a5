use approx::assert_abs_diff_eq;
use bioexpl_data::{Classes, Outcome, TimeUnit};
use bioexpl_metrics::Survival;
use bioexpl_report::Validation;
use bioexpl_study::{Machine, StudyError, validate};

fn score(outcome: &Outcome, columns: &[(&str, &str)], times: &[f64]) -> Result<Validation, StudyError> {
    score_in(outcome, None, columns, times)
}

fn score_in(
    outcome: &Outcome,
    unit: Option<TimeUnit>,
    columns: &[(&str, &str)],
    times: &[f64],
) -> Result<Validation, StudyError> {
    let samples: Vec<String> = (0..outcome.len()).map(|row| format!("s{row}")).collect();
    let column =
        |(name, cells): &(&str, &str)| (name.to_string(), cells.split(' ').map(str::to_owned).collect());
    validate(
        (&samples, None),
        (outcome, unit),
        &columns.iter().map(column).collect::<Vec<_>>(),
        times,
        None,
        &Machine::default(),
    )
}

fn value(validation: &Validation, metric: &str) -> Option<f64> {
    validation.metrics.iter().find(|row| row.metric == metric).unwrap().value
}

fn survival(times: &[f64], events: &[u8]) -> Outcome {
    Outcome::Survival(
        Survival::new(times.to_vec(), events.iter().map(|&event| event == 1).collect()).unwrap(),
    )
}

#[test]
fn cases_c1_and_p2() {
    let outcome = survival(&[2.0, 4.0, 4.0, 4.0, 7.0, 9.0], &[1, 1, 1, 0, 1, 0]);
    let scored = score(&outcome, &[("Prediction", "3 2 0.5 1 2 0")], &[8.0]).unwrap();
    assert_abs_diff_eq!(value(&scored, "c_index").unwrap(), 0.791667, epsilon = 1e-5);
    assert_abs_diff_eq!(value(&scored, "uno_c").unwrap(), 0.728916, epsilon = 1e-5);
    assert!(scored.notes[0].note.ends_with("truncated at 8"));
}

#[test]
fn case_p3_keeps_the_horizons_that_are_estimable() {
    let outcome = survival(&[2.0, 3.0, 5.0, 7.0, 9.0], &[1, 0, 1, 1, 0]);
    let chances = "0.2 0.5 0.4 0.7 0.9";
    let scored = score(
        &outcome,
        &[("prediction", "5 3 4 2 1"), ("survival_6.0", chances), ("survival_10", chances)],
        &[],
    )
    .unwrap();
    assert_abs_diff_eq!(value(&scored, "brier_6").unwrap(), 0.077333, epsilon = 1e-5);
    assert_eq!(value(&scored, "brier_10"), None);
    assert!(
        scored
            .notes
            .iter()
            .any(|note| note.note.contains("10 is not estimable") && note.note.contains("from 2 to below 9"))
    );
}

#[test]
fn classes_come_as_names_or_as_probabilities() {
    let outcome = Outcome::Classes(Classes::new(&["no", "no", "yes", "yes", "yes"]));
    let (names, chances) = ("no YES no yes yes", "0.1 0.6 0.4 0.7 0.9");
    let by_name = score(&outcome, &[("prediction", names), ("probability_yes", chances)], &[]).unwrap();
    assert_eq!(by_name.positive.as_deref(), Some("yes"));
    assert_eq!(by_name.metrics, score(&outcome, &[("prediction", chances)], &[]).unwrap().metrics);
    assert_eq!((value(&by_name, "accuracy"), value(&by_name, "recall")), (Some(0.6), Some(2.0 / 3.0)));
    assert_abs_diff_eq!(value(&by_name, "auc").unwrap(), 5.0 / 6.0, epsilon = 1e-12);
    assert_eq!(value(&score(&outcome, &[("prediction", names)], &[]).unwrap(), "auc"), None);
}

#[test]
fn a_bad_cell_is_named() {
    let outcome = survival(&[1.0, 2.0], &[1, 0]);
    for (columns, expected) in [
        (&[("prediction", "1 NA")][..], "\"s1\" has \"NA\""),
        (&[("prediction", "1 2"), ("survival_1", "80 90")], "from 0 to 1"),
        (&[("risk", "1 2")], "no column is called \"prediction\""),
    ] {
        assert!(score(&outcome, columns, &[]).unwrap_err().to_string().contains(expected));
    }
}

#[test]
fn follow_up_in_another_unit_is_converted() {
    let years = survival(&[2.0, 3.0, 5.0, 7.0, 9.0], &[1, 0, 1, 1, 0]);
    let columns = [
        ("prediction", "5 3 4 2 1"),
        ("survival_72", "0.2 0.5 0.4 0.7 0.9"),
        ("time_unit", "months months months months months"),
    ];
    let scored = score_in(&years, Some(TimeUnit::Years), &columns, &[]).unwrap();
    assert_abs_diff_eq!(value(&scored, "brier_72").unwrap(), 0.077333, epsilon = 1e-5);
}
