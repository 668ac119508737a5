//! Task losses as tensor operations, for a stack of fits at once.

use bioexpl_data::Outcome;
use bioexpl_linear::{LinearError, Task, Ties};
use tch::{Device, Kind, Tensor};

use crate::{NnError, take_rows};

/// The mean loss of `outputs` (samples by [`Task::outputs`]) as a scalar with autograd, on any device.
///
/// It equals [`bioexpl_linear::TaskLoss::mean`]: the Cox loss per event, weighted cross-entropy, or squared error.
pub fn task_loss(task: &Task, outcome: &Outcome, outputs: &Tensor) -> Result<Tensor, NnError> {
    if outputs.size() != [outcome.len() as i64, task.outputs() as i64] {
        let expected = format!("{} samples by {} outputs", outcome.len(), task.outputs());
        return Err(NnError::Shape { what: "the output", found: outputs.size(), expected });
    }
    let rows = Tensor::f_arange(outcome.len() as i64, (Kind::Int64, outputs.device()))?.f_unsqueeze(0)?;
    let loss = Outcomes::new(&[(task, outcome)], outputs.device())?.loss_on(&rows)?;
    Ok(loss.means(&outputs.f_unsqueeze(0)?)?.f_sum(outputs.kind())?)
}

/// The outcomes of one or more problems, on a device. Rows count on from one problem to the next.
///
/// One more row stands at the end. It pads batches, and adds nothing to a loss.
#[derive(Debug)]
pub struct Outcomes {
    /// For survival, 1 for an event; for classes, the class's weight; for numbers, 1. The padding row has 0.
    weights: Tensor,
    table: Table,
}

#[derive(Debug)]
enum Table {
    /// Places ascend from the latest time to the earliest, and at one time from the censored rows to the events.
    Survival {
        places: Tensor,
        ties: Ties,
    },
    Classes {
        labels: Tensor,
        offsets: Tensor,
    },
    Continuous {
        targets: Tensor,
    },
}

