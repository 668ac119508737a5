//! Integrated Gradients (Sundararajan, Taly and Yan 2017).

use tch::nn::{Linear, ModuleT};
use tch::{Kind, TchError, Tensor};

use crate::Quadrature;

/// Why attributions cannot be computed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum AttributionError {
    #[error("{what} has shape {found:?}; it must be {expected}")]
    Shape { what: &'static str, found: Vec<i64>, expected: &'static str },
    #[error("the number of steps is {0}; it must be from 1 to 10,000")]
    Steps(usize),
    #[error("libtorch failed: {0}")]
    Torch(TchError),
}

impl From<TchError> for AttributionError {
    fn from(error: TchError) -> Self {
        Self::Torch(error)
    }
}

/// The score of each sample that is explained.
#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    /// One column of the model's output.
    Output(i64),
    /// A weighted sum of the outputs, with a row of weights for each sample, such as its class against the rest.
    Weighted(&'a Tensor),
}

/// Attributions, and how well they add up.
#[derive(Debug)]
pub struct Attribution {
    /// Samples by features.
    pub values: Tensor,
    /// Each sample's summed attributions minus its change in score from the baseline. More steps need not shrink it.
    pub gap: Tensor,
}

/// The gradient averaged along each sample's path, before it is multiplied by the path's length.
#[derive(Debug)]
pub struct PathAverage {
    /// Samples by features.
    pub gradient: Tensor,
    /// As in [`Attribution::gap`].
    pub gap: Tensor,
}

/// A feature's attribution is (input − baseline) times its mean gradient on the straight path between the two.
///
/// Models run in evaluation mode, and their parameters' gradients are left alone.
///
/// ```
/// # use bioexpl_attribution::{IntegratedGradients, Target};
/// # use tch::Tensor;
/// let product = tch::nn::func(|x| x.narrow(1, 0, 1) * x.narrow(1, 1, 1));
/// let inputs = Tensor::from_slice2(&[[2.0, 4.0]]);
/// let result = IntegratedGradients::default().attribute(&product, &inputs, &inputs.zeros_like(), Target::Output(0))?;
/// assert!(result.values.allclose(&Tensor::from_slice2(&[[4.0, 4.0]]), 1e-9, 0.0, false));
/// # Ok::<(), bioexpl_attribution::AttributionError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IntegratedGradients {
    /// The integration rule.
    pub quadrature: Quadrature,
    /// Its number of nodes.
    pub steps: usize,
    /// The most input values sent through the model at once, which bounds memory. One row always goes.
    pub batch_values: usize,
}

impl Default for IntegratedGradients {
    fn default() -> Self {
        Self { quadrature: Quadrature::GaussLegendre, steps: 50, batch_values: 1 << 22 }
    }
}

impl IntegratedGradients {
    /// Explains any model of samples by features. `baseline` is one row, or one per sample.
    pub fn attribute(
        &self,
        model: &impl ModuleT,
        inputs: &Tensor,
        baseline: &Tensor,
        target: Target<'_>,
    ) -> Result<Attribution, AttributionError> {
        let PathAverage { gradient, gap } =
            self.path_average(|x| Ok(model.forward_t(x, false)), inputs, baseline, target)?;
        Ok(Attribution { values: gradient.f_mul(&inputs.f_sub(baseline)?.f_detach()?)?, gap })
    }

    /// The same for the model `rest(first(x))`, far faster when `first` has many more inputs than units.
    ///
    /// A straight path stays straight through a linear layer, so the integral is taken after it and mapped back once.
    pub fn attribute_after_linear(
        &self,
        first: &Linear,
        rest: &impl ModuleT,
        inputs: &Tensor,
        baseline: &Tensor,
        target: Target<'_>,
    ) -> Result<Attribution, AttributionError> {
        let weights = first.ws.f_detach()?;
        let through = |rows: &Tensor| tch::no_grad(|| rows.f_linear(&weights, first.bs.as_ref()));
        let PathAverage { gradient, gap } = self.path_average(
            |x| Ok(rest.forward_t(x, false)),
            &through(inputs)?,
            &through(baseline)?,
            target,
        )?;
        Ok(Attribution {
            values: gradient.f_mm(&weights)?.f_mul_(&inputs.f_sub(baseline)?.f_detach()?)?,
            gap,
        })
    }

