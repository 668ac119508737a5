use std::path::Path;

use bioexpl_metrics::Survival;
use bioexpl_report::chart::{Axis, Chart, Colour, Mark};
use bioexpl_report::*;

use crate::example::{Task, comparison, folder, html, study};

fn draw(name: &str, results: &Results) -> (String, Vec<String>) {
    let dir = folder(name);
    write_report(results, &dir).unwrap();
    (html(&dir), figures(&dir))
}

fn figures(dir: &Path) -> Vec<String> {
    let files = std::fs::read_dir(dir.join("figures")).unwrap();
    let mut names: Vec<String> =
        files.map(|file| file.unwrap().path().file_stem().unwrap().to_string_lossy().into()).collect();
    names.sort();
    names
}

/// The answer that follows a question, as HTML.
#[track_caller]
fn answer<'a>(page: &'a str, question: &str) -> &'a str {
    page.split_once(question).unwrap().1.split_once("</dd>").unwrap().0
}

#[test]
fn a_survival_study_answers_every_question_and_stays_small() {
    let results = study(Task::Survival, 20_000, "curated", &[]);
    let (page, figures) = draw("survival", &results);
    assert!(answer(&page, "How well").contains("Cox-nnet with focus is 0.660 (95% interval 0.620 to 0.700)"));
    assert!(answer(&page, "beat ridge Cox?").contains(">Unclear<"));
    assert!(answer(&page, "clinical variables?").contains(">No, worse<"));
    assert!(answer(&page, "gene list help?").contains("did better than Cox-nnet without a list"));
    assert!(answer(&page, "random genes?").contains(" of 39 random lists"));
    assert!(page.contains("not for clinical decisions") && page.contains("Number at risk"));
    let expected = "calibration differences genes kaplan_meier listed_in_top path_bioexpl path_focus random_lists scores";
    assert_eq!(figures.join(" "), expected);
    assert!(page.len() < 700_000, "{} bytes", page.len());
    assert!(page == draw("survival", &results).0, "a second drawing differs");
}

#[test]
fn risk_groups_come_from_the_primary_arms_first_repeat() {
    let results = study(Task::Survival, 10, "curated", &[]);
    let Observed::Survival(survival) = &results.observed else { unreachable!() };
    let high = results.predictions.iter().filter(|row| {
        row.strategy == "focus"
            && row.repeat == 1
            && matches!(row.prediction, Prediction::Number(risk) if risk > 0.0)
    });
    let rows: Vec<usize> = high.map(|row| row.sample[1..].parse().unwrap()).collect();
    let expected =
        format!("High risk: {} patients, {} events", rows.len(), survival.select(&rows).event_count());
    assert!(draw("groups", &results).0.contains(&expected));
}

#[test]
fn an_unclear_verdict_is_never_worded_as_a_gain() {
    let mut results = study(Task::Survival, 10, "curated", &[]);
    for row in &mut results.comparisons {
        (row.difference, row.low, row.high, row.verdict) = (0.05, Some(0.01), Some(0.09), Verdict::Unclear);
    }
    let (page, _) = draw("unclear", &results);
    for question in ["beat ridge Cox?", "clinical variables?", "gene list help?"] {
        let text = answer(&page, question);
        assert!(
            text.contains(">Unclear<") && text.contains("no clear difference") && !text.contains("better"),
            "{text}"
        );
    }
    assert!(answer(&page, "random genes?").contains(">Unclear<"));
}

#[test]
fn other_lists_are_summed_up() {
    let mut results = study(Task::Classes, 200, "first", &[]);
    for (list, verdict) in [("second", Verdict::Hurt), ("third", Verdict::Unclear)] {
        results.description.lists.push((list.into(), 12));
        let row = comparison(("mlp", "focus", list), "mlp/baseline", "auc", -0.03, verdict);
        results.comparisons.push(ComparisonRow { primary: false, ..row });
    }
    let (page, figures) = draw("classes", &results);
    let text = answer(&page, "gene list help?");
    assert!(
        text.contains("(first) did better")
            && text.contains("second hurt")
            && text.contains("third made no clear")
    );
    assert!(figures.contains(&"roc".into()) && figures.contains(&"calibration".into()));
    assert!(page.contains(" for +.") && page.contains("Called -"));
}

#[test]
fn a_bare_regression_says_what_was_not_tested() {
    let mut results = study(Task::Regression, 50, "", &[]);
    let description = &mut results.description;
    (description.lists, description.covariates, description.folds) = (Vec::new(), Vec::new(), 1);
    description.primary.1 = "baseline".into();
    (results.comparisons, results.random_lists, results.path) = Default::default();
    results.summary.retain(|row| row.strategy == "baseline" && row.model == "mlp");
    let (page, figures) = draw("regression", &results);
    assert_eq!(page.matches(">Not tested<").count(), 4);
    assert!(answer(&page, "How well").contains("does better than that guess"));
    assert!(page.contains("bootstrap") && !page.contains("Holm") && !page.contains("resampled"));
    assert_eq!(figures, ["genes", "predictions", "scores"]);
}

#[test]
fn a_prediction_without_an_outcome_is_an_error() {
    let mut results = study(Task::Survival, 10, "curated", &[]);
    results.samples[0] = "renamed".into();
    assert!(write_report(&results, folder("unknown")).unwrap_err().to_string().contains("\"S0\""));
}

