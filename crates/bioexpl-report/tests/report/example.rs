//! Made-up results of each kind.

use std::path::{Path, PathBuf};

use bioexpl_metrics::Survival;
use bioexpl_report::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const AWKWARD_NAMES: [&str; 6] = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "\"quoted\" & 'single'",
    "$x$",
    "=SUM(A1:A9)",
    "NA",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Survival,
    Classes,
    Regression,
}

/// An empty folder that outlives the test.
pub fn folder(name: &str) -> PathBuf {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("report").join(name);
    if dir.exists() {
        std::fs::remove_dir_all(&dir).unwrap();
    }
    dir
}

pub fn html(dir: &Path) -> String {
    std::fs::read_to_string(dir.join("report.html")).unwrap()
}

pub fn comparison(
    arm: (&str, &str, &str),
    against: &str,
    metric: &str,
    difference: f64,
    verdict: Verdict,
) -> ComparisonRow {
    let (half, p) = if verdict == Verdict::Unclear { (difference.abs() + 0.02, 0.4) } else { (0.02, 0.025) };
    ComparisonRow {
        model: arm.0.into(),
        strategy: arm.1.into(),
        against: against.into(),
        metric: metric.into(),
        difference,
        low: Some(difference - half),
        high: Some(difference + half),
        p: Some(p),
        p_adjusted: Some(p),
        primary: arm.1 == "focus" && against == format!("{}/baseline", arm.0),
        verdict,
        list: arm.2.into(),
    }
}

/// A study with every part filled in, whose first genes and samples have `names`.
pub fn study(task: Task, genes: usize, list: &str, names: &[&str]) -> Results {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let name = |prefix: &str, at: usize| names.get(at).map_or(format!("{prefix}{at}"), |name| (*name).into());
    let (model, metric, sign) = match task {
        Task::Survival => ("cox-nnet", "c_index", 1.0),
        Task::Classes => ("mlp", "auc", 1.0),
        Task::Regression => ("mlp", "mse", -1.0),
    };
    let scores: Vec<f64> = (0..300).map(|_| rng.random_range(-1.5..1.5)).collect();
    let (observed, detail_columns) = observe(task, &scores, &mut rng);
    let primary = (model, "focus", list);
    let combined = format!("{model}+clinical");
    let mut results = Results {
        description: Description {
            version: "0.1.0".into(),
            main_metric: metric.into(),
            features: genes,
            lists: vec![(list.into(), genes / 7)],
            transforms: vec![("mrna".into(), "z-scores clipped at 5".into())],
            covariates: vec!["age".into(), "stage".into()],
            folds: 5,
            repeats: 2,
            validation: "all".into(),
            seed: 0,
            time_unit: Some("days".into()),
            positive: (task == Task::Classes).then(|| "+".into()),
            primary: (model.into(), "focus".into(), list.into()),
        },
        settings: "epochs = 200\n[inputs]\nfeatures = 'abc'".parse().unwrap(),
        samples: (0..scores.len()).map(|at| name("S", at)).collect(),
        observed,
        summary: Vec::new(),
        scores: Vec::new(),
        path: Vec::new(),
        detail_columns,
        predictions: Vec::new(),
        importance: Vec::new(),
        comparisons: vec![
            comparison(
                (model, "bioexpl", list),
                &format!("{model}/baseline"),
                metric,
                0.004,
                Verdict::Unclear,
            ),
            comparison(primary, &format!("{model}/baseline"), metric, 0.06 * sign, Verdict::Helped),
            comparison(primary, "ridge/baseline", metric, 0.015 * sign, Verdict::Unclear),
            comparison(primary, "clinical", metric, -0.03 * sign, Verdict::Hurt),
            comparison((&combined, "focus", list), "clinical", metric, 0.03 * sign, Verdict::Helped),
            comparison(primary, "random", metric, 0.05 * sign, Verdict::Helped),
        ],
        random_lists: (0..40)
            .map(|draw| RandomListRow {
                model: model.into(),
                strategy: "focus".into(),
                draw,
                metric: metric.into(),
                value: 0.63 + if draw == 0 { 0.05 * sign } else { rng.random_range(-0.02..0.02) },
                listed_in_top: if draw == 0 { 9 } else { rng.random_range(0..6) },
            })
            .collect(),
        hazard_ratios: Vec::new(),
        omics: Default::default(),
        notes: vec![NoteRow {
            subject: "samples".into(),
            count: Some(3),
            note: format!("No outcome: {}.", name("S", 0)),
        }],
    };
    let arms = [
        (model, "baseline", ""),
        (model, "bioexpl", list),
        primary,
        ("ridge", "baseline", ""),
        ("clinical", "baseline", ""),
    ];
    for (place, arm) in arms.into_iter().enumerate() {
        add_scores(&mut results, arm, 0.62 + 0.02 * place as f64, &mut rng);
        add_predictions(&mut results, arm, task, &scores);
        results.importance.extend((0..genes).map(|rank| ImportanceRow {
            model: arm.0.into(),
            strategy: arm.1.into(),
            gene: name("GENE", rank),
            importance: 0.5 + 40.0 / (rank + 5) as f64,
            curated: rank % 7 == 0,
            direction: rng.random_range(-1.0..1.0),
            stability: 10.0 / (rank + 10) as f64,
            list: arm.2.into(),
        }));
    }
    if task == Task::Survival {
        results.hazard_ratios.push(HazardRatioRow {
            model: model.into(),
            strategy: "focus".into(),
            adjusted: true,
            hazard_ratio: 1.6,
            low: 1.3,
            high: 1.97,
            p: 2e-9,
            list: list.into(),
        });
    }
    results
}

