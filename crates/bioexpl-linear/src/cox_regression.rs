//! Unpenalised Cox regression on a few columns, for hazard ratios.

use bioexpl_metrics::Survival;
use faer::Side;
use faer::linalg::solvers::DenseSolveCore;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::algebra::matrix;
use crate::cox::{CoxLoss, Ties};
use crate::error::{LinearError, expect_length};
use crate::minimise::minimise;

/// Keeps a repeated or separating column from spoiling the estimates of the others.
const JITTER: f64 = 1e-6;
const DIFFERENCE_STEP: f64 = 1e-5;
/// A standardised coefficient with a larger standard error is held finite only by the jitter.
const LARGEST_ERROR: f64 = 30.0;

/// A log hazard ratio per unit of its column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coefficient {
    /// The maximum partial likelihood estimate.
    pub estimate: f64,
    /// From the observed information.
    pub standard_error: f64,
}

/// The coefficient of the first column of `inputs`, adjusted for the other columns, with Efron's ties.
pub fn cox_regression(inputs: ArrayView2<'_, f64>, survival: &Survival) -> Result<Coefficient, LinearError> {
    expect_length("the outcome", survival.len(), inputs.nrows())?;
    let (Some(means), true) = (inputs.mean_axis(Axis(0)), inputs.ncols() > 0) else {
        return Err(LinearError::NotEstimable);
    };
    let sds = inputs.std_axis(Axis(0), 0.0).mapv(|sd| if sd > 0.0 { sd } else { 1.0 });
    let standardised = (&inputs - &means) / &sds;
    let loss = CoxLoss::new(survival, Ties::Efron);
    let objective = |point: &Array2<f64>, gradient: &mut Array2<f64>| {
        let point = point.row(0);
        let mut slopes = vec![0.0; survival.len()];
        let value = loss.evaluate(&standardised.dot(&point).to_vec(), &mut slopes)?;
        gradient.row_mut(0).assign(&(Array1::from(slopes).dot(&standardised) + &point * JITTER));
        Ok::<_, LinearError>(value + 0.5 * JITTER * point.dot(&point))
    };
    let width = inputs.ncols();
    let mut point = Array2::zeros((1, width));
    minimise(
        &mut point,
        &Array2::from_elem((1, width), survival.event_count().max(1) as f64),
        1e-13,
        objective,
    )?;

    let mut information = Array2::zeros((width, width));
    let mut gradient = point.clone();
    for (column, mut row) in information.rows_mut().into_iter().enumerate() {
        for sign in [1.0, -1.0] {
            let mut nearby = point.clone();
            nearby[[0, column]] += sign * DIFFERENCE_STEP;
            objective(&nearby, &mut gradient)?;
            row.scaled_add(sign / (2.0 * DIFFERENCE_STEP), &gradient.row(0));
        }
    }
    let factor = matrix(information.view()).llt(Side::Lower).map_err(|_| LinearError::NotEstimable)?;
    let error = factor.inverse()[(0, 0)].sqrt();
    if error.is_nan() || error > LARGEST_ERROR {
        return Err(LinearError::NotEstimable);
    }
    Ok(Coefficient { estimate: point[[0, 0]] / sds[0], standard_error: error / sds[0] })
}
