//! Parameters, and the rules that update them.

use ndarray::{Array3, ArrayView3, aview1};
use pulp::Arch;
use tch::Tensor;

use crate::buffer::Buffer;
use crate::tensors::{to_array, to_tensor};
use crate::{Engine, NnError};

const MOMENTUM: f32 = 0.9;
const SQUARE_MOMENTUM: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// An update rule, with PyTorch's formulas and constants. Weight decay is an L2 term in the gradient, but for AdamW.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Optimiser {
    /// Nesterov's momentum of 0.9. It commutes with rotations, so it is exact in a row space.
    Momentum,
    /// Adam. It depends on the basis, so it needs the genes themselves.
    Adam,
    /// Adam with weight decay outside the gradient, which is clipped to a length of 1. Steps grow over the first
    /// tenth of the planned updates, and then shrink linearly.
    AdamW,
}

impl Optimiser {
    /// The factor on the step of update number `count`, from 1, of `planned`.
    pub(crate) fn pace(self, count: usize, planned: usize) -> f32 {
        let warm_up = planned.div_ceil(10);
        match self {
            Self::AdamW if count <= warm_up => count as f32 / warm_up as f32,
            Self::AdamW => (planned - count + 1) as f32 / (planned - warm_up + 1) as f32,
            _ => 1.0,
        }
    }
}

/// One matrix of weights per fit, with its gradient.
#[derive(Debug)]
pub struct Parameter {
    pub(crate) value: Buffer,
    pub(crate) gradient: Buffer,
    rates: Rates,
}

#[derive(Debug)]
enum Rates {
    /// Runs of rows with one rate, fit after fit: (rows, step, decay).
    Runs(Vec<(usize, f32, f32)>),
    /// Fits by rows by 1. The steps are negative, and `momentum` spares sending that number with every use.
    Tensors { steps: Tensor, decays: Tensor, momentum: Tensor },
}

impl Parameter {
    /// From starting values (fits by rows by columns). `rate` gives a fit's step size and weight decay in a row.
    pub fn new(
        engine: Engine,
        start: ArrayView3<'_, f32>,
        rate: impl Fn(usize, usize) -> (f32, f32),
    ) -> Result<Self, NnError> {
        let value = Buffer::from_array(engine, start)?;
        let rates = Array3::from_shape_fn((value.fits, value.rows, 1), |(fit, row, _)| rate(fit, row));
        let rates = match engine {
            Engine::Fused => {
                let runs = rates.as_slice().unwrap_or_default().chunk_by(|a, b| a == b);
                Rates::Runs(runs.map(|run| (run.len(), run[0].0, run[0].1)).collect())
            }
            Engine::Tensors(device) => Rates::Tensors {
                steps: to_tensor(rates.mapv(|rate| -rate.0).view(), device)?,
                decays: to_tensor(rates.mapv(|rate| rate.1).view(), device)?,
                momentum: to_tensor(aview1(&[MOMENTUM]), device)?,
            },
        };
        Ok(Self { gradient: value.zeros_like()?, value, rates })
    }

    /// A copy of the values as a leaf for autograd.
    pub fn leaf(&self) -> Tensor {
        self.value.tensor().copy().set_requires_grad(true)
    }

    /// Stores the gradient for the next update.
    pub fn set_gradient(&mut self, gradient: &Tensor) -> Result<(), NnError> {
        self.gradient.assign(&gradient.f_detach()?)
    }

    /// A copy of the values.
    pub fn to_array(&self) -> Result<Array3<f32>, NnError> {
        to_array(self.value.tensor())
    }
}

/// What an optimiser remembers of one parameter.
pub(crate) struct Moments {
    first: Buffer,
    /// Adam's alone.
    second: Option<Buffer>,
    decoupled: bool,
}