impl Outcomes {
    /// The problems must have the same kind of task, with the same ties or number of classes.
    pub fn new(problems: &[(&Task, &Outcome)], device: Device) -> Result<Self, NnError> {
        let &(first, _) = problems.first().ok_or(LinearError::WrongOutcome)?;
        let (mut weights, mut indices, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for &(task, outcome) in problems {
            // The fused form knows which outcomes suit a task.
            task.loss(outcome)?;
            match (task, outcome) {
                _ if !alike(task, first) => return Err(LinearError::WrongOutcome.into()),
                (Task::Survival { .. }, Outcome::Survival(survival)) => {
                    let mut places = vec![0; survival.len()];
                    for (time, place) in survival.risk_sets().iter().rev().zip((0..).step_by(2)) {
                        time.censored.iter().for_each(|&row| places[row] = place);
                        time.events.iter().for_each(|&row| places[row] = place + 1);
                    }
                    indices.extend(places);
                    weights.extend(survival.events().iter().map(|&event| f64::from(event)));
                }
                (Task::Classes { weights: of_class, offsets }, Outcome::Classes(classes)) => {
                    indices.extend(classes.labels().iter().map(|&label| label as i64));
                    weights.extend(classes.labels().iter().map(|&label| of_class[label]));
                    numbers.extend(offsets.repeat(outcome.len()));
                }
                (Task::Continuous { mean, sd }, Outcome::Continuous(values)) => {
                    numbers.extend(values.iter().map(|value| (value - mean) / sd));
                    weights.extend(values.iter().map(|_| 1.0));
                }
                _ => return Err(LinearError::WrongOutcome.into()),
            }
        }
        weights.push(0.0);
        indices.push(if matches!(first, Task::Survival { .. }) { i64::MAX } else { 0 });
        numbers.extend(vec![0.0; first.outputs()]);
        let indices = Tensor::f_from_slice(&indices)?.f_to(device)?;
        let numbers = Tensor::f_from_slice(&numbers)?.f_view([-1, first.outputs() as i64])?.f_to(device)?;
        let table = match *first {
            Task::Survival { ties } => Table::Survival { places: indices, ties },
            Task::Classes { .. } => Table::Classes { labels: indices, offsets: numbers },
            Task::Continuous { .. } => Table::Continuous { targets: numbers },
        };
        Ok(Self { weights: Tensor::f_from_slice(&weights)?.f_to(device)?, table })
    }

    /// The loss on each fit's `rows` (fits by samples). Nothing leaves the device.
    pub fn loss_on(&self, rows: &Tensor) -> Result<StackedLoss, NnError> {
        let mut weights = self.weights.f_take(rows)?;
        let terms = match &self.table {
            Table::Survival { places, ties } => {
                let (places, order) = places.f_take(rows)?.f_sort_stable(true, 1, false)?;
                weights = weights.f_gather(1, &order, false)?;
                let end = |right, side| places.f_searchsorted(&places, false, right, side, None::<Tensor>);
                let (without_tied, with_tied) = (end(false, "left")?, end(true, "right")?);
                let removed = match ties {
                    Ties::Breslow => weights.f_zeros_like()?,
                    Ties::Efron => Tensor::f_arange(rows.size2()?.1, (Kind::Double, rows.device()))?
                        .f_sub(&without_tied)?
                        .f_div(&with_tied.f_sub(&without_tied)?)?,
                };
                Terms::Cox { order, with_tied, without_tied, removed }
            }
            Table::Classes { labels, offsets } => Terms::CrossEntropy {
                labels: labels.f_take(rows)?.f_unsqueeze(2)?,
                offsets: take_rows(offsets, rows)?,
            },
            Table::Continuous { targets } => Terms::Squared { targets: targets.f_take(rows)? },
        };
        let divisors = weights.f_sign()?.f_sum_dim_intlist(1, false, Kind::Double)?.f_clamp_min(1.0)?;
        Ok(StackedLoss { weights, divisors, terms })
    }
}

/// Whether two tasks' losses differ in their numbers alone.
pub(crate) fn alike(a: &Task, b: &Task) -> bool {
    match (a, b) {
        (Task::Survival { .. }, _) => a == b,
        _ => std::mem::discriminant(a) == std::mem::discriminant(b) && a.outputs() == b.outputs(),
    }
}

/// A task's loss on one batch for each fit.
#[derive(Debug)]
pub struct StackedLoss {
    weights: Tensor,
    divisors: Tensor,
    terms: Terms,
}

#[derive(Debug)]
enum Terms {
    /// In `order`, every risk set is a prefix. Efron's takes a share `removed` of the tied events out of it.
    Cox {
        order: Tensor,
        with_tied: Tensor,
        without_tied: Tensor,
        removed: Tensor,
    },
    CrossEntropy {
        labels: Tensor,
        offsets: Tensor,
    },
    Squared {
        targets: Tensor,
    },
}

impl StackedLoss {
    /// Each fit's mean loss, as f64 with autograd. `outputs` is fits by samples by outputs.
    pub fn means(&self, outputs: &Tensor) -> Result<Tensor, NnError> {
        Ok(self.sums(outputs)?.f_div(&self.divisors)?)
    }

    /// The mean loss of each of `runs` equal groups of fits, over all of its events or samples.
    pub fn pooled(&self, outputs: &Tensor, runs: usize) -> Result<Tensor, NnError> {
        let pool = |fits: &Tensor| fits.f_view([runs as i64, -1])?.f_sum_dim_intlist(1, false, Kind::Double);
        Ok(pool(&self.sums(outputs)?)?.f_div(&pool(&self.divisors)?)?)
    }

    fn sums(&self, outputs: &Tensor) -> Result<Tensor, NnError> {
        let outputs = outputs.f_to_kind(Kind::Double)?;
        let cells = match &self.terms {
            Terms::Cox { order, with_tied, without_tied, removed } => {
                let risk = outputs.f_squeeze_dim(2)?.f_gather(1, order, false)?;
                let prefixes = risk.f_logcumsumexp(1)?.f_pad([1, 0], "constant", f64::NEG_INFINITY)?;
                let with = prefixes.f_gather(1, with_tied, false)?;
                let less_tied = prefixes.f_gather(1, without_tied, false)?.f_sub(&with)?.f_expm1()?;
                with.f_add(&less_tied.f_mul(removed)?.f_log1p()?)?.f_sub(&risk)?
            }
            Terms::CrossEntropy { labels, offsets } => {
                let logs = outputs.f_add(offsets)?.f_log_softmax(2, Kind::Double)?;
                logs.f_gather(2, labels, false)?.f_squeeze_dim(2)?.f_neg()?
            }
            Terms::Squared { targets } => outputs.f_squeeze_dim(2)?.f_sub(targets)?.f_square()?,
        };
        Ok(cells.f_mul(&self.weights)?.f_sum_dim_intlist(1, false, Kind::Double)?)
    }
}
