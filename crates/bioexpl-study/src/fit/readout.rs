//! From a model's raw outputs to what it says of a patient.

use bioexpl_data::Outcome;
use bioexpl_linear::{BaselineHazard, Task};
use bioexpl_metrics::{Roc, median};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::Fold;
use crate::error::Result;
use crate::{ClassWeights, Forecast};

/// Two classes are unbalanced when one is this many times the other. Below it, a fitted threshold only adds noise.
const UNBALANCED: f64 = 1.5;

/// Fitted on held-out outputs, which are as uncertain as those for new patients.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readout {
    pub task: Task,
    pub decision: Decision,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Decision {
    /// Predictions are relative to `cut_off`, the median risk, and so is the hazard.
    Risk {
        cut_off: f64,
        hazard: BaselineHazard,
    },
    /// The predicted class has the largest probability times `favour`.
    Class {
        names: Vec<String>,
        favour: Vec<f64>,
        positive: Option<usize>,
    },
    Number,
}

pub(super) fn interpreted(task: &Task, outputs: ArrayView2<'_, f32>) -> Array2<f64> {
    let mut values = outputs.as_standard_layout().mapv(f64::from);
    values.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(|row| task.interpret(row));
    values
}

impl Readout {
    pub fn fit(fold: &Fold<'_>, held_out: ArrayView2<'_, f32>) -> Result<Self> {
        let values = interpreted(&fold.task, held_out);
        let decision = match (fold.outcome.select(&fold.held_out_rows()), &fold.task) {
            (Outcome::Survival(survival), _) => {
                let cut_off = median(&values.column(0).to_vec())?;
                let hazard = BaselineHazard::estimate(&survival, &(&values.column(0) - cut_off).to_vec())?;
                Decision::Risk { cut_off, hazard }
            }
            (Outcome::Classes(classes), Task::Classes { weights, .. }) => {
                let favour = match weights[..] {
                    [a, b]
                        if fold.fitting.class_weights == ClassWeights::Balanced
                            && (a / b).max(b / a) > UNBALANCED =>
                    {
                        let second: Vec<bool> = classes.labels().iter().map(|&label| label == 1).collect();
                        let threshold = Roc::new(&second, &values.column(1).to_vec())?.best_threshold();
                        vec![threshold, 1.0 - threshold]
                    }
                    _ => weights.clone(),
                };
                let positive =
                    classes.names().iter().position(|name| Some(name) == fold.fitting.positive.as_ref());
                Decision::Class { names: classes.names().to_vec(), favour, positive }
            }
            _ => Decision::Number,
        };
        Ok(Self { task: fold.task.clone(), decision })
    }

    /// For survival, the details are the chances of surviving each of `times`; NaN past the training follow-up.
    pub fn forecast(&self, outputs: ArrayView2<'_, f32>, times: &[f64]) -> Forecast {
        let values = interpreted(&self.task, outputs);
        match &self.decision {
            Decision::Risk { cut_off, hazard } => {
                let risk = (&values.column(0) - *cut_off).to_vec();
                let at = |&time: &f64| {
                    let known = time <= hazard.last_follow_up();
                    risk.iter()
                        .map(|&risk| if known { hazard.survival(time, risk) } else { f64::NAN })
                        .collect()
                };
                Forecast { details: times.iter().map(at).collect(), values: risk }
            }
            Decision::Class { favour, .. } => {
                let decide = |row: ndarray::ArrayView1<'_, f64>| {
                    let merit = |class: usize| row[class] * favour[class];
                    (0..row.len()).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0) as f64
                };
                let details = values.columns().into_iter().map(|column| column.to_vec()).collect();
                Forecast { values: values.rows().into_iter().map(decide).collect(), details }
            }
            Decision::Number => Forecast { values: values.column(0).to_vec(), details: Vec::new() },
        }
    }

    /// Weights on each sample's outputs that give the score to explain: the log risk, the target in its own units,
    /// or the logit of the positive or else the predicted class against the mean of the others.
    pub fn contrast(&self, forecast: &Forecast) -> Array2<f32> {
        let outputs = self.task.outputs();
        Array2::from_shape_fn((forecast.values.len(), outputs), |(row, output)| {
            match (&self.decision, &self.task) {
                (Decision::Class { positive, .. }, _)
                    if output == positive.unwrap_or(forecast.values[row] as usize) =>
                {
                    1.0
                }
                (Decision::Class { .. }, _) => -1.0 / (outputs - 1) as f32,
                (_, Task::Continuous { sd, .. }) => *sd as f32,
                _ => 1.0,
            }
        })
    }

    /// The class names, or none.
    pub fn classes(&self) -> &[String] {
        if let Decision::Class { names, .. } = &self.decision { names } else { &[] }
    }

    /// Whether the parts of a deserialised readout agree.
    pub fn is_consistent(&self) -> bool {
        match (&self.decision, &self.task) {
            (Decision::Class { names, favour, positive }, Task::Classes { weights, offsets }) => {
                let same = [favour.len(), weights.len(), offsets.len()] == [names.len(); 3];
                same && names.len() >= 2 && positive.is_none_or(|class| class < names.len())
            }
            (Decision::Risk { .. }, Task::Survival { .. }) | (Decision::Number, Task::Continuous { .. }) => {
                true
            }
            _ => false,
        }
    }
}
