//! From a candidate to the jobs of its dense networks, and from their results to its ensemble.

use std::sync::Arc;

use bioexpl_linear::algebra::columns;
use bioexpl_linear::{Basis, Emphasis};
use bioexpl_nn::{Architecture, DenseJob, Descent, Guidance, NnError, Recipe, Schedule, Trained};
use ndarray::Array2;

use super::{Candidate, Ensemble, Fold};
use crate::error::Result;
use crate::{Fitting, ModelKind, NetworkSettings, StopOn, Validation};

/// With this many samples for each feature, Adam is the better single choice.
const SAMPLES_FOR_ADAM: usize = 10;

/// A dense candidate that is ready to train, once under each update rule.
pub(super) struct DensePlan<'a> {
    fold: &'a Fold<'a>,
    descents: Vec<Descent>,
    basis: Arc<Basis>,
    architecture: Architecture,
    /// The listed columns, and lambda.
    knowledge: Option<(Array2<f32>, f64)>,
    penalty_after: Option<(usize, f64)>,
}

impl<'a> DensePlan<'a> {
    pub fn new(fold: &'a Fold<'a>, Candidate { model, variant }: Candidate<'_>) -> Result<Self> {
        let settings = &fold.fitting.network;
        let (rows, all_features) = fold.inputs.train().dim();
        let features =
            if let Emphasis::Only(listed) = variant.emphasis { listed.len() } else { all_features };
        let descents = match (settings.optimiser, fold.fitting.validation) {
            (Some(chosen), _) => vec![chosen],
            (None, Validation::Single) if rows >= SAMPLES_FOR_ADAM * features => vec![Descent::Adam],
            (None, Validation::Single) => vec![Descent::Momentum],
            (None, Validation::All) if features > rows => vec![Descent::Momentum, Descent::Whitened],
            (None, Validation::All) => vec![Descent::Momentum, Descent::Adam],
        };
        let alignment = variant.alignment.filter(|(_, lambda)| *lambda > 0.0);
        Ok(Self {
            fold,
            basis: fold.basis(variant.emphasis, descents.contains(&Descent::Adam))?,
            descents,
            architecture: architecture(model, features, settings),
            knowledge: alignment.map(|(listed, lambda)| (columns(fold.inputs.train(), listed), lambda)),
            penalty_after: match variant.emphasis {
                Emphasis::Apart(listed) => Some((listed.len(), variant.penalty)),
                _ => None,
            },
        })
    }

    pub fn jobs(&self) -> Vec<DenseJob<'_>> {
        let (fold, settings) = (self.fold, &self.fold.fitting.network);
        let job = |&descent: &Descent| DenseJob {
            problem: fold.problem(&self.basis.train),
            splits: &fold.inner,
            architecture: &self.architecture,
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
            guidance: self.knowledge.as_ref().map(|(knowledge, lambda)| Guidance {
                knowledge: knowledge.view(),
                lambda: *lambda,
                geometry: fold.fitting.geometry,
                in_validation: settings.stop_on == StopOn::Total,
            }),
            penalty_after: self.penalty_after,
            span: self.basis.span.as_ref().map(|span| span.view()),
            dual: self.basis.dual(),
            // Every strategy draws the same numbers, so that comparisons are paired.
            seed: fold.seed.child("network", 0),
            engine: fold.engine,
        };
        self.descents.iter().map(job).collect()
    }

    /// `runs` are the results of [`Self::jobs`].
    pub fn ensemble(&self, mut runs: Vec<Result<Trained, NnError>>) -> Result<Ensemble> {
        if runs.iter().any(Result::is_ok) {
            // A rule that diverges would get no weight beside one that does not.
            runs.retain(|run| !matches!(run, Err(NnError::Diverged { .. })));
        }
        let fits = runs
            .into_iter()
            .map(|run| Ensemble::new(self.fold, &self.fold.inputs, self.basis.clone(), run?.0));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        Ensemble::average(self.fold, &fits.iter().map(|fit| (1.0, fit)).collect::<Vec<_>>())
    }
}

/// How many weights of a dense candidate's networks belong to each of its inputs.
pub(crate) fn weights_per_input(model: ModelKind, features: usize, fitting: &Fitting) -> usize {
    let Architecture { hidden, decoder, .. } = architecture(model, features, &fitting.network);
    // Up to two update rules, on each inner split.
    let networks = if fitting.validation == Validation::Single { 1 } else { 2 * fitting.inner_folds() };
    hidden[0].units.saturating_mul(networks * (1 + usize::from(decoder)))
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
