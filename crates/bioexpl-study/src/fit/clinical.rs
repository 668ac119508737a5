//! The model of the clinical covariates, alone and combined with another model.

use bioexpl_data::{Cohort, CovariateValues, Preprocessor, Split, encode_covariates};
use bioexpl_linear::{Emphasis, Inputs, Problem, Ridge, tune_ridge};
use bioexpl_nn::Network;
use ndarray::{Array2, Axis, concatenate};

use super::{Ensemble, Fold, Scores};
use crate::error::{Result, require};

/// Tuned ridge regression on the covariates.
pub(crate) struct Clinical {
    pub scores: Scores,
}

impl Clinical {
    /// The standardised covariates of a split's rows, with everything learned from its training rows.
    pub fn inputs(cohort: &Cohort, split: &Split) -> Result<Inputs> {
        let blocks = [encode_covariates(cohort.covariates(), &split.train)?];
        let preprocessor = Preprocessor::fit(&blocks, &split.train, |_| None)?;
        Ok(Inputs::new(
            preprocessor.apply(&blocks, &split.train)?,
            preprocessor.apply(&blocks, &split.test)?,
        )?)
    }

    pub fn fit(fold: &Fold<'_>, cohort: &Cohort, split: &Split) -> Result<Self> {
        let inputs = Self::inputs(cohort, split)?;
        let basis = inputs.compact_basis(Emphasis::Even)?;
        let models = tune_ridge(&fold.problem(&basis.train), &fold.inner)?.models;
        let ensemble =
            Ensemble::new(fold, &inputs, basis.into(), models.into_iter().map(Network::from).collect())?;
        Ok(Self { scores: ensemble.scores })
    }

    /// A second model on the two models' held-out scores. Joining their inputs would drown a few covariates in genes.
    pub fn combine(&self, fold: &Fold<'_>, other: &Scores) -> Result<Scores> {
        let beside = |a: &Array2<f32>, b: &Array2<f32>| concatenate![Axis(1), *a, *b];
        let (held_out, test) =
            (beside(&self.scores.held_out, &other.held_out), beside(&self.scores.test, &other.test));
        let means = held_out.mean_axis(Axis(0)).unwrap_or_default();
        let sds = held_out.std_axis(Axis(0), 0.0).mapv(|sd| if sd > 0.0 { sd } else { 1.0 });
        let (held_out, test) = ((held_out - &means) / &sds, (test - &means) / &sds);

        let outcome = fold.outcome.select(&fold.held_out_rows());
        let problem = Problem { inputs: held_out.view(), outcome: &outcome, task: &fold.task };
        // A standard normal prior on each coefficient.
        let penalty = fold.task.loss(&outcome)?.divisor().recip();
        let rows: Vec<usize> = (0..outcome.len()).collect();
        let model = Network::from(Ridge::new(&problem, &rows)?.fit(penalty)?);
        Ok(Scores { held_out: model.predict(held_out.view())?, test: model.predict(test.view())? })
    }
}

/// Refuses covariates that most samples lack altogether, since any model would beat those.
pub(crate) fn check_covariates(cohort: &Cohort) -> Result<()> {
    let has_any = |&row: &usize| {
        cohort.covariates().iter().any(|covariate| match &covariate.values {
            CovariateValues::Numbers(numbers) => !numbers[row].is_nan(),
            CovariateValues::Levels(levels) => levels[row].is_some(),
        })
    };
    let samples = cohort.samples().len();
    let known = (0..samples).filter(has_any).count();
    let cause = format!(
        "only {known} of the {samples} samples have any of them, too few for a fair comparison; leave out the \
         covariates, or the samples that lack them"
    );
    require(cohort.covariates().is_empty() || 2 * known >= samples, "--covariates", cause)
}
