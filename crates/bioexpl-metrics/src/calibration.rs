//! Predicted against observed probabilities, in bins of about equal size.

use crate::error::{Result, check_defined, check_parameter, check_probabilities};
use crate::ranks::Ranking;
use crate::summary::Z_95;
use crate::{KaplanMeier, Survival};

/// Rows with similar predictions, and what happened to them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CalibrationBin {
    /// Number of rows.
    pub rows: usize,
    /// Their mean predicted probability.
    pub predicted: f64,
    /// The observed probability.
    pub observed: f64,
    /// Lower end of its 95% interval.
    pub low: f64,
    /// Upper end of its 95% interval.
    pub high: f64,
}

/// Sets the predicted probability of surviving past `time` against each bin's Kaplan-Meier estimate.
///
/// Bins ascend, and equal predictions share one, so there may be fewer than `bins`. A bin is left out if its
/// follow-up ends in censoring before `time`, since nothing was observed there.
pub fn survival_calibration(
    outcome: &Survival,
    survival: &[f64],
    time: f64,
    bins: usize,
) -> Result<Vec<CalibrationBin>> {
    check_probabilities("predicted survival", survival, outcome.len())?;
    check_parameter(time.is_finite(), "the time", time, "a finite number")?;
    let mut calibration = Vec::new();
    for rows in split(survival, bins)? {
        let curve = KaplanMeier::fit(&outcome.select(&rows))?;
        let (observed, low, high) =
            curve.step_at(time).map_or((1.0, 1.0, 1.0), |step| (step.survival, step.low, step.high));
        if observed == 0.0 || curve.at_risk_at(time) > 0 {
            let predicted = mean_of(survival, &rows);
            calibration.push(CalibrationBin { rows: rows.len(), predicted, observed, low, high });
        }
    }
    check_defined(!calibration.is_empty(), "calibration", "no follow-up reaches that time")?;
    Ok(calibration)
}

/// Sets the predicted probability of a class against its share of each bin, with Wilson's interval.
///
/// Bins ascend, and equal predictions share one, so there may be fewer than `bins`.
pub fn probability_calibration(
    positive: &[bool],
    probability: &[f64],
    bins: usize,
) -> Result<Vec<CalibrationBin>> {
    check_probabilities("probability", probability, positive.len())?;
    let summarise = |rows: Vec<usize>| {
        let size = rows.len() as f64;
        let observed = rows.iter().filter(|&&row| positive[row]).count() as f64 / size;
        let shrinkage = Z_95 * Z_95 / size;
        let centre = observed + shrinkage / 2.0;
        let margin = (shrinkage * (observed * (1.0 - observed) + shrinkage / 4.0)).sqrt();
        let low = ((centre - margin) / (1.0 + shrinkage)).clamp(0.0, observed);
        let high = ((centre + margin) / (1.0 + shrinkage)).clamp(observed, 1.0);
        CalibrationBin { rows: rows.len(), predicted: mean_of(probability, &rows), observed, low, high }
    };
    Ok(split(probability, bins)?.into_iter().map(summarise).collect())
}

/// The rows of each occupied bin. A row's bin follows from its average rank.
fn split(predictions: &[f64], bins: usize) -> Result<Vec<Vec<usize>>> {
    check_parameter(bins > 0, "the number of bins", bins as f64, "at least 1")?;
    check_defined(!predictions.is_empty(), "calibration", "there are no rows")?;
    let bins = bins.min(predictions.len());
    let mut members = vec![Vec::new(); bins];
    for (row, doubled_rank) in Ranking::new(predictions).doubled_ranks().into_iter().enumerate() {
        members[(doubled_rank - 1) * bins / (2 * predictions.len())].push(row);
    }
    members.retain(|rows| !rows.is_empty());
    Ok(members)
}

fn mean_of(values: &[f64], rows: &[usize]) -> f64 {
    rows.iter().map(|&row| values[row]).sum::<f64>() / rows.len() as f64
}
