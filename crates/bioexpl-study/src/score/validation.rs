//! Scoring a table of predictions from any source.

use bioexpl_data::{Outcome, Seed, TimeUnit};
use bioexpl_metrics::{CensoringWeights, Survival};
use bioexpl_report::{MetricRow, NoteRow, Validation};
use rayon::prelude::*;

use super::{HazardRatio, Sampled, Scorecard, class_names, observed, resamples, standardised};
use crate::error::{Result, require};
use crate::settings::{ascending, positive_by_name, positive_class};
use crate::{Forecast, Machine, StudyError};

/// The columns of a table of predictions, as text, with a cell for each sample.
struct Columns<'a> {
    samples: &'a [String],
    columns: &'a [(String, Vec<String>)],
}

/// Scores predictions against what happened, with intervals from a bootstrap over the groups, or else the samples.
///
/// `columns` needs `prediction`: log risk, a class or the probability of the positive one, or the target. It may
/// have `survival_T`, `time_unit`, `probability_CLASS` and `risk_group`.
/// `times` defaults to those of the `survival_T` columns.
pub fn validate(
    (samples, groups): (&[String], Option<&[String]>),
    (outcome, time_unit): (&Outcome, Option<TimeUnit>),
    columns: &[(String, Vec<String>)],
    times: &[f64],
    positive: Option<&str>,
    machine: &Machine,
) -> Result<Validation> {
    if columns.iter().any(|(_, cells)| cells.len() != samples.len())
        || outcome.len() != samples.len()
        || groups.is_some_and(|groups| groups.len() != samples.len())
    {
        return Err(StudyError::Predictions(
            "the columns, the groups and the outcome differ in length".into(),
        ));
    }
    let table = Columns { samples, columns };
    let mut notes = Vec::new();
    let mut note = |note: String| notes.push(NoteRow { subject: "metrics".into(), count: None, note });
    let (converted, time_unit) = match (outcome, time_unit, table.time_unit()?) {
        (Outcome::Survival(survival), Some(from), Some(to)) if from != to => {
            note(format!("follow-up was converted from {} to the predictions' {}", from.name(), to.name()));
            let times = survival.times().iter().map(|time| time * from.days() / to.days()).collect();
            let survival = Survival::new(times, survival.events().to_vec());
            (
                Some(Outcome::Survival(
                    survival.map_err(|error| StudyError::Predictions(error.to_string()))?,
                )),
                Some(to),
            )
        }
        (_, None, Some(unit)) => {
            note(format!(
                "follow-up is taken to be in the predictions' {}; --time-unit says otherwise",
                unit.name()
            ));
            (None, Some(unit))
        }
        _ => (None, time_unit),
    };
    let outcome = converted.as_ref().unwrap_or(outcome);
    let (chosen, positive) = (positive.is_some(), positive_class(outcome, positive)?);
    let is_survival = matches!(outcome, Outcome::Survival(_));
    require(is_survival || times.is_empty(), "--times", "it needs a survival outcome")?;
    require(times.iter().all(|time| time.is_finite()), "--times", "each must be a number")?;
    let given: Vec<f64> = table.survival_columns().map(|(time, _)| time).filter(|_| is_survival).collect();
    let times = ascending(if times.is_empty() { &given } else { times });
    let forecast = table.forecast(outcome, &times, positive.as_deref(), chosen)?;
    let scorecard = Scorecard { times: &times, positive: positive.as_deref() };

    let values = scorecard.score(outcome, &forecast, outcome)?;
    let on_resample = |rows: Vec<usize>| {
        let outcome = outcome.select(&rows);
        scorecard.score(&outcome, &forecast.select(&rows), &outcome)
    };
    let groups = groups.map(Vec::from_iter);
    let resampled = || resamples(samples.len(), groups, Seed(0)).map(on_resample).collect::<Result<Vec<_>>>();
    let resampled = machine.pool()?.install(resampled)?;
    let row = |(index, (metric, value)): (usize, (String, Option<f64>))| {
        let sampled = Sampled {
            folds: vec![value],
            resamples: resampled.iter().map(|values| values[index].1).collect(),
        };
        let (low, high) =
            sampled.estimate(0.0).map_or((None, None), |estimate| (estimate.low, estimate.high));
        MetricRow { metric, value, low, high }
    };
    let mut metrics: Vec<MetricRow> = values.into_iter().enumerate().map(row).collect();

    let known = |column: &Vec<f64>| !column.iter().any(|value| value.is_nan());
    if !forecast.details.iter().any(known) {
        metrics.retain(|row| row.value.is_some() || !row.metric.contains("brier"));
    }
    let high_risk = table.risk_groups()?.filter(|_| is_survival);
    if let Outcome::Survival(survival) = outcome {
        let weights = CensoringWeights::fit(survival)?;
        let (usable, truncation) = (weights.horizons(survival), scorecard.truncation(&weights));
        note(if truncation.is_finite() {
            format!("Uno's C is truncated at {truncation}")
        } else {
            "Uno's C is not truncated".into()
        });
        for time in times.iter().filter(|time| !usable.contains(time)) {
            note(format!(
                "time {time} is not estimable; usable times are from {} to below {}",
                usable.start, usable.end
            ));
        }
        let groups = high_risk.as_ref().map(|groups| groups.iter().map(|&high| f64::from(high)).collect());
        let scores = [
            ("hazard_ratio_per_sd", Some(standardised(&forecast.values))),
            ("hazard_ratio_high_vs_low", groups),
        ];
        for (metric, score) in scores.into_iter().filter_map(|(metric, score)| Some((metric.into(), score?)))
        {
            let ratio = HazardRatio::of(&score, None, survival);
            let (value, low, high) =
                (ratio.map(|ratio| ratio.ratio), ratio.map(|ratio| ratio.low), ratio.map(|ratio| ratio.high));
            metrics.push(MetricRow { metric, value, low, high });
        }
    }
    positive
        .iter()
        .for_each(|class| note(format!("the positive class is {class:?}; --positive changes that")));

    let classes = class_names(outcome);
    let named = Forecast::detail_columns(classes, &times).into_iter().zip(forecast.details);
    let (detail_columns, details) = named.filter(|(_, column)| known(column)).unzip();
    let forecast = Forecast { details, ..forecast };
    Ok(Validation {
        observed: observed(outcome),
        predictions: (0..samples.len()).map(|row| forecast.prediction(row, classes)).collect(),
        high_risk,
        detail_columns,
        details: (0..samples.len()).map(|row| forecast.details_of(row)).collect(),
        metrics,
        time_unit: time_unit.map(|unit| unit.name().to_owned()),
        positive,
        notes,
    })
}

