//! The Cox partial likelihood.

use bioexpl_metrics::{RiskSets, Survival};
use serde::{Deserialize, Serialize};

use crate::error::{LinearError, expect_length};

/// How events at one time share their risk set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ties {
    /// The `l`th of `d` tied events sees the risk set less `l / d` of the tied rows.
    #[default]
    Efron,
    /// Every tied event sees the whole risk set.
    Breslow,
}

impl Ties {
    /// The share of the tied rows' risk that has left the risk set by the `event`th of `tied` events.
    pub fn share_removed(self, event: usize, tied: usize) -> f64 {
        if self == Self::Efron { event as f64 / tied as f64 } else { 0.0 }
    }
}

/// The negative log partial likelihood, summed over events: Σ (ln Σ exp r over the risk set − r of the event).
///
/// Higher `r` means an earlier event. With no events the loss is 0. Each risk set is taken relative to its own
/// largest risk, so no finite input overflows.
///
/// ```
/// # use bioexpl_linear::{CoxLoss, Ties};
/// # use bioexpl_metrics::Survival;
/// let survival = Survival::new(vec![1.0, 2.0], vec![true, false])?;
/// let mut gradient = [0.0; 2];
/// let loss = CoxLoss::new(&survival, Ties::Efron).evaluate(&[0.0, 0.0], &mut gradient)?;
/// assert_eq!((loss, gradient), (2.0_f64.ln(), [-0.5, 0.5]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct CoxLoss {
    risk_sets: RiskSets,
    ties: Ties,
}

/// What the backward pass needs to know of one time, relative to `largest`.
struct Hazard {
    largest: f64,
    for_survivors: f64,
    for_events: f64,
}

impl CoxLoss {
    /// Sorts the rows once, for any number of evaluations.
    pub fn new(survival: &Survival, ties: Ties) -> Self {
        Self { risk_sets: survival.risk_sets(), ties }
    }

    /// Returns the loss, and sets `gradient` to its derivative with respect to `risk`. O(n).
    pub fn evaluate(&self, risk: &[f64], gradient: &mut [f64]) -> Result<f64, LinearError> {
        expect_length("the risk", risk.len(), self.risk_sets.rows())?;
        expect_length("the gradient", gradient.len(), risk.len())?;
        let rescale = |from: f64, to: f64| if from == to { 1.0 } else { (from - to).exp() };

        let mut hazards = Vec::with_capacity(self.risk_sets.iter().len());
        let (mut loss, mut product, mut largest, mut at_risk) = (0.0, 1.0_f64, f64::NEG_INFINITY, 0.0);
        for time in self.risk_sets.iter().rev() {
            let before = largest;
            largest =
                time.events.iter().chain(time.censored).fold(largest, |largest, &row| largest.max(risk[row]));
            let mut weigh = |rows: &[usize]| -> f64 {
                let weights = rows.iter().map(|&row| {
                    gradient[row] = (risk[row] - largest).exp();
                    gradient[row]
                });
                weights.sum()
            };
            let tied = weigh(time.events);
            at_risk = at_risk * rescale(before, largest) + tied + weigh(time.censored);
            let mut hazard = Hazard { largest, for_survivors: 0.0, for_events: 0.0 };
            for (event, &row) in time.events.iter().enumerate() {
                let removed = self.ties.share_removed(event, time.events.len());
                let remaining = at_risk - removed * tied;
                loss += largest - risk[row];
                // One logarithm serves many factors, each of which lies between 1 / n and n.
                product *= remaining;
                if !(1e-100..1e100).contains(&product) {
                    loss += std::mem::replace(&mut product, 1.0).ln();
                }
                let inverse = remaining.recip();
                hazard.for_survivors += inverse;
                hazard.for_events += (1.0 - removed) * inverse;
            }
            hazards.push(hazard);
        }

        let mut cumulative = 0.0;
        for (time, hazard) in self.risk_sets.iter().zip(hazards.iter().rev()) {
            cumulative *= rescale(hazard.largest, largest);
            largest = hazard.largest;
            time.events
                .iter()
                .for_each(|&row| gradient[row] = gradient[row] * (cumulative + hazard.for_events) - 1.0);
            cumulative += hazard.for_survivors;
            time.censored.iter().for_each(|&row| gradient[row] *= cumulative);
        }
        Ok(loss + product.ln())
    }
}
