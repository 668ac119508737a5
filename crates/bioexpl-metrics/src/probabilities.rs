//! Scores of class probabilities, held row-major with one column per class.

use crate::error::{Result, check_classes, check_defined, check_parameter, check_probabilities};
use crate::{auc, mean};

/// The mean of -ln(probability of the true class). `probabilities` is row-major.
/// As in scikit-learn, a probability counts as at least [`f64::EPSILON`], which keeps the loss finite.
///
/// ```
/// let loss = bioexpl_metrics::log_loss(&[0, 1], &[0.5, 0.5, 0.75, 0.25], 2)?;
/// assert!((loss - 8.0_f64.ln() / 2.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn log_loss(truth: &[usize], probabilities: &[f64], classes: usize) -> Result<f64> {
    check_table(probabilities, truth.len(), classes)?;
    check_classes("class", truth, classes)?;
    let rows = probabilities.chunks_exact(classes).zip(truth);
    mean(&rows.map(|(row, &class)| -row[class].max(f64::EPSILON).ln()).collect::<Vec<_>>())
}

/// The mean AUC of each class against the rest, over the classes that occur. `probabilities` is row-major.
pub fn macro_auc(truth: &[usize], probabilities: &[f64], classes: usize) -> Result<f64> {
    check_table(probabilities, truth.len(), classes)?;
    check_classes("class", truth, classes)?;
    check_defined(truth.iter().any(|&class| class != truth[0]), "the AUC", "fewer than two classes occur")?;
    let against_rest = |class: usize| {
        let positive: Vec<bool> = truth.iter().map(|&label| label == class).collect();
        auc(&positive, &probabilities.chunks_exact(classes).map(|row| row[class]).collect::<Vec<_>>())
    };
    mean(&(0..classes).filter(|class| truth.contains(class)).map(against_rest).collect::<Result<Vec<_>>>()?)
}

fn check_table(probabilities: &[f64], rows: usize, classes: usize) -> Result<()> {
    check_parameter(classes > 0, "the number of classes", classes as f64, "at least 1")?;
    check_probabilities("probability", probabilities, rows.saturating_mul(classes))
}
