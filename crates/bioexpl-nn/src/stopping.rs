//! When each run of a stack stops, and which weights it keeps.

use tch::{Kind, Tensor};

use crate::buffer::Buffer;
use crate::kernels::copy;
use crate::{NnError, Parameter, Restore, Schedule};

/// A run whose best held-out loss is this many times the untrained model's has diverged, finite or not.
const BLOWN_UP: f64 = 3.0;
/// The same for a last epoch that is kept, which may be far worse by overfitting alone.
const PAST_OVERFITTING: f64 = 1000.0;

/// The course of a run.
#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// The held-out loss after each epoch.
    pub validation_losses: Vec<f64>,
    /// The epoch, counting from 1, with the lowest.
    pub best_epoch: usize,
}

struct Run {
    history: History,
    untrained_loss: f64,
    stopped: bool,
}

impl Run {
    fn best_loss(&self) -> f64 {
        let History { validation_losses, best_epoch } = &self.history;
        best_epoch.checked_sub(1).map_or(f64::INFINITY, |best| validation_losses[best])
    }

    /// Takes the next epoch's loss, and says whether that epoch's weights are the ones to keep.
    fn record(&mut self, loss: f64, schedule: &Schedule) -> bool {
        if self.stopped {
            return false;
        }
        let (better, epoch) = (loss < self.best_loss(), self.history.validation_losses.len() + 1);
        self.history.validation_losses.push(loss);
        if better {
            self.history.best_epoch = epoch;
        }
        let waited = schedule.patience > 0 && epoch - self.history.best_epoch >= schedule.patience;
        self.stopped = waited || epoch == schedule.epochs || !loss.is_finite();
        if schedule.restore == Restore::Best { better } else { self.stopped }
    }

    fn finish(self, restore: Restore) -> Result<History, NnError> {
        let (scale, losses) = (self.untrained_loss.max(1.0), &self.history.validation_losses);
        let (epoch, loss) = (losses.len(), losses.last().copied().unwrap_or(f64::NAN));
        if !loss.is_finite() || (restore == Restore::Last && loss > PAST_OVERFITTING * scale) {
            return Err(NnError::Diverged { epoch, loss });
        }
        if self.best_loss() > BLOWN_UP * scale {
            return Err(NnError::Diverged { epoch: self.history.best_epoch, loss: self.best_loss() });
        }
        Ok(self.history)
    }
}

/// [`Run::record`]'s choice of weights for all runs, on a device whose losses the host has not yet seen.
struct DeviceRuns {
    best_losses: Tensor,
    best_epochs: Tensor,
    epoch: i64,
    unread: Vec<Tensor>,
}

impl DeviceRuns {
    fn record(&mut self, losses: Tensor, schedule: &Schedule) -> Result<Tensor, NnError> {
        self.epoch += 1;
        let patience = if schedule.patience == 0 { schedule.epochs } else { schedule.patience };
        // A run that has waited too long finds no better epoch, and so stays stopped.
        let running = self.best_epochs.f_ge(self.epoch - i64::try_from(patience).unwrap_or(i64::MAX))?;
        let better = losses.f_lt_tensor(&self.best_losses)?.f_logical_and(&running)?;
        self.best_losses = losses.f_where_self(&better, &self.best_losses)?;
        self.best_epochs = self.best_epochs.f_masked_fill(&better, self.epoch)?;
        self.unread.push(losses);
        Ok(if schedule.restore == Restore::Best { better } else { running })
    }
}

pub(crate) struct Stopping {
    schedule: Schedule,
    runs: Vec<Run>,
    on_device: Option<DeviceRuns>,
    kept: Vec<Buffer>,
}

impl Stopping {
    pub fn new(
        schedule: &Schedule,
        untrained: &Tensor,
        parameters: &[Parameter],
        on_host: bool,
    ) -> Result<Self, NnError> {
        let run = |untrained_loss| Run {
            history: History { validation_losses: Vec::new(), best_epoch: 0 },
            untrained_loss,
            stopped: false,
        };
        let on_device = || {
            Ok::<_, NnError>(DeviceRuns {
                best_losses: untrained.f_full_like(f64::INFINITY)?,
                best_epochs: untrained.f_zeros_like()?.f_to_kind(Kind::Int64)?,
                epoch: 0,
                unread: Vec::new(),
            })
        };
        Ok(Self {
            schedule: *schedule,
            runs: Vec::<f64>::try_from(untrained)?.into_iter().map(run).collect(),
            on_device: (!on_host).then(on_device).transpose()?,
            kept: parameters
                .iter()
                .map(|parameter| parameter.value.zeros_like())
                .collect::<Result<_, _>>()?,
        })
    }

    /// Takes each run's held-out loss, and keeps the weights that may be its final ones.
    pub fn end_epoch(&mut self, losses: Tensor, parameters: &[Parameter]) -> Result<(), NnError> {
        let runs = self.runs.len();
        if let Some(device) = &mut self.on_device {
            let keep = device.record(losses, &self.schedule)?.f_unsqueeze(1)?;
            for (kept, parameter) in self.kept.iter().zip(parameters) {
                let [kept, now] = [kept, &parameter.value].map(|own| own.tensor().f_view([runs as i64, -1]));
                let kept = kept?;
                let _ = now?.f_where_self_out(&kept, &keep, &kept)?;
            }
            return Ok(());
        }
        for (index, (run, loss)) in self.runs.iter_mut().zip(Vec::try_from(losses)?).enumerate() {
            if run.record(loss, &self.schedule) {
                let pairs = self.kept.iter_mut().zip(parameters);
                for (kept, now) in pairs.filter_map(|(kept, now)| kept.host_mut().zip(now.value.host())) {
                    let own = index * now.len() / runs..(index + 1) * now.len() / runs;
                    kept[own.clone()].copy_from_slice(&now[own]);
                }
            }
        }
        Ok(())
    }

    /// On a device, this fetches the losses of the epochs since it was last asked.
    pub fn all_stopped(&mut self) -> Result<bool, NnError> {
        if let Some(device) = self.on_device.as_mut().filter(|device| !device.unread.is_empty()) {
            let losses = Vec::<f64>::try_from(Tensor::f_cat(&std::mem::take(&mut device.unread), 0)?)?;
            for (loss, run) in losses.into_iter().zip((0..self.runs.len()).cycle()) {
                self.runs[run].record(loss, &self.schedule);
            }
        }
        Ok(self.runs.iter().all(|run| run.stopped))
    }

    /// Puts the kept weights in place.
    pub fn finish(self, parameters: &mut [Parameter]) -> Result<Vec<Result<History, NnError>>, NnError> {
        self.kept.iter().zip(parameters).try_for_each(|(kept, now)| copy(&mut now.value, kept))?;
        Ok(self.runs.into_iter().map(|run| run.finish(self.schedule.restore)).collect())
    }
}
