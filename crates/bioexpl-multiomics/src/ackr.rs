//! The six terms of adaptive contextual knowledge regularisation.
//!
//! Tensors are fits by samples by columns. `rows` is fits by samples: 1 for a sample that counts and otherwise 0.
//! Each term is a mean over the samples that count, summed over the fits, and 0 where none does.

use bioexpl_nn::NnError;
use tch::{Kind, Tensor};

fn mean_over(rows: &Tensor, cells: &Tensor) -> Result<Tensor, NnError> {
    let shares = rows.f_div(&rows.f_sum_dim_intlist(1, true, Kind::Float)?.f_clamp_min(1.0)?)?;
    Ok(cells.f_mul(&shares.f_unsqueeze(2)?)?.f_sum(Kind::Float)?)
}

/// The Kullback-Leibler divergence Σ q ln(q / p) from soft labels q to the prediction p.
pub fn soft_label_divergence(
    log_probabilities: &Tensor,
    soft_labels: &Tensor,
    rows: &Tensor,
) -> Result<Tensor, NnError> {
    mean_over(rows, &soft_labels.f_xlogy(soft_labels)?.f_sub(&soft_labels.f_mul(log_probabilities)?)?)
}

/// The entropy −Σ p ln p of the prediction.
pub fn entropy(log_probabilities: &Tensor, rows: &Tensor) -> Result<Tensor, NnError> {
    Ok(mean_over(rows, &log_probabilities.f_exp()?.f_mul(log_probabilities)?)?.f_neg()?)
}

/// The squared distance, per unit, between the latent vector and a linear `map` of the pathway `activations`.
pub fn context(
    latent: &Tensor,
    activations: &Tensor,
    map: &Tensor,
    rows: &Tensor,
) -> Result<Tensor, NnError> {
    let squares = mean_over(rows, &latent.f_sub(&activations.f_bmm(map)?)?.f_square()?)?;
    Ok(squares.f_div_scalar(latent.size3()?.2 as f64)?)
}

/// The squared distance between the predictions from all features and from some.
pub fn consistency(whole: &Tensor, thinned: &Tensor, rows: &Tensor) -> Result<Tensor, NnError> {
    mean_over(rows, &whole.f_sub(thinned)?.f_square()?)
}

/// The groups of a batch, with their centroids in the latent space.
#[derive(Debug)]
pub struct Groups {
    latent: Tensor,
    /// Each sample's group's.
    centroids: Tensor,
    same: Tensor,
    /// One over the size of each sample's group, or 0 without one.
    shares: Tensor,
}

impl Groups {
    /// `groups` is fits by samples: any number for each group, and a negative one for none.
    pub fn new(latent: &Tensor, groups: &Tensor) -> Result<Self, NnError> {
        let column = groups.f_unsqueeze(2)?;
        let grouped = column.f_ge(0.0)?.f_to_kind(Kind::Float)?;
        let same = column.f_eq_tensor(&groups.f_unsqueeze(1)?)?.f_to_kind(Kind::Float)?;
        let shares = grouped.f_div(&same.f_sum_dim_intlist(2, true, Kind::Float)?)?;
        Ok(Self {
            centroids: same.f_mul(&shares)?.f_bmm(latent)?,
            latent: latent.shallow_clone(),
            same,
            shares,
        })
    }

    /// The squared distance, per unit, from a sample to its group's centroid.
    pub fn compactness(&self) -> Result<Tensor, NnError> {
        let rows = self.shares.f_sign()?.f_squeeze_dim(2)?;
        let squares = mean_over(&rows, &self.latent.f_sub(&self.centroids)?.f_square()?)?;
        Ok(squares.f_div_scalar(self.latent.size3()?.2 as f64)?)
    }

    /// The mean, over pairs of groups, of max(0, the cosine between their centroids − `margin`).
    pub fn separation(&self, margin: f64) -> Result<Tensor, NnError> {
        let squares = self.centroids.f_square()?.f_sum_dim_intlist(2, true, Kind::Float)?;
        let unit = self.centroids.f_mul(&squares.f_add_scalar(1e-12)?.f_rsqrt()?)?;
        let excess = unit.f_bmm(&unit.f_transpose(1, 2)?)?.f_sub_scalar(margin)?.f_relu()?;
        // Over its samples, each pair of groups weighs 1.
        let pairs =
            self.shares.f_mul(&self.shares.f_transpose(1, 2)?)?.f_masked_fill(&self.same.f_gt(0.0)?, 0.0)?;
        let total = pairs.f_sum_dim_intlist(&[1, 2][..], true, Kind::Float)?.f_clamp_min(1.0)?;
        Ok(excess.f_mul(&pairs.f_div(&total)?)?.f_sum(Kind::Float)?)
    }
}
