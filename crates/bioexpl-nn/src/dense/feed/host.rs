//! Batches and losses of one job, by the fused kernels.

use std::rc::Rc;

use bioexpl_distance::{AlignmentTarget, Reduction, Scratch, Threads};
use bioexpl_linear::{Problem, TaskLoss};
use ndarray::{Array2, ArrayView2};
use pulp::Arch;
use tch::Tensor;

use super::Feed;
use crate::buffer::Buffer;
use crate::kernels::product;
use crate::{Guidance, NnError};

pub struct HostFeed<'a> {
    problem: Problem<'a>,
    /// In place of the problem's, if the first layer is in the [dual form](crate::dense::dual).
    dual_inputs: Option<Rc<Array2<f32>>>,
    guidance: Option<Guidance<'a>>,
    total_variance: f32,
    steps: Vec<Vec<Vec<usize>>>,
    batches: Vec<Batch>,
    scratch: Scratch<f32>,
}

/// One fit's current rows.
struct Batch {
    rows: Vec<usize>,
    task: TaskLoss,
    alignment: Option<(AlignmentTarget<f32>, f64)>,
}

impl<'a> HostFeed<'a> {
    pub fn new(
        problem: Problem<'a>,
        dual_inputs: Option<Rc<Array2<f32>>>,
        guidance: Option<Guidance<'a>>,
        total_variance: f32,
    ) -> Self {
        let (steps, batches) = (Vec::new(), Vec::new());
        Self { problem, dual_inputs, guidance, total_variance, steps, batches, scratch: Scratch::default() }
    }

    fn batch(&self, rows: &[usize]) -> Result<Batch, NnError> {
        let target = |Guidance { knowledge, lambda, geometry, .. }| {
            let mut own = Array2::zeros((rows.len(), knowledge.ncols()));
            gather(knowledge, rows, own.as_slice_mut().unwrap_or_default());
            AlignmentTarget::new(own.view(), geometry).map(|target| (target, lambda))
        };
        Ok(Batch {
            rows: rows.to_vec(),
            task: self.problem.task.loss(&self.problem.outcome.select(rows))?,
            alignment: self.guidance.map(target).transpose()?,
        })
    }
}

/// Fills `out` with the `rows` of `table`.
fn gather(table: ArrayView2<'_, f32>, rows: &[usize], out: &mut [f32]) {
    let width = table.ncols().max(1);
    match table.to_slice() {
        Some(table) => {
            let rows = rows.iter().map(|row| &table[row * width..][..width]);
            out.chunks_exact_mut(width).zip(rows).for_each(|(out, row)| out.copy_from_slice(row));
        }
        None => out
            .iter_mut()
            .zip(rows.iter().flat_map(|&row| table.row(row)))
            .for_each(|(out, cell)| *out = *cell),
    }
}

impl Batch {
    fn own<'b>(&self, fit: usize, buffer: &'b Buffer) -> ArrayView2<'b, f32> {
        buffer.matrix(fit, self.rows.len()).unwrap_or(ndarray::aview2::<f32, 0>(&[]))
    }

    /// The mean task loss, and its gradient.
    fn evaluate(&self, fit: usize, outputs: &Buffer) -> Result<(f64, Vec<f64>), NnError> {
        let values: Vec<f64> = self.own(fit, outputs).iter().map(|&value| f64::from(value)).collect();
        let mut slopes = vec![0.0; values.len()];
        Ok((self.task.mean(&values, &mut slopes)?, slopes))
    }
}

