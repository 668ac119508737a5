//! The training loop of every model.

use bioexpl_data::Seed;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::buffer::Buffer;
use crate::clip::clip;
use crate::denormals::FlushDenormals;
use crate::error::require;
use crate::kernels::copy;
use crate::optimiser::Moments;
use crate::{NnError, Optimiser, Parameter};

/// A run whose best held-out loss is this many times the untrained model's has diverged, finite or not.
const BLOWN_UP: f64 = 3.0;
/// The same for a last epoch that is kept, which may be far worse by overfitting alone.
const PAST_OVERFITTING: f64 = 1000.0;

/// A stack of fits that advance together and stop together, such as those of one model's inner folds.
pub trait Model {
    /// Each fit's training rows.
    fn training_rows(&self) -> Vec<Vec<usize>>;

    /// The weights; the first dimension of each counts the fits.
    fn parameters(&mut self) -> &mut [Parameter];

    /// Sets every parameter's gradient from each fit's batch of rows, and returns the summed loss.
    fn backpropagate(&mut self, batches: &[&[usize]]) -> Result<f64, NnError>;

    /// The loss on held-out rows, pooled over the fits. It must not be negative.
    fn validation_loss(&mut self) -> Result<f64, NnError>;
}

/// Which weights a run ends with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Restore {
    /// Those of the epoch with the lowest held-out loss.
    Best,
    /// Those of the last epoch.
    Last,
}

/// How long training runs, and on which batches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    /// The most passes over the training rows.
    pub epochs: usize,
    /// Stops after this many epochs without a better held-out loss; 0 never stops early.
    pub patience: usize,
    /// Rows per step, reshuffled each epoch, with a last partial batch dropped. `None` takes all rows.
    pub batch_size: Option<usize>,
    /// Which weights are kept.
    pub restore: Restore,
}

impl Schedule {
    /// The size of the mini-batches, unless the fit with the fewest rows could not fill one.
    pub fn mini_batch(&self, fewest_rows: usize) -> Option<usize> {
        self.batch_size.filter(|&size| size < fewest_rows)
    }
}

/// The course of a run.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// The held-out loss after each epoch.
    pub validation_losses: Vec<f64>,
    /// The epoch, counting from 1, with the lowest.
    pub best_epoch: usize,
}

/// Trains `model` on the calling thread. `seed` orders the mini-batches.
pub fn train(
    model: &mut impl Model,
    optimiser: Optimiser,
    schedule: &Schedule,
    seed: Seed,
) -> Result<History, NnError> {
    require(schedule.epochs > 0, "the number of epochs", 0.0, "at least 1")?;
    require(schedule.batch_size != Some(0), "the batch size", 0.0, "at least 1")?;
    let _flush = FlushDenormals::new();
    let mut rows = model.training_rows();
    let fewest_rows = rows.iter().map(Vec::len).min().unwrap_or(0);
    let mini_batch = schedule.mini_batch(fewest_rows);
    let mut shufflers: Vec<_> = (0..rows.len()).map(|fit| seed.child("batches", fit).rng()).collect();
    let mut moments = (model.parameters().iter())
        .map(|parameter| Moments::new(optimiser, parameter))
        .collect::<Result<Vec<_>, _>>()?;
    let restored = model.parameters().iter().filter(|_| schedule.restore == Restore::Best);
    let mut best_weights: Vec<Buffer> =
        restored.map(|parameter| parameter.value.zeros_like()).collect::<Result<_, _>>()?;

    let untrained_loss = model.validation_loss()?;
    let mut history = History { validation_losses: Vec::new(), best_epoch: 0 };
    let (mut best_loss, mut updates) = (f64::INFINITY, 0);
    let steps = mini_batch.map_or(1, |size| fewest_rows / size);
    for epoch in 1..=schedule.epochs {
        let finite =
            |loss: f64| if loss.is_finite() { Ok(loss) } else { Err(NnError::Diverged { epoch, loss }) };
        if mini_batch.is_some() {
            rows.iter_mut().zip(&mut shufflers).for_each(|(rows, shuffler)| rows.shuffle(shuffler));
        }
        for step in 0..steps {
            let batches: Vec<&[usize]> = rows
                .iter()
                .map(|rows| mini_batch.map_or(&rows[..], |size| &rows[step * size..][..size]))
                .collect();
            finite(model.backpropagate(&batches)?)?;
            updates += 1;
            if optimiser == Optimiser::AdamW {
                clip(model.parameters())?;
            }
            let pace = optimiser.pace(updates, steps.saturating_mul(schedule.epochs));
            for (moments, parameter) in moments.iter_mut().zip(model.parameters()) {
                moments.update(parameter, updates, pace)?;
            }
        }
        let loss = finite(model.validation_loss()?)?;
        history.validation_losses.push(loss);
        if loss < best_loss {
            (best_loss, history.best_epoch) = (loss, epoch);
            best_weights
                .iter_mut()
                .zip(model.parameters())
                .try_for_each(|(best, now)| copy(best, &now.value))?;
        } else if schedule.patience > 0 && epoch - history.best_epoch >= schedule.patience {
            break;
        }
    }
    let (scale, last_loss) = (untrained_loss.max(1.0), history.validation_losses.last());
    if best_loss > BLOWN_UP * scale {
        return Err(NnError::Diverged { epoch: history.best_epoch, loss: best_loss });
    }
    if let Some(&loss) =
        last_loss.filter(|&&loss| schedule.restore == Restore::Last && loss > PAST_OVERFITTING * scale)
    {
        return Err(NnError::Diverged { epoch: history.validation_losses.len(), loss });
    }
    best_weights.iter().zip(model.parameters()).try_for_each(|(best, now)| copy(&mut now.value, best))?;
    Ok(history)
}
