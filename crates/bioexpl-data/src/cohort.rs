//! Samples with their features, outcome, covariates and groups.

use std::collections::HashSet;

use ndarray::Axis;

use crate::block::{Block, Feature};
use crate::error::{DataError, expect_distinct, expect_length};
use crate::outcome::{Outcome, TimeUnit};
use crate::priors::Priors;

/// A clinical variable.
#[derive(Debug, Clone, PartialEq)]
pub struct Covariate {
    /// The column's name.
    pub name: String,
    /// One value per sample.
    pub values: CovariateValues,
}

/// The values of a [`Covariate`].
#[derive(Debug, Clone, PartialEq)]
pub enum CovariateValues {
    /// Numbers; NaN is missing.
    Numbers(Vec<f64>),
    /// Categories; `None` is missing.
    Levels(Vec<Option<String>>),
}

impl CovariateValues {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Levels(levels) => levels.len(),
        }
    }
}

/// Everything that a study knows about its samples. Every part has one row per sample, in one order.
#[derive(Debug, Clone)]
pub struct Cohort {
    samples: Vec<String>,
    blocks: Vec<Block>,
    outcome: Outcome,
    time_unit: Option<TimeUnit>,
    endpoint: Option<String>,
    covariates: Vec<Covariate>,
    groups: Option<Vec<String>>,
    fixed_test: Option<Vec<bool>>,
    priors: Priors,
    missing_is_zero: bool,
}

impl Cohort {
    /// Checks that the parts agree in length and that names are not repeated.
    pub fn new(samples: Vec<String>, blocks: Vec<Block>, outcome: Outcome) -> Result<Self, DataError> {
        expect_distinct("sample", samples.iter().map(String::as_str))?;
        expect_distinct("block", blocks.iter().map(Block::name))?;
        expect_length("the outcome", outcome.len(), samples.len())?;
        for block in &blocks {
            expect_length(block.name(), block.values().nrows(), samples.len())?;
        }
        if blocks.iter().all(|block| block.features().is_empty()) {
            return Err(DataError::NoFeatures);
        }
        if matches!(&outcome, Outcome::Continuous(values) if values.iter().any(|value| !value.is_finite())) {
            return Err(DataError::Infinite { what: "the outcome".into() });
        }
        Ok(Self {
            samples,
            blocks,
            outcome,
            time_unit: None,
            endpoint: None,
            covariates: Vec::new(),
            groups: None,
            fixed_test: None,
            priors: Priors::default(),
            missing_is_zero: false,
        })
    }

    /// The cohort with only those features that `others` measure too, for a model that is to run on both.
    pub fn shared_with(self, others: &[Block]) -> Result<Self, DataError> {
        let mut measured = HashSet::new();
        for block in others {
            let columns = block.features().iter().zip(block.values().into_axis_iter(Axis(1)));
            let columns = columns.filter(|(_, values)| values.iter().any(|value| !value.is_nan()));
            measured.extend(columns.map(|(feature, _)| &feature.name));
        }
        let mut blocks = Vec::new();
        for block in &self.blocks {
            let shared = block.features().iter().filter(|feature| measured.contains(&feature.name));
            let shared: Vec<Feature> = shared.cloned().collect();
            if !shared.is_empty() {
                blocks.push(Block::aligned(block.name(), &shared, Some(block), self.samples.len())?);
            }
        }
        if blocks.is_empty() { Err(DataError::NoFeatures) } else { Ok(Self { blocks, ..self }) }
    }

    /// States the unit of follow-up times.
    pub fn with_time_unit(self, time_unit: Option<TimeUnit>) -> Self {
        Self { time_unit, ..self }
    }

    /// Names the survival endpoint, such as `PFS`.
    pub fn with_endpoint(self, endpoint: Option<String>) -> Self {
        Self { endpoint, ..self }
    }

    /// Adds clinical variables.
    pub fn with_covariates(self, covariates: Vec<Covariate>) -> Result<Self, DataError> {
        expect_distinct("covariate", covariates.iter().map(|covariate| covariate.name.as_str()))?;
        for Covariate { name, values } in &covariates {
            if matches!(values, CovariateValues::Numbers(numbers) if numbers.iter().any(|number| number.is_infinite()))
            {
                return Err(DataError::Infinite { what: name.clone() });
            }
            expect_length(name, values.len(), self.samples.len())?;
        }
        Ok(Self { covariates, ..self })
    }

    /// Names each sample's group, such as its patient. A group never sits on both sides of a split.
    pub fn with_groups(self, groups: Vec<String>) -> Result<Self, DataError> {
        expect_length("the group column", groups.len(), self.samples.len())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Marks the samples of a fixed test set, which then replaces cross-validation.
    pub fn with_fixed_test(self, is_test: Vec<bool>) -> Result<Self, DataError> {
        expect_length("the split column", is_test.len(), self.samples.len())?;
        Ok(Self { fixed_test: Some(is_test), ..self })
    }

    /// Adds pathways, a network, batches and weak supervision.
    pub fn with_priors(self, priors: Priors) -> Self {
        Self { priors, ..self }
    }

    /// Records that missing values were read as 0, so that a model reads those of new samples likewise.
    pub fn with_missing_as_zero(self, missing_is_zero: bool) -> Self {
        Self { missing_is_zero, ..self }
    }

    /// Whether missing values were read as 0.
    pub fn missing_is_zero(&self) -> bool {
        self.missing_is_zero
    }

    /// What is known besides the values and the outcome.
    pub fn priors(&self) -> &Priors {
        &self.priors
    }

    /// The sample names.
    pub fn samples(&self) -> &[String] {
        &self.samples
    }

    /// The tables of features.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The features of all blocks, end to end. Column numbers count along this order.
    pub fn features(&self) -> impl Iterator<Item = &Feature> {
        self.blocks.iter().flat_map(Block::features)
    }

    /// What is to be predicted.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The unit of follow-up times, if known.
    pub fn time_unit(&self) -> Option<TimeUnit> {
        self.time_unit
    }

    /// The survival endpoint, if known.
    pub fn endpoint(&self) -> Option<&str> {
        self.endpoint.as_deref()
    }

    /// The clinical variables.
    pub fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }

    /// Each sample's group, if samples are grouped.
    pub fn groups(&self) -> Option<&[String]> {
        self.groups.as_deref()
    }

    /// The rows that any model may train on: all but a fixed test set.
    pub fn modelled_rows(&self) -> Vec<usize> {
        (0..self.samples.len()).filter(|&row| self.fixed_test().is_none_or(|test| !test[row])).collect()
    }

    /// Whether each sample is in the fixed test set, if there is one.
    pub fn fixed_test(&self) -> Option<&[bool]> {
        self.fixed_test.as_deref()
    }
}