    /// The path's positions from 0 to 1, each with its weight.
    pub fn nodes(&self) -> Result<Vec<(f64, f64)>, AttributionError> {
        let allowed = (1..=10_000).contains(&self.steps);
        allowed.then(|| self.quadrature.nodes(self.steps)).ok_or(AttributionError::Steps(self.steps))
    }

    /// The integral itself, for callers that map it back to features in a way of their own.
    pub fn path_average(
        &self,
        model: impl Fn(&Tensor) -> Result<Tensor, TchError>,
        inputs: &Tensor,
        baseline: &Tensor,
        target: Target<'_>,
    ) -> Result<PathAverage, AttributionError> {
        let (positions, weights): (Vec<f64>, Vec<f64>) = self.nodes()?.into_iter().unzip();
        let [samples, features] = inputs.size()[..] else {
            return Err(AttributionError::Shape {
                what: "the input",
                found: inputs.size(),
                expected: "samples by features",
            });
        };
        let inputs = inputs.f_detach()?;
        let baseline = baseline.f_detach()?.f_expand_as(&inputs).map_err(|_| AttributionError::Shape {
            what: "the baseline",
            found: baseline.size(),
            expected: "one row of features, or one per sample",
        })?;
        let rows_at_once = (self.batch_values as i64 / features.max(1)).max(1);
        let nodes_at_once = rows_at_once.min(self.steps as i64);
        let samples_at_once = rows_at_once / nodes_at_once;
        let chunks = |values: &[f64]| {
            let values = Tensor::f_from_slice(values)?.f_to_kind(inputs.kind())?.f_to(inputs.device())?;
            values.f_view([-1, 1, 1])?.f_split(nodes_at_once, 0)
        };
        let (positions, weights) = (chunks(&positions)?, chunks(&weights)?);

        let gradient = inputs.f_zeros_like()?;
        let gap = Tensor::f_zeros([samples], (inputs.kind(), inputs.device()))?;
        for first in (0..samples).step_by(samples_at_once as usize) {
            let count = samples_at_once.min(samples - first);
            let part = |tensor: &Tensor| tensor.f_narrow(0, first, count);
            // Takes nodes by samples by features, and gives nodes by samples.
            let score = |points: &Tensor| {
                let outputs = model(&points.f_flatten(0, 1)?)?.f_reshape([points.size()[0], count, -1])?;
                match target {
                    Target::Output(column) => outputs.f_select(2, column),
                    Target::Weighted(weights) => {
                        outputs.f_mul(&part(weights)?)?.f_sum_dim_intlist(2, false, None::<Kind>)
                    }
                }
            };
            let (start, end, mut mean) = (part(&baseline)?, part(&inputs)?, part(&gradient)?);
            let length = end.f_sub(&start)?;
            for (positions, weights) in positions.iter().zip(&weights) {
                let slopes = tch::with_grad(|| {
                    let points = start.f_addcmul(positions, &length)?.set_requires_grad(true);
                    let total = score(&points)?.f_mul(&weights.f_squeeze_dim(2)?)?.f_sum(None::<Kind>)?;
                    Tensor::f_run_backward(&[total], &[points], false, false)
                })?;
                let _ = mean.f_add_(&slopes[0].f_sum_dim_intlist(0, false, None::<Kind>)?)?;
            }
            let ends = tch::no_grad(|| score(&Tensor::f_stack(&[start, end], 0)?))?;
            let explained = mean.f_mul(&length)?.f_sum_dim_intlist(1, false, None::<Kind>)?;
            part(&gap)?.f_copy_(&explained.f_sub(&ends.f_get(1)?.f_sub(&ends.f_get(0)?)?)?)?;
        }
        Ok(PathAverage { gradient, gap })
    }
}
