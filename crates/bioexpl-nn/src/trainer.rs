//! The training loop of every model.

use std::sync::atomic::AtomicBool;

use bioexpl_data::Seed;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::clip::clip;
use crate::denormals::FlushDenormals;
use crate::error::require;
use crate::optimiser::Moments;
use crate::stopping::Stopping;
use crate::{History, NnError, Optimiser, Parameter};

/// A device is sent this many steps' batches at once, and is asked for its losses no more often.
const DEVICE_STRETCH: usize = 32;

/// A stack of fits that advance together.
///
/// The fits divide evenly into **runs**, in order. Those of one run, such as one model's inner folds, stop together.
pub trait Model {
    /// Each fit's training rows.
    fn training_rows(&self) -> Vec<Vec<usize>>;

    /// The weights; the first dimension of each counts the fits.
    fn parameters(&mut self) -> &mut [Parameter];

    /// Takes each fit's batch of rows for the coming steps. Whatever a device needs for them is sent now.
    fn prepare(&mut self, steps: &[&[Vec<usize>]]) -> Result<(), NnError>;

    /// Sets every parameter's gradient from the batches of one prepared step.
    fn backpropagate(&mut self, step: usize) -> Result<(), NnError>;

    /// Each run's loss on held-out rows, pooled over its fits, as f64 beside the weights. None may be negative.
    fn validation_losses(&mut self) -> Result<Tensor, NnError>;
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
    pub(crate) fn mini_batch(&self, fewest_rows: usize) -> Option<usize> {
        self.batch_size.filter(|&size| size < fewest_rows)
    }

    pub(crate) fn steps_per_epoch(&self, fewest_rows: usize) -> usize {
        self.mini_batch(fewest_rows).map_or(1, |size| fewest_rows / size.max(1))
    }
}

/// Trains `model` on the calling thread. Each run has a seed, which orders its mini-batches.
///
/// A run that diverges gets an error in place of its history, and does not disturb the others. Setting `stop`
/// ends all of them with [`NnError::Stopped`].
pub fn train(
    model: &mut impl Model,
    optimiser: Optimiser,
    schedule: &Schedule,
    seeds: &[Seed],
    stop: &AtomicBool,
) -> Result<Vec<Result<History, NnError>>, NnError> {
    require(schedule.epochs > 0, "the number of epochs", 0.0, "at least 1")?;
    require(schedule.batch_size != Some(0), "the batch size", 0.0, "at least 1")?;
    let _flush = FlushDenormals::new();
    let mut batches = Batches::new(model.training_rows(), schedule, seeds)?;
    let mut moments = (model.parameters().iter())
        .map(|parameter| Moments::new(optimiser, parameter))
        .collect::<Result<Vec<_>, _>>()?;
    let on_host = model.parameters().iter().all(|parameter| parameter.value.host().is_some());
    let stretch = if on_host { 1 } else { DEVICE_STRETCH };
    let mut stopping = Stopping::new(schedule, &model.validation_losses()?, model.parameters(), on_host)?;

    let planned = batches.per_epoch.saturating_mul(schedule.epochs);
    for first in (0..planned).step_by(stretch) {
        NnError::unless_stopped(stop)?;
        let steps = first..planned.min(first + stretch);
        batches.hand_out(steps.clone(), model)?;
        for (step, update) in steps.map(|step| (step - first, step + 1)) {
            model.backpropagate(step)?;
            if optimiser == Optimiser::AdamW {
                clip(model.parameters())?;
            }
            for (moments, parameter) in moments.iter_mut().zip(model.parameters()) {
                moments.update(parameter, update, optimiser.pace(update, planned))?;
            }
            if update % batches.per_epoch == 0 {
                stopping.end_epoch(model.validation_losses()?, model.parameters())?;
            }
        }
        if stopping.all_stopped()? {
            break;
        }
    }
    stopping.finish(model.parameters())
}

/// The rows of each step.
struct Batches {
    rows: Vec<Vec<usize>>,
    shufflers: Vec<ChaCha8Rng>,
    size: Option<usize>,
    per_epoch: usize,
}

impl Batches {
    fn new(rows: Vec<Vec<usize>>, schedule: &Schedule, seeds: &[Seed]) -> Result<Self, NnError> {
        let even = !seeds.is_empty() && rows.len().is_multiple_of(seeds.len());
        require(even, "the number of runs", seeds.len() as f64, "a divisor of the number of fits")?;
        let (fewest_rows, fits) = (rows.iter().map(Vec::len).min().unwrap_or(0), rows.len() / seeds.len());
        let shufflers = seeds.iter().flat_map(|seed| (0..fits).map(|fit| seed.child("batches", fit).rng()));
        Ok(Self {
            rows,
            shufflers: shufflers.collect(),
            size: schedule.mini_batch(fewest_rows),
            per_epoch: schedule.steps_per_epoch(fewest_rows),
        })
    }

    /// Lets `model` prepare the next `steps`, which count from the start of training.
    fn hand_out(&mut self, steps: std::ops::Range<usize>, model: &mut impl Model) -> Result<(), NnError> {
        let Some(size) = self.size else { return model.prepare(&vec![&self.rows[..]; steps.len()]) };
        let draw = |step: usize| {
            let step = step % self.per_epoch;
            if step == 0 {
                self.rows.iter_mut().zip(&mut self.shufflers).for_each(|(rows, source)| rows.shuffle(source));
            }
            self.rows.iter().map(|rows| rows[step * size..][..size].to_vec()).collect()
        };
        let drawn: Vec<Vec<Vec<usize>>> = steps.map(draw).collect();
        model.prepare(&Vec::from_iter(drawn.iter().map(Vec::as_slice)))
    }
}
