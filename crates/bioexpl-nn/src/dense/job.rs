//! What it takes to train a dense network.

use bioexpl_data::{Seed, Split};
use bioexpl_distance::Geometry;
use bioexpl_linear::Problem;
use bioexpl_linear::algebra::View;

use super::stack::Stack;
use crate::error::require;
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
    /// The source of starting weights, dropout and batches.
    pub seed: Seed,
    /// Where it runs.
    pub engine: Engine,
}

impl DenseJob<'_> {
    /// Trains on the calling thread.
    pub fn run(&self) -> Result<(Vec<Network>, History), NnError> {
        self.run_with(None)
    }

    /// Like [`Self::run`], from the given weights in place of the recipe's.
    ///
    /// Each split has its own layers: the hidden ones, the head, and then any decoder.
    pub fn run_from(&self, start: &[Vec<Layer>]) -> Result<(Vec<Network>, History), NnError> {
        self.run_with(Some(start))
    }

    fn run_with(&self, start: Option<&[Vec<Layer>]>) -> Result<(Vec<Network>, History), NnError> {
        self.check()?;
        let mut stack = Stack::new(self, start)?;
        let history = train(&mut stack, self.recipe.descent.optimiser(), &self.schedule, self.seed)?;
        Ok((stack.networks()?, history))
    }

    fn check(&self) -> Result<(), NnError> {
        self.architecture.check()?;
        self.recipe.check()?;
        let (rows, columns) = self.problem.inputs.dim();
        require(!self.splits.is_empty(), "the number of splits", 0.0, "at least 1")?;
        require(columns > 0, "the number of inputs", 0.0, "at least 1")?;
        require(self.schedule.batch_size != Some(0), "the batch size", 0.0, "at least 1")?;
        for split in self.splits {
            require(!split.test.is_empty(), "the number of validation rows", 0.0, "at least 1")?;
            self.problem.training_loss_on(&split.train)?;
            self.problem.loss_on(&split.test)?;
        }
        if let Some(span) = self.span {
            require(
                span.nrows() == columns,
                "the span's height",
                span.nrows() as f64,
                "the number of inputs",
            )?;
        }
        let Some(Guidance { knowledge, lambda, .. }) = self.guidance else { return Ok(()) };
        require(
            knowledge.nrows() == rows,
            "the knowledge's height",
            knowledge.nrows() as f64,
            "that of the inputs",
        )?;
        require((0.0..=f64::from(f32::MAX)).contains(&lambda), "lambda", lambda, "from 0 to 3e38")
    }
}
