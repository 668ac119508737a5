//! Choosing a penalty on held-out rows.

use bioexpl_data::{Classes, Outcome, Seed, stratified_folds};
use bioexpl_linear::{
    ElasticNet, LinearError, Problem, Ridge, Task, Ties, Tuned, tune_elastic_net, tune_ridge,
};
use bioexpl_metrics::Survival;
use ndarray::{Array1, Array2};

use crate::normal;

const ROWS: usize = 120;

/// One outcome of each kind, all rising with `score`.
fn outcomes(score: &Array1<f32>) -> [Outcome; 3] {
    let noisy = (score + &normal(ROWS, 1, 9).column(0) * 0.5).mapv(f64::from);
    let survival = Survival::new((-&noisy).exp().to_vec(), (0..ROWS).map(|row| row % 3 > 0).collect());
    let labels = noisy.mapv(|value| if value > 0.3 { "up" } else { "down" }).to_vec();
    [
        Outcome::Survival(survival.unwrap()),
        Outcome::Classes(Classes::new(&labels)),
        Outcome::Continuous(noisy.to_vec()),
    ]
}

fn tuned(inputs: &Array2<f32>, outcome: &Outcome) -> [Result<Tuned, LinearError>; 2] {
    let task = Task::new(outcome, Ties::Efron, false).unwrap();
    let problem = Problem { inputs: inputs.view(), outcome, task: &task };
    let splits = stratified_folds(outcome, None, 4, Seed(0)).unwrap();
    [tune_ridge(&problem, &splits), tune_elastic_net(&problem, &splits)]
}

#[test]
fn tuning_finds_a_signal_and_shrinks_noise() {
    let inputs = normal(ROWS, 40, 0);
    let unrelated = outcomes(&normal(ROWS, 1, 1).column(0).to_owned());
    for (outcome, unrelated) in outcomes(&inputs.column(7).to_owned()).iter().zip(&unrelated) {
        for (signal, noise) in tuned(&inputs, outcome).into_iter().zip(tuned(&inputs, unrelated)) {
            let (signal, noise) = (signal.unwrap(), noise.unwrap());
            assert_eq!(signal.models.len(), 4);
            assert!(signal.log_likelihood > noise.log_likelihood);
            for (signal, noise) in signal.models.iter().zip(&noise.models) {
                let weights = signal.weights.column(signal.weights.ncols() - 1);
                assert!(weights.iter().all(|weight| weight.abs() <= weights[7]));
                assert!(noise.weights.iter().all(|weight| weight.abs() < 0.5 * weights[7]));
            }
        }
    }
}

#[test]
fn tuned_ridge_equals_a_fit_on_the_columns_themselves() {
    let mut inputs = normal(ROWS, 40, 0) + normal(ROWS, 1, 1) * 2.0;
    inputs.column_mut(3).fill(0.0);
    for outcome in outcomes(&inputs.column(7).to_owned()) {
        let task = Task::new(&outcome, Ties::Efron, false).unwrap();
        let problem = Problem { inputs: inputs.view(), outcome: &outcome, task: &task };
        let splits = stratified_folds(&outcome, None, 4, Seed(0)).unwrap();
        let tuned = tune_ridge(&problem, &splits).unwrap();
        let plain = Ridge::new(&problem, &splits[0].train).unwrap().fit(tuned.penalty).unwrap().weights;
        assert!((&tuned.models[0].weights - &plain).pow2().sum() < 1e-5 * plain.pow2().sum());
    }
}

#[test]
fn the_elastic_net_is_optimal_on_more_genes_than_rows() {
    let inputs = normal(ROWS, 700, 0) + normal(ROWS, 1, 1);
    let rows = Vec::from_iter(0..ROWS);
    for outcome in outcomes(&inputs.column(7).to_owned()) {
        let task = Task::new(&outcome, Ties::Efron, false).unwrap();
        let problem = Problem { inputs: inputs.view(), outcome: &outcome, task: &task };
        let mut net = ElasticNet::new(&problem, &rows, 0.5).unwrap();
        let largest = net.largest_penalty();
        assert!(net.fit(largest * 1.01).unwrap().weights.iter().all(|&weight| weight == 0.0));
        for penalty in [0.9, 0.3, 0.05, 0.02, 0.2].map(|share| share * largest) {
            let model = net.fit(penalty).unwrap();
            let outputs = (inputs.dot(&model.weights) + &model.intercepts).mapv(f64::from);
            let (loss, mut slopes) = (task.loss(&outcome).unwrap(), outputs.clone());
            loss.mean(outputs.as_slice().unwrap(), slopes.as_slice_mut().unwrap()).unwrap();
            let gradient = inputs.mapv(f64::from).t().dot(&slopes) / (0.5 * penalty);
            for (slope, &weight) in gradient.iter().zip(&model.weights) {
                let excess = match f64::from(weight) {
                    0.0 => slope.abs() - 1.0,
                    weight => (slope + weight + weight.signum()).abs(),
                };
                assert!(excess < 5e-3, "{excess} at a weight of {weight}");
            }
            assert!(model.weights.iter().any(|&weight| weight != 0.0));
        }
    }
}

#[test]
fn what_cannot_be_fitted_is_refused() {
    let inputs = normal(ROWS, 3, 0);
    let [outcome, ..] = outcomes(&inputs.column(0).to_owned());
    for result in tuned(&Array2::zeros((ROWS, 3)), &outcome) {
        assert_eq!(result.unwrap_err(), LinearError::NoVariation);
    }
    for result in tuned(&(&inputs * f32::NAN), &outcome) {
        assert_eq!(result.unwrap_err(), LinearError::NotFinite);
    }
    let task = Task::new(&outcome, Ties::Efron, false).unwrap();
    let problem = Problem { inputs: inputs.view(), outcome: &outcome, task: &task };
    assert_eq!(Ridge::new(&problem, &[0, 3, 6]).unwrap_err(), LinearError::NoEvents { samples: 3 });
    assert!(matches!(Ridge::new(&problem, &[ROWS]), Err(LinearError::OutOfBounds { .. })));
    assert!(ElasticNet::new(&problem, &[0, 1, 2], 0.0).is_err());
    for penalty in [0.0, -1.0, f64::NAN] {
        assert!(Ridge::new(&problem, &[0, 1, 2]).unwrap().fit(penalty).is_err());
        assert!(ElasticNet::new(&problem, &[0, 1, 2], 1.0).unwrap().fit(penalty).is_err());
    }
}
