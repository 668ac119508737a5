//! What penalised models share: the problem, the fitted model, and tuning along a path of penalties.

use bioexpl_data::{Outcome, Split};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::algebra::{View, product};
use crate::error::{LinearError, expect_length, expect_within};
use crate::task::{Task, TaskLoss};

/// A path ends once the held-out log-likelihood is this far below its best, and has been for some steps.
const CLEARLY_WORSE: f64 = 4.0;
const STEPS_PAST_BEST: usize = 3;

/// Centred inputs with their outcome.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    /// Samples by features.
    pub inputs: View<'a>,
    /// One entry per sample.
    pub outcome: &'a Outcome,
    /// The loss to minimise, as a mean over events or samples.
    pub task: &'a Task,
}

impl Problem<'_> {
    /// The loss on some of the rows.
    pub fn loss_on(&self, rows: &[usize]) -> Result<TaskLoss, LinearError> {
        expect_length("the outcome", self.outcome.len(), self.inputs.nrows())?;
        expect_within("a split", rows, self.inputs.nrows())?;
        self.task.loss(&self.outcome.select(rows))
    }

    /// Like [`Self::loss_on`], but refuses rows from which nothing can be learned.
    pub fn training_loss_on(&self, rows: &[usize]) -> Result<TaskLoss, LinearError> {
        let loss = self.loss_on(rows)?;
        match self.outcome {
            Outcome::Survival(survival) if !rows.iter().any(|&row| survival.events()[row]) => {
                Err(LinearError::NoEvents { samples: rows.len() })
            }
            _ if rows.is_empty() => Err(LinearError::NoVariation),
            _ => Ok(loss),
        }
    }

    /// Refuses splits that a model cannot be trained and validated on.
    pub fn check_splits(&self, splits: &[Split]) -> Result<(), LinearError> {
        for split in splits {
            if split.test.is_empty() {
                let name = "the number of validation rows";
                return Err(LinearError::Setting { name, value: 0.0, allowed: "at least 1" });
            }
            self.training_loss_on(&split.train)?;
            self.loss_on(&split.test)?;
        }
        Ok(())
    }
}

/// `outputs = inputs · weights + intercepts`.
#[derive(Debug, Clone, PartialEq)]
pub struct LinearModel {
    /// Features by outputs.
    pub weights: Array2<f32>,
    /// One per output.
    pub intercepts: Array1<f32>,
}

/// The models of the best penalty, one per split.
#[derive(Debug, Clone)]
pub struct Tuned {
    /// Each fitted on its split's training rows.
    pub models: Vec<LinearModel>,
    /// The penalty with the best pooled held-out loss.
    pub penalty: f64,
    /// The held-out log-likelihood at that penalty.
    pub log_likelihood: f64,
}

/// Walks down `penalties`, where `fit` gives one model per split, until the held-out loss has clearly turned.
pub(crate) fn tune(
    problem: &Problem<'_>,
    splits: &[Split],
    penalties: impl Iterator<Item = f64>,
    mut fit: impl FnMut(f64) -> Result<Vec<LinearModel>, LinearError>,
) -> Result<Tuned, LinearError> {
    let losses = splits.iter().map(|split| problem.loss_on(&split.test)).collect::<Result<Vec<_>, _>>()?;
    let held_out: Vec<_> = splits.iter().map(|split| problem.inputs.select(Axis(0), &split.test)).collect();
    let rows = splits.iter().map(|split| split.test.len()).sum();
    let mut best: Option<(usize, Tuned)> = None;
    for (step, penalty) in penalties.enumerate() {
        let models = fit(penalty)?;
        let mut loss = 0.0;
        for ((model, inputs), held_out_loss) in models.iter().zip(&held_out).zip(&losses) {
            let outputs = product(inputs.view(), model.weights.view()) + &model.intercepts;
            loss +=
                held_out_loss.sum(&outputs.iter().map(|&output| f64::from(output)).collect::<Vec<_>>())?;
        }
        let log_likelihood = problem.task.log_likelihood(loss, rows);
        match &best {
            _ if !log_likelihood.is_finite() => break,
            Some((best_step, best)) if log_likelihood <= best.log_likelihood => {
                if log_likelihood < best.log_likelihood - CLEARLY_WORSE && step >= best_step + STEPS_PAST_BEST
                {
                    break;
                }
            }
            _ => best = Some((step, Tuned { models, penalty, log_likelihood })),
        }
    }
    best.map(|(_, tuned)| tuned).ok_or(LinearError::NotFinite)
}

/// The unpenalised loss of a linear model on training rows. Coefficients are outputs by (intercept, columns).
#[derive(Debug, Clone)]
pub(crate) struct Objective {
    /// One row per coefficient, so that columns can be added cheaply; the first is all ones.
    design: Array2<f32>,
    loss: TaskLoss,
}

impl Objective {
    pub fn new(problem: &Problem<'_>, rows: &[usize]) -> Result<Self, LinearError> {
        Ok(Self { design: Array2::ones((1, rows.len())), loss: problem.training_loss_on(rows)? })
    }

    /// Appends columns of the inputs, given as rows.
    pub fn extend(&mut self, columns: ArrayView2<'_, f32>) -> Result<(), LinearError> {
        let expected = self.design.ncols();
        self.design.append(Axis(0), columns).map_err(|_| LinearError::Shape {
            what: "a column",
            found: columns.ncols(),
            expected,
        })
    }

    pub fn design(&self) -> ArrayView2<'_, f32> {
        self.design.view()
    }

    /// Keeps only the columns of these coefficients.
    pub fn keep(&mut self, coefficients: &[usize]) {
        self.design = self.design.select(Axis(0), coefficients);
    }

    /// Samples by outputs.
    pub fn outputs(&self, coefficients: ArrayView2<'_, f64>) -> Array2<f64> {
        let outputs = product(coefficients.mapv(|coefficient| coefficient as f32).view(), self.design());
        Array2::from_shape_fn(outputs.t().dim(), |(sample, output)| f64::from(outputs[[output, sample]]))
    }

    /// The loss at `outputs`, and its derivative in them.
    pub fn loss(&self, outputs: &Array2<f64>) -> Result<(f64, Array2<f64>), LinearError> {
        let mut slopes = Array2::zeros(outputs.dim());
        let values = outputs.as_slice().unwrap_or_default();
        Ok((self.loss.mean(values, slopes.as_slice_mut().unwrap_or_default())?, slopes))
    }

    /// Carries a derivative in the outputs back to the coefficients.
    pub fn gradient(&self, slopes: &Array2<f64>) -> Array2<f64> {
        product(slopes.mapv(|slope| slope as f32).t(), self.design.t()).mapv(f64::from)
    }
}

impl LinearModel {
    /// From an [`Objective`]'s coefficients, whose columns are the given ones of `width` features.
    pub(crate) fn from_coefficients(
        coefficients: ArrayView2<'_, f64>,
        columns: impl IntoIterator<Item = usize>,
        width: usize,
    ) -> Self {
        let coefficients = coefficients.mapv(|coefficient| coefficient as f32);
        let mut weights = Array2::zeros((width, coefficients.nrows()));
        for (column, own) in columns.into_iter().zip(coefficients.slice(s![.., 1..]).columns()) {
            weights.row_mut(column).assign(&own);
        }
        Self { weights, intercepts: coefficients.column(0).to_owned() }
    }
}
