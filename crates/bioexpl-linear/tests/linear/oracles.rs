//! The answers of `fixtures/oracles/linear.py`.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use bioexpl_data::{Classes, Outcome};
use bioexpl_linear::{BaselineHazard, CoxLoss, ElasticNet, Problem, Ridge, Task, Ties, cox_regression};
use bioexpl_metrics::Survival;
use ndarray::{Array2, s};
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
struct Answers {
    inputs: Vec<Vec<f32>>,
    risk: Vec<f64>,
    times: Vec<f64>,
    events: Vec<bool>,
    targets: Vec<f64>,
    labels: Vec<String>,
    cox_losses: [Loss; 2],
    fits: [Fit; 18],
    survival_curves: [[f64; 3]; 12],
    hazard_ratios: [(usize, f64, f64); 2],
}

#[derive(Deserialize)]
struct Loss {
    ties: Ties,
    loss: f64,
    gradient: Vec<f64>,
}

#[derive(Deserialize)]
struct Fit {
    task: String,
    penalty: f64,
    share: f64,
    weights: Vec<Vec<f32>>,
    predictions: Vec<Vec<f32>>,
}

fn load() -> (Answers, Survival) {
    let answers: Answers =
        serde_json::from_str(include_str!("../../../../fixtures/oracles/linear.json")).unwrap();
    let survival = Survival::new(answers.times.clone(), answers.events.clone()).unwrap();
    (answers, survival)
}

fn matrix(rows: &[Vec<f32>]) -> Array2<f32> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

#[test]
fn the_cox_loss_matches_torchsurv() {
    let (answers, survival) = load();
    for expected in answers.cox_losses {
        let mut gradient = vec![0.0; survival.len()];
        let loss = CoxLoss::new(&survival, expected.ties).evaluate(&answers.risk, &mut gradient).unwrap();
        assert_relative_eq!(loss, expected.loss, max_relative = 1e-6);
        assert_abs_diff_eq!(gradient[..], expected.gradient, epsilon = 1e-6);
    }
}

#[test]
fn ridge_and_elastic_net_match_scikit_learn_and_scikit_survival() {
    let (answers, survival) = load();
    let (inputs, rows) = (matrix(&answers.inputs), Vec::from_iter(0..survival.len()));
    for fit in answers.fits {
        println!("{}, penalty {}, share {}", fit.task, fit.penalty, fit.share);
        let outcome = match fit.task.as_str() {
            "efron" | "breslow" => Outcome::Survival(survival.clone()),
            "continuous" => Outcome::Continuous(answers.targets.clone()),
            _ => Outcome::Classes(Classes::new(&answers.labels)),
        };
        let ties = if fit.task == "breslow" { Ties::Breslow } else { Ties::Efron };
        let task = Task::new(&outcome, ties, fit.task == "balanced").unwrap();
        let problem = Problem { inputs: inputs.view(), outcome: &outcome, task: &task };
        let model = match fit.share {
            0.0 => Ridge::new(&problem, &rows).unwrap().fit(fit.penalty),
            share => ElasticNet::new(&problem, &rows, share).unwrap().fit(fit.penalty),
        };
        let (model, weights) = (model.unwrap(), matrix(&fit.weights));
        assert_close(&model.weights, &weights, 3e-3);
        assert_eq!(model.weights.mapv(|weight| weight == 0.0), weights.mapv(|weight| weight == 0.0));

        let mut predictions = (inputs.dot(&model.weights) + &model.intercepts).mapv(f64::from);
        predictions.rows_mut().into_iter().for_each(|mut row| task.interpret(row.as_slice_mut().unwrap()));
        assert_close(&predictions.mapv(|value| value as f32), &matrix(&fit.predictions), 3e-3);
    }
}

#[test]
fn survival_curves_match_scikit_survival() {
    let (answers, survival) = load();
    let hazard = BaselineHazard::estimate(&survival, &answers.risk).unwrap();
    for [time, risk, expected] in answers.survival_curves {
        assert_relative_eq!(hazard.survival(time, risk), expected, max_relative = 1e-10);
    }
    assert_eq!(hazard.survival(0.0, 1e6), 1.0);
    assert_eq!(hazard.last_follow_up(), answers.times.into_iter().fold(0.0, f64::max));
}

#[test]
fn hazard_ratios_match_lifelines() {
    let (answers, survival) = load();
    let inputs = matrix(&answers.inputs).mapv(f64::from);
    for (columns, estimate, standard_error) in answers.hazard_ratios {
        let coefficient = cox_regression(inputs.slice(s![.., ..columns]), &survival).unwrap();
        assert_relative_eq!(coefficient.estimate, estimate, max_relative = 1e-5);
        assert_relative_eq!(coefficient.standard_error, standard_error, max_relative = 1e-5);
    }
}
