//! Fitting one model at one setting of a strategy.

use bioexpl_linear::{Emphasis, tune_elastic_net, tune_ridge};
use bioexpl_nn::{DenseJob, Network, NnError};
use rayon::prelude::*;

use super::dense::DensePlan;
use super::{Ensemble, Fold};
use crate::ModelKind;
use crate::error::Result;

/// A model at one setting of a strategy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Candidate<'a> {
    pub model: ModelKind,
    pub variant: Variant<'a>,
}

/// How one candidate departs from the unguided model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Variant<'a> {
    pub emphasis: Emphasis<'a>,
    /// Under [`Emphasis::Apart`]: the extra weight decay of unlisted genes.
    pub penalty: f64,
    /// The listed columns and the weight of their alignment loss.
    pub alignment: Option<(&'a [usize], f64)>,
}

impl<'a> From<Emphasis<'a>> for Variant<'a> {
    fn from(emphasis: Emphasis<'a>) -> Self {
        Self { emphasis, penalty: 0.0, alignment: None }
    }
}

impl Candidate<'_> {
    pub fn is_unguided(&self) -> bool {
        self.variant == Emphasis::Even.into()
    }
}

impl Fold<'_> {
    /// Fits BioGraphAI or a linear model, which share no stack with other candidates.
    pub(super) fn fit_alone(&self, candidate: Candidate<'_>) -> Result<Ensemble> {
        NnError::unless_stopped(self.stop)?;
        let Candidate { model, variant } = candidate;
        if model == ModelKind::Biographai {
            return self.fit_biographai(variant);
        }
        let sparse = model == ModelKind::ElasticNet;
        let basis = self.basis(variant.emphasis, sparse)?;
        let tune = if sparse { tune_elastic_net } else { tune_ridge };
        let tuned = tune(&self.problem(&basis.train), &self.inner)?;
        Ensemble::new(self, &self.inputs, basis, tuned.models.into_iter().map(Network::from).collect())
    }
}

/// Fits candidates of any folds of one study. A device trains their dense networks in stacks.
pub(crate) fn fit_together(wanted: &[(&Fold<'_>, Candidate<'_>)]) -> Vec<Result<Ensemble>> {
    let Some(stop) = wanted.first().map(|(fold, _)| fold.stop) else { return Vec::new() };
    let plan = |&(fold, candidate): &(_, Candidate<'_>)| {
        candidate.model.is_dense().then(|| DensePlan::new(fold, candidate))
    };
    let plans: Vec<_> = wanted.par_iter().with_max_len(1).map(plan).collect();
    let jobs: Vec<Vec<_>> =
        plans.iter().map(|plan| plan.iter().flatten().flat_map(DensePlan::jobs).collect()).collect();
    let mut runs = DenseJob::run_all(&jobs.concat(), stop).into_iter();
    let runs: Vec<Vec<_>> = jobs.iter().map(|own| runs.by_ref().take(own.len()).collect()).collect();
    let finish =
        |(&(fold, candidate), plan, runs): (&(&Fold<'_>, _), Option<Result<DensePlan<'_>>>, _)| match plan {
            Some(plan) => plan?.ensemble(runs),
            None => fold.fit_alone(candidate),
        };
    (wanted, plans, runs).into_par_iter().with_max_len(1).map(finish).collect()
}