impl Columns<'_> {
    fn find(&self, name: &str) -> Option<&(String, Vec<String>)> {
        let exact = self.columns.iter().find(|(own, _)| own == name);
        exact.or_else(|| self.columns.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)))
    }

    fn survival_columns(&self) -> impl Iterator<Item = (f64, &(String, Vec<String>))> {
        let time = |name: &str| {
            name.to_lowercase().strip_prefix("survival_")?.parse().ok().filter(|time: &f64| time.is_finite())
        };
        self.columns.iter().filter_map(move |column| Some((time(&column.0)?, column)))
    }

    fn parse<T>(
        &self,
        (name, cells): &(String, Vec<String>),
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let refuse = |cell, sample| {
            StudyError::Predictions(format!(
                "sample {sample:?} has {cell:?} under {name:?}; it must be {wanted}"
            ))
        };
        cells
            .iter()
            .zip(self.samples)
            .map(|(cell, sample)| read(cell.trim()).ok_or_else(|| refuse(cell, sample)))
            .collect()
    }

    /// NaN throughout if the column is absent or holds no value.
    fn probabilities(&self, column: Option<&(String, Vec<String>)>) -> Result<Vec<f64>> {
        match column.filter(|(_, cells)| cells.iter().any(|cell| !matches!(cell.as_str(), "" | "NA"))) {
            Some(column) => self.parse(column, "a probability, from 0 to 1", probability),
            None => Ok(vec![f64::NAN; self.samples.len()]),
        }
    }

    fn time_unit(&self) -> Result<Option<TimeUnit>> {
        let Some(column) = self.find("time_unit") else { return Ok(None) };
        let read = |cell: &str| {
            let unit = [TimeUnit::Days, TimeUnit::Months, TimeUnit::Years]
                .into_iter()
                .find(|unit| unit.name().eq_ignore_ascii_case(cell));
            unit.filter(|_| cell == column.1[0].trim())
        };
        Ok(self.parse(column, "days, months or years, the same for all", read)?.pop())
    }

    fn risk_groups(&self) -> Result<Option<Vec<bool>>> {
        let read = |cell: &str| {
            ["low", "high"].iter().position(|group| group.eq_ignore_ascii_case(cell)).map(|at| at == 1)
        };
        self.find("risk_group").map(|column| self.parse(column, "high or low", read)).transpose()
    }

    /// `chosen` says whether the user named the `positive` class.
    fn forecast(
        &self,
        outcome: &Outcome,
        times: &[f64],
        positive: Option<&str>,
        chosen: bool,
    ) -> Result<Forecast> {
        let Some(column) = self.find("prediction") else {
            let names: Vec<&str> = self.columns.iter().take(10).map(|(name, _)| name.as_str()).collect();
            return Err(StudyError::Predictions(format!(
                "no column is called \"prediction\"; there are {names:?}"
            )));
        };
        let classes = class_names(outcome);
        if classes.is_empty() {
            let values = self.parse(column, "a number", |cell| {
                cell.parse().ok().filter(|value: &f64| value.is_finite())
            })?;
            let at = |&time: &f64| {
                self.probabilities(
                    self.survival_columns().find(|(own, _)| *own == time).map(|(_, column)| column),
                )
            };
            return Ok(Forecast { values, details: times.iter().map(at).collect::<Result<_>>()? });
        }

        let of_class = |name: &String| self.probabilities(self.find(&format!("probability_{name}")));
        let mut details: Vec<Vec<f64>> = classes.iter().map(of_class).collect::<Result<_>>()?;
        let class = |cell: &str| {
            let exact = classes.iter().position(|name| name == cell);
            exact
                .or_else(|| classes.iter().position(|name| name.eq_ignore_ascii_case(cell)))
                .map(|class| class as f64)
        };
        let wanted = format!(
            "one of the classes {:?}, or for two the probability of the positive one",
            &classes[..classes.len().min(10)]
        );
        let positive = classes.iter().position(|name| Some(name.as_str()) == positive);
        let values = match (self.parse(column, &wanted, class), positive) {
            (Err(_), Some(positive)) if column.1.iter().all(|cell| probability(cell).is_some()) => {
                let cause = format!(
                    "say whether the predictions are the probability of {:?} or of {:?}",
                    classes[0], classes[1]
                );
                require(chosen || positive_by_name(classes).is_some(), "--positive", cause)?;
                details[positive] = self.probabilities(Some(column))?;
                details[positive]
                    .iter()
                    .map(|&chance| if chance >= 0.5 { positive } else { 1 - positive } as f64)
                    .collect()
            }
            (values, _) => values?,
        };
        if let [first, second] = &mut details[..] {
            for (first, second) in first.iter_mut().zip(second) {
                *first = if first.is_nan() { 1.0 - *second } else { *first };
                *second = if second.is_nan() { 1.0 - *first } else { *second };
            }
        }
        Ok(Forecast { values, details })
    }
}

fn probability(cell: &str) -> Option<f64> {
    cell.trim().parse().ok().filter(|value| (0.0..=1.0).contains(value))
}
