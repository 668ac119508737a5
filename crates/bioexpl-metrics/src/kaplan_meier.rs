//! The Kaplan-Meier estimate of survival.

use crate::Survival;
use crate::error::{Result, check_defined};
use crate::summary::Z_95;

/// The curve at one distinct follow-up time. Its values hold until the next step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KaplanMeierStep {
    /// The time.
    pub time: f64,
    /// Rows followed for at least this long.
    pub at_risk: usize,
    /// Events at this time.
    pub events: usize,
    /// Censorings at this time.
    pub censored: usize,
    /// Estimated probability of surviving past this time.
    pub survival: f64,
    /// Lower end of the pointwise 95% band.
    pub low: f64,
    /// Upper end of the pointwise 95% band.
    pub high: f64,
}

/// A Kaplan-Meier curve, with pointwise 95% bands from Greenwood's variance on the log(-log) scale.
/// Where survival is 0 or 1, the band has no width.
///
/// ```
/// use bioexpl_metrics::{KaplanMeier, Survival};
///
/// let outcome = Survival::new(vec![5.0, 8.0, 12.0, 20.0], vec![true, false, true, false])?;
/// let curve = KaplanMeier::fit(&outcome)?;
/// assert_eq!(curve.survival_at(12.0), 0.375);
/// assert_eq!(curve.at_risk_at(12.0), 2);
/// assert_eq!(curve.median(), Some(12.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct KaplanMeier {
    steps: Vec<KaplanMeierStep>,
}

impl KaplanMeier {
    /// Estimates the curve from at least one row.
    pub fn fit(outcome: &Survival) -> Result<Self> {
        check_defined(!outcome.is_empty(), "the Kaplan-Meier curve", "there are no rows")?;
        let (mut survival, mut greenwood) = (1.0, 0.0);
        let steps = outcome
            .risk_sets()
            .iter()
            .map(|tied| {
                let (at_risk, events, censored) = (tied.at_risk, tied.events.len(), tied.censored.len());
                let survivors = (at_risk - events) as f64;
                survival *= survivors / at_risk as f64;
                greenwood += events as f64 / (at_risk as f64 * survivors);
                let (low, high) = log_log_band(survival, greenwood);
                KaplanMeierStep { time: tied.time, at_risk, events, censored, survival, low, high }
            })
            .collect();
        Ok(Self { steps })
    }

    /// One step per distinct time of an event or a censoring, earliest first. Survival is 1 before the first.
    pub fn steps(&self) -> &[KaplanMeierStep] {
        &self.steps
    }

    /// The last step at or before `time`.
    pub(crate) fn step_at(&self, time: f64) -> Option<&KaplanMeierStep> {
        self.steps[..self.steps.partition_point(|step| step.time <= time)].last()
    }

    /// The probability of surviving past `time`. After the end of follow-up, the last value is kept.
    pub fn survival_at(&self, time: f64) -> f64 {
        self.step_at(time).map_or(1.0, |step| step.survival)
    }

    /// Number of rows followed for at least `time`.
    pub fn at_risk_at(&self, time: f64) -> usize {
        self.steps.get(self.steps.partition_point(|step| step.time < time)).map_or(0, |step| step.at_risk)
    }

    /// The first time at which survival is one half or less, if it gets there.
    pub fn median(&self) -> Option<f64> {
        // A product that is exactly one half on paper can round to just above it.
        self.steps.iter().find(|step| step.survival <= 0.5 + 1e-12).map(|step| step.time)
    }
}

fn log_log_band(survival: f64, greenwood: f64) -> (f64, f64) {
    if survival == 0.0 || survival == 1.0 {
        return (survival, survival);
    }
    let exponent = (Z_95 * greenwood.sqrt() / -survival.ln()).exp();
    (survival.powf(exponent), survival.powf(exponent.recip()))
}
