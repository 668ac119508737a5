//! Ordering with ties, which every rank statistic shares.

use crate::error::{Result, check_finite};

/// Rows in ascending order of a finite value. Only exactly equal values tie.
pub(crate) struct Ranking(Vec<(i64, usize)>);

impl Ranking {
    pub(crate) fn new(values: &[f64]) -> Self {
        let mut keyed: Vec<_> = values.iter().map(|&value| sort_key(value)).zip(0..).collect();
        keyed.sort_unstable_by_key(|&(key, _)| key);
        Self(keyed)
    }

    /// The rows of each distinct value, lowest value first.
    pub(crate) fn ties(&self) -> impl DoubleEndedIterator<Item = impl ExactSizeIterator<Item = usize>> {
        self.0.chunk_by(|a, b| a.0 == b.0).map(|tie| tie.iter().map(|&(_, row)| row))
    }

    /// Twice each row's average rank, which is always a whole number.
    pub(crate) fn doubled_ranks(&self) -> Vec<usize> {
        let mut doubled = vec![0; self.0.len()];
        let mut below = 0;
        for tie in self.ties() {
            let size = tie.len();
            tie.for_each(|row| doubled[row] = 2 * below + size + 1);
            below += size;
        }
        doubled
    }
}

/// An integer that orders as `value` does, and sorts faster. Both zeros map to 0.
fn sort_key(value: f64) -> i64 {
    let magnitude = value.abs().to_bits() as i64;
    if value < 0.0 { -magnitude } else { magnitude }
}

/// Ranks from 1 for the lowest value. Equal values share their average rank.
///
/// ```
/// assert_eq!(bioexpl_metrics::ranks(&[7.0, -1.0, 7.0])?, [2.5, 1.0, 2.5]);
/// # Ok::<(), bioexpl_metrics::MetricError>(())
/// ```
pub fn ranks(values: &[f64]) -> Result<Vec<f64>> {
    check_finite("value", values)?;
    Ok(Ranking::new(values).doubled_ranks().into_iter().map(|doubled| doubled as f64 / 2.0).collect())
}
