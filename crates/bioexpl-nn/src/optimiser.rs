//! Parameters, and the rules that update them.

use ndarray::{Array3, ArrayView3};
use pulp::Arch;
use tch::Tensor;

use crate::buffer::{Buffer, to_array, to_tensor};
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
    /// Runs of rows with one rate: (rows, step, decay).
    runs: Vec<(usize, f32, f32)>,
    /// Each row's step and decay, for the tensor form.
    rates: [Tensor; 2],
}

impl Parameter {
    /// From starting values (fits by rows by columns). `rate` gives each row's step size and weight decay.
    pub fn new(
        engine: Engine,
        start: ArrayView3<'_, f32>,
        rate: impl Fn(usize) -> (f32, f32),
    ) -> Result<Self, NnError> {
        let value = Buffer::from_array(engine, start)?;
        let rates: Vec<(f32, f32)> = (0..value.rows).map(rate).collect();
        let runs = rates.chunk_by(|a, b| a == b).map(|run| (run.len(), run[0].0, run[0].1)).collect();
        let column = |pick: fn(&(f32, f32)) -> f32| {
            to_tensor(
                Array3::from_shape_fn((1, rates.len(), 1), |(_, row, _)| pick(&rates[row])).view(),
                engine.device(),
            )
        };
        let rates = [column(|rate| rate.0)?, column(|rate| rate.1)?];
        Ok(Self { gradient: value.zeros_like()?, value, runs, rates })
    }

    /// A copy of the values as a leaf for autograd.
    pub fn leaf(&self) -> Tensor {
        self.value.tensor().copy().set_requires_grad(true)
    }

    /// Stores the gradient for the next update.
    pub fn set_gradient(&mut self, gradient: &Tensor) -> Result<(), NnError> {
        Ok(self.gradient.tensor_mut().f_copy_(&gradient.f_detach()?)?)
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
        let (fits, columns) = (parameter.value.fits, parameter.value.columns);
        let (Some(values), Some(gradient), Some(first)) =
            (parameter.value.host_mut(), parameter.gradient.host(), self.first.host_mut())
        else {
            return self.update_tensors(parameter, pace, first_scale, second_scale);
        };
        let mut second = self.second.as_mut().and_then(Buffer::host_mut);
        let mut start = 0;
        for &(rows, step, mut decay) in (0..fits).flat_map(|_| &parameter.runs) {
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
        let [steps, decays] = &parameter.rates;
        let slope = if self.decoupled {
            let kept = steps.f_mul(decays)?.f_mul_scalar(-f64::from(pace))?.f_add_scalar(1.0)?;
            let _ = parameter.value.tensor_mut().f_mul_(&kept)?;
            parameter.gradient.tensor().shallow_clone()
        } else {
            parameter.gradient.tensor().f_addcmul(decays, parameter.value.tensor())?
        };
        let first = self.first.tensor_mut();
        let direction = match &mut self.second {
            None => first
                .f_mul_scalar_(f64::from(MOMENTUM))?
                .f_add_(&slope)?
                .f_mul_scalar(f64::from(MOMENTUM))?
                .f_add(&slope)?,
            Some(second) => {
                let mean = first.f_lerp_(&slope, f64::from(1.0 - MOMENTUM))?;
                let square =
                    second.tensor_mut().f_lerp_(&slope.f_square()?, f64::from(1.0 - SQUARE_MOMENTUM))?;
                let size = square
                    .f_mul_scalar(f64::from(second_scale))?
                    .f_sqrt()?
                    .f_add_scalar(f64::from(EPSILON))?;
                mean.f_mul_scalar(f64::from(first_scale))?.f_div(&size)?
            }
        };
        Ok(parameter.value.tensor_mut().f_sub_(&direction.f_mul(steps)?).map(drop)?)
    }
}
