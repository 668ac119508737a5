//! The strategies: which candidates each fits, and how it settles on a model.

use bioexpl_linear::Emphasis;
use ndarray::Array2;

use super::candidate::{Candidate, Variant, fit_together};
use super::{Ensemble, Fold};
use crate::error::Result;
use crate::{ModelKind, Strategy};

/// The listed genes' shares of the variance under `focus`, with their priors. 0 leaves the share as it is.
const FOCUS: [(f64, f64); 3] = [(0.0, 0.9), (0.5, 0.05), (0.9, 0.05)];
/// Under `weighting`: a network's extra weight decay on unlisted genes, over the inputs' largest variance.
const NETWORK_PENALTIES: [f64; 3] = [0.03, 0.3, 3.0];
/// Under `weighting`: how many times a linear model's L2 penalty on unlisted genes exceeds that on listed ones.
const PENALTY_RATIOS: [f64; 3] = [10.0, 100.0, 1000.0];

/// A strategy's model, and the candidates behind it.
pub(crate) struct Tuned {
    pub ensemble: Ensemble,
    /// Each candidate's setting and test outputs.
    pub path: Vec<(f64, Array2<f32>)>,
}

impl Fold<'_> {
    /// Fits a model guided by the `listed` columns. Candidates among the `fitted` are not fitted again.
    pub fn fit(
        &self,
        model: ModelKind,
        strategy: Strategy,
        listed: &[usize],
        fitted: &[(Candidate<'_>, Ensemble)],
    ) -> Result<Tuned> {
        let variants = self.candidates(model, strategy, listed);
        let known = |candidate| fitted.iter().find(|own| own.0 == candidate).map(|own| &own.1);
        let new = variants.iter().filter(|own| known(own.1).is_none()).map(|own| (self, own.1));
        let new = fit_together(&new.collect::<Vec<_>>()).into_iter().collect::<Result<Vec<_>>>()?;
        let mut new = new.iter();
        let candidates: Vec<&Ensemble> =
            variants.iter().filter_map(|own| known(own.1).or_else(|| new.next())).collect();
        let path = variants
            .iter()
            .zip(&candidates)
            .map(|((setting, _), fit)| (*setting, fit.scores.test.clone()))
            .collect();
        let chosen: Vec<(f64, &Ensemble)> = match strategy {
            Strategy::Focus => FOCUS.iter().map(|&(_, prior)| prior).zip(candidates).collect(),
            _ => {
                let best =
                    candidates.into_iter().min_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
                best.map(|best| (1.0, best)).into_iter().collect()
            }
        };
        Ok(Tuned { ensemble: Ensemble::average(self, &chosen)?, path })
    }

    /// A strategy's candidates, each with its setting.
    pub fn candidates<'a>(
        &self,
        model: ModelKind,
        strategy: Strategy,
        listed: &'a [usize],
    ) -> Vec<(f64, Candidate<'a>)> {
        let even = Variant::from(Emphasis::Even);
        let variants = match strategy {
            Strategy::Baseline => vec![(0.0, even)],
            Strategy::Filtering => vec![(0.0, Emphasis::Only(listed).into())],
            Strategy::Weighting if model.is_dense() => NETWORK_PENALTIES
                .map(|penalty| (penalty, Variant { penalty, ..Emphasis::Apart(listed).into() }))
                .to_vec(),
            Strategy::Weighting => PENALTY_RATIOS
                .map(|ratio| (ratio, Emphasis::Scaled(listed, ratio.sqrt() as f32).into()))
                .to_vec(),
            Strategy::Bioexpl => {
                let aligned = |&lambda| (lambda, Variant { alignment: Some((listed, lambda)), ..even });
                self.fitting.lambda.iter().map(aligned).collect()
            }
            Strategy::Focus => {
                let scaled = |share| {
                    self.inputs.scale_for_share(listed, share).map(|scale| Emphasis::Scaled(listed, scale))
                };
                FOCUS.map(|(share, _)| (share, scaled(share).map_or(even, Variant::from))).to_vec()
            }
        };
        variants.into_iter().map(|(setting, variant)| (setting, Candidate { model, variant })).collect()
    }
}
