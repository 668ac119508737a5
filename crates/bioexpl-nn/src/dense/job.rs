//! What it takes to train a dense network.

use std::sync::atomic::AtomicBool;

use bioexpl_data::{Seed, Split};
use bioexpl_distance::Geometry;
use bioexpl_linear::Problem;
use bioexpl_linear::algebra::View;
use rayon::prelude::*;

use super::stack::Stack;
use crate::error::require;
use crate::task_loss::alike;
use crate::{Architecture, Engine, History, Layer, Network, NnError, Recipe, Schedule, train};

/// The alignment term of the loss.
#[derive(Debug, Clone, Copy)]
pub struct Guidance<'a> {
    /// The standardised curated columns, for the same rows as the inputs.
    pub knowledge: View<'a>,
    /// The weight of the sum over a batch's pairs, against the mean task loss.
    pub lambda: f64,
    /// Distances or cosines.
    pub geometry: Geometry,
    /// Whether stopping also counts the held-out rows' alignment loss, as the paper's simulation does.
    pub in_validation: bool,
}

impl Guidance<'_> {
    /// Refuses a lambda out of range, and knowledge of other than `rows` rows.
    pub fn check(&self, rows: usize) -> Result<(), NnError> {
        let Self { knowledge, lambda, .. } = *self;
        require(
            knowledge.nrows() == rows,
            "the knowledge's height",
            knowledge.nrows() as f64,
            "that of the inputs",
        )?;
        require((0.0..=f64::from(f32::MAX)).contains(&lambda), "lambda", lambda, "from 0 to 3e38")
    }
}

/// One network per split, trained as a stack and stopped on their pooled held-out loss.
#[derive(Debug, Clone, Copy)]
pub struct DenseJob<'a> {
    /// Centred inputs, as genes or in a row space, with their outcome.
    pub problem: Problem<'a>,
    /// Each fit trains on `train` and is validated on `test`.
    pub splits: &'a [Split],
    /// The network's shape.
    pub architecture: &'a Architecture,
    /// How it is optimised.
    pub recipe: Recipe,
    /// For how long.
    pub schedule: Schedule,
    /// The alignment loss, if any.
    pub guidance: Option<Guidance<'a>>,
    /// `(k, penalty)` adds this weight decay to the first layer's weights on all inputs but the first `k`.
    pub penalty_after: Option<(usize, f64)>,
    /// Orthonormal columns in whose span the first layer starts.
    pub span: Option<View<'a>>,
    /// For inputs in a row space, its [`dual`](bioexpl_linear::Basis::dual). That only saves time.
    pub dual: Option<View<'a>>,
    /// The source of starting weights, dropout and batches.
    pub seed: Seed,
    /// Where it runs.
    pub engine: Engine,
}

/// A network for each split, and the course of their training.
pub type Trained = (Vec<Network>, History);

