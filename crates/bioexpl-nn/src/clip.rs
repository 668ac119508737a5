//! Gradient clipping, for each fit of a stack by itself.

use ndarray::aview1;
use tch::{Kind, Tensor};

use crate::{NnError, Parameter};

/// Keeps the division finite, as in PyTorch's `clip_grad_norm_`.
const EPSILON: f32 = 1e-6;

/// Scales each fit's gradient, over all parameters together, down to a length of at most 1.
pub(crate) fn clip(parameters: &mut [Parameter]) -> Result<(), NnError> {
    let Some(first) = parameters.first().map(|parameter| &parameter.gradient) else { return Ok(()) };
    if first.host().is_none() {
        let squares = |parameter: &Parameter| {
            parameter.gradient.tensor().f_square()?.f_sum_dim_intlist(&[1, 2][..], true, Kind::Float)
        };
        let squares = Tensor::f_stack(&parameters.iter().map(squares).collect::<Result<Vec<_>, _>>()?, 0)?;
        let lengths = squares.f_sum_dim_intlist(0, false, Kind::Float)?.f_sqrt()?;
        let divisors = lengths.f_add_scalar(f64::from(EPSILON))?.f_clamp_min(1.0)?;
        for parameter in parameters {
            let _ = parameter.gradient.tensor_mut().f_div_(&divisors)?;
        }
        return Ok(());
    }
    for fit in 0..first.fits {
        let own = parameters.iter().filter_map(|own| own.gradient.matrix(fit, own.gradient.rows)?.to_slice());
        let divisor = own.map(|slopes| aview1(slopes).dot(&aview1(slopes))).sum::<f32>().sqrt() + EPSILON;
        if divisor > 1.0 {
            let own = parameters.iter_mut().filter_map(|own| own.gradient.matrix_mut(fit, own.gradient.rows));
            own.for_each(|mut slopes| slopes *= divisor.recip());
        }
    }
    Ok(())
}
