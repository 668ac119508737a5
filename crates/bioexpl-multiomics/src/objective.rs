//! The training loss: the task's, the six ACKR terms and the alignment loss.

use bioexpl_linear::Task;
use bioexpl_nn::{Outcomes, StackedAlignment, take_rows, to_tensor};
use ndarray::{Array1, ArrayView2};
use tch::{Device, Kind, Tensor};

use crate::ackr::{self, Groups};
use crate::network::head;
use crate::weights::Weights;
use crate::{Job, Part, Result};

/// The weights of the six ACKR terms, against the task loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ackr {
    /// Of [`ackr::soft_label_divergence`].
    pub soft_labels: f64,
    /// Of [`ackr::entropy`], on samples that have a soft label or no outcome.
    pub entropy: f64,
    /// Of [`ackr::context`].
    pub context: f64,
    /// Of [`ackr::consistency`].
    pub consistency: f64,
    /// Of [`Groups::compactness`].
    pub compactness: f64,
    /// Of [`Groups::separation`].
    pub separation: f64,
    /// The cosine up to which two groups count as apart.
    pub margin: f64,
}

impl Default for Ackr {
    fn default() -> Self {
        Self {
            soft_labels: 1.0,
            entropy: 0.05,
            context: 0.05,
            consistency: 0.5,
            compactness: 0.05,
            separation: 0.05,
            margin: 0.2,
        }
    }
}

/// What the loss knows of each row, on the device. Every table ends with the row that pads batches.
pub(crate) struct Objective<'a> {
    job: Job<'a>,
    /// Of the labelled rows, as is the next.
    pub outcomes: Outcomes,
    knowledge: Option<Tensor>,
    activations: Tensor,
    /// Negative for a row in none.
    groups: Tensor,
    classes: Option<Classes>,
}

struct Classes {
    /// As in `Task::interpret`, these give probabilities for classes as frequent as in training.
    shifts: Tensor,
    /// 1 for a row with a soft label or no outcome, if there are any.
    weak: Option<Tensor>,
    /// The soft labels, if there are any, and 1 for a row that has one.
    soft: Option<(Tensor, Tensor)>,
}

/// Copies `table` to `device`, with one more row of `padding`.
pub(crate) fn padded(table: ArrayView2<'_, f32>, padding: f64, device: Device) -> Result<Tensor> {
    let last = Tensor::f_full([1, table.ncols() as i64], padding, (Kind::Float, device))?;
    Ok(Tensor::f_cat(&[to_tensor(table, device)?, last], 0)?)
}

impl<'a> Objective<'a> {
    /// `inputs` are the job's, prepared.
    pub fn new(job: &Job<'a>, inputs: ArrayView2<'_, f32>) -> Result<Self> {
        let (device, rows, labelled) = (job.engine.device(), inputs.nrows(), job.problem.outcome.len());
        let per_row = |padding: f32, value: &dyn Fn(usize) -> f32| {
            to_tensor(Array1::from_iter((0..rows).map(value).chain([padding])).view(), device)
        };
        let mut classes = None;
        if let Task::Classes { weights, offsets } = job.problem.task {
            let labels = &job.supervision.soft_labels;
            let is_soft = |row: usize| labels.get([row, 0]).is_some_and(|label| !label.is_nan());
            let is_weak = |row: usize| is_soft(row) || row >= labelled;
            let weakly = job.structure.has(Part::WeakSupervision) && (0..rows).any(is_weak);
            let soft = || -> Result<_> {
                let labels = padded(labels.view(), 0.0, device)?.f_nan_to_num(0.0, None, None)?;
                Ok((labels, per_row(0.0, &|row| is_soft(row).into())?))
            };
            let shifts = offsets.iter().zip(weights).map(|(offset, weight)| (offset - weight.ln()) as f32);
            classes = Some(Classes {
                shifts: to_tensor(Array1::from_iter(shifts).view(), device)?,
                weak: weakly.then(|| per_row(0.0, &|row| is_weak(row).into())).transpose()?,
                soft: (weakly && !labels.is_empty()).then(soft).transpose()?,
            });
        }
        let group = |row: usize| job.supervision.groups.get(row).copied().flatten();
        Ok(Self {
            job: *job,
            outcomes: Outcomes::new(&[(job.problem.task, job.problem.outcome)], device)?,
            knowledge: job.guidance.map(|guidance| padded(guidance.knowledge, 0.0, device)).transpose()?,
            activations: padded(job.structure.graph.activations(inputs).view(), 0.0, device)?,
            groups: per_row(-1.0, &|row| group(row).map_or(-1.0, |group| group as f32))?,
            classes,
        })
    }

