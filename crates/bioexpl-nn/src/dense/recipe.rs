//! Step sizes that work without tuning.

use bioexpl_linear::algebra::{mean_squares, top_variance};
use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::DenseJob;
use super::architecture::Node;
use crate::error::require;
use crate::{NnError, Optimiser, Start};

/// Under momentum, the step of every weight outside the first layer and the decoder.
const SLOW_STEP: f32 = 2e-4;
/// Whitening evens out the steps of this many directions.
const WHITENED_DIRECTIONS: usize = 100;
/// Momentum is stable up to this lambda times the number of pairs; past it, steps shrink in proportion.
const STABLE_ALIGNMENT: f32 = 100.0;

/// How the weights move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Descent {
    /// Momentum. The first layer's step is the learning rate over the inputs' largest variance.
    Momentum,
    /// Momentum with longer steps along inputs of small variance, which plain descent stops before reaching.
    Whitened,
    /// Adam, for cohorts with more samples than features.
    Adam,
}

impl Descent {
    /// The default learning rate.
    pub fn learning_rate(self) -> f64 {
        match self {
            Self::Momentum => 0.02,
            Self::Whitened => 0.002,
            Self::Adam => 0.002,
        }
    }

    pub(crate) fn optimiser(self) -> Optimiser {
        if self == Self::Adam { Optimiser::Adam } else { Optimiser::Momentum }
    }

    /// The standard deviation of the first layer's values at a mirrored start. Small keeps a network near linear.
    pub(crate) fn spread(self) -> f32 {
        if self == Self::Adam { 0.6 } else { 0.3 }
    }

    /// The bias of the first layer's ReLU units at a mirrored start: under momentum, five in six start active.
    pub(crate) fn lift(self) -> f32 {
        if self == Self::Adam { 0.0 } else { self.spread() }
    }
}

/// How a dense network is optimised.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recipe {
    /// The update rule.
    pub descent: Descent,
    /// In place of [`Descent::learning_rate`].
    pub learning_rate: Option<f64>,
    /// The L2 penalty. In the first layer it is multiplied by the inputs' largest variance.
    pub weight_decay: f64,
    /// The starting weights.
    pub start: Start,
}

impl Recipe {
    /// The default weight decay.
    pub const WEIGHT_DECAY: f64 = 1e-3;

    /// The defaults for one update rule.
    pub fn new(descent: Descent) -> Self {
        Self { descent, learning_rate: None, weight_decay: Self::WEIGHT_DECAY, start: Start::Mirrored }
    }

    /// Refuses rates that are negative or not numbers.
    pub fn check(&self) -> Result<(), NnError> {
        let rate = self.learning_rate.unwrap_or(1.0);
        require(rate > 0.0 && rate.is_finite(), "the learning rate", rate, "a positive number")?;
        require(
            (0.0..f64::INFINITY).contains(&self.weight_decay),
            "the weight decay",
            self.weight_decay,
            "0 or more",
        )
    }
}

/// The step and weight decay of every row of every layer.
pub(crate) struct Rates {
    pub total_variance: f32,
    first: Vec<(f32, f32)>,
    /// For each layer's bias, and for the weights of all but the first.
    steps: Vec<f32>,
    decay: f32,
}

impl Rates {
    pub fn new(job: &DenseJob<'_>, nodes: &[Node]) -> Self {
        let pairs = job.height() * (job.height() - 1) / 2;
        let Recipe { descent, learning_rate, weight_decay, .. } = job.recipe;
        let inputs = job.problem.inputs;
        let variances = mean_squares(inputs);
        let total_variance = variances.sum();
        let top = top_variance(inputs, &Array1::ones(inputs.ncols()));
        let rate = learning_rate.unwrap_or(descent.learning_rate()) as f32;
        let alignment = job.guidance.map_or(0.0, |guidance| guidance.lambda as f32 * pairs as f32);
        // A flatter loss allows longer steps, but not once the alignment loss is the steeper.
        let caution = (job.problem.task.curvature() as f32).max(alignment / STABLE_ALIGNMENT);

        let first_steps = match descent {
            Descent::Adam => Array1::from_elem(variances.len(), rate),
            Descent::Momentum => Array1::from_elem(variances.len(), rate / (caution * top)),
            Descent::Whitened => {
                let mut sorted: Vec<f32> =
                    variances.iter().copied().filter(|&variance| variance > 0.0).collect();
                sorted.sort_unstable_by(|a, b| b.total_cmp(a));
                let floor = sorted.get(WHITENED_DIRECTIONS.min(sorted.len() / 2)).copied().unwrap_or(1.0);
                let relative = (variances + floor).recip();
                let steepest = top_variance(inputs, &relative.sqrt());
                relative * (rate / (caution * steepest))
            }
        };
        let (exempt, penalty) = job.penalty_after.unwrap_or((0, 0.0));
        let first = (first_steps.iter().enumerate())
            .map(|(row, &step)| {
                let extra = if row < exempt { 0.0 } else { penalty as f32 * top };
                // Momentum would overshoot under a larger penalty, and this one already holds a weight at zero.
                (step, weight_decay as f32 * top + extra.min(0.5 / step))
            })
            .collect();

        let speed = rate / descent.learning_rate() as f32;
        let step = |(index, node): (usize, &Node)| match descent {
            Descent::Adam => rate,
            _ if index <= job.architecture.head() => speed * SLOW_STEP / caution,
            _ if index + 1 < nodes.len() => speed * 0.01,
            // The reconstruction loss is a mean over all genes, so its gradient is that much smaller.
            _ => speed * 0.05 * total_variance / node.inputs as f32,
        };
        let steps = nodes.iter().enumerate().map(step).collect();
        Self { total_variance, first, steps, decay: weight_decay as f32 }
    }

    /// Gives the first layer's one rate to `rows` rows.
    pub fn extend_first(&mut self, rows: usize) {
        self.first = vec![self.first[0]; rows];
    }

    pub fn of_weights(&self, layer: usize, row: usize, in_decoder: bool) -> (f32, f32) {
        if layer == 0 {
            // Rows past the job's own inputs only pad it to the size of its stack.
            self.first.get(row).copied().unwrap_or_default()
        } else {
            (self.steps[layer], if in_decoder { 0.0 } else { self.decay })
        }
    }

    pub fn of_bias(&self, layer: usize) -> (f32, f32) {
        (self.steps[layer], 0.0)
    }
}
