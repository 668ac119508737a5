//! The Cox partial likelihood.

use bioexpl_metrics::Survival;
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
/// Higher `r` means an earlier event. With no events the loss is 0. Each risk set is taken relative to a risk
/// near its own largest, so no finite input overflows.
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
    /// The rows, latest first, and at one time the censored before the events. Every risk set is a prefix of this.
    order: Vec<usize>,
    terms: Vec<CoxTerm>,
}

/// One event's share of a [`CoxLoss`], in terms of prefixes of its order.
///
/// Its risk set weighs (1 − `removed`) times the first `with_tied` rows, plus `removed` times the first `without_tied`.
#[derive(Debug, Clone, Copy)]
struct CoxTerm {
    /// The row with the event.
    row: usize,
    /// The number of rows at risk.
    with_tied: usize,
    /// The same without the events of this time.
    without_tied: usize,
    /// See [`Ties::share_removed`].
    removed: f64,
}

/// The summed risk of the first rows of the order, as `sum` times exp(`reference`).
#[derive(Clone, Copy)]
struct Prefix {
    sum: f64,
    reference: f64,
    /// The loss's derivative in `sum`.
    slope: f64,
}

/// A new reference is taken only for a risk this far above the last, so most inputs need just one.
const HEADROOM: f64 = 100.0;

impl CoxLoss {
    /// Sorts the rows once, for any number of evaluations.
    pub fn new(survival: &Survival, ties: Ties) -> Self {
        let mut order = Vec::with_capacity(survival.len());
        let mut terms = Vec::with_capacity(survival.event_count());
        for time in survival.risk_sets().iter().rev() {
            time.censored.iter().for_each(|&row| order.push(row));
            let without_tied = order.len();
            for (event, &row) in time.events.iter().enumerate() {
                let removed = ties.share_removed(event, time.events.len());
                terms.push(CoxTerm { row, with_tied: time.at_risk, without_tied, removed });
                order.push(row);
            }
        }
        Self { order, terms }
    }

    /// Returns the loss, and sets `gradient` to its derivative with respect to `risk`. O(n).
    pub fn evaluate(&self, risk: &[f64], gradient: &mut [f64]) -> Result<f64, LinearError> {
        expect_length("the risk", risk.len(), self.order.len())?;
        expect_length("the gradient", gradient.len(), risk.len())?;
        let rescale = |from: f64, to: f64| if from == to { 1.0 } else { (from - to).exp() };

        let mut prefix = Prefix { sum: 0.0, reference: f64::NEG_INFINITY, slope: 0.0 };
        let mut prefixes = Vec::with_capacity(risk.len() + 1);
        prefixes.push(prefix);
        for &row in &self.order {
            if risk[row] - prefix.reference > HEADROOM {
                (prefix.sum, prefix.reference) =
                    (prefix.sum * rescale(prefix.reference, risk[row]), risk[row]);
            }
            gradient[row] = (risk[row] - prefix.reference).exp();
            prefix.sum += gradient[row];
            prefixes.push(prefix);
        }

        let (mut loss, mut product) = (0.0, 1.0_f64);
        for &CoxTerm { row, with_tied, without_tied, removed } in &self.terms {
            let (with, without) = (prefixes[with_tied], prefixes[without_tied]);
            let share_without = removed * rescale(without.reference, with.reference);
            let remaining = (1.0 - removed) * with.sum + share_without * without.sum;
            loss += with.reference - risk[row];
            // One logarithm serves many factors, each of which lies between 1 / n and n exp(HEADROOM).
            product *= remaining;
            if !(1e-200..1e200).contains(&product) {
                loss += std::mem::replace(&mut product, 1.0).ln();
            }
            let inverse = remaining.recip();
            prefixes[with_tied].slope += (1.0 - removed) * inverse;
            prefixes[without_tied].slope += share_without * inverse;
        }

        let (mut slope, mut reference) = (0.0, prefix.reference);
        for (&row, prefix) in self.order.iter().zip(&prefixes[1..]).rev() {
            if prefix.reference != reference {
                (slope, reference) = (slope * rescale(prefix.reference, reference), prefix.reference);
            }
            slope += prefix.slope;
            gradient[row] *= slope;
        }
        self.terms.iter().for_each(|term| gradient[term.row] -= 1.0);
        Ok(loss + product.ln())
    }
}