    /// The loss, summed over fits, of `latent`: each fit's `rows`, and then their thinned copies.
    pub fn loss(&self, weights: &Weights, latent: &Tensor, rows: &Tensor) -> Result<Tensor> {
        let (job, (fits, height)) = (&self.job, rows.size2()?);
        let (outputs, whole) = (head(weights, latent)?, latent.f_narrow(1, 0, height)?);
        // To the outcomes, an unlabelled row is the padding row.
        let count = job.problem.outcome.len() as i64;
        let labelled = rows.f_clamp_max(count)?;
        let task = self.outcomes.loss_on(&labelled.f_repeat([1, 2])?.f_view([2 * fits, height])?)?;
        let mut terms =
            vec![(0.5, task.means(&outputs.f_reshape([2 * fits, height, -1])?)?.f_sum(Kind::Float)?)];
        if let Some((guidance, knowledge)) = job.guidance.zip(self.knowledge.as_ref()) {
            let (knowledge, present) = (take_rows(knowledge, &labelled)?, rows.f_lt(count)?);
            let sums = StackedAlignment::new(&knowledge, &present, guidance.geometry)?.sums(&whole)?;
            terms.push((guidance.lambda, sums.f_sum(Kind::Float)?));
        }
        if job.structure.has(Part::Ackr) {
            let present = rows.f_lt(job.problem.inputs.nrows() as i64)?.f_to_kind(Kind::Float)?;
            terms.extend(self.prediction_terms(&outputs, rows, &present)?);
            terms.extend(self.latent_terms(weights, &whole, rows, &present)?);
        }
        let terms = terms.iter().map(|(factor, term)| term.f_mul_scalar(*factor));
        Ok(Tensor::f_stack(&terms.collect::<Result<Vec<_>, _>>()?, 0)?.f_sum(Kind::Float)?)
    }

    fn prediction_terms(
        &self,
        outputs: &Tensor,
        rows: &Tensor,
        present: &Tensor,
    ) -> Result<Vec<(f64, Tensor)>> {
        let (factors, mut terms) = (self.job.recipe.ackr, Vec::new());
        let mut predictions = outputs.shallow_clone();
        if let Some(Classes { shifts, weak, soft }) = &self.classes {
            let logs = outputs.f_add(shifts)?.f_log_softmax(2, Kind::Float)?;
            predictions = logs.f_exp()?;
            let logs = logs.f_narrow(1, 0, rows.size2()?.1)?;
            if let Some(weak) = weak {
                terms.push((factors.entropy, ackr::entropy(&logs, &weak.f_take(rows)?)?));
            }
            if let Some((labels, soft)) = soft {
                let (labels, soft) = (take_rows(labels, rows)?, soft.f_take(rows)?);
                terms.push((factors.soft_labels, ackr::soft_label_divergence(&logs, &labels, &soft)?));
            }
        }
        let views = predictions.f_chunk(2, 1)?;
        terms.push((factors.consistency, ackr::consistency(&views[0], &views[1], present)?));
        Ok(terms)
    }

    fn latent_terms(
        &self,
        weights: &Weights,
        latent: &Tensor,
        rows: &Tensor,
        present: &Tensor,
    ) -> Result<Vec<(f64, Tensor)>> {
        let (factors, mut terms) = (self.job.recipe.ackr, Vec::new());
        if self.job.structure.has(Part::Pathways) {
            let activations = take_rows(&self.activations, rows)?;
            terms.push((factors.context, ackr::context(latent, &activations, &weights["context"], present)?));
        }
        if !self.job.supervision.groups.is_empty() {
            let groups = Groups::new(latent, &self.groups.f_take(rows)?)?;
            terms.extend([
                (factors.compactness, groups.compactness()?),
                (factors.separation, groups.separation(factors.margin)?),
            ]);
        }
        Ok(terms)
    }
}
