//! The training loss: the task's, the six ACKR terms and the alignment loss.

use bioexpl_linear::Task;
use bioexpl_nn::{AlignmentLoss, Reduction, task_loss, to_tensor};
use ndarray::{Array2, Axis};
use tch::{Kind, Tensor};

use crate::ackr::{self, Groups};
use crate::batches::Batch;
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

impl Job<'_> {
    /// The loss, summed over fits, of `latent`: the batch's rows, and then their thinned copies.
    ///
    /// `labelled` holds the first rows of each fit, and `activations` those of the pathways for every input row.
    pub(crate) fn loss(
        &self,
        weights: &Weights,
        latent: &Tensor,
        batch: &Batch,
        labelled: &[&[usize]],
        activations: &Array2<f32>,
    ) -> Result<Tensor> {
        let (task, height) = (self.problem.task, batch.height() as i64);
        let outputs = head(weights, latent)?;
        let whole_latent = latent.f_narrow(1, 0, height)?;
        let mut terms = Vec::new();
        for ((rows, outputs), latent) in
            labelled.iter().zip(outputs.f_unbind(0)?).zip(whole_latent.f_unbind(0)?)
        {
            let (outcome, count) = (self.problem.outcome.select(rows), rows.len() as i64);
            for start in [0, height] {
                terms.push((0.5, task_loss(task, &outcome, &outputs.f_narrow(0, start, count)?)?));
            }
            if let Some(guidance) = self.guidance {
                let knowledge = to_tensor(guidance.knowledge.select(Axis(0), rows).view(), latent.device())?;
                let loss = AlignmentLoss::with(&knowledge, guidance.geometry, Reduction::Sum, self.engine)?;
                terms.push((guidance.lambda, loss.forward(&latent.f_narrow(0, 0, count)?)?));
            }
        }
        if self.structure.has(Part::Ackr) {
            terms.extend(self.prediction_terms(&outputs, batch)?);
            terms.extend(self.latent_terms(weights, &whole_latent, batch, activations)?);
        }
        let (factors, terms): (Vec<f32>, Vec<Tensor>) =
            terms.into_iter().map(|(factor, term)| (factor as f32, term)).unzip();
        Ok(Tensor::f_stack(&terms, 0)?.f_dot(&Tensor::f_from_slice(&factors)?.f_to(latent.device())?)?)
    }

    /// Fits by samples: `value` of each row, and `padding` past a fit's last.
    fn per_row(&self, batch: &Batch, padding: f32, value: impl Fn(usize) -> f32) -> Result<Tensor> {
        to_tensor(batch.rows.mapv(|row| row.map_or(padding, &value)).view(), self.engine.device())
    }

    fn prediction_terms(&self, outputs: &Tensor, batch: &Batch) -> Result<Vec<(f64, Tensor)>> {
        let (factors, height, mut terms) = (self.recipe.ackr, batch.height() as i64, Vec::new());
        let mut predictions = outputs.shallow_clone();
        if let Task::Classes { weights, offsets } = self.problem.task {
            // As in `Task::interpret`: probabilities for classes as frequent as in training.
            let shifts: Vec<f32> =
                offsets.iter().zip(weights).map(|(offset, weight)| (offset - weight.ln()) as f32).collect();
            let logs = outputs
                .f_add(&Tensor::f_from_slice(&shifts)?.f_to(outputs.device())?)?
                .f_log_softmax(2, Kind::Float)?;
            predictions = logs.f_exp()?;
            let (soft_labels, labelled) = (&self.supervision.soft_labels, self.problem.outcome.len());
            let is_soft = |row: usize| soft_labels.get([row, 0]).is_some_and(|label| !label.is_nan());
            let is_weak = |row: usize| is_soft(row) || row >= labelled;
            if self.structure.has(Part::WeakSupervision)
                && batch.rows.iter().flatten().any(|&row| is_weak(row))
            {
                let logs = logs.f_narrow(1, 0, height)?;
                terms.push((
                    factors.entropy,
                    ackr::entropy(&logs, &self.per_row(batch, 0.0, |row| is_weak(row).into())?)?,
                ));
                if !soft_labels.is_empty() {
                    let labels =
                        to_tensor(batch.gather(soft_labels.view(), 1, 0.0).view(), outputs.device())?;
                    let (labels, rows) = (
                        labels.f_nan_to_num(0.0, None, None)?,
                        self.per_row(batch, 0.0, |row| is_soft(row).into())?,
                    );
                    terms.push((factors.soft_labels, ackr::soft_label_divergence(&logs, &labels, &rows)?));
                }
            }
        }
        let views = predictions.f_chunk(2, 1)?;
        terms.push((
            factors.consistency,
            ackr::consistency(&views[0], &views[1], &self.per_row(batch, 0.0, |_| 1.0)?)?,
        ));
        Ok(terms)
    }

    fn latent_terms(
        &self,
        weights: &Weights,
        latent: &Tensor,
        batch: &Batch,
        activations: &Array2<f32>,
    ) -> Result<Vec<(f64, Tensor)>> {
        let (factors, groups, mut terms) = (self.recipe.ackr, &self.supervision.groups, Vec::new());
        if self.structure.has(Part::Pathways) {
            let activations = to_tensor(batch.gather(activations.view(), 1, 0.0).view(), latent.device())?;
            let rows = self.per_row(batch, 0.0, |_| 1.0)?;
            terms.push((factors.context, ackr::context(latent, &activations, &weights["context"], &rows)?));
        }
        if !groups.is_empty() {
            let numbers = self.per_row(batch, -1.0, |row| groups[row].map_or(-1.0, |group| group as f32))?;
            let groups = Groups::new(latent, &numbers)?;
            terms.extend([
                (factors.compactness, groups.compactness()?),
                (factors.separation, groups.separation(factors.margin)?),
            ]);
        }
        Ok(terms)
    }
}
