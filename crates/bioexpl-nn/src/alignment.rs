//! The knowledge-alignment loss of BioExPL (Baek et al., equations 2 to 5) on tensors.

use bioexpl_distance::{AlignmentTarget, Geometry, Reduction, Scratch, Threads};
use ndarray::{Array2, Ix2};
use tch::{Device, Kind, Tensor};

use crate::buffer::{to_array, to_tensor};
use crate::{Engine, NnError};

/// Pulls the geometry of a hidden layer towards that of the genes known to matter.
///
/// With d the distances between samples in the curated columns and h those in the layer, the Euclidean form is
/// Σ over pairs of (d / max d − h / max h)². The cosine form compares cosine similarities, with no maximum.
///
/// ```
/// # use bioexpl_nn::AlignmentLoss;
/// # use tch::Tensor;
/// let curated = Tensor::from_slice2(&[[0.0_f32], [1.0], [3.0]]);
/// let hidden = Tensor::from_slice2(&[[1.0_f32, 2.0], [1.0, 2.0], [4.0, 6.0]]).set_requires_grad(true);
/// let loss = AlignmentLoss::new(&curated)?.forward(&hidden)?;
/// assert!((loss.double_value(&[]) - 2.0 / 9.0).abs() < 1e-6);
/// loss.backward();
/// # Ok::<(), bioexpl_nn::NnError>(())
/// ```
#[derive(Debug)]
pub struct AlignmentLoss {
    target: Target,
    rows: i64,
    geometry: Geometry,
    reduction: Reduction,
}

#[derive(Debug)]
enum Target {
    Fused(AlignmentTarget<f32>),
    Tensors(Tensor),
}

impl AlignmentLoss {
    /// The paper's form, Euclidean and summed, for a batch whose standardised curated columns are `knowledge`.
    pub fn new(knowledge: &Tensor) -> Result<Self, NnError> {
        let engine = if knowledge.device() == Device::Cpu {
            Engine::Fused
        } else {
            Engine::Tensors(knowledge.device())
        };
        Self::with(knowledge, Geometry::Euclidean, Reduction::Sum, engine)
    }

    /// Any form. [`Reduction::Mean`] keeps the weight's meaning when the batch size changes.
    pub fn with(
        knowledge: &Tensor,
        geometry: Geometry,
        reduction: Reduction,
        engine: Engine,
    ) -> Result<Self, NnError> {
        let [rows, _] = knowledge.size()[..] else {
            let expected = "samples by curated genes".to_owned();
            return Err(NnError::Shape { what: "the knowledge", found: knowledge.size(), expected });
        };
        let target = match engine {
            Engine::Fused => {
                Target::Fused(AlignmentTarget::new(to_array::<Ix2>(knowledge)?.view(), geometry)?)
            }
            Engine::Tensors(device) => {
                Target::Tensors(pairs(&knowledge.f_detach()?.f_to(device)?, geometry)?)
            }
        };
        Ok(Self { target, rows, geometry, reduction })
    }

    /// The loss of the same samples' `latent` rows, as a scalar to add to the task's loss.
    ///
    /// The fused form has a first derivative only. Coincident rows get a gradient of zero from each other.
    pub fn forward(&self, latent: &Tensor) -> Result<Tensor, NnError> {
        if !matches!(latent.size()[..], [rows, _] if rows == self.rows) {
            let expected = format!("{} samples by hidden units", self.rows);
            return Err(NnError::Shape { what: "the latent layer", found: latent.size(), expected });
        }
        match &self.target {
            Target::Fused(target) => {
                let values = to_array::<Ix2>(latent)?;
                let mut gradient = Array2::zeros(values.dim());
                let (scratch, out) = (&mut Scratch::default(), gradient.view_mut());
                let loss =
                    target.add_gradient(values.view(), self.reduction, 1.0, out, Threads::One, scratch)?.loss;
                // tch has no custom autograd functions. This term is zero, and has the kernel's gradient.
                let gradient = to_tensor(gradient.view(), latent.device())?;
                let carrier = latent.f_sub(&latent.f_detach()?)?.f_mul(&gradient)?.f_sum(latent.kind())?;
                Ok(carrier.f_add_scalar(loss)?)
            }
            Target::Tensors(target) => {
                let sum = pairs(latent, self.geometry)?.f_sub(target)?.f_square()?.f_sum(latent.kind())?;
                let count = if self.reduction == Reduction::Mean { target.numel().max(1) } else { 1 };
                Ok(sum.f_div_scalar(count as f64)?)
            }
        }
    }
}

/// The condensed scaled distances, or cosine similarities, of the rows.
fn pairs(rows: &Tensor, geometry: Geometry) -> Result<Tensor, NnError> {
    let count = rows.size()[0];
    if count < 2 {
        return Ok(rows.f_reshape(-1)?.f_narrow(0, 0, 0)?);
    }
    // Dividing by infinity reads 0 / 0 as 0, with no gradient.
    let or_infinity = |scale: Tensor| scale.f_masked_fill(&scale.f_eq(0.0)?, f64::INFINITY);
    Ok(match geometry {
        Geometry::Euclidean => {
            let distances = rows.f_pdist(2.0)?;
            distances.f_div(&or_infinity(distances.f_max()?)?)?
        }
        Geometry::Cosine => {
            let unit = rows.f_div(&or_infinity(rows.f_norm_scalaropt_dim(2.0, [1], true)?)?)?;
            let upper = Tensor::f_ones([count, count], (Kind::Bool, rows.device()))?.f_triu(1)?;
            unit.f_matmul(&unit.f_tr()?)?.f_masked_select(&upper)?
        }
    })
}
