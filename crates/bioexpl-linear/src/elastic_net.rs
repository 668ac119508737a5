//! The elastic net for any task, by accelerated proximal descent on a growing set of columns.

use bioexpl_data::Split;
use ndarray::{Array1, Array2, Axis, Zip, s};

use crate::algebra::{mean_squares, product};
use crate::error::LinearError;
use crate::minimise::inner;
use crate::path::{LinearModel, Objective, Problem, Tuned, tune};

/// The lasso's shares of the penalty that tuning tries.
const LASSO_SHARES: [f64; 3] = [0.1, 0.5, 0.9];
const PATH_STEPS: i32 = 50;
const PATH_RATIO: f64 = 0.83;
const MOST_ITERATIONS: usize = 2000;
/// A fit has converged when no coefficient's optimality condition is off by this share of the lasso penalty.
const TOLERANCE: f64 = 1e-3;
/// Columns this close to entering are admitted early, which saves passes over all of them.
const NEARLY_ACTIVE: f64 = 0.9;

/// Minimises the mean loss plus `penalty` (`share` Σ|w| + (1 − `share`) Σw² / 2), from its last solution.
#[derive(Debug, Clone)]
pub struct ElasticNet<'a> {
    problem: Problem<'a>,
    rows: Vec<usize>,
    share: f64,
    objective: Objective,
    columns: Vec<usize>,
    coefficients: Array2<f64>,
    /// Each column's largest absolute gradient at the last solution; 0 for those in `columns`.
    pulls: Array1<f32>,
    step: f64,
}

impl<'a> ElasticNet<'a> {
    /// Prepares to fit on `rows`, with the lasso's `share` of the penalty above 0 and at most 1.
    pub fn new(problem: &Problem<'a>, rows: &[usize], share: f64) -> Result<Self, LinearError> {
        if !(share > 0.0 && share <= 1.0) {
            return Err(LinearError::Setting {
                name: "the lasso's share",
                value: share,
                allowed: "in (0, 1]",
            });
        }
        let mut net = Self {
            problem: *problem,
            rows: rows.to_vec(),
            share,
            objective: Objective::new(problem, rows)?,
            columns: Vec::new(),
            coefficients: Array2::zeros((problem.task.outputs(), 1)),
            pulls: Array1::zeros(0),
            step: 1.0,
        };
        net.descend(0.01)?;
        net.measure_pulls()?;
        Ok(net)
    }

    /// Before any fit: the smallest penalty at which every weight is zero.
    pub fn largest_penalty(&self) -> f64 {
        f64::from(self.pulls.fold(0.0_f32, |largest, &pull| largest.max(pull))) / self.share
    }

    /// The model at a positive `penalty`. The intercept is not penalised.
    pub fn fit(&mut self, penalty: f64) -> Result<LinearModel, LinearError> {
        if !(penalty > 0.0 && penalty.is_finite()) {
            return Err(LinearError::Setting { name: "the penalty", value: penalty, allowed: "positive" });
        }
        let threshold = penalty * self.share;
        loop {
            self.admit(NEARLY_ACTIVE * threshold)?;
            self.descend(penalty)?;
            self.measure_pulls()?;
            if !self.pulls.iter().any(|&pull| f64::from(pull) > threshold) {
                let (columns, width) = (self.columns.iter().copied(), self.problem.inputs.ncols());
                return Ok(LinearModel::from_coefficients(self.coefficients.view(), columns, width));
            }
        }
    }

    fn measure_pulls(&mut self) -> Result<(), LinearError> {
        self.objective.evaluate(self.coefficients.view(), self.coefficients.clone().view_mut())?;
        let mut slopes = Array2::zeros((self.coefficients.nrows(), self.problem.inputs.nrows()));
        for (&row, own) in self.rows.iter().zip(self.objective.slopes.columns()) {
            slopes.column_mut(row).scaled_add(1.0, &own);
        }
        let gradient = product(slopes.view(), self.problem.inputs);
        if !gradient.sum().is_finite() {
            return Err(LinearError::NotFinite);
        }
        self.pulls = gradient.fold_axis(Axis(0), 0.0_f32, |largest, slope| largest.max(slope.abs()));
        self.columns.iter().for_each(|&column| self.pulls[column] = 0.0);
        Ok(())
    }

