//! The first layer's weights as a sum of the input rows, which spares the product for their gradient.
//!
//! With weights `Xᵀ A`, the layer's values are `(X Xᵀ) A`. The gradient of the weights is `Xᵀ δ`, so a step that is the
//! same in every direction moves each row of `A` by that row's own `δ`.

use bioexpl_linear::algebra::{View, gram, product};
use ndarray::{Array2, ArrayView2};

use crate::{DenseJob, Descent, Engine};

pub(super) struct Dual<'a> {
    inputs: View<'a>,
    dual: View<'a>,
}

impl<'a> Dual<'a> {
    /// `None` where the form is not exact, or saves nothing.
    pub fn of(job: &DenseJob<'a>) -> Option<Self> {
        let (inputs, dual) = (job.problem.inputs, job.dual?);
        let even_steps = job.recipe.descent == Descent::Momentum && job.penalty_after.is_none();
        // A decoder needs the inputs themselves, and a GPU is bound by launches rather than products.
        let suits = !job.architecture.decoder && job.engine == Engine::Fused;
        (even_steps && suits && 3 * inputs.ncols() > 2 * inputs.nrows()).then_some(Self { inputs, dual })
    }

    /// What the layer takes in place of the inputs.
    pub fn inputs(&self) -> Array2<f32> {
        gram(self.inputs)
    }

    /// From weights on the inputs to `A`.
    pub fn coefficients(&self, weights: ArrayView2<'_, f32>) -> Array2<f32> {
        product(self.dual, weights)
    }

    /// And back.
    pub fn weights(&self, coefficients: ArrayView2<'_, f32>) -> Array2<f32> {
        product(self.inputs.t(), coefficients)
    }
}
