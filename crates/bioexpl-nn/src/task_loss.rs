//! Task losses as tensor operations.

use bioexpl_data::Outcome;
use bioexpl_linear::{LinearError, Task, Ties};
use bioexpl_metrics::Survival;
use tch::{Kind, Reduction, Tensor};

use crate::NnError;

/// The mean loss of `outputs` (samples by [`Task::outputs`]) as a scalar with autograd, on any device.
///
/// It equals [`bioexpl_linear::TaskLoss::mean`]: the Cox loss per event, weighted cross-entropy, or squared error.
pub fn task_loss(task: &Task, outcome: &Outcome, outputs: &Tensor) -> Result<Tensor, NnError> {
    if outputs.size() != [outcome.len() as i64, task.outputs() as i64] {
        let expected = format!("{} samples by {} outputs", outcome.len(), task.outputs());
        return Err(NnError::Shape { what: "the output", found: outputs.size(), expected });
    }
    let precise = outputs.f_to_kind(Kind::Double)?;
    let constant = |values: &[f64]| Tensor::f_from_slice(values)?.f_to(outputs.device());
    let loss = match (task, outcome) {
        (Task::Survival { ties }, Outcome::Survival(survival)) => {
            cox(&precise.f_reshape(-1)?, survival, *ties)?
        }
        (Task::Classes { weights, offsets }, Outcome::Classes(classes)) => {
            let labels = indices(classes.labels().iter().copied(), outputs)?;
            let logits = precise.f_add(&constant(offsets)?)?;
            let sum =
                logits.f_cross_entropy_loss(&labels, Some(constant(weights)?), Reduction::Sum, -100, 0.0)?;
            sum.f_div_scalar(outcome.len().max(1) as f64)?
        }
        (Task::Continuous { mean, sd }, Outcome::Continuous(values)) => {
            let targets = constant(values)?.f_sub_scalar(*mean)?.f_div_scalar(*sd)?;
            precise.f_reshape(-1)?.f_mse_loss(&targets, Reduction::Mean)?
        }
        _ => return Err(LinearError::WrongOutcome.into()),
    };
    Ok(loss.f_to_kind(outputs.kind())?)
}

pub(crate) fn indices(values: impl IntoIterator<Item = usize>, beside: &Tensor) -> Result<Tensor, NnError> {
    let values: Vec<i64> = values.into_iter().map(|value| value as i64).collect();
    Ok(Tensor::f_from_slice(&values)?.f_to(beside.device())?)
}

fn cox(risk: &Tensor, survival: &Survival, ties: Ties) -> Result<Tensor, NnError> {
    // Latest first, and censored before events: a risk set is then a prefix, with or without its tied events.
    let (mut order, mut events, mut before, mut after, mut removed) =
        (vec![], vec![], vec![], vec![], vec![]);
    for time in survival.risk_sets().iter().rev() {
        order.extend(time.censored);
        for (event, &row) in time.events.iter().enumerate() {
            events.push(row);
            before.push(order.len());
            after.push(order.len() + time.events.len());
            removed.push(ties.share_removed(event, time.events.len()));
        }
        order.extend(time.events);
    }
    let count = events.len().max(1) as f64;
    let pick =
        |values: &Tensor, at: Vec<usize>| Ok::<_, NnError>(values.f_index_select(0, &indices(at, risk)?)?);
    let prefixes = pick(risk, order)?.f_logcumsumexp(0)?.f_pad([1, 0], "constant", f64::NEG_INFINITY)?;
    let (before, after) = (pick(&prefixes, before)?, pick(&prefixes, after)?);
    let tied_share = before.f_sub(&after)?.f_expm1()?.f_neg()?;
    let removed = Tensor::f_from_slice(&removed)?.f_to(risk.device())?;
    let remaining = after.f_add(&tied_share.f_mul(&removed)?.f_neg()?.f_log1p()?)?;
    Ok(remaining.f_sub(&pick(risk, events)?)?.f_sum(Kind::Double)?.f_div_scalar(count)?)
}
