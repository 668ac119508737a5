//! Ordering with ties, which every rank statistic shares.

use crate::error::{Result, check_finite};

/// Rows in ascending order of a finite value, then of their index. Only exactly equal values tie.
pub(crate) struct Ranking(Vec<(u64, usize)>);

impl Ranking {
    pub(crate) fn new(values: &[f64]) -> Self {
        // Single words sort faster than pairs. So each row's index stands in for the last bits of
        // its key, and only rows whose other bits agree are then sorted by the whole key.
        let index_bits = values.len().next_power_of_two() as u64 - 1;
        let mut words: Vec<u64> =
            values.iter().zip(0..).map(|(&value, row)| (sort_key(value) & !index_bits) | row).collect();
        words.sort_unstable();
        let rows = words.into_iter().map(|word| (word & index_bits) as usize);
        let mut keyed: Vec<_> = rows.map(|row| (sort_key(values[row]), row)).collect();
        if !keyed.is_sorted_by_key(|&(key, _)| key) {
            keyed.chunk_by_mut(|a, b| a.0 ^ b.0 <= index_bits).for_each(<[_]>::sort_unstable);
        }
        Self(keyed)
    }

    /// The rows of each distinct value, lowest value first.
    pub(crate) fn ties(
        &self,
    ) -> impl DoubleEndedIterator<Item = impl ExactSizeIterator<Item = usize> + Clone> {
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

/// An integer that orders as `value` does. Both zeros share one.
fn sort_key(value: f64) -> u64 {
    const ZERO: u64 = 1 << 63;
    let magnitude = value.abs().to_bits();
    if value < 0.0 { ZERO - magnitude } else { ZERO + magnitude }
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

/// How many genes count as the top of a ranking: 100, or a tenth of fewer than 1,000.
pub fn top_size(genes: usize) -> usize {
    genes.div_ceil(10).min(100)
}
