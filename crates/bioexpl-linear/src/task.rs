//! The loss of each kind of outcome, behind one interface.

use bioexpl_data::Outcome;
use serde::{Deserialize, Serialize};

use crate::cox::{CoxLoss, Ties};
use crate::error::{LinearError, expect_length};

/// What a model's outputs mean, as fixed by its training rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// One output, the log risk, under the Cox loss.
    Survival {
        /// How tied events are handled.
        ties: Ties,
    },
    /// One logit per class, under cross-entropy.
    Classes {
        /// The weight of a sample of each class in the loss.
        weights: Vec<f64>,
        /// Added to the outputs to give the logits of that loss, so that outputs of zero are the null model.
        offsets: Vec<f64>,
    },
    /// One output, the standardised target, under squared error.
    Continuous {
        /// The training mean.
        mean: f64,
        /// The training standard deviation.
        sd: f64,
    },
}

impl Task {
    /// The task for a training outcome. With `balance_classes`, each class has the same total weight.
    pub fn new(outcome: &Outcome, ties: Ties, balance_classes: bool) -> Result<Self, LinearError> {
        let samples = outcome.len() as f64;
        Ok(match outcome {
            Outcome::Survival(survival) if survival.event_count() == 0 => {
                return Err(LinearError::NoEvents { samples: survival.len() });
            }
            Outcome::Survival(_) => Self::Survival { ties },
            Outcome::Classes(classes) => {
                let even = samples / classes.names().len() as f64;
                let shares = classes.counts().into_iter().map(|count| count.max(1) as f64 / even);
                let terms = shares
                    .map(|share| if balance_classes { (share.recip(), 0.0) } else { (1.0, share.ln()) });
                let (weights, offsets) = terms.unzip();
                Self::Classes { weights, offsets }
            }
            Outcome::Continuous(values) => {
                let mean = values.iter().sum::<f64>() / samples;
                let sd = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / samples).sqrt();
                Self::Continuous { mean, sd: if sd > 0.0 { sd } else { 1.0 } }
            }
        })
    }

    /// Number of outputs per sample.
    pub fn outputs(&self) -> usize {
        if let Self::Classes { weights, .. } = self { weights.len() } else { 1 }
    }

    /// About how sharply the mean loss curves in an output, which sets step sizes.
    pub fn curvature(&self) -> f64 {
        match self {
            Self::Survival { .. } => 1.0,
            Self::Classes { .. } => 0.25,
            Self::Continuous { .. } => 2.0,
        }
    }

    /// The log-likelihood, up to a constant, of a loss summed over `rows` rows.
    pub fn log_likelihood(&self, summed_loss: f64, rows: usize) -> f64 {
        match self {
            Self::Continuous { .. } => -0.5 * rows as f64 * summed_loss.max(f64::MIN_POSITIVE).ln(),
            _ => -summed_loss,
        }
    }

    /// Turns one sample's outputs into what they predict: log risk, class probabilities, or the target.
    ///
    /// Probabilities are for classes as frequent as in training, whatever their weights in the loss.
    pub fn interpret(&self, outputs: &mut [f64]) {
        match self {
            Self::Survival { .. } => {}
            Self::Classes { weights, offsets } => {
                for (output, (weight, offset)) in outputs.iter_mut().zip(weights.iter().zip(offsets)) {
                    *output += offset - weight.ln();
                }
                softmax(outputs);
            }
            Self::Continuous { mean, sd } => {
                outputs.iter_mut().for_each(|output| *output = mean + sd * *output)
            }
        }
    }

    /// The loss on the samples of `outcome`.
    pub fn loss(&self, outcome: &Outcome) -> Result<TaskLoss, LinearError> {
        let (terms, count) = match (self, outcome) {
            (Self::Survival { ties }, Outcome::Survival(survival)) => {
                (Terms::Cox(CoxLoss::new(survival, *ties)), survival.event_count())
            }
            (Self::Classes { weights, offsets }, Outcome::Classes(classes)) => {
                expect_length("the class weights", weights.len(), classes.names().len())?;
                expect_length("the class offsets", offsets.len(), weights.len())?;
                let labels = classes.labels().iter().map(|&label| (label, weights[label])).collect();
                (Terms::CrossEntropy { labels, offsets: offsets.clone() }, outcome.len())
            }
            (Self::Continuous { mean, sd }, Outcome::Continuous(values)) => {
                (Terms::Squared(values.iter().map(|value| (value - mean) / sd).collect()), outcome.len())
            }
            _ => return Err(LinearError::WrongOutcome),
        };
        Ok(TaskLoss { terms, length: outcome.len() * self.outputs(), divisor: count.max(1) as f64 })
    }
}

/// A task's loss on a fixed set of samples.
#[derive(Debug, Clone)]
pub struct TaskLoss {
    terms: Terms,
    length: usize,
    divisor: f64,
}

#[derive(Debug, Clone)]
enum Terms {
    Cox(CoxLoss),
    CrossEntropy { labels: Vec<(usize, f64)>, offsets: Vec<f64> },
    Squared(Vec<f64>),
}

impl TaskLoss {
    /// What the sum is divided by to give the mean loss: the number of events, or of samples.
    pub fn divisor(&self) -> f64 {
        self.divisor
    }

    /// The summed loss of row-major `outputs`.
    pub fn sum(&self, outputs: &[f64]) -> Result<f64, LinearError> {
        Ok(self.mean(outputs, &mut vec![0.0; outputs.len()])? * self.divisor)
    }

    /// Returns the mean loss of row-major `outputs`, and sets `gradient` to its derivative.
    pub fn mean(&self, outputs: &[f64], gradient: &mut [f64]) -> Result<f64, LinearError> {
        expect_length("the outputs", outputs.len(), self.length)?;
        expect_length("the gradient", gradient.len(), self.length)?;
        let mut sum = 0.0;
        match &self.terms {
            Terms::Cox(cox) => sum = cox.evaluate(outputs, gradient)?,
            Terms::CrossEntropy { labels, offsets } => {
                let rows =
                    outputs.chunks(offsets.len().max(1)).zip(gradient.chunks_mut(offsets.len().max(1)));
                for ((outputs, slopes), &(label, weight)) in rows.zip(labels) {
                    (0..offsets.len()).for_each(|class| slopes[class] = outputs[class] + offsets[class]);
                    let logit = slopes[label];
                    sum += weight * (softmax(slopes) - logit);
                    slopes[label] -= 1.0;
                    slopes.iter_mut().for_each(|slope| *slope *= weight);
                }
            }
            Terms::Squared(targets) => {
                for ((output, target), slope) in outputs.iter().zip(targets).zip(gradient.iter_mut()) {
                    sum += (output - target).powi(2);
                    *slope = 2.0 * (output - target);
                }
            }
        }
        gradient.iter_mut().for_each(|slope| *slope /= self.divisor);
        Ok(sum / self.divisor)
    }
}

/// Turns logits into probabilities, and returns the logarithm of their normaliser.
fn softmax(logits: &mut [f64]) -> f64 {
    let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - largest).exp());
    let total: f64 = logits.iter().sum();
    logits.iter_mut().for_each(|weight| *weight /= total);
    largest + total.ln()
}