impl Feed for HostFeed<'_> {
    fn prepare(&mut self, steps: &[&[Vec<usize>]]) -> Result<(), NnError> {
        self.steps = steps.iter().map(|step| step.to_vec()).collect();
        Ok(())
    }

    fn load(&mut self, step: usize, inputs: &mut Buffer) -> Result<(), NnError> {
        for (fit, rows) in self.steps[step].iter().enumerate() {
            let own = inputs.matrix_mut(fit, rows.len()).and_then(|own| own.into_slice());
            gather(
                self.dual_inputs.as_ref().map_or(self.problem.inputs, |own| own.view()),
                rows,
                own.unwrap_or_default(),
            );
        }
        self.batches = self.steps[step].iter().map(|rows| self.batch(rows)).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn task_gradient(&self, outputs: &Buffer, gradient: &mut Buffer) -> Result<(), NnError> {
        for (fit, batch) in self.batches.iter().enumerate() {
            let own = gradient
                .matrix_mut(fit, batch.rows.len())
                .and_then(|own| own.into_slice())
                .unwrap_or_default();
            own.iter_mut().zip(batch.evaluate(fit, outputs)?.1).for_each(|(out, slope)| *out = slope as f32);
        }
        Ok(())
    }

    fn add_alignment_gradient(&mut self, latent: &Buffer, gradient: &mut Buffer) -> Result<(), NnError> {
        for (fit, batch) in self.batches.iter().enumerate() {
            if let (Some((target, lambda)), Some(mut out)) =
                (&batch.alignment, gradient.matrix_mut(fit, batch.rows.len()))
            {
                let (latent, weight) = (batch.own(fit, latent), *lambda as f32);
                let added = target.add_gradient(
                    latent,
                    Reduction::Sum,
                    weight,
                    out.view_mut(),
                    Threads::One,
                    &mut self.scratch,
                );
                // Shapes are ours, so an error can only be a latent that is no longer finite.
                if added.is_err() {
                    out.fill(f32::NAN);
                }
            }
        }
        Ok(())
    }

    fn reconstruction_gradient(
        &self,
        outputs: &Buffer,
        inputs: &Buffer,
        gradient: &mut Buffer,
    ) -> Result<(), NnError> {
        for (fit, batch) in self.batches.iter().enumerate() {
            let weight = 2.0 * (batch.rows.len() as f32 * self.total_variance).recip();
            let [outputs, inputs] =
                [outputs, inputs].map(|own| batch.own(fit, own).to_slice().unwrap_or_default());
            let own = gradient
                .matrix_mut(fit, batch.rows.len())
                .and_then(|own| own.into_slice())
                .unwrap_or_default();
            let cells = own.iter_mut().zip(outputs.iter().zip(inputs));
            Arch::new().dispatch(
                #[inline(always)]
                move || cells.for_each(move |(out, (output, input))| *out = weight * (output - input)),
            );
        }
        Ok(())
    }

    fn first_gradient(&self, inputs: &Buffer, gradient: &Buffer, out: &mut Buffer) -> Result<(), NnError> {
        if self.dual_inputs.is_none() {
            return product(out, (inputs, true), (gradient, false), false);
        }
        let (units, size) = (out.columns, out.rows * out.columns);
        let out = out.host_mut().unwrap_or_default();
        out.fill(0.0);
        for (fit, (out, batch)) in out.chunks_exact_mut(size).zip(&self.batches).enumerate() {
            let slopes = batch.own(fit, gradient).to_slice().unwrap_or_default();
            for (slopes, row) in slopes.chunks_exact(units).zip(&batch.rows) {
                // A split may name a row twice.
                out[row * units..].iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
            }
        }
        Ok(())
    }

    fn losses(&mut self, outputs: &Buffer, latent: &Buffer) -> Result<Tensor, NnError> {
        let (mut task, mut divisor, mut alignment) = (0.0, 0.0, 0.0);
        for (fit, batch) in self.batches.iter().enumerate() {
            task += batch.task.divisor() * batch.evaluate(fit, outputs)?.0;
            divisor += batch.task.divisor();
            if let Some((target, lambda)) = &batch.alignment {
                let own =
                    target.loss(batch.own(fit, latent), Reduction::Sum, Threads::One, &mut self.scratch);
                alignment += lambda * own.map_or(f64::NAN, |own| own.loss);
            }
        }
        Ok(Tensor::f_from_slice(&[task / divisor + alignment / self.batches.len() as f64])?)
    }
}
