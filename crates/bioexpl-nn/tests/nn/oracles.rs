//! The answers of `fixtures/oracles/training.py`.

use approx::assert_relative_eq;
use bioexpl_data::{Classes, Outcome, Seed, Split};
use bioexpl_metrics::Survival;
use bioexpl_nn::{
    Activation, Architecture, DenseJob, Descent, Geometry, Hidden, Layer, Model, NnError, Optimiser,
    Parameter, Recipe, Restore, Schedule, to_array, to_tensor, train,
};
use ndarray::{Array1, Array2, Axis, s};
use serde::Deserialize;
use tch::Device;

use crate::{ENGINES, Example, assert_close};

#[derive(Deserialize)]
struct Answers {
    training_rows: usize,
    curated: usize,
    steps: usize,
    rate: f64,
    lambda: f64,
    decay: f32,
    inputs: Vec<Vec<f32>>,
    times: Vec<f64>,
    events: Vec<bool>,
    targets: Vec<f64>,
    labels: Vec<String>,
    momentum: Vec<f32>,
    adam: Vec<f32>,
    networks: [Trained; 6],
}

#[derive(Deserialize)]
struct Trained {
    task: String,
    hidden: Vec<(usize, Activation)>,
    latent: usize,
    decoder: bool,
    start: Vec<Weights>,
    end: Vec<Weights>,
    validation_losses: Vec<f64>,
    outputs: Vec<Vec<f32>>,
}

#[derive(Deserialize)]
struct Weights {
    weights: Vec<Vec<f32>>,
    bias: Vec<f32>,
}

fn load() -> Answers {
    serde_json::from_str(include_str!("../../../../fixtures/oracles/training.json")).unwrap()
}

fn matrix(rows: &[Vec<f32>]) -> Array2<f32> {
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

fn layer(Weights { weights, bias }: &Weights) -> Layer {
    Layer { weights: matrix(weights), bias: Array1::from(bias.clone()), activation: Activation::Identity }
}

#[test]
fn guided_training_follows_pytorch() {
    let answers = load();
    for (expected, engine) in
        answers.networks.iter().flat_map(|network| ENGINES.map(|engine| (network, engine)))
    {
        println!("{} {:?} {engine:?}", expected.task, expected.hidden);
        let outcome = match expected.task.as_str() {
            "survival" => {
                Outcome::Survival(Survival::new(answers.times.clone(), answers.events.clone()).unwrap())
            }
            "classes" => Outcome::Classes(Classes::new(&answers.labels)),
            _ => Outcome::Continuous(answers.targets.clone()),
        };
        let inputs = matrix(&answers.inputs);
        let example = Example {
            knowledge: inputs.slice(s![.., ..answers.curated]).to_owned(),
            splits: vec![Split::from_mask((0..inputs.nrows()).map(|row| row >= answers.training_rows))],
            ..Example::new(inputs, outcome)
        };
        let hidden =
            expected.hidden.iter().map(|&(units, activation)| Hidden { units, activation, dropout: 0.0 });
        let architecture =
            Architecture { hidden: hidden.collect(), latent: expected.latent, decoder: expected.decoder };
        let job = DenseJob {
            recipe: Recipe {
                learning_rate: Some(answers.rate),
                weight_decay: 0.0,
                ..Recipe::new(Descent::Adam)
            },
            guidance: example.guidance(answers.lambda, Geometry::Euclidean),
            engine,
            ..example.job(&architecture, Descent::Adam, answers.steps)
        };
        let (networks, history) = job.run_from(&[expected.start.iter().map(layer).collect()]).unwrap();

        assert_relative_eq!(history.validation_losses[..], expected.validation_losses, max_relative = 1e-4);
        for (actual, expected) in networks[0].layers().iter().zip(&expected.end) {
            assert_close(&actual.weights, &matrix(&expected.weights), 1e-4);
        }
        // The Cox loss ignores a shift, so Adam moves the head's bias by rounding error alone.
        let level = |outputs: Array2<f32>| match example.outcome {
            Outcome::Survival(_) => &outputs - outputs.mean().unwrap(),
            _ => outputs,
        };
        let outputs = networks[0].predict(example.inputs.view()).unwrap();
        assert_close(&level(outputs.clone()), &level(matrix(&expected.outputs)), 1e-4);

        let first = to_tensor(networks[0].first_affine(example.inputs.view()).unwrap().view(), Device::Cpu);
        let rest = networks[0].after_first_affine(Device::Cpu).unwrap();
        assert_close(&to_array(&rest(&first.unwrap()).unwrap()).unwrap(), &outputs, 1e-5);
    }
}

/// The sum of cosh over its weights, by autograd.
struct Bowl([Parameter; 1]);

impl Model for Bowl {
    fn training_rows(&self) -> Vec<Vec<usize>> {
        vec![vec![0]]
    }

    fn parameters(&mut self) -> &mut [Parameter] {
        &mut self.0
    }

    fn prepare(&mut self, _: &[&[Vec<usize>]]) -> Result<(), NnError> {
        Ok(())
    }

    fn backpropagate(&mut self, _: usize) -> Result<(), NnError> {
        let leaf = self.0[0].leaf();
        leaf.cosh().sum(None).backward();
        self.0[0].set_gradient(&leaf.grad())
    }

    fn validation_losses(&mut self) -> Result<tch::Tensor, NnError> {
        Ok(self.0[0].leaf().detach().cosh().sum(tch::Kind::Double).unsqueeze(0))
    }
}

#[test]
fn update_rules_follow_pytorch_on_any_model() {
    let answers = load();
    let start = matrix(&answers.inputs[..1]).insert_axis(Axis(0));
    let schedule = Schedule { epochs: answers.steps, patience: 0, batch_size: None, restore: Restore::Last };
    for engine in ENGINES {
        for (optimiser, expected) in
            [(Optimiser::Momentum, &answers.momentum), (Optimiser::Adam, &answers.adam)]
        {
            let rates = |_, _| (answers.rate as f32, answers.decay);
            let mut bowl = Bowl([Parameter::new(engine, start.view(), rates).unwrap()]);
            train(&mut bowl, optimiser, &schedule, &[Seed(0)], &false.into()).unwrap().remove(0).unwrap();
            assert_close(&bowl.0[0].to_array().unwrap().into_flat(), &Array1::from(expected.clone()), 1e-5);
        }
    }
}
