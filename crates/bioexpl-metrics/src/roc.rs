//! A score for one class against the rest, at every threshold.

use crate::error::{Result, check_column, check_defined};
use crate::ranks::Ranking;

/// What happens when scores at or above a threshold are called positive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RocPoint {
    /// The lowest score called positive.
    pub threshold: f64,
    /// The share of negative rows called positive.
    pub false_positive_rate: f64,
    /// The share of positive rows called positive, or recall.
    pub true_positive_rate: f64,
    /// The share of positive calls that are right; 1 where there are none.
    pub precision: f64,
}

/// The ROC and precision-recall curves. A higher score predicts the positive class.
///
/// ```
/// let roc = bioexpl_metrics::Roc::new(&[false, false, true, true], &[1.0, 2.0, 4.0, 8.0])?;
/// assert_eq!(roc.auc(), 1.0);
/// assert_eq!(roc.best_threshold(), 3.0);
/// # Ok::<(), bioexpl_metrics::MetricError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Roc {
    points: Vec<RocPoint>,
}

impl Roc {
    /// Traces the curves. Both classes must occur.
    pub fn new(positive: &[bool], scores: &[f64]) -> Result<Self> {
        Self::weighted(positive, scores, |_| 1.0)
    }

    pub(crate) fn weighted(positive: &[bool], scores: &[f64], weight: impl Fn(usize) -> f64) -> Result<Self> {
        check_column("score", scores, positive.len())?;
        let (mut threshold, mut hits, mut misses) = (f64::INFINITY, 0.0, 0.0);
        let mut totals = vec![(threshold, hits, misses)];
        for tie in Ranking::new(scores).ties().rev() {
            for row in tie {
                threshold = scores[row];
                *(if positive[row] { &mut hits } else { &mut misses }) += weight(row);
            }
            totals.push((threshold, hits, misses));
        }
        check_defined(hits > 0.0 && misses > 0.0, "the ROC curve", "it needs rows of both classes")?;
        let point = |(threshold, right, wrong): (f64, f64, f64)| RocPoint {
            threshold,
            false_positive_rate: wrong / misses,
            true_positive_rate: right / hits,
            precision: if wrong > 0.0 { right / (right + wrong) } else { 1.0 },
        };
        Ok(Self { points: totals.into_iter().map(point).collect() })
    }

    /// The origin, with an infinite threshold, then one point per distinct score from the highest down.
    pub fn points(&self) -> &[RocPoint] {
        &self.points
    }

    /// The area under the ROC curve: how often a positive row outscores a negative one. Ties earn half.
    pub fn auc(&self) -> f64 {
        let trapezoid = |[from, to]: &[RocPoint; 2]| {
            (to.false_positive_rate - from.false_positive_rate)
                * from.true_positive_rate.midpoint(to.true_positive_rate)
        };
        self.points.array_windows().map(trapezoid).sum()
    }

    /// PR-AUC as average precision: each gain in recall times the precision there, without interpolation.
    pub fn average_precision(&self) -> f64 {
        let step =
            |[from, to]: &[RocPoint; 2]| (to.true_positive_rate - from.true_positive_rate) * to.precision;
        self.points.array_windows().map(step).sum()
    }

    /// The threshold with the best balanced accuracy, when scores at or above it are called positive.
    /// It lies midway between two neighbouring scores, or at the lowest if no split beats chance.
    /// Of equally good thresholds, the lowest is returned.
    pub fn best_threshold(&self) -> f64 {
        let youden = |point: &RocPoint| point.true_positive_rate - point.false_positive_rate;
        let best = self.points.iter().map(youden).fold(0.0, f64::max);
        // Equally good points can differ by rounding.
        let index = self.points.iter().rposition(|point| youden(point) >= best - 1e-14).unwrap_or(0);
        let called = self.points[index].threshold;
        self.points
            .get(index + 1)
            .map_or(called, |below| called.midpoint(below.threshold).max(below.threshold.next_up()))
    }
}

/// The area under the ROC curve; see [`Roc::auc`].
pub fn auc(positive: &[bool], scores: &[f64]) -> Result<f64> {
    Ok(Roc::new(positive, scores)?.auc())
}

/// The area under the precision-recall curve; see [`Roc::average_precision`].
pub fn average_precision(positive: &[bool], scores: &[f64]) -> Result<f64> {
    Ok(Roc::new(positive, scores)?.average_precision())
}
