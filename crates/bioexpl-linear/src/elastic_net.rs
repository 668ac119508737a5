//! The elastic net for any task, by accelerated proximal descent on a growing set of columns.

use bioexpl_data::Split;
use ndarray::{Array1, Array2, Axis, Zip, s};

use crate::algebra::product;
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
/// Columns this far from entering are dismissed again.
const LONG_INACTIVE: f64 = 0.8;
/// The path is not extrapolated over a larger change in the penalty's logarithm.
const LONGEST_STRIDE: f64 = 0.25;

/// Minimises the mean loss plus `penalty` (`share` Σ|w| + (1 − `share`) Σw² / 2), from its last solution.
#[derive(Debug, Clone)]
pub struct ElasticNet<'a> {
    problem: Problem<'a>,
    rows: Vec<usize>,
    share: f64,
    objective: Objective,
    columns: Vec<usize>,
    coefficients: Array2<f64>,
    /// The last penalty, and how the coefficients changed per unit of its logarithm on the way there.
    penalty: Option<f64>,
    trend: Array2<f64>,
    /// Each column's largest absolute gradient at the last solution.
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
            penalty: None,
            trend: Array2::zeros((problem.task.outputs(), 1)),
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
        let stride = self.penalty.replace(penalty).map_or(0.0, |last| (penalty / last).ln());
        self.dismiss(LONG_INACTIVE * threshold);
        let before = self.coefficients.clone();
        // The path is smooth between the points where a weight meets zero.
        self.coefficients.zip_mut_with(&self.trend, |weight, trend| {
            let ahead = *weight + trend * stride.clamp(-LONGEST_STRIDE, 0.0);
            *weight = if ahead * *weight > 0.0 { ahead } else { 0.0 };
        });
        self.admit(self.outsiders(NEARLY_ACTIVE * threshold))?;
        loop {
            self.descend(penalty)?;
            self.measure_pulls()?;
            if self.outsiders(threshold).is_empty() {
                break;
            }
            self.admit(self.outsiders(NEARLY_ACTIVE * threshold))?;
        }
        let per_stride = if stride < 0.0 { stride.recip() } else { 0.0 };
        self.trend = (&self.coefficients - widened(&before, self.coefficients.ncols())) * per_stride;
        let (columns, width) = (self.columns.iter().copied(), self.problem.inputs.ncols());
        Ok(LinearModel::from_coefficients(self.coefficients.view(), columns, width))
    }

    fn measure_pulls(&mut self) -> Result<(), LinearError> {
        let (_, own_slopes) = self.objective.loss(&self.objective.outputs(self.coefficients.view()))?;
        let mut slopes = Array2::zeros((self.coefficients.nrows(), self.problem.inputs.nrows()));
        for ((sample, output), &slope) in own_slopes.indexed_iter() {
            slopes[[output, self.rows[sample]]] += slope as f32;
        }
        let gradient = product(slopes.view(), self.problem.inputs);
        if !gradient.sum().is_finite() {
            return Err(LinearError::NotFinite);
        }
        self.pulls = gradient.fold_axis(Axis(0), 0.0_f32, |largest, slope| largest.max(slope.abs()));
        Ok(())
    }

    /// The columns not yet admitted that pull harder than `threshold`, strongest first.
    fn outsiders(&self, threshold: f64) -> Vec<usize> {
        let mut pulls = self.pulls.clone();
        self.columns.iter().for_each(|&column| pulls[column] = 0.0);
        let mut found: Vec<usize> = (0..pulls.len()).filter(|&at| f64::from(pulls[at]) > threshold).collect();
        found.sort_by(|&a, &b| pulls[b].total_cmp(&pulls[a]));
        found
    }

    /// Admits the first of `new`. Correlated genes pull together, so few of them are needed.
    fn admit(&mut self, mut new: Vec<usize>) -> Result<(), LinearError> {
        new.truncate(self.columns.len().max(50));
        let cell = |(row, column): (usize, usize)| self.problem.inputs[[self.rows[row], new[column]]];
        self.objective.extend(Array2::from_shape_fn((self.rows.len(), new.len()), cell).t())?;
        self.columns.extend(new);
        self.coefficients = widened(&self.coefficients, self.columns.len() + 1);
        Ok(())
    }

    /// Drops the columns that have no weight and pull less than `threshold`.
    fn dismiss(&mut self, threshold: f64) {
        let stays = |&at: &usize| {
            at == 0
                || f64::from(self.pulls[self.columns[at - 1]]) > threshold
                || self.coefficients.column(at).iter().any(|&weight| weight != 0.0)
        };
        let kept: Vec<usize> = (0..=self.columns.len()).filter(stays).collect();
        self.objective.keep(&kept);
        self.columns = kept[1..].iter().map(|at| self.columns[at - 1]).collect();
        self.coefficients = self.coefficients.select(Axis(1), &kept).as_standard_layout().into_owned();
        self.trend = self.trend.select(Axis(1), &kept);
    }

    /// FISTA with backtracking and restarts, with each column's step divided by its variance.
    ///
    /// Outputs are linear in the coefficients and are carried along, so an iteration takes two products.
    fn descend(&mut self, penalty: f64) -> Result<(), LinearError> {
        let (lasso, ridge, objective) = (penalty * self.share, penalty * (1.0 - self.share), &self.objective);
        let variances =
            objective.design().map_axis(Axis(1), |own| f64::from(own.dot(&own)) / own.len() as f64);
        let penalised = Array1::from_shape_fn(variances.len(), |at| if at == 0 { 0.0 } else { 1.0 });
        let mut outputs = objective.outputs(self.coefficients.view());
        let (mut ahead, mut ahead_outputs) = (self.coefficients.clone(), outputs.clone());
        let mut slopes = objective.loss(&outputs)?.1;
        let (mut gradient, mut next, mut run) = (objective.gradient(&slopes), ahead.clone(), 0.0);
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
            let change = objective.outputs(moved.view());
            let next_outputs = &ahead_outputs + &change;
            // Comparing slopes stays accurate where a difference of losses would be rounding error.
            let bend = inner(&(objective.loss(&next_outputs)?.1 - &slopes), &change);
            if bend.is_nan() || bend > inner(&residual, &moved) {
                self.step *= 0.6;
                continue;
            }
            self.step *= 1.05;
            let advance = &next - &self.coefficients;
            run = if inner(&residual, &advance) < 0.0 { 0.0 } else { run + 1.0 };
            let momentum = run / (run + 3.0);
            ahead = advance * momentum + &next;
            ahead_outputs = (&next_outputs - outputs) * momentum + &next_outputs;
            self.coefficients.assign(&next);
            outputs = next_outputs;
            slopes = objective.loss(&ahead_outputs)?.1;
            gradient = objective.gradient(&slopes);
        }
        Ok(())
    }
}

/// With columns of zeros added on the right.
fn widened(values: &Array2<f64>, width: usize) -> Array2<f64> {
    let mut wider = Array2::zeros((values.nrows(), width));
    wider.slice_mut(s![.., ..values.ncols()]).assign(values);
    wider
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
