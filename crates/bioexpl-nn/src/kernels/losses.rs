//! Losses of one fit's batch, with their gradients.

use bioexpl_data::Outcome;
use bioexpl_distance::{AlignmentTarget, Geometry, Reduction, Scratch, Threads};
use bioexpl_linear::{Problem, Task, TaskLoss};
use ndarray::{Array2, ArrayView2};
use pulp::Arch;
use tch::Tensor;

use crate::buffer::{Buffer, to_tensor};
use crate::{AlignmentLoss, Engine, NnError, task_loss};

/// The value of `loss` at `point`, and its gradient by autograd.
fn differentiate(
    point: Tensor,
    loss: impl FnOnce(&Tensor) -> Result<Tensor, NnError>,
) -> Result<(f64, Tensor), NnError> {
    tch::with_grad(|| {
        let leaf = point.f_detach()?.set_requires_grad(true);
        let value = loss(&leaf)?;
        let gradient = Tensor::f_run_backward(&[&value], &[&leaf], false, false)?.swap_remove(0);
        Ok((value.f_double_value(&[])?, gradient))
    })
}

/// The task's loss on some rows.
pub(crate) struct BatchTask<'a> {
    task: &'a Task,
    outcome: Outcome,
    fused: TaskLoss,
}

impl<'a> BatchTask<'a> {
    pub fn new(problem: &Problem<'a>, rows: &[usize]) -> Result<Self, NnError> {
        let outcome = problem.outcome.select(rows);
        Ok(Self { task: problem.task, fused: problem.task.loss(&outcome)?, outcome })
    }

    /// The number of events or samples over which the loss is a mean.
    pub fn divisor(&self) -> f64 {
        self.fused.divisor()
    }

    /// Returns the mean loss of one fit's `outputs`, and writes its derivative to those rows of `gradient`.
    pub fn evaluate(&self, fit: usize, outputs: &Buffer, gradient: &mut Buffer) -> Result<f64, NnError> {
        let rows = self.outcome.len();
        let (Some(values), Some(mut out)) = (outputs.matrix(fit, rows), gradient.matrix_mut(fit, rows))
        else {
            let (loss, slopes) =
                differentiate(outputs.part(fit, rows)?, |leaf| task_loss(self.task, &self.outcome, leaf))?;
            gradient.part(fit, rows)?.f_copy_(&slopes)?;
            return Ok(loss);
        };
        let values: Vec<f64> = values.iter().map(|&value| f64::from(value)).collect();
        let mut slopes = vec![0.0; values.len()];
        let loss = self.fused.mean(&values, &mut slopes)?;
        out.iter_mut().zip(slopes).for_each(|(out, slope)| *out = slope as f32);
        Ok(loss)
    }
}

/// The summed alignment loss on some rows.
pub(crate) struct BatchAlignment {
    rows: usize,
    form: Form,
}

enum Form {
    Fused(AlignmentTarget<f32>),
    Tensors(AlignmentLoss),
}

impl BatchAlignment {
    /// Past this many rows, a stored target would outweigh the data.
    const MOST_STORED_ROWS: usize = 8192;

    pub fn new(
        knowledge: ArrayView2<'_, f32>,
        rows: &[usize],
        geometry: Geometry,
        engine: Engine,
    ) -> Result<Self, NnError> {
        let own = Array2::from_shape_fn((rows.len(), knowledge.ncols()), |(row, gene)| {
            knowledge[[rows[row], gene]]
        });
        let form = match engine {
            Engine::Fused if rows.len() > Self::MOST_STORED_ROWS => {
                Form::Fused(AlignmentTarget::streaming(own.view(), geometry)?)
            }
            Engine::Fused => Form::Fused(AlignmentTarget::new(own.view(), geometry)?),
            Engine::Tensors(device) => Form::Tensors(AlignmentLoss::with(
                &to_tensor(own.view(), device)?,
                geometry,
                Reduction::Sum,
                engine,
            )?),
        };
        Ok(Self { rows: rows.len(), form })
    }

    /// Returns the loss of one fit's `latent`, and adds `weight` times its derivative to `gradient` if there is one.
    pub fn evaluate(
        &self,
        fit: usize,
        latent: &Buffer,
        gradient: Option<(&mut Buffer, f32)>,
        scratch: &mut Scratch<f32>,
    ) -> Result<f64, NnError> {
        match &self.form {
            Form::Fused(target) => {
                let Some(values) = latent.matrix(fit, self.rows) else { return Ok(f64::NAN) };
                let (sum, threads) = (Reduction::Sum, Threads::One);
                let alignment = match gradient
                    .and_then(|(out, weight)| Some((out.matrix_mut(fit, self.rows)?, weight)))
                {
                    Some((out, weight)) => target.add_gradient(values, sum, weight, out, threads, scratch),
                    None => target.loss(values, sum, threads, scratch),
                };
                // Shapes are ours, so an error can only be a latent that is no longer finite.
                Ok(alignment.map_or(f64::NAN, |alignment| alignment.loss))
            }
            Form::Tensors(alignment) => {
                let (loss, slopes) =
                    differentiate(latent.part(fit, self.rows)?, |leaf| alignment.forward(leaf))?;
                if let Some((out, weight)) = gradient {
                    let _ = out.part(fit, self.rows)?.f_add_(&slopes.f_mul_scalar(f64::from(weight))?)?;
                }
                Ok(loss)
            }
        }
    }
}

/// Writes the derivative of `weight` Σ (outputs − inputs)² to the first `rows` rows of one fit's `gradient`.
pub(crate) fn reconstruction_gradient(
    gradient: &mut Buffer,
    [outputs, inputs]: [&Buffer; 2],
    (fit, rows): (usize, usize),
    weight: f32,
) -> Result<(), NnError> {
    let part = fit * gradient.rows * gradient.columns..(fit * gradient.rows + rows) * gradient.columns;
    let (Some(out), Some(outputs), Some(inputs)) = (gradient.host_mut(), outputs.host(), inputs.host())
    else {
        let residual = outputs.part(fit, rows)?.f_sub(&inputs.part(fit, rows)?)?;
        return Ok(gradient.part(fit, rows)?.f_copy_(&residual.f_mul_scalar(2.0 * f64::from(weight))?)?);
    };
    let cells = out[part.clone()].iter_mut().zip(outputs[part.clone()].iter().zip(&inputs[part]));
    Arch::new().dispatch(
        #[inline(always)]
        move || cells.for_each(move |(out, (output, input))| *out = 2.0 * weight * (output - input)),
    );
    Ok(())
}
