//! Harrell's and Uno's concordance indices.

use crate::error::{Result, check_column, check_defined, check_limit, check_parameter};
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
///
/// ```
/// use bioexpl_metrics::{CensoringWeights, Survival, uno_c};
///
/// let outcome = Survival::new(vec![1.0, 2.0, 3.0, 4.0], vec![true, false, true, false])?;
/// let c = uno_c(&CensoringWeights::fit(&outcome)?, &outcome, &[0.9, 0.5, 0.1, 0.3], 3.5)?;
/// // Three concordant pairs of weight 1, and a discordant one where G is 2/3.
/// assert!((c - 3.0 / (3.0 + 2.25)).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    check_limit("rows", risk.len(), i32::MAX as usize)?;
    let mut survivors = Survivors::new(risk);
    for tied in outcome.risk_sets().iter().rev() {
        tied.censored.iter().for_each(|&row| survivors.insert(row));
        tied.events.iter().for_each(|&row| visit(tied.time, survivors.compare(row)));
        tied.events.iter().for_each(|&row| survivors.insert(row));
    }
    Ok(())
}

/// A growing set of rows that can count its members below any row's risk.
///
/// Each row owns one bit, in order of risk. A tree of running totals over whole words is small enough to stay
/// in the cache, and has a fixed depth, so walking it costs no mispredicted branch.
struct Survivors {
    places: Vec<Place>,
    words: Vec<u64>,
    /// Per level, the members that come before each node within its group of `FAN` nodes.
    levels: Vec<Vec<[u32; FAN]>>,
    total: u64,
}

const FAN: usize = 16;

/// A row's own bit, and the span of bits that share its risk.
#[derive(Clone, Copy, Default)]
struct Place {
    bit: u32,
    first_tied: u32,
    past_tied: u32,
}

impl Survivors {
    fn new(risk: &[f64]) -> Self {
        let mut places = vec![Place::default(); risk.len()];
        let mut past_tied = 0;
        for tie in Ranking::new(risk).ties() {
            let first_tied = past_tied;
            past_tied += tie.len() as u32;
            tie.zip(first_tied..).for_each(|(row, bit)| places[row] = Place { bit, first_tied, past_tied });
        }
        let words = vec![0; risk.len() / 64 + 1];
        let (mut levels, mut nodes) = (Vec::new(), words.len());
        while nodes > 1 {
            nodes = nodes.div_ceil(FAN);
            levels.push(vec![[0; FAN]; nodes]);
        }
        Self { places, words, levels, total: 0 }
    }

    fn insert(&mut self, row: usize) {
        let bit = self.places[row].bit;
        let mut node = bit as usize / 64;
        self.words[node] |= 1 << (bit % 64);
        for level in &mut self.levels {
            for (sibling, before) in level[node / FAN].iter_mut().enumerate() {
                *before += u32::from(sibling as u32 > (node % FAN) as u32);
            }
            node /= FAN;
        }
        self.total += 1;
    }

    fn count_before(&self, bit: u32) -> u64 {
        let mut node = bit as usize / 64;
        let mut count = (self.words[node] & ((1 << (bit % 64)) - 1)).count_ones();
        for level in &self.levels {
            count += level[node / FAN][node % FAN];
            node /= FAN;
        }
        count.into()
    }

    /// The pairs that `row` forms with every member, if its event comes first.
    fn compare(&self, row: usize) -> Concordance {
        let place = self.places[row];
        let (lower, not_higher) = (self.count_before(place.first_tied), self.count_before(place.past_tied));
        Concordance { concordant: lower, discordant: self.total - not_higher, tied: not_higher - lower }
    }
}
