//! Fitted networks, each in the basis that it was trained in, and their weighted averages.

use std::sync::Arc;

use bioexpl_attribution::IntegratedGradients;
use bioexpl_linear::{Basis, Inputs, Task};
use bioexpl_multiomics::BioGraph;
use bioexpl_nn::Network;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::{Committee, Fold, Graphs, Member, Scores};
use crate::error::Result;

/// A candidate with less weight than this changes no prediction enough to be worth storing and explaining.
const NEGLIGIBLE: f64 = 0.01;

#[derive(Debug, Clone)]
pub(crate) struct Ensemble {
    /// Those without a basis are on the features themselves.
    parts: Vec<(Option<Arc<Basis>>, Committee)>,
    pub graphs: Graphs,
    pub scores: Scores,
    pub log_likelihood: f64,
}

impl Ensemble {
    /// The mean of one network for each inner split, on a basis of `inputs`.
    pub fn new(fold: &Fold<'_>, inputs: &Inputs, basis: Arc<Basis>, networks: Vec<Network>) -> Result<Self> {
        let weight = 1.0 / networks.len() as f32;
        let mut held_out = Array2::zeros((fold.held_out_rows().len(), fold.task.outputs()));
        let (mut members, mut start) = (Vec::new(), 0);
        for (mut network, split) in networks.into_iter().zip(&fold.inner) {
            let mut outputs = network.predict(basis.train.view())?;
            let level = free_level(fold, outputs.view());
            network.shift(-level);
            outputs -= level;
            held_out
                .slice_mut(s![start..start + split.test.len(), ..])
                .assign(&outputs.select(Axis(0), &split.test));
            start += split.test.len();
            members.push(Member { weight, network });
        }
        let (mut basis, mut committee) = (Some(basis), Committee { members });
        // A lone narrow network is cheaper to take out of a row space than the test rows are to bring in.
        if let [Member { network, .. }] = &committee.members[..]
            && 2 * network.input_weights().ncols() <= inputs.test().nrows()
            && let Some(rotated) = basis.take_if(|basis| basis.is_rotated())
        {
            committee = committee.on_features(inputs, &rotated)?;
        }
        let scores = Scores { test: committee.predict(test_rows(inputs, &basis))?, held_out };
        let log_likelihood = fold.log_likelihood(scores.held_out.view())?;
        Ok(Self { parts: vec![(basis, committee)], graphs: Graphs::default(), scores, log_likelihood })
    }

    /// The same for a BioGraphAI network, which has a fit for each inner split.
    pub fn of_graph(fold: &Fold<'_>, mut graph: BioGraph) -> Result<Self> {
        let masked = fold.masked()?;
        let mut outputs = graph.predict(masked.labelled(fold), fold.engine)?;
        let mut held_out = Vec::new();
        for (fit, (mut outputs, split)) in outputs.outer_iter_mut().zip(&fold.inner).enumerate() {
            let level = free_level(fold, outputs.view());
            graph.shift(fit, -level);
            outputs -= level;
            held_out.extend(outputs.select(Axis(0), &split.test));
        }
        let width = fold.task.outputs();
        let held_out =
            Array2::from_shape_fn((held_out.len() / width, width), |(row, at)| held_out[row * width + at]);
        let (graphs, mut test) =
            (Graphs(vec![(1.0, Arc::new(graph))]), Array2::zeros((masked.test.nrows(), width)));
        graphs.add_outputs(&mut test, masked.test.view(), fold.engine)?;
        let log_likelihood = fold.log_likelihood(held_out.view())?;
        Ok(Self { parts: Vec::new(), graphs, scores: Scores { held_out, test }, log_likelihood })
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
        let shares = weights.iter().zip(candidates).map(|(&share, &(_, candidate))| (share, candidate));
        Self::weighted(fold, &shares.collect::<Vec<_>>())
    }

