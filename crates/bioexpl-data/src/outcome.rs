//! What a model predicts.

use bioexpl_metrics::Survival;
use serde::{Deserialize, Serialize};

/// The outcome of every sample of a cohort.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// Time to an event, with censoring.
    Survival(Survival),
    /// One of two or more classes.
    Classes(Classes),
    /// A number.
    Continuous(Vec<f64>),
}

impl Outcome {
    /// Number of samples.
    pub fn len(&self) -> usize {
        match self {
            Self::Survival(survival) => survival.len(),
            Self::Classes(classes) => classes.labels.len(),
            Self::Continuous(values) => values.len(),
        }
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The given rows, in the given order. Class names are kept, used or not.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Survival(survival) => Self::Survival(survival.select(rows)),
            Self::Classes(classes) => Self::Classes(Classes {
                names: classes.names.clone(),
                labels: rows.iter().map(|&row| classes.labels[row]).collect(),
            }),
            Self::Continuous(values) => Self::Continuous(rows.iter().map(|&row| values[row]).collect()),
        }
    }
}

/// A class for each sample.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Classes {
    names: Vec<String>,
    labels: Vec<usize>,
}

impl Classes {
    /// Numbers the distinct names in sorted order.
    pub fn new(labels: &[impl AsRef<str>]) -> Self {
        let mut names: Vec<String> = labels.iter().map(|label| label.as_ref().to_owned()).collect();
        names.sort_unstable();
        names.dedup();
        let labels =
            labels.iter().map(|label| names.partition_point(|name| name.as_str() < label.as_ref())).collect();
        Self { names, labels }
    }

    /// The class names, sorted.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each sample's index into [`Self::names`].
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Number of samples in each class.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        self.labels.iter().for_each(|&label| counts[label] += 1);
        counts
    }
}

/// The unit of follow-up times.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TimeUnit {
    Days,
    Months,
    Years,
}

impl TimeUnit {
    /// The unit's length in days.
    pub fn days(self) -> f64 {
        match self {
            Self::Days => 1.0,
            Self::Months => 365.25 / 12.0,
            Self::Years => 365.25,
        }
    }

    /// The plural word, such as `days`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Days => "days",
            Self::Months => "months",
            Self::Years => "years",
        }
    }
}
