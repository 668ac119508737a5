//! Survival predictions scored at fixed times, with weights for censoring.

use crate::error::{MetricError, Result, check_column, check_defined, check_parameter, check_probabilities};
use crate::{CensoringWeights, Roc, Survival};

/// Each row's state at one time.
struct Status {
    had_event: Vec<bool>,
    /// The inverse probability that the state is known; zero for a row censored by then.
    weights: Vec<f64>,
}

impl Status {
    fn at(censoring: &CensoringWeights, outcome: &Survival, time: f64) -> Result<Self> {
        check_parameter(time.is_finite(), "the time", time, "a finite number")?;
        let usable = censoring.horizons(outcome);
        check_defined(!usable.is_empty(), "a score at a fixed time", "follow-up covers no span of time")?;
        if !usable.contains(&time) {
            return Err(MetricError::Horizon { time, from: usable.start, until: usable.end });
        }
        let survivor_weight = censoring.uncensored_at(time).recip();
        let rows = outcome.times().iter().zip(outcome.events());
        let (had_event, weights) = rows
            .map(|(&end, &event)| match (end <= time, event) {
                (false, _) => (false, survivor_weight),
                (true, true) => (true, censoring.uncensored_at(end).recip()),
                (true, false) => (false, 0.0),
            })
            .unzip();
        Ok(Self { had_event, weights })
    }

    fn brier<'a>(&self, survival: impl Iterator<Item = &'a f64>) -> f64 {
        let errors = survival.zip(&self.had_event).map(|(&survival, &event)| survival - f64::from(!event));
        errors.zip(&self.weights).map(|(error, weight)| weight * error * error).sum::<f64>()
            / self.weights.len() as f64
    }
}

/// The cumulative/dynamic AUC: how often a row with an event by `time` has a higher risk than one followed
/// beyond it. Events are weighted by 1 / G at their own time, and equal risks earn half.
///
/// `time` must be within [`CensoringWeights::horizons`].
///
/// ```
/// use bioexpl_metrics::{CensoringWeights, Survival, dynamic_auc};
///
/// let outcome = Survival::new(vec![1.0, 2.0, 3.0, 4.0], vec![true, false, true, false])?;
/// let auc = dynamic_auc(&CensoringWeights::fit(&outcome)?, &outcome, &[0.9, 0.5, 0.1, 0.3], 3.5)?;
/// // The events weigh 1 and 1.5, and only the first outranks the survivor.
/// assert!((auc - 1.0 / 2.5).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn dynamic_auc(weights: &CensoringWeights, outcome: &Survival, risk: &[f64], time: f64) -> Result<f64> {
    check_column("risk", risk, outcome.len())?;
    let status = Status::at(weights, outcome, time)?;
    check_defined(
        status.had_event.contains(&true),
        "the time-dependent AUC",
        "no event occurs by that time",
    )?;
    Ok(Roc::weighted(&status.had_event, risk, |row| status.weights[row])?.auc())
}

/// The Brier score at `time`, given each row's predicted probability of surviving past it: the mean of
/// S² / G(t) for an event at t ≤ `time`, (1 - S)² / G(`time`) for a longer follow-up, and 0 for the rest.
///
/// `time` must be within [`CensoringWeights::horizons`].
///
/// ```
/// use bioexpl_metrics::{CensoringWeights, Survival, brier};
///
/// let outcome = Survival::new(vec![1.0, 4.0], vec![true, true])?;
/// let weights = CensoringWeights::fit(&outcome)?;
/// assert_eq!(brier(&weights, &outcome, &[0.5, 1.0], 2.0)?, 0.125);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn brier(weights: &CensoringWeights, outcome: &Survival, survival: &[f64], time: f64) -> Result<f64> {
    check_probabilities("predicted survival", survival, outcome.len())?;
    Ok(Status::at(weights, outcome, time)?.brier(survival.iter()))
}

/// The mean [`brier`] score from the first of the increasing `times` to the last, by the trapezoid rule.
/// `survival` is row-major, with one column per time.
pub fn integrated_brier(
    weights: &CensoringWeights,
    outcome: &Survival,
    survival: &[f64],
    times: &[f64],
) -> Result<f64> {
    check_probabilities("predicted survival", survival, outcome.len().saturating_mul(times.len()))?;
    check_defined(times.len() > 1, "the integrated Brier score", "it needs at least two times")?;
    for pair in times.windows(2) {
        check_parameter(pair[0] < pair[1], "a time", pair[1], "later than the time before it")?;
    }
    let score = |(column, &time)| {
        Ok(Status::at(weights, outcome, time)?.brier(survival.iter().skip(column).step_by(times.len())))
    };
    let scores = times.iter().enumerate().map(score).collect::<Result<Vec<f64>>>()?;
    let area: f64 =
        times.windows(2).zip(scores.windows(2)).map(|(t, s)| (t[1] - t[0]) * s[0].midpoint(s[1])).sum();
    Ok(area / (times[times.len() - 1] - times[0]))
}
