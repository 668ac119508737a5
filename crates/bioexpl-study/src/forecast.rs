//! Predictions for some samples.

use bioexpl_report::Prediction;
use serde::{Deserialize, Serialize};

/// What a model says of each sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The log risk relative to the cut-off between risk groups, the class's index, or the target.
    pub values: Vec<f64>,
    /// Columns: the chance of surviving each requested time, or the probability of each class.
    pub details: Vec<Vec<f64>>,
}

impl Forecast {
    /// A sample's prediction, given the class names, of which other outcomes have none.
    pub fn prediction(&self, row: usize, classes: &[String]) -> Prediction {
        let value = self.values[row];
        classes.get(value as usize).map_or(Prediction::Number(value), |name| Prediction::Class(name.clone()))
    }

    /// A sample's values in the detail columns.
    pub fn details_of(&self, row: usize) -> Vec<f64> {
        self.details.iter().map(|column| column[row]).collect()
    }

    /// The names of the detail columns.
    pub fn detail_columns(classes: &[String], times: &[f64]) -> Vec<String> {
        let probabilities = classes.iter().map(|name| format!("probability_{name}"));
        probabilities.chain(times.iter().map(|time| format!("survival_{time}"))).collect()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let pick = |column: &Vec<f64>| rows.iter().map(|&row| column[row]).collect();
        Self { values: pick(&self.values), details: self.details.iter().map(pick).collect() }
    }
}