fn observe(task: Task, scores: &[f64], rng: &mut ChaCha8Rng) -> (Observed, Vec<String>) {
    match task {
        Task::Survival => {
            let mut follow = |score: &f64| {
                let death = -rng.random::<f64>().ln() * 2000.0 / score.exp();
                let exit = rng.random_range(0.0..5000.0);
                (death.min(exit).round(), death < exit)
            };
            let (times, events) = scores.iter().map(&mut follow).unzip();
            (
                Observed::Survival(Survival::new(times, events).unwrap()),
                vec!["survival_365".into(), "survival_1825".into()],
            )
        }
        Task::Classes => {
            let labels =
                scores.iter().map(|&score| if rng.random_bool(logistic(score)) { "+" } else { "-" }.into());
            (Observed::Classes(labels.collect()), vec!["probability_+".into(), "probability_-".into()])
        }
        Task::Regression => (
            Observed::Continuous(scores.iter().map(|score| score + rng.random_range(-1.4..1.4)).collect()),
            Vec::new(),
        ),
    }
}

fn logistic(score: f64) -> f64 {
    1.0 / (1.0 + (-score).exp())
}

fn add_scores(
    results: &mut Results,
    (model, strategy, list): (&str, &str, &str),
    mean: f64,
    rng: &mut ChaCha8Rng,
) {
    let metric = &results.description.main_metric;
    results.summary.push(SummaryRow {
        model: model.into(),
        strategy: strategy.into(),
        metric: metric.clone(),
        mean,
        low: Some(mean - 0.04),
        high: Some(mean + 0.04),
        list: list.into(),
        folds: 10,
    });
    let lambdas: &[f64] = match strategy {
        "bioexpl" => &[2.23e-5, 2.23e-4, 2.23e-3],
        "focus" => &[0.0, 0.5, 0.9],
        _ => &[0.0],
    };
    for fold in 1..=5 {
        let (model, strategy, list) = (model.to_owned(), strategy.to_owned(), list.to_owned());
        results.path.extend(lambdas.iter().map(|&lambda| PathRow {
            model: model.clone(),
            strategy: strategy.clone(),
            lambda,
            repeat: 1,
            fold,
            metric: metric.clone(),
            value: Some(mean + rng.random_range(-0.03..0.03)),
            list: list.clone(),
        }));
        let value = (fold > 1).then_some(mean);
        results.scores.push(ScoreRow {
            model,
            strategy,
            repeat: 1,
            fold,
            metric: metric.clone(),
            value,
            list,
        });
    }
}

/// Only the primary arm's first repeat follows the scores; every other prediction is reversed.
fn add_predictions(
    results: &mut Results,
    (model, strategy, list): (&str, &str, &str),
    task: Task,
    scores: &[f64],
) {
    for (repeat, (at, sample)) in
        (1..=2).flat_map(|repeat| results.samples.iter().enumerate().rev().map(move |row| (repeat, row)))
    {
        let score = if repeat == 1 && strategy == "focus" { scores[at] } else { -scores[at] };
        let (prediction, details) = match task {
            Task::Survival => (
                Prediction::Number(score),
                [365.0, 1825.0].map(|time| (-time * score.exp() / 2000.0).exp()).into(),
            ),
            Task::Classes => (
                Prediction::Class(if score > 0.0 { "+" } else { "-" }.into()),
                vec![logistic(score), logistic(-score)],
            ),
            Task::Regression => (Prediction::Number(score), Vec::new()),
        };
        results.predictions.push(PredictionRow {
            model: model.into(),
            strategy: strategy.into(),
            repeat,
            fold: at % 5 + 1,
            sample: sample.clone(),
            prediction,
            list: list.into(),
            details,
        });
    }
}
