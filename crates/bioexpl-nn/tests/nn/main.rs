//! The public API against oracles, worked cases and itself.

mod equivalence;
mod losses;
mod oracles;
mod training;

use bioexpl_data::{Classes, Outcome, Seed, Split, stratified_folds};
use bioexpl_linear::{Problem, Task, Ties};
use bioexpl_metrics::Survival;
use bioexpl_nn::{Architecture, DenseJob, Descent, Engine, Geometry, Guidance, Recipe, Restore, Schedule};
use ndarray::{Array, Array2, Axis, Dimension};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;

const ENGINES: [Engine; 2] = [Engine::Fused, Engine::Tensors(tch::Device::Cpu)];

fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::random_using((rows, columns), StandardNormal, &mut Seed(seed).rng())
}

/// Every value is within `tolerance` times the largest expected one.
#[track_caller]
fn assert_close<D: Dimension>(actual: &Array<f32, D>, expected: &Array<f32, D>, tolerance: f32) {
    assert_eq!(actual.dim(), expected.dim());
    let size = expected.fold(0.0_f32, |size, value| size.max(value.abs()));
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance * size, "{actual} for {expected}");
    }
}

/// A small cohort, split into folds of unequal size.
struct Example {
    inputs: Array2<f32>,
    knowledge: Array2<f32>,
    outcome: Outcome,
    task: Task,
    splits: Vec<Split>,
}

impl Example {
    /// Survival with ties, three classes, and a number. All follow a factor that the genes share.
    fn of_each_task(rows: usize, genes: usize) -> [Self; 3] {
        tch::set_num_threads(1);
        let factor = normal(rows, 1, 1);
        let inputs = normal(rows, genes, 0) * 0.8 + &factor * 0.6;
        let inputs = &inputs - inputs.mean_axis(Axis(0)).unwrap();
        let score = (factor + normal(rows, 1, 2) * 0.5).column(0).mapv(f64::from);
        let times = score.mapv(|score| (5.0 * (-score).exp()).ceil()).to_vec();
        let labels =
            score.mapv(|score| ["a", "b", "c"][usize::from(score > -0.4) + usize::from(score > 0.6)]);
        let outcomes = [
            Outcome::Survival(Survival::new(times, (0..rows).map(|row| row % 3 > 0).collect()).unwrap()),
            Outcome::Classes(Classes::new(&labels.to_vec())),
            Outcome::Continuous(score.to_vec()),
        ];
        outcomes.map(|outcome| Self::new(inputs.clone(), outcome))
    }

    fn new(inputs: Array2<f32>, outcome: Outcome) -> Self {
        Self {
            knowledge: inputs.select(Axis(1), &[0, 1, 2]),
            inputs,
            task: Task::new(&outcome, Ties::Efron, false).unwrap(),
            splits: stratified_folds(&outcome, None, 3, Seed(0)).unwrap(),
            outcome,
        }
    }

    /// Unguided and full-batch, keeping the last epoch.
    fn job<'a>(&'a self, architecture: &'a Architecture, descent: Descent, epochs: usize) -> DenseJob<'a> {
        DenseJob {
            problem: Problem { inputs: self.inputs.view(), outcome: &self.outcome, task: &self.task },
            splits: &self.splits,
            architecture,
            recipe: Recipe { learning_rate: Some(0.01), ..Recipe::new(descent) },
            schedule: Schedule { epochs, patience: 0, batch_size: None, restore: Restore::Last },
            guidance: None,
            penalty_after: None,
            span: None,
            dual: None,
            seed: Seed(0),
            engine: Engine::Fused,
        }
    }

    fn guidance(&self, lambda: f64, geometry: Geometry) -> Option<Guidance<'_>> {
        Some(Guidance { knowledge: self.knowledge.view(), lambda, geometry, in_validation: false })
    }
}

/// One of each kind, with dropout and odd widths.
fn architectures() -> [Architecture; 4] {
    use bioexpl_nn::Activation::{Relu, Selu, Tanh};
    [
        Architecture::uniform(&[9], Tanh, 0.0),
        Architecture::uniform(&[12, 8, 6], Selu, 0.1),
        Architecture::autoencoder(&[18, 5], 0.5),
        Architecture { latent: 1, ..Architecture::uniform(&[16, 8], Relu, 0.1) },
    ]
}
