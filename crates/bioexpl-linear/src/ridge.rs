//! Ridge regression for any task.

use bioexpl_data::Split;
use ndarray::{Array1, Array2, Axis};

use crate::Inputs;
use crate::algebra::{gram, mean_squares, product};
use crate::error::LinearError;
use crate::minimise::{inner, minimise};
use crate::path::{LinearModel, Objective, Problem, Tuned, tune};
use crate::row_space::principal_axes;

/// The path starts where the model is nearly null, and halves the penalty at most this often.
const HALVINGS: i32 = 28;
const TOLERANCE: f64 = 1e-8;

/// Minimises the mean loss plus `penalty / 2` times the squared weights, starting from its last solution.
#[derive(Debug, Clone)]
pub struct Ridge {
    objective: Objective,
    loss_curvature: Array1<f64>,
    coefficients: Array2<f64>,
}

impl Ridge {
    /// Prepares to fit on `rows`. On a row-space basis, a fit takes only a few iterations.
    pub fn new(problem: &Problem<'_>, rows: &[usize]) -> Result<Self, LinearError> {
        let mut objective = Objective::new(problem, rows)?;
        objective.extend(problem.inputs.select(Axis(0), rows).t())?;
        let loss_curvature = mean_squares(objective.design().t()).mapv(f64::from) * problem.task.curvature();
        let coefficients = Array2::zeros((problem.task.outputs(), loss_curvature.len()));
        Ok(Self { objective, loss_curvature, coefficients })
    }

    /// The model at a positive `penalty`. The intercept is not penalised.
    pub fn fit(&mut self, penalty: f64) -> Result<LinearModel, LinearError> {
        if !(penalty > 0.0 && penalty.is_finite()) {
            return Err(LinearError::Setting { name: "the penalty", value: penalty, allowed: "positive" });
        }
        let penalties =
            Array2::from_shape_fn(self.coefficients.dim(), |(_, at)| if at == 0 { 0.0 } else { penalty });
        minimise(
            &mut self.coefficients,
            &(&penalties + &self.loss_curvature),
            TOLERANCE,
            |point, gradient| {
                let (loss, slopes) = self.objective.loss(&self.objective.outputs(point.view()))?;
                let pull = point * &penalties;
                *gradient = self.objective.gradient(&slopes) + &pull;
                Ok::<_, LinearError>(loss + 0.5 * inner(&pull, point))
            },
        )?;
        let width = self.coefficients.ncols() - 1;
        Ok(LinearModel::from_coefficients(self.coefficients.view(), 0..width, width))
    }
}

/// Fits each split along one path of penalties, and keeps the penalty with the best pooled held-out loss.
pub fn tune_ridge(problem: &Problem<'_>, splits: &[Split]) -> Result<Tuned, LinearError> {
    // The penalty is blind to rotations, and on principal axes a fit takes only a few iterations. With as many
    // columns as centred rows allow, they are those of a row space already.
    let (rows, columns) = problem.inputs.dim();
    if columns + 1 >= rows || columns > Inputs::MOST_ROTATED_ROWS {
        return tune_on_columns(problem, splits);
    }
    let axes = principal_axes(gram(problem.inputs.t()).view())?.0.mapv(|entry| entry as f32);
    let rotated = product(problem.inputs, axes.view());
    let mut tuned = tune_on_columns(&Problem { inputs: rotated.view(), ..*problem }, splits)?;
    tuned.models.iter_mut().for_each(|model| model.weights = product(axes.view(), model.weights.view()));
    Ok(tuned)
}

fn tune_on_columns(problem: &Problem<'_>, splits: &[Split]) -> Result<Tuned, LinearError> {
    let largest = 16.0 * f64::from(mean_squares(problem.inputs).sum()) * problem.task.curvature();
    if !largest.is_normal() {
        return Err(if largest == 0.0 { LinearError::NoVariation } else { LinearError::NotFinite });
    }
    let mut fits =
        splits.iter().map(|split| Ridge::new(problem, &split.train)).collect::<Result<Vec<_>, _>>()?;
    let penalties = (0..=HALVINGS).map(|halvings| largest * 0.5_f64.powi(halvings));
    tune(problem, splits, penalties, |penalty| fits.iter_mut().map(|fit| fit.fit(penalty)).collect())
}
