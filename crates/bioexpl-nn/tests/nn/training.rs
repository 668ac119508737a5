//! Stopping, diverging and refusing.

use bioexpl_data::{Outcome, Seed, Split};
use bioexpl_linear::LinearError;
use bioexpl_metrics::Survival;
use bioexpl_nn::{
    Activation, Architecture, DenseJob, Descent, Geometry, Model, NnError, Optimiser, Parameter, Recipe,
    Restore, Schedule, Start, train,
};
use ndarray::{Array2, s};

use crate::{ENGINES, Example, architectures, normal};

#[test]
fn early_stopping_restores_the_best_epoch() {
    let architecture = Architecture::uniform(&[16], Activation::Tanh, 0.1);
    for example in Example::of_each_task(50, 60) {
        for engine in ENGINES {
            let job = DenseJob { engine, ..example.job(&architecture, Descent::Adam, 300) };
            let schedule = Schedule { patience: 5, restore: Restore::Best, ..job.schedule };
            let (networks, history) = DenseJob { schedule, ..job }.run().unwrap();
            let (losses, best) = (&history.validation_losses, history.best_epoch);
            assert_eq!(losses.len(), best + 5);
            assert!(losses.iter().all(|&loss| loss >= losses[best - 1]));

            let until = |epochs| {
                DenseJob { engine, ..example.job(&architecture, Descent::Adam, epochs) }.run().unwrap()
            };
            assert_eq!(until(best).0, networks);
            let (last, whole) = until(best + 20);
            assert_ne!(last, networks);
            assert_eq!(whole.validation_losses.len(), best + 20, "a patience of 0 never stops");
        }
    }
}

#[test]
fn every_network_learns_every_task_by_default() {
    for example in Example::of_each_task(90, 30) {
        for architecture in &architectures() {
            for descent in [Descent::Momentum, Descent::Whitened, Descent::Adam] {
                let job =
                    DenseJob { recipe: Recipe::new(descent), ..example.job(architecture, descent, 150) };
                let (_, history) = job.run().unwrap();
                let losses = &history.validation_losses;
                assert!(
                    losses[history.best_epoch - 1] < 0.95 * losses[0],
                    "{architecture:?} {descent:?} {losses:?}"
                );
            }
        }
    }
}

#[test]
fn a_mirrored_start_gives_outputs_of_zero() {
    let [_, example, _] = Example::of_each_task(50, 21);
    for architecture in &architectures() {
        let job = example.job(architecture, Descent::Adam, 1);
        let recipe = Recipe { learning_rate: Some(1e-12), start: Start::Mirrored, ..job.recipe };
        for network in (DenseJob { recipe, ..job }).run().unwrap().0 {
            assert!(network.predict(example.inputs.view()).unwrap().iter().all(|output| output.abs() < 1e-5));
        }
    }
}

#[test]
fn a_diverging_loss_is_an_error() {
    for example in Example::of_each_task(50, 21) {
        for (architecture, engine) in
            architectures().iter().flat_map(|one| ENGINES.map(|engine| (one, engine)))
        {
            for (descent, rate) in [(Descent::Momentum, 1e6), (Descent::Adam, 1e3), (Descent::Adam, 1e30)] {
                let job = example.job(architecture, descent, 10);
                let recipe = Recipe { learning_rate: Some(rate), ..job.recipe };
                let guidance = example.guidance(0.01, Geometry::Euclidean);
                let error = DenseJob { recipe, guidance, engine, ..job }.run().map(|run| run.1).unwrap_err();
                assert!(error.to_string().contains("lower the learning rate"), "{error}");
            }
        }
    }
}

/// Has no weights, and reports the held-out losses that it is given, the first before any training.
struct Scripted(std::vec::IntoIter<f64>);

impl Model for Scripted {
    fn training_rows(&self) -> Vec<Vec<usize>> {
        vec![vec![0]]
    }

    fn parameters(&mut self) -> &mut [Parameter] {
        &mut []
    }

    fn prepare(&mut self, _: &[&[Vec<usize>]]) -> Result<(), NnError> {
        Ok(())
    }

    fn backpropagate(&mut self, _: usize) -> Result<(), NnError> {
        Ok(())
    }

