//! What the network is told besides the outcome.

use ndarray::{Array1, Array2, ArrayView2, Axis};

/// A marker score that is one standard deviation higher makes a class e to this power times as likely.
const SHARPNESS: f32 = 1.5;

/// Weak supervision. Each part has an entry for each row of the inputs, or is empty.
#[derive(Debug, Clone, Default)]
pub struct Supervision {
    /// A probability for each class, or NaN for a row without a soft label.
    pub soft_labels: Array2<f32>,
    /// Each row's group, if it has one.
    pub groups: Vec<Option<usize>>,
}

/// Soft labels from each class's marker `columns`: the softmax of their standardised mean z-scores, with the
/// classes' `frequencies` as the prior. A row with no marker of some class gets none.
///
/// # Panics
/// If a column is not among the inputs.
pub fn marker_labels(
    inputs: ArrayView2<'_, f32>,
    columns: &[Vec<usize>],
    frequencies: &[f32],
) -> Array2<f32> {
    let observed_mean = |values: &mut dyn Iterator<Item = f32>| {
        let (sum, count) = values
            .filter(|value| !value.is_nan())
            .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        sum / count
    };
    let mut odds = Array2::zeros((inputs.nrows(), columns.len()));
    for ((mut odds, columns), frequency) in odds.columns_mut().into_iter().zip(columns).zip(frequencies) {
        let scores: Array1<f32> = inputs
            .rows()
            .into_iter()
            .map(|row| observed_mean(&mut columns.iter().map(|&column| row[column])))
            .collect();
        let centred = &scores - observed_mean(&mut scores.iter().copied());
        let sd = observed_mean(&mut centred.iter().map(|score| score * score)).sqrt().max(1e-6);
        odds.assign(&centred.mapv(|score| frequency * (SHARPNESS * score / sd).clamp(-30.0, 30.0).exp()));
    }
    &odds / &odds.sum_axis(Axis(1)).insert_axis(Axis(1))
}
