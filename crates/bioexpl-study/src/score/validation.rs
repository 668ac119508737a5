//! Scoring a table of predictions from any source.

use bioexpl_data::{Outcome, Seed, TimeUnit};
use bioexpl_metrics::{CensoringWeights, Survival};
use bioexpl_report::{MetricRow, NoteRow, Validation};
use rayon::prelude::*;

use super::columns::Columns;
use super::{HazardRatio, Sampled, Scorecard, class_names, observed, resamples, standardised};
use crate::error::{Result, require};
use crate::positive::positive_class;
use crate::settings::ascending;
use crate::{Forecast, Machine, StudyError};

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
        (Outcome::Survival(_), None, Some(unit)) if table.survival_columns().next().is_some() => {
            let cause =
                format!("the predictions are in {}, and the outcome does not say its unit", unit.name());
            return Err(StudyError::Setting { flag: "--time-unit", cause });
        }
        _ => (None, time_unit),
    };
    let outcome = converted.as_ref().unwrap_or(outcome);
    let (chosen, positive) = (positive.is_some(), positive_class(outcome, positive)?);
    let is_survival = matches!(outcome, Outcome::Survival(_));
    table.check_kind(outcome)?;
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
