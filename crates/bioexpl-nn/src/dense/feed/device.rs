//! Batches and losses of any number of jobs, by tensor operations on data that stays on the device.

use std::rc::Rc;

use bioexpl_distance::Geometry;
use ndarray::{Array1, ArrayView2};
use tch::{Device, Kind, Tensor};

use super::Feed;
use crate::buffer::Buffer;
use crate::kernels::product;
use crate::{DenseJob, NnError, Outcomes, StackedAlignment, StackedLoss, take_rows, to_indices, to_tensor};

/// The jobs' data, one job's rows after another's, and then a row of zeros that pads batches.
pub struct Tables {
    jobs: usize,
    /// Where each fit's job starts.
    starts: Vec<usize>,
    padding: usize,
    inputs: Tensor,
    knowledge: Tensor,
    outcomes: Outcomes,
    /// One for each fit, as are the next.
    lambdas: Tensor,
    total_variances: Tensor,
}

impl Tables {
    pub fn new(jobs: &[DenseJob<'_>], total_variances: &[f32]) -> Result<Self, NnError> {
        let (device, fits) = (jobs[0].engine.device(), jobs[0].splits.len());
        let (mut starts, mut padding) = (Vec::new(), 0);
        for job in jobs {
            starts.extend(vec![padding; fits]);
            padding += job.problem.inputs.nrows();
        }
        let per_fit = |value: &dyn Fn(usize) -> f32| {
            to_tensor(Array1::from_shape_fn(starts.len(), |fit| value(fit / fits)).view(), device)
        };
        let knowledge = jobs.iter().filter_map(|job| job.guidance).map(|guidance| guidance.knowledge);
        let problems = Vec::from_iter(jobs.iter().map(|job| (job.problem.task, job.problem.outcome)));
        Ok(Self {
            jobs: jobs.len(),
            inputs: pile(jobs.iter().map(|job| job.problem.inputs).collect(), device)?,
            knowledge: pile(knowledge.collect(), device)?,
            outcomes: Outcomes::new(&problems, device)?,
            lambdas: per_fit(&|job| jobs[job].guidance.map_or(0.0, |guidance| guidance.lambda as f32))?,
            total_variances: per_fit(&|job| total_variances[job])?,
            starts,
            padding,
        })
    }
}

/// Matrices one below the other. Zeros fill up the narrower ones, and a last row.
fn pile(matrices: Vec<ArrayView2<'_, f32>>, device: Device) -> Result<Tensor, NnError> {
    let rows = matrices.iter().map(|own| own.nrows()).sum::<usize>() + 1;
    let columns = matrices.iter().map(|own| own.ncols()).max().unwrap_or(0);
    let (pile, mut start) = (Tensor::f_zeros([rows as i64, columns as i64], (Kind::Float, device))?, 0);
    for own in matrices {
        let (rows, columns) = (own.nrows() as i64, own.ncols() as i64);
        pile.f_narrow(0, start, rows)?.f_narrow(1, 0, columns)?.f_copy_(&to_tensor(own, Device::Cpu)?)?;
        start += rows;
    }
    Ok(pile)
}

pub struct DeviceFeed {
    tables: Rc<Tables>,
    /// That of the alignment loss, if it counts.
    geometry: Option<Geometry>,
    height: usize,
    /// Steps by fits by rows of the tables.
    steps: Tensor,
    batch: Option<Batch>,
}

struct Batch {
    /// Fits by samples: false for rows that only pad.
    present: Tensor,
    task: StackedLoss,
    alignment: Option<StackedAlignment>,
}

impl DeviceFeed {
    pub fn new(tables: Rc<Tables>, geometry: Option<Geometry>, height: usize) -> Self {
        Self { tables, geometry, height, steps: Tensor::new(), batch: None }
    }