    /// The sum of one or more candidates, each times its share.
    pub fn weighted(fold: &Fold<'_>, candidates: &[(f64, &Self)]) -> Result<Self> {
        let like = &candidates[0].1.scores;
        let mut scores =
            Scores { held_out: Array2::zeros(like.held_out.dim()), test: Array2::zeros(like.test.dim()) };
        let mut parts: Vec<(Option<Arc<Basis>>, Committee)> = Vec::new();
        let mut graphs = Graphs::default();
        for &(share, candidate) in candidates.iter().filter(|(share, _)| *share > 0.0) {
            graphs.0.extend(
                candidate.graphs.0.iter().map(|(weight, graph)| (weight * share as f32, graph.clone())),
            );
            scores.held_out.scaled_add(share as f32, &candidate.scores.held_out);
            scores.test.scaled_add(share as f32, &candidate.scores.test);
            for (basis, committee) in &candidate.parts {
                let members = committee.members.iter().cloned();
                let members = members.map(|member| Member { weight: member.weight * share as f32, ..member });
                match parts
                    .iter_mut()
                    .find(|(known, _)| known.as_ref().map(Arc::as_ptr) == basis.as_ref().map(Arc::as_ptr))
                {
                    Some((_, committee)) => committee.members.extend(members),
                    None => parts.push((basis.clone(), Committee { members: members.collect() })),
                }
            }
        }
        Ok(Self { log_likelihood: fold.log_likelihood(scores.held_out.view())?, parts, graphs, scores })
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
            let (mut gradient, gap) = committee.path_gradient(
                test_rows(&fold.inputs, basis),
                contrast,
                method,
                fold.engine.device(),
            )?;
            if let Some(basis) = basis {
                gradient = fold.inputs.to_genes(basis, gradient.view())?;
            }
            sums = Some(match sums {
                Some((gradients, gaps)) => (gradients + gradient, gaps + gap),
                None => (gradient, gap),
            });
        }
        let test = fold.inputs.test();
        let mut sums = sums.unwrap_or_else(|| (Array2::zeros(test.dim()), Array1::zeros(test.nrows())));
        if !self.graphs.is_empty() {
            self.graphs.add_path_gradient(
                &mut sums,
                fold.masked()?.test.view(),
                contrast,
                method,
                fold.engine,
            )?;
        }
        let (gradient, gap) = sums;
        Ok((gradient * fold.inputs.test(), gap))
    }

    /// Its dense networks and linear models on the features themselves, with no trace of the bases.
    pub fn on_features(&self, fold: &Fold<'_>) -> Result<Committee> {
        let varies = fold.preprocessor.scalers.iter().flat_map(|scaler| scaler.inverse_sds());
        let varies: Array1<f32> = varies.map(|&inverse| f32::from(inverse > 0.0)).collect();
        let mut members = Vec::new();
        for (basis, committee) in &self.parts {
            let moved = basis.as_ref().map(|basis| committee.on_features(&fold.inputs, basis)).transpose()?;
            for Member { weight, network } in &moved.as_ref().unwrap_or(committee).members {
                // A feature that never varied keeps its random starting weights, which must not act later.
                let weights = (&network.input_weights().t() * &varies).reversed_axes();
                let network = network.with_input_weights(weights.as_standard_layout().into_owned())?;
                members.push(Member { weight: *weight, network });
            }
        }
        Ok(Committee { members })
    }
}

fn test_rows<'a>(inputs: &'a Inputs, basis: &'a Option<Arc<Basis>>) -> ArrayView2<'a, f32> {
    basis.as_ref().map_or(inputs.test(), |basis| inputs.test_in(basis))
}

/// The Cox loss leaves each model's level free, and the inner models must share one.
fn free_level(fold: &Fold<'_>, outputs: ArrayView2<'_, f32>) -> f32 {
    if matches!(fold.task, Task::Survival { .. }) { outputs.mean().unwrap_or(0.0) } else { 0.0 }
}
