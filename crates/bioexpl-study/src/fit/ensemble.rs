//! Fitted networks, each in the basis that it was trained in, and their weighted averages.

use std::sync::Arc;

use bioexpl_attribution::IntegratedGradients;
use bioexpl_linear::{Basis, Task};
use bioexpl_nn::Network;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::{Committee, Fold, Member, Scores};
use crate::error::Result;

/// A candidate with less weight than this changes no prediction enough to be worth storing and explaining.
const NEGLIGIBLE: f64 = 0.01;

#[derive(Debug, Clone)]
pub(crate) struct Ensemble {
    parts: Vec<(Arc<Basis>, Committee)>,
    pub scores: Scores,
    pub log_likelihood: f64,
}

impl Ensemble {
    /// The mean of one network for each inner split.
    pub fn new(fold: &Fold<'_>, basis: Arc<Basis>, networks: Vec<Network>) -> Result<Self> {
        let weight = 1.0 / networks.len() as f32;
        let mut held_out = Array2::zeros((fold.held_out_rows().len(), fold.task.outputs()));
        let (mut members, mut start) = (Vec::new(), 0);
        for (mut network, split) in networks.into_iter().zip(&fold.inner) {
            let mut outputs = network.predict(basis.train.view())?;
            if matches!(fold.task, Task::Survival { .. }) {
                // The Cox loss leaves each model's level free, and the inner models must share one.
                let level = outputs.mean().unwrap_or(0.0);
                network.shift(-level);
                outputs -= level;
            }
            held_out
                .slice_mut(s![start..start + split.test.len(), ..])
                .assign(&outputs.select(Axis(0), &split.test));
            start += split.test.len();
            members.push(Member { weight, network });
        }
        let committee = Committee { members };
        let scores = Scores { test: committee.predict(basis.test.view())?, held_out };
        let log_likelihood = fold.log_likelihood(scores.held_out.view())?;
        Ok(Self { parts: vec![(basis, committee)], scores, log_likelihood })
    }

    /// Averages one or more candidates, with weights in proportion to prior times held-out likelihood.
    pub fn average(fold: &Fold<'_>, candidates: &[(f64, &Self)]) -> Result<Self> {
        let best = candidates.iter().map(|(_, candidate)| candidate.log_likelihood).fold(f64::MIN, f64::max);
        let mut weights: Array1<f64> = candidates
            .iter()
            .map(|(prior, candidate)| prior * (candidate.log_likelihood - best).exp())
            .collect();
        let floor = NEGLIGIBLE * weights.sum();
        weights.mapv_inplace(|weight| if weight < floor { 0.0 } else { weight });
        weights /= weights.sum();

        let like = &candidates[0].1.scores;
        let mut scores =
            Scores { held_out: Array2::zeros(like.held_out.dim()), test: Array2::zeros(like.test.dim()) };
        let mut parts: Vec<(Arc<Basis>, Committee)> = Vec::new();
        for (&share, (_, candidate)) in weights.iter().zip(candidates).filter(|(share, _)| **share > 0.0) {
            scores.held_out.scaled_add(share as f32, &candidate.scores.held_out);
            scores.test.scaled_add(share as f32, &candidate.scores.test);
            for (basis, committee) in &candidate.parts {
                let members = committee.members.iter().cloned();
                let members = members.map(|member| Member { weight: member.weight * share as f32, ..member });
                match parts.iter_mut().find(|(known, _)| Arc::ptr_eq(known, basis)) {
                    Some((_, committee)) => committee.members.extend(members),
                    None => parts.push((Arc::clone(basis), Committee { members: members.collect() })),
                }
            }
        }
        Ok(Self { log_likelihood: fold.log_likelihood(scores.held_out.view())?, parts, scores })
    }

    /// The test rows' attributions to the features, and their completeness gaps.
    pub fn attribute(
        &self,
        fold: &Fold<'_>,
        contrast: ArrayView2<'_, f32>,
        method: IntegratedGradients,
    ) -> Result<(Array2<f32>, Array1<f32>)> {
        let mut sums: Option<(Array2<f32>, Array1<f32>)> = None;
        for (basis, committee) in &self.parts {
            let (gradient, gap) =
                committee.path_gradient(basis.test.view(), contrast, method, fold.engine.device())?;
            let gradient = fold.inputs.to_genes(basis, gradient.view())?;
            sums = Some(match sums {
                Some((gradients, gaps)) => (gradients + gradient, gaps + gap),
                None => (gradient, gap),
            });
        }
        let (gradient, gap) = sums.unwrap_or_default();
        Ok((gradient * fold.inputs.test(), gap))
    }

    /// The same model on the features themselves, with no trace of the bases.
    pub fn on_features(&self, fold: &Fold<'_>) -> Result<Committee> {
        let varies = fold.preprocessor.scalers.iter().flat_map(|scaler| scaler.inverse_sds());
        let varies: Array1<f32> = varies.map(|&inverse| f32::from(inverse > 0.0)).collect();
        let mut members = Vec::new();
        for (basis, committee) in &self.parts {
            for Member { weight, network } in &committee.members {
                // A feature that never varied keeps its random starting weights, which must not act later.
                let weights = fold.inputs.to_genes(basis, network.input_weights().t())? * &varies;
                let network = network.with_input_weights(weights.t().as_standard_layout().into_owned())?;
                members.push(Member { weight: *weight, network });
            }
        }
        Ok(Committee { members })
    }
}
