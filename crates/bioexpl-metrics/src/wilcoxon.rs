//! Wilcoxon's signed-rank and rank-sum tests.
//!
//! Ranks are doubled throughout, so that the average ranks of ties are whole numbers.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::{Result, check_defined, check_finite, check_limit};
use crate::ranks::Ranking;

// Exact distributions take time in the third and fourth power of these.
const MAX_EXACT_DIFFERENCES: usize = 500;
const MAX_EXACT_POOLED: usize = 120;

/// How a rank test gets its p-value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RankMethod {
    /// `Exact` within the test's limit, and `NormalWithContinuity` past it.
    #[default]
    Auto,
    /// The permutation distribution of the observed ranks, ties included.
    Exact,
    /// The normal approximation, with the variance corrected for ties.
    Normal,
    /// The same, with the statistic moved half a rank towards its mean.
    NormalWithContinuity,
}

impl RankMethod {
    fn resolve(self, size: usize, limit: usize) -> Result<Self> {
        match self {
            Self::Auto if size <= limit => Ok(Self::Exact),
            Self::Auto => Ok(Self::NormalWithContinuity),
            Self::Exact => check_limit("values in an exact rank test", size, limit).map(|()| self),
            Self::Normal | Self::NormalWithContinuity => Ok(self),
        }
    }
}

/// The outcome of a rank test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankTest {
    /// For [`signed_rank`], the rank sum of the positive differences. For [`rank_sum`], Mann and Whitney's U:
    /// the pairs in which the first sample is higher, with half for a tie.
    pub statistic: f64,
    /// The two-sided p-value: twice the smaller tail, and at most 1.
    pub p: f64,
    /// The method used; never `Auto`.
    pub method: RankMethod,
}

/// Wilcoxon's signed-rank test of paired differences, such as two models' scores on the same folds.
///
/// Zeros are dropped; if nothing is left, p is 1. The exact method takes up to 500 other differences.
/// Five differences or fewer can never reach p < 0.05.
///
/// ```
/// use bioexpl_metrics::{RankMethod, signed_rank};
///
/// assert_eq!(signed_rank(&[0.01, 0.02, 0.03, 0.04, 0.05], RankMethod::Auto)?.p, 0.0625);
/// # Ok::<(), bioexpl_metrics::MetricError>(())
/// ```
pub fn signed_rank(differences: &[f64], method: RankMethod) -> Result<RankTest> {
    check_finite("difference", differences)?;
    check_defined(!differences.is_empty(), "the signed-rank test", "there are no pairs")?;
    let (sizes, positive): (Vec<f64>, Vec<bool>) =
        differences.iter().filter(|&&value| value != 0.0).map(|&value| (value.abs(), value > 0.0)).unzip();
    let method = method.resolve(sizes.len(), MAX_EXACT_DIFFERENCES)?;
    let ranks = Ranking::new(&sizes).doubled_ranks();
    let total: usize = ranks.iter().sum();
    let observed: usize = ranks.iter().zip(positive).filter(|&(_, up)| up).map(|(rank, _)| rank).sum();
    let tail = if method == RankMethod::Exact {
        sign_flip_tail(&ranks, observed.min(total - observed))
    } else {
        let variance = ranks.iter().map(|&rank| (rank as f64).powi(2)).sum::<f64>() / 4.0;
        normal_tail(observed as f64 - total as f64 / 2.0, variance, method)
    };
    Ok(RankTest { statistic: observed as f64 / 2.0, p: (2.0 * tail).min(1.0), method })
}

/// Wilcoxon's rank-sum (Mann-Whitney) test of two independent samples. Scores from shared folds are paired,
/// and call for [`signed_rank`]. The exact method takes up to 120 values in all.
pub fn rank_sum(first: &[f64], second: &[f64], method: RankMethod) -> Result<RankTest> {
    check_finite("the first sample", first)?;
    check_finite("the second sample", second)?;
    check_defined(!first.is_empty() && !second.is_empty(), "the rank-sum test", "a sample is empty")?;
    let ranks = Ranking::new(&[first, second].concat()).doubled_ranks();
    let method = method.resolve(ranks.len(), MAX_EXACT_POOLED)?;
    let (first_ranks, second_ranks) = ranks.split_at(first.len());
    let observed: usize = first_ranks.iter().sum();
    let tail = if method == RankMethod::Exact {
        subset_tail(&ranks, if first.len() <= second.len() { first_ranks } else { second_ranks })
    } else {
        let (m, n, pooled) = (first.len() as f64, second.len() as f64, ranks.len() as f64);
        let squares: f64 = ranks.iter().map(|&rank| (rank as f64 - (pooled + 1.0)).powi(2)).sum();
        normal_tail(observed as f64 - m * (pooled + 1.0), m * n * squares / (pooled * (pooled - 1.0)), method)
    };
    let statistic = (observed - first.len() * (first.len() + 1)) as f64 / 2.0;
    Ok(RankTest { statistic, p: (2.0 * tail).min(1.0), method })
}

/// The chance that the ranks kept by fair coin flips sum to at most `bound`.
fn sign_flip_tail(ranks: &[usize], bound: usize) -> f64 {
    let mut ways = vec![0.0; bound + 1];
    ways[0] = 1.0;
    for &rank in ranks {
        for sum in (rank..=bound).rev() {
            ways[sum] += ways[sum - rank];
        }
    }
    ways.iter().sum::<f64>() * 0.5_f64.powi(ranks.len() as i32)
}

/// The smaller tail, at the sum of `sample`, of the sums of all subsets of `ranks` of its size.
fn subset_tail(ranks: &[usize], sample: &[usize]) -> f64 {
    let mut ways = vec![vec![0.0; 2 * ranks.len() * sample.len() + 1]; sample.len() + 1];
    ways[0][0] = 1.0;
    for &rank in ranks {
        for size in (1..=sample.len()).rev() {
            let (smaller, larger) = ways.split_at_mut(size);
            larger[0][rank..].iter_mut().zip(&smaller[size - 1]).for_each(|(with, without)| *with += without);
        }
    }
    let (ways, observed) = (&ways[sample.len()], sample.iter().sum::<usize>());
    let count = |ways: &[f64]| ways.iter().sum::<f64>();
    count(&ways[..=observed]).min(count(&ways[observed..])) / count(ways)
}

fn normal_tail(deviation: f64, variance: f64, method: RankMethod) -> f64 {
    let distance = deviation.abs() - f64::from(method == RankMethod::NormalWithContinuity);
    if distance > 0.0 { Normal::standard().sf(distance / variance.sqrt()) } else { 0.5 }
}
