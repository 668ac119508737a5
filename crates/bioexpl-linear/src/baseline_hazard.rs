//! From log risk to survival probability.

use bioexpl_metrics::Survival;
use serde::{Deserialize, Serialize};

use crate::error::{LinearError, expect_length};

/// Breslow's cumulative hazard H at a log risk of 0, so that S(t | r) = exp(−H(t) exp r).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BaselineHazard {
    /// Each event time, with the cumulative hazard from then on.
    steps: Vec<(f64, f64)>,
    last_follow_up: f64,
}

impl BaselineHazard {
    /// Estimates it from samples and their log risks, which should come from models that did not see them.
    pub fn estimate(survival: &Survival, risk: &[f64]) -> Result<Self, LinearError> {
        expect_length("the risk", risk.len(), survival.len())?;
        let mut steps = Vec::new();
        let mut at_risk = 0.0;
        for time in survival.risk_sets().iter().rev() {
            at_risk +=
                time.events.iter().chain(time.censored).map(|&row| relative_hazard(risk[row])).sum::<f64>();
            if !time.events.is_empty() {
                steps.push((time.time, time.events.len() as f64 / at_risk));
            }
        }
        steps.reverse();
        (1..steps.len()).for_each(|step| steps[step].1 += steps[step - 1].1);
        Ok(Self { steps, last_follow_up: survival.times().iter().copied().fold(0.0, f64::max) })
    }

    /// The longest follow-up in the data. Past it, nothing is known.
    pub fn last_follow_up(&self) -> f64 {
        self.last_follow_up
    }

    /// The probability of being free of the event after `time`.
    pub fn survival(&self, time: f64, risk: f64) -> f64 {
        let passed = &self.steps[..self.steps.partition_point(|step| step.0 <= time)];
        (-passed.last().map_or(0.0, |step| step.1) * relative_hazard(risk)).exp()
    }
}

/// Bounded, so that sums and products of it stay finite.
fn relative_hazard(risk: f64) -> f64 {
    risk.clamp(-300.0, 300.0).exp()
}
