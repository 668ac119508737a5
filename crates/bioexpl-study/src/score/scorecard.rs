//! Which metrics an outcome has, and their values for one set of predictions.

use bioexpl_data::{Classes, Outcome, TimeUnit};
use bioexpl_metrics::{
    self as metrics, CensoringWeights, ConfusionMatrix, MetricError, Survival, average_precision, brier,
    concordance, dynamic_auc, integrated_brier, log_loss, macro_auc, mse, quantile, r_squared, uno_c,
};
use bioexpl_report::Observed;
use bioexpl_report::words::significant;

use crate::Forecast;
use crate::error::Result;
use crate::settings::ascending;

/// Each metric's name, with its value where that is defined. The main metric comes first.
pub(crate) type Values = Vec<(String, Option<f64>)>;

/// How predictions are scored. A detail column of NaN stands for one that is not known.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scorecard<'a> {
    /// The ascending times of a survival forecast's details.
    pub times: &'a [f64],
    /// The name of the positive class of two.
    pub positive: Option<&'a str>,
}

pub(crate) fn main_metric(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Survival(_) => "c_index",
        Outcome::Classes(_) => "auc",
        Outcome::Continuous(_) => "mse",
    }
}

pub(crate) fn main_score(outcome: &Outcome, forecast: &Forecast) -> Result<Option<f64>> {
    match outcome {
        Outcome::Survival(survival) => {
            defined(concordance(survival, &forecast.values).map(|pairs| pairs.index()))
        }
        Outcome::Classes(classes) => with_details(&forecast.details, |probabilities| {
            macro_auc(classes.labels(), probabilities, classes.names().len())
        }),
        Outcome::Continuous(targets) => defined(mse(targets, &forecast.values)),
    }
}

impl Scorecard<'_> {
    /// `censoring` is the outcome from which the censoring distribution is estimated.
    pub fn score(&self, outcome: &Outcome, forecast: &Forecast, censoring: &Outcome) -> Result<Values> {
        let mut values = vec![(main_metric(outcome).to_owned(), main_score(outcome, forecast)?)];
        match (outcome, censoring) {
            (Outcome::Survival(survival), Outcome::Survival(censoring)) => {
                values.extend(self.survival(survival, forecast, &CensoringWeights::fit(censoring)?)?);
            }
            (Outcome::Classes(classes), _) => values.extend(self.classes(classes, forecast)?),
            (Outcome::Continuous(targets), _) => {
                values.push(("r_squared".into(), defined(r_squared(targets, &forecast.values))?))
            }
            _ => {}
        }
        Ok(values)
    }

    /// Uno's C counts the events before this time.
    pub fn truncation(&self, weights: &CensoringWeights) -> f64 {
        self.times.last().map_or(f64::INFINITY, |&last| last).min(weights.limit())
    }

    fn survival(
        &self,
        survival: &Survival,
        forecast: &Forecast,
        weights: &CensoringWeights,
    ) -> Result<Values> {
        let risk = &forecast.values;
        let mut values =
            vec![("uno_c".to_owned(), defined(uno_c(weights, survival, risk, self.truncation(weights)))?)];
        for &time in self.times {
            values.push((format!("auc_{time}"), defined(dynamic_auc(weights, survival, risk, time))?));
        }
        for (&time, column) in self.times.iter().zip(forecast.details.chunks(1)) {
            values.push((
                format!("brier_{time}"),
                with_details(column, |chances| brier(weights, survival, chances, time))?,
            ));
        }
        if self.times.len() > 1 {
            let integrated = with_details(&forecast.details, |chances| {
                integrated_brier(weights, survival, chances, self.times)
            });
            values.push(("integrated_brier".into(), integrated?));
        }
        Ok(values)
    }

    fn classes(&self, classes: &Classes, forecast: &Forecast) -> Result<Values> {
        let (truth, count) = (classes.labels(), classes.names().len());
        let predicted: Vec<usize> = forecast.values.iter().map(|&class| class as usize).collect();
        let matrix = ConfusionMatrix::new(truth, &predicted, count)?;
        let mut values = vec![
            ("accuracy", Some(matrix.accuracy())),
            ("balanced_accuracy", Some(matrix.balanced_accuracy())),
            ("macro_f1", Some(matrix.macro_f1())),
            (
                "log_loss",
                with_details(&forecast.details, |probabilities| log_loss(truth, probabilities, count))?,
            ),
        ];
        if let Some(positive) = classes.names().iter().position(|name| Some(name.as_str()) == self.positive) {
            let is_positive: Vec<bool> = truth.iter().map(|&class| class == positive).collect();
            let column = &forecast.details[positive..=positive];
            values.extend([
                (
                    "pr_auc",
                    with_details(column, |probabilities| average_precision(&is_positive, probabilities))?,
                ),
                ("recall", defined(matrix.recall(positive))?),
                ("specificity", defined(matrix.recall(1 - positive))?),
                ("f1", defined(matrix.f1(positive))?),
            ]);
        }
        Ok(values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

fn defined(value: Result<f64, MetricError>) -> Result<Option<f64>> {
    match value {
        Err(error) if error.is_undefined() => Ok(None),
        _ => Ok(Some(value?)),
    }
}

/// A metric of detail columns, which it gets row-major, if they are all known.
fn with_details(
    columns: &[Vec<f64>],
    metric: impl Fn(&[f64]) -> metrics::Result<f64>,
) -> Result<Option<f64>> {
    let rows = 0..columns.first().map_or(0, Vec::len);
    let values: Vec<f64> = rows.flat_map(|row| columns.iter().map(move |column| column[row])).collect();
    if values.iter().any(|value| value.is_nan()) { Ok(None) } else { defined(metric(&values)) }
}

/// One, three and five years where the follow-up suits them, and otherwise the quartiles of the event times.
pub(crate) fn usual_times(survival: &Survival, unit: Option<TimeUnit>) -> Vec<f64> {
    let events = survival.times().iter().zip(survival.events()).filter(|(_, event)| **event);
    let events: Vec<f64> = events.map(|(time, _)| *time).collect();
    let at = |share| quantile(&events, share).unwrap_or(0.0);
    if let Some(unit) = unit {
        let mut years =
            [1.0, 3.0, 5.0].map(|years| (years * TimeUnit::Years.days() / unit.days()).round()).to_vec();
        years.retain(|time| (at(0.05)..at(0.95)).contains(time));
        if years.len() >= 2 {
            return years;
        }
    }
    let mut quartiles = ascending(&[0.25, 0.5, 0.75].map(|share| significant(at(share), 2)));
    quartiles.retain(|&time| time > 0.0 && survival.times().iter().any(|&later| later > time));
    quartiles
}

/// The class names, of which other outcomes have none.
pub(crate) fn class_names(outcome: &Outcome) -> &[String] {
    if let Outcome::Classes(classes) = outcome { classes.names() } else { &[] }
}

/// The outcome as reports hold it.
pub fn observed(outcome: &Outcome) -> Observed {
    match outcome {
        Outcome::Survival(survival) => Observed::Survival(survival.clone()),
        Outcome::Classes(classes) => {
            Observed::Classes(classes.labels().iter().map(|&class| classes.names()[class].clone()).collect())
        }
        Outcome::Continuous(targets) => Observed::Continuous(targets.clone()),
    }
}