#[test]
fn degenerate_numbers_still_draw() {
    for (a, b) in [
        (0.0, 0.0),
        (1.0, 1.0 + 1e-15),
        (f64::NAN, f64::INFINITY),
        (-f64::MAX, f64::MAX),
        (1e-200, 2e-200),
        (1e20, 1e20),
    ] {
        let mut chart = Chart::new(Axis::new("x"), Axis::between("y", a, b));
        chart.series("\u{1}", Colour::BLUE, Mark::Dashed(vec![(a, a), (b, b)]));
        let svg = chart.to_svg().unwrap();
        assert!(svg.trim_end().ends_with("</svg>") && !svg.contains("NaN") && !svg.contains('\u{1}'));
    }
}

fn validation() -> Validation {
    let results = study(Task::Survival, 10, "curated", &[]);
    let rows = || results.predictions.iter().rev().filter(|row| row.strategy == "focus" && row.repeat == 1);
    let metric = |name: &str, value, low, high| MetricRow {
        metric: name.into(),
        value: Some(value),
        low: Some(low),
        high: Some(high),
    };
    Validation {
        observed: results.observed.clone(),
        predictions: rows().map(|row| row.prediction.clone()).collect(),
        high_risk: Some(
            rows().map(|row| matches!(row.prediction, Prediction::Number(risk) if risk > 0.0)).collect(),
        ),
        detail_columns: results.detail_columns.clone(),
        details: rows().map(|row| row.details.clone()).collect(),
        metrics: vec![
            metric("c_index", 0.58, 0.49, 0.67),
            metric("hazard_ratio_per_sd", 1.5, 1.1, 2.05),
            metric("hazard_ratio_high_vs_low", 1.8, 0.9, 3.6),
        ],
        time_unit: Some("days".into()),
        positive: None,
        notes: Vec::new(),
    }
}

#[test]
fn a_validation_reads_its_intervals() {
    let dir = folder("validation");
    write_validation(&validation(), &dir).unwrap();
    let page = html(&dir);
    assert!(answer(&page, "How well").contains("do not tell the model from chance"));
    assert!(answer(&page, "higher risk?").contains(">Yes<"));
    assert!(answer(&page, "separate the patients?").contains(">Unclear<"));
    assert_eq!(figures(&dir), ["calibration", "kaplan_meier"]);
}

#[test]
fn a_validation_with_one_risk_group_says_so() {
    let mut validation = validation();
    validation.high_risk = Some(vec![false; validation.predictions.len()]);
    validation.metrics.pop();
    let dir = folder("one-group");
    write_validation(&validation, &dir).unwrap();
    assert!(answer(&html(&dir), "separate the patients?").contains("same risk group"));

    validation.observed = Observed::Survival(Survival::new(vec![1.0], vec![true]).unwrap());
    assert!(
        write_validation(&validation, &dir)
            .unwrap_err()
            .to_string()
            .contains("300 predictions for 1 outcomes")
    );
}

#[test]
fn random_lists_are_counted_and_kept_out_of_the_forest_plot() {
    for (task, beaten) in [(Task::Survival, 9), (Task::Regression, 29)] {
        let mut results = study(task, 10, "curated", &[]);
        // The curated list ties with the tenth random one, and a tie is no win.
        results.random_lists.iter_mut().for_each(|row| row.value = row.draw as f64);
        results.random_lists[0].value = 10.0;
        let (page, _) = draw("random", &results);
        assert!(answer(&page, "random genes?").contains(&format!("better than {beaten} of 39 random lists")));
        assert!(!page.contains("vs random"));
    }
}

#[test]
fn the_methods_follow_the_settings() {
    let mut results = study(Task::Survival, 10, "curated", &[]);
    let mut methods = |settings: &str| {
        results.settings = format!("[settings]\nepochs = 50\n{settings}").parse().unwrap();
        draw("methods", &results).0.split_once("<h2>Methods").unwrap().1.to_owned()
    };
    let usual = methods("patience = 7\nrestore = 'best'\nties = 'efron'");
    assert!(
        ["until 7 epochs", "best epoch", "Efron", "two update rules"].iter().all(|text| usual.contains(text))
    );
    let chosen = methods("patience = 0\nrestore = 'last'\nties = 'breslow'\noptimiser = 'adam'");
    assert!(["for 50 epochs", "last epoch", "Breslow"].iter().all(|text| chosen.contains(text)));
    assert!(!chosen.contains("two update rules"));
}

#[test]
fn new_genes_are_drawn_even_when_listed_ones_fill_the_top() {
    let mut results = study(Task::Survival, 300, "curated", &[]);
    let ranked =
        results.importance.iter_mut().filter(|row| row.strategy == "focus" && row.model == "cox-nnet");
    ranked.enumerate().for_each(|(rank, row)| row.curated = rank < 100);
    let (page, _) = draw("new-genes", &results);
    assert!(page.contains("\n101. GENE") && page.contains("\n10. GENE") && !page.contains("\n11. GENE"));
}

#[test]
fn a_validation_says_when_predicted_survival_is_off() {
    let mut validation = validation();
    let Observed::Survival(survival) = &validation.observed else { unreachable!() };
    let time = bioexpl_metrics::median(survival.times()).unwrap();
    let observed = bioexpl_metrics::KaplanMeier::fit(survival).unwrap().survival_at(time);
    validation.detail_columns = vec![format!("survival_{time}")];
    for (predicted, expected) in [(observed - 0.01, ">No clear error<"), (observed / 2.0, ">No<")] {
        validation.details.fill(vec![predicted]);
        let dir = folder("calibrated");
        write_validation(&validation, &dir).unwrap();
        assert!(answer(&html(&dir), "right on average?").contains(expected));
    }
}

#[test]
fn the_top_of_a_ranking_is_a_tenth_of_its_genes() {
    let mut results = study(Task::Survival, 255, "curated", &[]);
    // As with three tables of the same genes.
    results.description.features *= 3;
    assert!(draw("top", &results).0.contains("The top 26 hold"));
}
