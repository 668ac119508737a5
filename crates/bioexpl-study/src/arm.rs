//! What a study compares: a model, guided in some way by some list.

use std::fmt;

use bioexpl_data::{Cohort, Outcome};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::Fitting;
use crate::error::{Result, require};

/// A family of models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelKind {
    /// Survival: one wide tanh layer
    CoxNnet,
    /// Survival: three narrow SELU layers
    Deepsurv,
    /// Survival: an autoencoder with a Cox head on its code
    Aesurv,
    /// Any outcome: ReLU layers
    Mlp,
    /// Any outcome: several modalities, guided by pathways
    Biographai,
    /// Any outcome: a linear model with an L2 penalty
    Ridge,
    /// Any outcome: a sparse linear model
    ElasticNet,
}

impl ModelKind {
    pub(crate) fn is_network(self) -> bool {
        !matches!(self, Self::Ridge | Self::ElasticNet)
    }

    pub(crate) fn is_dense(self) -> bool {
        self.is_network() && self != Self::Biographai
    }

    pub(crate) fn needs_survival(self) -> bool {
        matches!(self, Self::CoxNnet | Self::Deepsurv | Self::Aesurv)
    }
}

/// A way of using a gene list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// Do not use the list
    Baseline,
    /// Use the listed genes only
    Filtering,
    /// Penalise the weights of the other genes
    Weighting,
    /// Align a hidden layer with the listed genes (networks only)
    Bioexpl,
    /// Give the listed genes more of the input variance, as far as validation supports it
    Focus,
}

impl Strategy {
    pub(crate) fn suits(self, model: ModelKind) -> bool {
        self != Self::Bioexpl || model.is_network()
    }
}

/// The network for a cohort, when the user names none.
pub(crate) fn usual_model(cohort: &Cohort) -> ModelKind {
    match cohort.outcome() {
        _ if !cohort.priors().pathways.is_empty() || !cohort.priors().network.is_empty() => {
            ModelKind::Biographai
        }
        Outcome::Survival(_) => ModelKind::CoxNnet,
        _ => ModelKind::Mlp,
    }
}

pub(crate) fn check_model(model: ModelKind, outcome: &Outcome) -> Result<()> {
    let suits = !model.needs_survival() || matches!(outcome, Outcome::Survival(_));
    require(suits, "the model", format!("{model} needs a survival outcome; use mlp, ridge or elastic-net"))
}

pub(crate) fn check_strategy(strategy: Strategy, models: &[ModelKind], has_list: bool) -> Result<()> {
    require(
        has_list || strategy == Strategy::Baseline,
        "the strategy",
        format!("{strategy} needs a list; add --genes"),
    )?;
    let suits = models.iter().any(|&model| strategy.suits(model));
    require(suits, "the strategy", format!("{strategy} needs a network; for a linear model, use focus"))
}

/// The word by which users choose a value.
pub(crate) fn name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

impl fmt::Display for ModelKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&name(*self))
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&name(*self))
    }
}

/// Which list guides an arm.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guide {
    None,
    /// One of the study's lists.
    Curated(usize),
    /// A list like the first, drawn anew for each repeat.
    Random,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Arm {
    pub model: ModelKind,
    pub strategy: Strategy,
    pub guide: Guide,
}

impl Arm {
    pub fn baseline(model: ModelKind) -> Self {
        Self { model, strategy: Strategy::Baseline, guide: Guide::None }
    }

    /// How many candidates it fits that no other arm does.
    pub fn candidates(self, fitting: &Fitting) -> usize {
        match self.strategy {
            Strategy::Baseline | Strategy::Filtering => 1,
            Strategy::Focus => 2,
            Strategy::Weighting => 3,
            Strategy::Bioexpl => fitting.lambda.len(),
        }
    }

    /// About how long it takes, in linear fits.
    pub fn cost(self, fitting: &Fitting) -> u64 {
        self.candidates(fitting) as u64 * if self.model == ModelKind::Ridge { 1 } else { 10 }
    }
}

impl fmt::Display for Arm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.model, self.strategy)
    }
}
