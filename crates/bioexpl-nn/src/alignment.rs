//! The knowledge-alignment loss of BioExPL (Baek et al., equations 2 to 5) on tensors.

use bioexpl_distance::{AlignmentTarget, Geometry, Reduction, Scratch, Threads};
use ndarray::{Array2, Ix2};
use tch::{Device, Kind, Tensor};

use crate::tensors::{to_array, to_tensor};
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
    reduction: Reduction,
}

#[derive(Debug)]
enum Target {
    Fused(AlignmentTarget<f32>),
    Tensors(StackedAlignment),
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
                let present = Tensor::f_ones([1, rows], (Kind::Bool, device))?;
                let knowledge = knowledge.f_to(device)?.f_unsqueeze(0)?;
                Target::Tensors(StackedAlignment::new(&knowledge, &present, geometry)?)
            }
        };
        Ok(Self { target, rows, reduction })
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
                let sum = target.sums(&latent.f_unsqueeze(0)?)?.f_sum(latent.kind())?;
                let pairs = (self.rows * (self.rows - 1) / 2).max(1);
                Ok(sum.f_div_scalar(if self.reduction == Reduction::Mean { pairs } else { 1 })?)
            }
        }
    }
}

/// The same loss by tensor operations, on one batch for each fit of a stack. Its memory grows with the pairs.
#[derive(Debug)]
pub struct StackedAlignment {
    /// Fits by samples by samples, as is the next.
    target: Tensor,
    /// All but the upper triangle of the rows that are present.
    skipped: Tensor,
    geometry: Geometry,
}

impl StackedAlignment {
    /// `knowledge` is fits by samples by curated genes. `present` (fits by samples) is false for rows that only pad.
    pub fn new(knowledge: &Tensor, present: &Tensor, geometry: Geometry) -> Result<Self, NnError> {
        let both = present.f_unsqueeze(2)?.f_logical_and(&present.f_unsqueeze(1)?)?;
        let skipped = both.f_triu(1)?.f_logical_not()?;
        Ok(Self { target: pairs(&knowledge.f_detach()?, &skipped, geometry)?, skipped, geometry })
    }

    /// Each fit's sum over pairs, with autograd. `latent` is fits by samples by hidden units.
    pub fn sums(&self, latent: &Tensor) -> Result<Tensor, NnError> {
        let residuals = pairs(latent, &self.skipped, self.geometry)?.f_sub(&self.target)?;
        Ok(residuals.f_mul(&residuals)?.f_sum_dim_intlist(&[1, 2][..], false, None::<Kind>)?)
    }
}

/// The scaled distances, or cosine similarities, of each fit's rows, and 0 where `skipped`.
fn pairs(rows: &Tensor, skipped: &Tensor, geometry: Geometry) -> Result<Tensor, NnError> {
    /// A squared distance below this share of the two squared lengths is rounding error.
    const RESOLUTION: f64 = 4.0 * f32::EPSILON as f64;
    let gram = |rows: &Tensor| rows.f_bmm(&rows.f_transpose(1, 2)?);
    // Dividing by infinity reads 0 / 0 as 0, with no gradient.
    let or_infinity = |scale: Tensor| scale.f_masked_fill(&scale.f_eq(0.0)?, f64::INFINITY);
    if skipped.numel() == 0 {
        return Ok(gram(rows)?);
    }
    Ok(match geometry {
        Geometry::Euclidean => {
            // Seen from the first row, no row is longer than the largest distance, so little cancels.
            let products = gram(&rows.f_sub(&rows.f_narrow(1, 0, 1)?.f_detach()?)?)?;
            let own = products.f_diagonal(0, 1, 2)?.f_mul_scalar(0.5)?;
            let lengths = own.f_unsqueeze(2)?.f_add(&own.f_unsqueeze(1)?)?;
            // Half the squared distances; the factor goes with the division by the largest.
            let squares = lengths.f_sub(&products)?;
            let coincident = squares.f_le_tensor(&lengths.f_detach()?.f_mul_scalar(RESOLUTION)?)?;
            let distances = squares.f_masked_fill(&coincident.f_logical_or(skipped)?, 0.0)?.f_sqrt()?;
            distances.f_div(&or_infinity(distances.f_amax(&[1, 2][..], true)?)?)?
        }
        Geometry::Cosine => {
            let unit = rows.f_div(&or_infinity(rows.f_norm_scalaropt_dim(2.0, [2], true)?)?)?;
            gram(&unit)?.f_masked_fill(skipped, 0.0)?
        }
    })
}