    fn validation_losses(&mut self) -> Result<tch::Tensor, NnError> {
        Ok(tch::Tensor::from_slice(&[self.0.next().unwrap()]))
    }
}

#[test]
fn late_divergence_is_an_error_if_its_weights_would_be_kept() {
    let run = |last, restore| {
        let schedule = Schedule { epochs: 2, patience: 0, batch_size: None, restore };
        train(
            &mut Scripted(vec![1.0, 0.9, last].into_iter()),
            Optimiser::Adam,
            &schedule,
            &[Seed(0)],
            &false.into(),
        )
        .unwrap()
        .remove(0)
    };
    assert!(matches!(run(1e9, Restore::Last), Err(NnError::Diverged { epoch: 2, .. })));
    assert_eq!(run(1e9, Restore::Best).unwrap().best_epoch, 1);
    assert!(run(8.0, Restore::Last).is_ok());
}

#[test]
fn l3_training_passes_batches_without_events_but_needs_one_somewhere() {
    let survival = Survival::new((1..=30).map(f64::from).collect(), (0..30).map(|row| row < 3).collect());
    let example = Example::new(normal(30, 5, 0), Outcome::Survival(survival.unwrap()));
    let architecture = Architecture::cox_nnet(5);
    for engine in ENGINES {
        for batch_size in [Some(1), Some(4)] {
            let job = example.job(&architecture, Descent::Adam, 3);
            let (schedule, guidance) =
                (Schedule { batch_size, ..job.schedule }, example.guidance(0.1, Geometry::Euclidean));
            let (networks, history) = DenseJob { schedule, guidance, engine, ..job }.run().unwrap();
            assert_eq!(history.validation_losses.len(), 3);
            assert!(networks[0].input_weights().iter().all(|weight| weight.is_finite()));
        }
    }
    let splits = [Split::from_mask((0..30).map(|row| row < 10))];
    let error =
        DenseJob { splits: &splits, ..example.job(&architecture, Descent::Adam, 3) }.run().unwrap_err();
    assert!(matches!(error, NnError::Linear(LinearError::NoEvents { samples: 20 })));
}

#[test]
fn a_penalty_shrinks_only_the_later_inputs() {
    let ([example, ..], architecture) = (Example::of_each_task(50, 21), Architecture::cox_nnet(21));
    let job = DenseJob { penalty_after: Some((3, 1e9)), ..example.job(&architecture, Descent::Momentum, 30) };
    let sizes = job.run().unwrap().0[0].input_weights().abs();
    assert!(sizes.slice(s![3.., ..]).mean().unwrap() < 0.05 * sizes.slice(s![..3, ..]).mean().unwrap());
}

#[test]
fn unusable_jobs_are_refused() {
    let ([example, ..], architecture) = (Example::of_each_task(50, 21), Architecture::mlp());
    let job = example.job(&architecture, Descent::Adam, 2);
    let (no_units, no_layers) = (
        Architecture::uniform(&[0], Activation::Relu, 0.0),
        Architecture::uniform(&[], Activation::Relu, 0.0),
    );
    let beyond = [Split { train: (0..40).collect(), test: vec![50] }];
    let constant = Example::new(Array2::zeros((50, 3)), example.outcome.clone());
    for (job, cause) in [
        (DenseJob { architecture: &no_units, ..job }, "width"),
        (DenseJob { architecture: &no_layers, ..job }, "latent layer"),
        (DenseJob { splits: &[], ..job }, "number of splits"),
        (DenseJob { splits: &beyond, ..job }, "index 50"),
        (DenseJob { schedule: Schedule { epochs: 0, ..job.schedule }, ..job }, "epochs"),
        (DenseJob { schedule: Schedule { batch_size: Some(0), ..job.schedule }, ..job }, "batch size"),
        (DenseJob { recipe: Recipe { learning_rate: Some(f64::NAN), ..job.recipe }, ..job }, "learning rate"),
        (DenseJob { guidance: example.guidance(-1.0, Geometry::Cosine), ..job }, "lambda"),
        (constant.job(&architecture, Descent::Momentum, 2), "do not vary"),
    ] {
        let message = job.run().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(job.run_from(&[]).unwrap_err().to_string().contains("number of starts"));
    assert!(job.run_from(&[vec![], vec![], vec![]]).unwrap_err().to_string().contains("(21, "));
}
