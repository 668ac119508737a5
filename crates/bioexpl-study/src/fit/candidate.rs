//! Fitting one model at one setting of a strategy.

use bioexpl_linear::{Emphasis, tune_elastic_net, tune_ridge};
use bioexpl_nn::{Architecture, DenseJob, Descent, Guidance, Network, NnError, Recipe, Schedule};
use ndarray::Axis;
use rayon::prelude::*;

use super::{Ensemble, Fold};
use crate::error::Result;
use crate::{ModelKind, NetworkSettings, StopOn, StudyError, Validation};

/// With this many samples for each feature, Adam is the better single choice.
const SAMPLES_FOR_ADAM: usize = 10;

/// How one candidate departs from the unguided model.
#[derive(Debug, Clone, Copy)]
pub(super) struct Variant<'a> {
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

impl Fold<'_> {
    /// The model without a list.
    pub fn fit_unguided(&self, model: ModelKind) -> Result<Ensemble> {
        self.fit_variant(model, Emphasis::Even.into())
    }

    pub(super) fn fit_variant(&self, model: ModelKind, variant: Variant<'_>) -> Result<Ensemble> {
        if model == ModelKind::Biographai {
            return self.fit_biographai(variant);
        }
        if model.is_dense() {
            return self.fit_networks(model, variant);
        }
        let sparse = model == ModelKind::ElasticNet;
        let basis = self.basis(variant.emphasis, sparse)?;
        let tune = if sparse { tune_elastic_net } else { tune_ridge };
        let tuned = tune(&self.problem(&basis.train), &self.inner)?;
        Ensemble::new(self, basis, tuned.models.into_iter().map(Network::from).collect())
    }

    fn fit_networks(&self, model: ModelKind, variant: Variant<'_>) -> Result<Ensemble> {
        let settings = &self.fitting.network;
        let (rows, all_features) = self.inputs.train().dim();
        let features =
            if let Emphasis::Only(listed) = variant.emphasis { listed.len() } else { all_features };
        let descents = match (settings.optimiser, self.fitting.validation) {
            (Some(chosen), _) => vec![chosen],
            (None, Validation::Single) if rows >= SAMPLES_FOR_ADAM * features => vec![Descent::Adam],
            (None, Validation::Single) => vec![Descent::Momentum],
            (None, Validation::All) if features > rows => vec![Descent::Momentum, Descent::Whitened],
            (None, Validation::All) => vec![Descent::Momentum, Descent::Adam],
        };
        let basis = self.basis(variant.emphasis, descents.contains(&Descent::Adam))?;
        let architecture = architecture(model, features, settings);
        let knowledge =
            variant.alignment.map(|(listed, lambda)| (self.inputs.train().select(Axis(1), listed), lambda));
        let fit = |descent: Descent| {
            let job = DenseJob {
                problem: self.problem(&basis.train),
                splits: &self.inner,
                architecture: &architecture,
                recipe: Recipe {
                    descent,
                    learning_rate: settings.learning_rate,
                    weight_decay: settings.weight_decay,
                    start: settings.start,
                },
                schedule: Schedule {
                    epochs: settings.epochs.unwrap_or_default(),
                    patience: settings.patience.unwrap_or_default(),
                    batch_size: settings.batch_size,
                    restore: settings.restore,
                },
                guidance: knowledge.as_ref().filter(|(_, lambda)| *lambda > 0.0).map(
                    |(knowledge, lambda)| Guidance {
                        knowledge: knowledge.view(),
                        lambda: *lambda,
                        geometry: self.fitting.geometry,
                        in_validation: settings.stop_on == StopOn::Total,
                    },
                ),
                penalty_after: match variant.emphasis {
                    Emphasis::Apart(listed) => Some((listed.len(), variant.penalty)),
                    _ => None,
                },
                span: basis.span.as_ref().map(|span| span.view()),
                // Every strategy draws the same numbers, so that comparisons are paired.
                seed: self.seed.child("network", 0),
                engine: self.engine,
            };
            Ensemble::new(self, basis.clone(), job.run()?.0)
        };
        let mut fits: Vec<Result<Ensemble>> = descents.into_par_iter().map(fit).collect();
        if fits.iter().any(Result::is_ok) {
            // A rule that diverges would get no weight beside one that does not.
            fits.retain(|fit| !matches!(fit, Err(StudyError::Network(NnError::Diverged { .. }))));
        }
        let fits = fits.into_iter().collect::<Result<Vec<_>>>()?;
        Ensemble::average(self, &fits.iter().map(|fit| (1.0, fit)).collect::<Vec<_>>())
    }
}

fn architecture(model: ModelKind, features: usize, settings: &NetworkSettings) -> Architecture {
    let mut architecture = match model {
        ModelKind::CoxNnet => Architecture::cox_nnet(features),
        ModelKind::Deepsurv => Architecture::deepsurv(),
        ModelKind::Aesurv => Architecture::aesurv(),
        _ => Architecture::mlp(),
    };
    let first = architecture.hidden[0];
    let widths = match &settings.hidden[..] {
        [] => architecture.hidden.iter().map(|layer| layer.units).collect(),
        chosen => chosen.to_vec(),
    };
    let dropout = settings.dropout.unwrap_or(first.dropout);
    architecture = match architecture.decoder {
        true => Architecture::autoencoder(&widths, dropout),
        false => Architecture::uniform(&widths, first.activation, dropout),
    };
    // Layer 0 wraps to a number that the architecture's own check refuses.
    architecture.latent = settings.latent.map_or(architecture.latent, |layer| layer.wrapping_sub(1));
    architecture
}
