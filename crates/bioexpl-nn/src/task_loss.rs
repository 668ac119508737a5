//! Task losses as tensor operations.

use bioexpl_data::Outcome;
use bioexpl_linear::{CoxLoss, CoxTerm, LinearError, Task};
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
            cox(&precise.f_reshape(-1)?, &CoxLoss::new(survival, *ties))?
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

fn cox(risk: &Tensor, loss: &CoxLoss) -> Result<Tensor, NnError> {
    let terms = loss.terms();
    let pick = |values: &Tensor, at: fn(&CoxTerm) -> usize| {
        Ok::<_, NnError>(values.f_index_select(0, &indices(terms.iter().map(at), risk)?)?)
    };
    let ordered = risk.f_index_select(0, &indices(loss.order().iter().copied(), risk)?)?;
    let prefixes = ordered.f_logcumsumexp(0)?.f_pad([1, 0], "constant", f64::NEG_INFINITY)?;
    let (with, without) =
        (pick(&prefixes, |term| term.with_tied)?, pick(&prefixes, |term| term.without_tied)?);
    let tied_share = without.f_sub(&with)?.f_expm1()?.f_neg()?;
    let removed = Vec::from_iter(terms.iter().map(|term| term.removed));
    let removed = Tensor::f_from_slice(&removed)?.f_to(risk.device())?;
    let remaining = with.f_add(&tied_share.f_mul(&removed)?.f_neg()?.f_log1p()?)?;
    let sum = remaining.f_sub(&pick(risk, |term| term.row)?)?.f_sum(Kind::Double)?;
    Ok(sum.f_div_scalar(terms.len().max(1) as f64)?)
}
