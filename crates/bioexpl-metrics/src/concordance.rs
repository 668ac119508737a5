//! Harrell's and Uno's concordance indices.

use crate::error::{Result, check_column, check_defined, check_parameter};
use crate::ranks::Ranking;
use crate::{CensoringWeights, Survival};

/// The comparable pairs behind Harrell's C.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Concordance {
    /// Pairs in which the earlier event has the higher risk.
    pub concordant: u64,
    /// Pairs in which the earlier event has the lower risk.
    pub discordant: u64,
    /// Pairs with exactly equal risks.
    pub tied: u64,
}

impl Concordance {
    /// Number of comparable pairs.
    pub fn comparable(&self) -> u64 {
        self.concordant + self.discordant + self.tied
    }

    /// (concordant + tied / 2) / comparable. A value below 0.5 is returned as it is.
    pub fn index(&self) -> f64 {
        self.credit() / self.comparable() as f64
    }

    fn credit(&self) -> f64 {
        self.concordant as f64 + self.tied as f64 / 2.0
    }
}

/// Harrell's C, in O(n log n). A higher risk predicts an earlier event.
///
/// An event is compared with every row that lasts longer or is censored at the same time. Two events at one
/// time are not a pair. Risks tie only when exactly equal, as in lifelines and R.
///
/// ```
/// use bioexpl_metrics::{Survival, concordance};
///
/// let outcome = Survival::new(vec![2.0, 5.0, 9.0], vec![true, true, false])?;
/// let pairs = concordance(&outcome, &[0.9, 0.1, 0.4])?;
/// assert_eq!((pairs.concordant, pairs.discordant), (2, 1));
/// assert_eq!(pairs.index(), 2.0 / 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn concordance(outcome: &Survival, risk: &[f64]) -> Result<Concordance> {
    let mut total = Concordance::default();
    for_each_event(outcome, risk, |_, pairs| {
        total.concordant += pairs.concordant;
        total.discordant += pairs.discordant;
        total.tied += pairs.tied;
    })?;
    check_defined(total.comparable() > 0, "the C-index", "no event is followed by a longer follow-up")?;
    Ok(total)
}

/// Uno's C: Harrell's pairs, for events strictly before `truncation`, each weighted by 1 / G(t)² at the time
/// of its event. G is taken at t, not just before it, as in scikit-survival.
///
/// It is undefined if such an event falls where G is zero; truncating at [`CensoringWeights::limit`] or
/// earlier avoids that. Report the truncation time with the result.
pub fn uno_c(weights: &CensoringWeights, outcome: &Survival, risk: &[f64], truncation: f64) -> Result<f64> {
    check_parameter(truncation >= 0.0, "the truncation time", truncation, "zero or more")?;
    let (mut credit, mut comparable) = (0.0, 0.0);
    for_each_event(outcome, risk, |time, pairs| {
        if time < truncation && pairs.comparable() > 0 {
            let weight = weights.uncensored_at(time).powi(-2);
            credit += weight * pairs.credit();
            comparable += weight * pairs.comparable() as f64;
        }
    })?;
    let past_follow_up = "an event falls after the training follow-up ends; truncate earlier";
    check_defined(comparable.is_finite(), "Uno's C", past_follow_up)?;
    check_defined(comparable > 0.0, "Uno's C", "no comparable pair starts before the truncation time")?;
    Ok(credit / comparable)
}

/// Calls `visit` with each event's time and the pairs in which it comes first.
fn for_each_event(outcome: &Survival, risk: &[f64], mut visit: impl FnMut(f64, Concordance)) -> Result<()> {
    check_column("risk", risk, outcome.len())?;
    let mut levels = vec![0; risk.len()];
    for (level, tie) in Ranking::new(risk).ties().enumerate() {
        tie.for_each(|row| levels[row] = level);
    }
    let mut survivors = LevelCounts::new(risk.len());
    for tied in outcome.risk_sets().iter().rev() {
        tied.censored.iter().for_each(|&row| survivors.insert(levels[row]));
        tied.events.iter().for_each(|&row| visit(tied.time, survivors.compare(levels[row])));
        tied.events.iter().for_each(|&row| survivors.insert(levels[row]));
    }
    Ok(())
}

/// How many rows hold each level of risk, with a Fenwick tree for the count below a level.
struct LevelCounts {
    tree: Vec<u64>,
    at_level: Vec<u64>,
    total: u64,
}

impl LevelCounts {
    fn new(levels: usize) -> Self {
        Self { tree: vec![0; levels], at_level: vec![0; levels], total: 0 }
    }

    fn insert(&mut self, level: usize) {
        self.total += 1;
        self.at_level[level] += 1;
        let mut node = level;
        while let Some(count) = self.tree.get_mut(node) {
            *count += 1;
            node |= node + 1;
        }
    }

    fn compare(&self, level: usize) -> Concordance {
        let (mut lower, mut end) = (0, level);
        while end > 0 {
            lower += self.tree[end - 1];
            end &= end - 1;
        }
        let tied = self.at_level[level];
        Concordance { concordant: lower, discordant: self.total - lower - tied, tied }
    }
}