    fn batch(&self) -> Result<&Batch, NnError> {
        let unloaded = NnError::Setting { name: "the number of loaded batches", value: 0.0, allowed: "1" };
        self.batch.as_ref().ok_or(unloaded)
    }
}

/// The gradient at `point` of the fits' summed `losses`, by autograd.
fn differentiate(
    point: &Buffer,
    losses: impl FnOnce(&Tensor) -> Result<Tensor, NnError>,
) -> Result<Tensor, NnError> {
    tch::with_grad(|| {
        let leaf = point.tensor().f_detach()?.set_requires_grad(true);
        let sum = losses(&leaf)?.f_sum(None::<Kind>)?;
        Ok(Tensor::f_run_backward(&[&sum], &[&leaf], false, false)?.swap_remove(0))
    })
}

impl Feed for DeviceFeed {
    fn prepare(&mut self, steps: &[&[Vec<usize>]]) -> Result<(), NnError> {
        let Tables { starts, padding, inputs, .. } = &*self.tables;
        let batches = steps.iter().flat_map(|step| step.iter().zip(starts));
        let batches = batches.map(|(rows, start)| rows.iter().map(move |row| start + row));
        let rows = to_indices(batches, self.height, *padding, inputs.device())?;
        self.steps = rows.f_view([steps.len() as i64, -1, self.height as i64])?;
        Ok(())
    }

    fn load(&mut self, step: usize, inputs: &mut Buffer) -> Result<(), NnError> {
        let (tables, rows) = (&self.tables, self.steps.f_get(step as i64)?);
        *inputs.tensor_mut() = take_rows(&tables.inputs, &rows)?;
        let present = rows.f_lt(tables.padding as i64)?;
        let align =
            |geometry| StackedAlignment::new(&take_rows(&tables.knowledge, &rows)?, &present, geometry);
        let alignment = self.geometry.map(align).transpose()?;
        self.batch = Some(Batch { task: tables.outcomes.loss_on(&rows)?, alignment, present });
        Ok(())
    }

    fn task_gradient(&self, outputs: &Buffer, gradient: &mut Buffer) -> Result<(), NnError> {
        *gradient.tensor_mut() = differentiate(outputs, |outputs| self.batch()?.task.means(outputs))?;
        Ok(())
    }

    fn add_alignment_gradient(&mut self, latent: &Buffer, gradient: &mut Buffer) -> Result<(), NnError> {
        let Some(alignment) = &self.batch()?.alignment else { return Ok(()) };
        let slopes =
            differentiate(latent, |latent| Ok(alignment.sums(latent)?.f_mul(&self.tables.lambdas)?))?;
        Ok(gradient.tensor_mut().f_add_(&slopes).map(drop)?)
    }

    fn reconstruction_gradient(
        &self,
        outputs: &Buffer,
        inputs: &Buffer,
        gradient: &mut Buffer,
    ) -> Result<(), NnError> {
        let present = &self.batch()?.present;
        let divisors =
            present.f_sum_dim_intlist(1, false, Kind::Float)?.f_mul(&self.tables.total_variances)?;
        let weights = present.f_mul_scalar(2.0)?.f_div(&divisors.f_unsqueeze(1)?)?;
        *gradient.tensor_mut() = outputs.tensor().f_sub(inputs.tensor())?.f_mul_(&weights.f_unsqueeze(2)?)?;
        Ok(())
    }

    fn first_gradient(&self, inputs: &Buffer, gradient: &Buffer, out: &mut Buffer) -> Result<(), NnError> {
        product(out, (inputs, true), (gradient, false), false)
    }

    fn losses(&mut self, outputs: &Buffer, latent: &Buffer) -> Result<Tensor, NnError> {
        let (Batch { task, alignment, .. }, jobs) = (self.batch()?, self.tables.jobs);
        let task = task.pooled(outputs.tensor(), jobs)?;
        let Some(alignment) = alignment else { return Ok(task) };
        let weighted = alignment.sums(latent.tensor())?.f_mul(&self.tables.lambdas)?;
        Ok(task.f_add(&weighted.f_view([jobs as i64, -1])?.f_mean_dim(1, false, Kind::Double)?)?)
    }
}
