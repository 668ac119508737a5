//! Scores of predicted classes.

use crate::error::{Result, check_classes, check_defined, check_length, check_limit};
use crate::mean;

/// Bounds the matrix, whose size is the square of this.
const MAX_CLASSES: usize = 4096;

/// Counts of rows by true and predicted class. Macro averages follow scikit-learn's.
///
/// ```
/// let matrix = bioexpl_metrics::ConfusionMatrix::new(&[0, 0, 0, 1], &[0, 0, 0, 0], 2)?;
/// assert_eq!(matrix.accuracy(), 0.75);
/// assert_eq!(matrix.balanced_accuracy(), 0.5);
/// assert_eq!(matrix.recall(1)?, 0.0);
/// # Ok::<(), bioexpl_metrics::MetricError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfusionMatrix {
    counts: Vec<Vec<usize>>,
}

impl ConfusionMatrix {
    /// Counts at least one row. Classes are numbered from 0, and there may be up to 4,096.
    pub fn new(truth: &[usize], predicted: &[usize], classes: usize) -> Result<Self> {
        check_limit("classes", classes, MAX_CLASSES)?;
        check_length("predicted class", predicted.len(), truth.len())?;
        check_classes("class", truth, classes)?;
        check_classes("predicted class", predicted, classes)?;
        check_defined(!truth.is_empty(), "the confusion matrix", "there are no rows")?;
        let mut counts = vec![vec![0; classes]; classes];
        truth.iter().zip(predicted).for_each(|(&truth, &predicted)| counts[truth][predicted] += 1);
        Ok(Self { counts })
    }

    /// Number of classes.
    pub fn classes(&self) -> usize {
        self.counts.len()
    }

    /// Rows of class `truth` that were given class `predicted`.
    pub fn count(&self, truth: usize, predicted: usize) -> usize {
        self.counts.get(truth).and_then(|row| row.get(predicted)).copied().unwrap_or(0)
    }

    /// The share of rows predicted correctly.
    pub fn accuracy(&self) -> f64 {
        self.sum(|class| self.count(class, class)) / self.counts.iter().flatten().sum::<usize>() as f64
    }

    /// The share of a class's rows that were found.
    pub fn recall(&self, class: usize) -> Result<f64> {
        let actual = self.sum(|predicted| self.count(class, predicted));
        check_defined(actual > 0.0, "recall", "no row belongs to the class")?;
        Ok(self.count(class, class) as f64 / actual)
    }

    /// 2 TP / (2 TP + FP + FN) for one class against the rest.
    pub fn f1(&self, class: usize) -> Result<f64> {
        let mentions = self.sum(|other| self.count(class, other) + self.count(other, class));
        check_defined(mentions > 0.0, "F1", "the class neither occurs nor is predicted")?;
        Ok(2.0 * self.count(class, class) as f64 / mentions)
    }

    /// Mean recall over the classes that occur.
    pub fn balanced_accuracy(&self) -> f64 {
        self.macro_average(Self::recall)
    }

    /// Mean F1 over the classes that occur or are predicted.
    pub fn macro_f1(&self) -> f64 {
        self.macro_average(Self::f1)
    }

    fn sum(&self, term: impl Fn(usize) -> usize) -> f64 {
        (0..self.classes()).map(term).sum::<usize>() as f64
    }

    fn macro_average(&self, score: fn(&Self, usize) -> Result<f64>) -> f64 {
        let scores: Vec<f64> = (0..self.classes()).filter_map(|class| score(self, class).ok()).collect();
        mean(&scores).expect("at least one class occurs")
    }
}