impl Moments {
    pub fn new(optimiser: Optimiser, parameter: &Parameter) -> Result<Self, NnError> {
        let second = (optimiser != Optimiser::Momentum).then(|| parameter.value.zeros_like()).transpose()?;
        Ok(Self { first: parameter.value.zeros_like()?, second, decoupled: optimiser == Optimiser::AdamW })
    }

    /// Makes update number `count`, counting from 1, with Adam's steps multiplied by `pace`.
    pub fn update(&mut self, parameter: &mut Parameter, count: usize, pace: f32) -> Result<(), NnError> {
        let unbias = |momentum: f32| -1.0 / (momentum.ln() * count as f32).exp_m1();
        let (first_scale, second_scale) = (pace * unbias(MOMENTUM), unbias(SQUARE_MOMENTUM));
        let columns = parameter.value.columns;
        let (Rates::Runs(runs), Some(values), Some(gradient), Some(first)) =
            (&parameter.rates, parameter.value.host_mut(), parameter.gradient.host(), self.first.host_mut())
        else {
            return self.update_tensors(parameter, pace, first_scale, second_scale);
        };
        let mut second = self.second.as_mut().and_then(Buffer::host_mut);
        let mut start = 0;
        for &(rows, step, mut decay) in runs {
            let run = start..start + rows * columns;
            start = run.end;
            if self.decoupled {
                let kept = 1.0 - pace * step * std::mem::take(&mut decay);
                values[run.clone()].iter_mut().for_each(|value| *value *= kept);
            }
            let cells =
                values[run.clone()].iter_mut().zip(&gradient[run.clone()]).zip(&mut first[run.clone()]);
            match &mut second {
                None => Arch::new().dispatch(
                    #[inline(always)]
                    move || {
                        for ((value, slope), velocity) in cells {
                            let slope = slope + decay * *value;
                            *velocity = MOMENTUM * *velocity + slope;
                            *value -= step * (slope + MOMENTUM * *velocity);
                        }
                    },
                ),
                Some(second) => Arch::new().dispatch(
                    #[inline(always)]
                    move || {
                        for (((value, slope), mean), square) in cells.zip(&mut second[run]) {
                            let slope = slope + decay * *value;
                            *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * slope;
                            *square = SQUARE_MOMENTUM * *square + (1.0 - SQUARE_MOMENTUM) * slope * slope;
                            *value -=
                                step * first_scale * *mean / ((*square * second_scale).sqrt() + EPSILON);
                        }
                    },
                ),
            }
        }
        Ok(())
    }

    fn update_tensors(
        &mut self,
        parameter: &mut Parameter,
        pace: f32,
        first_scale: f32,
        second_scale: f32,
    ) -> Result<(), NnError> {
        let Rates::Tensors { steps, decays, momentum } = &parameter.rates else { return Ok(()) };
        // Each operation is a launch on a GPU, so there are as few as tch allows.
        let (value, mut slope) = (parameter.value.tensor_mut(), parameter.gradient.tensor().shallow_clone());
        if self.decoupled {
            let shrinkage = steps.f_mul(decays)?.f_mul_scalar(f64::from(pace))?;
            *value = value.f_addcmul(&shrinkage, value)?;
        } else {
            slope = slope.f_addcmul(decays, value)?;
        }
        let first = self.first.tensor_mut();
        let Some(second) = &mut self.second else {
            *first = slope.f_addcmul(momentum, first)?;
            return Ok(value.f_addcmul_(steps, &slope.f_addcmul(momentum, first)?).map(drop)?);
        };
        let mean = first.f_lerp_(&slope, f64::from(1.0 - MOMENTUM))?;
        let square = second.tensor_mut().f_lerp_(&slope.f_square()?, f64::from(1.0 - SQUARE_MOMENTUM))?;
        let root = f64::from(second_scale).sqrt();
        let direction = mean.f_div(&square.f_sqrt()?.f_add_scalar(f64::from(EPSILON) / root)?)?;
        Ok(value.f_addcmul_(&steps.f_mul_scalar(f64::from(first_scale) / root)?, &direction).map(drop)?)
    }
}