    /// Admits the strongest columns above `threshold`. Correlated genes pull together, so few of them are needed.
    fn admit(&mut self, threshold: f64) -> Result<(), LinearError> {
        let mut new: Vec<usize> =
            (0..self.pulls.len()).filter(|&at| f64::from(self.pulls[at]) > threshold).collect();
        new.sort_by(|&a, &b| self.pulls[b].total_cmp(&self.pulls[a]));
        new.truncate(self.columns.len().max(50));
        let cell = |(column, row): (usize, usize)| self.problem.inputs[[self.rows[row], new[column]]];
        self.objective.extend(Array2::from_shape_fn((new.len(), self.rows.len()), cell).view())?;
        let mut grown = Array2::zeros((self.coefficients.nrows(), self.coefficients.ncols() + new.len()));
        grown.slice_mut(s![.., ..self.coefficients.ncols()]).assign(&self.coefficients);
        self.coefficients = grown;
        self.columns.extend(new);
        Ok(())
    }

    /// FISTA with backtracking and restarts, with each column's step divided by its variance.
    fn descend(&mut self, penalty: f64) -> Result<(), LinearError> {
        let (lasso, ridge) = (penalty * self.share, penalty * (1.0 - self.share));
        let variances = mean_squares(self.objective.design().t()).mapv(f64::from);
        let penalised = Array1::from_shape_fn(variances.len(), |at| if at == 0 { 0.0 } else { 1.0 });
        let mut ahead = self.coefficients.clone();
        let (mut gradient, mut next_gradient, mut next) = (ahead.clone(), ahead.clone(), ahead.clone());
        let mut run = 0.0;
        self.objective.evaluate(ahead.view(), gradient.view_mut())?;
        for _ in 0..MOST_ITERATIONS {
            let step = self.step;
            Zip::from(&mut next)
                .and(&ahead)
                .and(&gradient)
                .and_broadcast(&variances)
                .and_broadcast(&penalised)
                .for_each(|next, &ahead, &slope, &variance, &penalised| {
                    let (moved, shrink) = (ahead - step / variance * slope, step / variance * penalised);
                    *next = (moved.abs() - shrink * lasso).max(0.0).copysign(moved) / (1.0 + shrink * ridge);
                });
            let moved = &next - &ahead;
            let residual = &moved * &variances / step;
            if !residual.iter().any(|residual| residual.abs() > TOLERANCE * lasso) {
                self.coefficients = next;
                break;
            }
            self.objective.evaluate(next.view(), next_gradient.view_mut())?;
            // Comparing gradients stays accurate where a difference of losses would be rounding error.
            let bend = inner(&(&next_gradient - &gradient), &moved);
            if bend.is_nan() || bend > inner(&residual, &moved) {
                self.step *= 0.6;
                continue;
            }
            self.step *= 1.05;
            let advance = &next - &self.coefficients;
            run = if inner(&residual, &advance) < 0.0 { 0.0 } else { run + 1.0 };
            ahead = &next + advance * (run / (run + 3.0));
            self.coefficients.assign(&next);
            self.objective.evaluate(ahead.view(), gradient.view_mut())?;
        }
        Ok(())
    }
}

/// Tunes the penalty and the lasso's share on the pooled held-out loss of `splits`.
pub fn tune_elastic_net(problem: &Problem<'_>, splits: &[Split]) -> Result<Tuned, LinearError> {
    let mut best: Option<Tuned> = None;
    for share in LASSO_SHARES {
        let fits = splits.iter().map(|split| ElasticNet::new(problem, &split.train, share));
        let mut fits = fits.collect::<Result<Vec<_>, _>>()?;
        let largest = fits.iter().map(ElasticNet::largest_penalty).fold(0.0, f64::max);
        if largest == 0.0 {
            return Err(LinearError::NoVariation);
        }
        // The first step is below the point where every fit is null, so that the model ranks its samples.
        let penalties = (1..=PATH_STEPS).map(|step| largest * PATH_RATIO.powi(step));
        let tuned = tune(problem, splits, penalties, |penalty| {
            fits.iter_mut().map(|fit| fit.fit(penalty)).collect()
        })?;
        best = best.filter(|best| best.log_likelihood >= tuned.log_likelihood).or(Some(tuned));
    }
    best.ok_or(LinearError::NoVariation)
}
