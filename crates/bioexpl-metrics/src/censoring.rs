//! The censoring distribution, for inverse-probability weights.

use crate::Survival;
use crate::error::{Result, check_defined};

/// G(t), the Kaplan-Meier estimate of staying uncensored past t.
///
/// An event at the same time as a censoring counts as coming first. Past the last training time, G keeps
/// its last value.
#[derive(Debug, Clone, PartialEq)]
pub struct CensoringWeights {
    /// Each time at which G drops, and its value from then on.
    drops: Vec<(f64, f64)>,
}

impl CensoringWeights {
    /// Estimates G from the training rows.
    pub fn fit(training: &Survival) -> Result<Self> {
        check_defined(!training.is_empty(), "the censoring distribution", "there are no rows")?;
        let mut uncensored = 1.0;
        let drops = training
            .risk_sets()
            .iter()
            .filter(|tied| !tied.censored.is_empty())
            .map(|tied| {
                uncensored *= 1.0 - tied.censored.len() as f64 / (tied.at_risk - tied.events.len()) as f64;
                (tied.time, uncensored)
            })
            .collect();
        Ok(Self { drops })
    }

    /// G(`time`), censorings at that very time included.
    pub fn uncensored_at(&self, time: f64) -> f64 {
        let passed = self.drops.partition_point(|&(drop, _)| drop <= time);
        self.drops[..passed].last().map_or(1.0, |&(_, uncensored)| uncensored)
    }

    /// The time at which G reaches zero, or infinity if it never does. Weights exist strictly before it.
    pub fn limit(&self) -> f64 {
        self.drops
            .last()
            .filter(|&&(_, uncensored)| uncensored == 0.0)
            .map_or(f64::INFINITY, |&(time, _)| time)
    }

    /// The times at which `outcome` can be scored: from its first time, and before both its last time and
    /// [`limit`](Self::limit).
    pub fn horizons(&self, outcome: &Survival) -> std::ops::Range<f64> {
        let times = outcome.times().iter().copied();
        times.clone().fold(f64::INFINITY, f64::min)..times.fold(0.0, f64::max).min(self.limit())
    }
}