impl DenseJob<'_> {
    /// Trains on the calling thread.
    pub fn run(&self) -> Result<Trained, NnError> {
        Self::run_stack(&[*self], None, &AtomicBool::new(false))?.swap_remove(0)
    }

    /// Like [`Self::run`], from the given weights in place of the recipe's.
    ///
    /// Each split has its own layers: the hidden ones, the head, and then any decoder.
    pub fn run_from(&self, start: &[Vec<Layer>]) -> Result<Trained, NnError> {
        Self::run_stack(&[*self], Some(start), &AtomicBool::new(false))?.swap_remove(0)
    }

    /// Trains many jobs, each as [`Self::run`] would, in rayon's current pool, unless `stop` is set meanwhile.
    ///
    /// On the CPU they run side by side. On a device, those of one shape share each operation, as many at once as
    /// its memory holds. Their data, seeds, rates and lambdas may differ, and each stops by itself.
    pub fn run_all(jobs: &[Self], stop: &AtomicBool) -> Vec<Result<Trained, NnError>> {
        let mut stacks: Vec<Vec<usize>> = Vec::new();
        for (index, job) in jobs.iter().enumerate() {
            match stacks.iter_mut().find(|stack| jobs[stack[0]].stacks_with(job)) {
                Some(stack) => stack.push(index),
                None => stacks.push(vec![index]),
            }
        }
        let run =
            |stack: &Vec<usize>| Self::run_or_halve(&Vec::from_iter(stack.iter().map(|&at| jobs[at])), stop);
        let results: Vec<_> = match jobs.iter().all(|job| job.engine == Engine::Fused) {
            true => stacks.par_iter().with_max_len(1).map(run).collect(),
            // One stack at a time has the device's memory to itself.
            false => stacks.iter().map(run).collect(),
        };
        let mut results: Vec<_> = stacks.concat().into_iter().zip(results.into_iter().flatten()).collect();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Halving finds both the size that memory holds and the job that is at fault.
    fn run_or_halve(jobs: &[Self], stop: &AtomicBool) -> Vec<Result<Trained, NnError>> {
        Self::run_stack(jobs, None, stop).unwrap_or_else(|error| match jobs.len() {
            1 => vec![Err(error)],
            count => jobs.chunks(count.div_ceil(2)).flat_map(|half| Self::run_or_halve(half, stop)).collect(),
        })
    }

    fn run_stack(
        jobs: &[Self],
        start: Option<&[Vec<Layer>]>,
        stop: &AtomicBool,
    ) -> Result<Vec<Result<Trained, NnError>>, NnError> {
        NnError::unless_stopped(stop)?;
        jobs.iter().try_for_each(Self::check)?;
        let (mut stack, seeds) = (Stack::new(jobs, start)?, Vec::from_iter(jobs.iter().map(|job| job.seed)));
        let histories =
            train(&mut stack, jobs[0].recipe.descent.optimiser(), &jobs[0].schedule, &seeds, stop)?;
        let trained = stack.networks()?.into_iter().zip(histories);
        Ok(trained.map(|(networks, history)| Ok((networks, history?))).collect())
    }

    fn stacks_with(&self, other: &Self) -> bool {
        let shape = |job: &Self| {
            let (rows, columns) = job.problem.inputs.dim();
            (
                (job.engine, job.schedule, job.recipe.descent.optimiser(), job.splits.len()),
                (job.mini_batch(), job.schedule.steps_per_epoch(job.fewest_rows())),
                job.guidance.map(|guidance| (guidance.geometry, guidance.in_validation)),
                // The smaller job is padded to the larger one's size.
                [rows, columns].map(usize::next_power_of_two),
            )
        };
        self.engine != Engine::Fused
            && shape(self) == shape(other)
            && self.architecture == other.architecture
            && alike(self.problem.task, other.problem.task)
    }

    fn fewest_rows(&self) -> usize {
        self.splits.iter().map(|split| split.train.len()).min().unwrap_or(0)
    }

    pub(super) fn mini_batch(&self) -> Option<usize> {
        self.schedule.mini_batch(self.fewest_rows())
    }

    /// The most rows in a training batch.
    pub(super) fn height(&self) -> usize {
        self.mini_batch().or(self.splits.iter().map(|split| split.train.len()).max()).unwrap_or(1)
    }

    fn check(&self) -> Result<(), NnError> {
        self.architecture.check()?;
        self.recipe.check()?;
        let (rows, columns) = self.problem.inputs.dim();
        require(!self.splits.is_empty(), "the number of splits", 0.0, "at least 1")?;
        require(columns > 0, "the number of inputs", 0.0, "at least 1")?;
        require(self.schedule.batch_size != Some(0), "the batch size", 0.0, "at least 1")?;
        self.problem.check_splits(self.splits)?;
        if let Some(span) = self.span {
            require(
                span.nrows() == columns,
                "the span's height",
                span.nrows() as f64,
                "the number of inputs",
            )?;
        }
        if let Some(dual) = self.dual {
            require(
                dual.dim() == (rows, columns),
                "the dual's height",
                dual.nrows() as f64,
                "the inputs', as its width",
            )?;
        }
        self.guidance.map_or(Ok(()), |guidance| guidance.check(rows))
    }
}
