//! Modality-aware representation fusion: from each modality's values to one vector.

use tch::{Kind, Tensor};

use crate::weights::Weights;
use crate::{Part, Result, Structure};

/// `values` is (fits, samples, features) with 0 where missing, and `observed` has 1 for each other cell. The result is
/// (fits, samples, units).
pub(crate) fn fuse(
    structure: &Structure,
    weights: &Weights,
    values: &Tensor,
    observed: &Tensor,
) -> Result<Tensor> {
    let (count, width) = (structure.graph.modalities.len() as i64, structure.design.width as i64);
    let (fits, samples, _) = values.size3()?;
    let widths: Vec<i64> = structure.graph.modalities.iter().map(|&features| features as i64).collect();
    let encode = |(modality, own): (usize, &Tensor)| own.f_bmm(&weights[&format!("encoder{modality}")]);
    let sums = values
        .f_split_with_sizes(&widths, 2)?
        .iter()
        .enumerate()
        .map(encode)
        .collect::<Result<Vec<_>, _>>()?;
    let share =
        |own: &Tensor| own.f_sum_dim_intlist(2, true, Kind::Float)?.f_div_scalar(own.size()[2].max(1));
    let shares = observed.f_split_with_sizes(&widths, 2)?.iter().map(share).collect::<Result<Vec<_>, _>>()?;
    let shares = Tensor::f_stack(&shares, 1)?;
    let present = shares.f_sign()?;
    // Fewer observed values give a smaller sum, and the root restores its spread.
    let sums = Tensor::f_stack(&sums, 1)?.f_mul(&shares.f_clamp_min(1e-3)?.f_rsqrt()?)?;
    // (fits, modalities, samples, width), and 0 for an absent modality.
    let encoded = sums.f_add(&weights["encoder_bias"].f_unsqueeze(2)?)?.f_elu()?.f_mul(&present)?;

    let mut mixed = encoded.shallow_clone();
    if structure.has(Part::CrossAttention) {
        let queries = encoded.f_matmul(&weights["affinities"].f_view([fits, count, width, -1])?)?;
        let others = encoded.f_transpose(1, 2)?.f_unsqueeze(1)?;
        let scores = queries.f_view([fits, count, samples, count, width])?.f_mul(&others)?;
        let scores = scores.f_sum_dim_intlist(4, false, Kind::Float)?.f_div_scalar((width as f64).sqrt())?;
        let distinct = Tensor::f_eye(count, (Kind::Float, values.device()))?.f_neg()?.f_add_scalar(1.0)?;
        let allowed = present.f_mul(&present.f_transpose(1, 3)?)?.f_mul(&distinct.f_unsqueeze(1)?)?;
        let attention =
            scores.f_masked_fill(&allowed.f_eq(0.0)?, -1e30)?.f_softmax(3, Kind::Float)?.f_mul(&allowed)?;
        let mut attended =
            attention.f_unsqueeze(4)?.f_mul(&others)?.f_sum_dim_intlist(3, false, Kind::Float)?;
        if structure.has(Part::Gating) {
            let gate = Tensor::f_cat(&[&encoded, &attended], 3)?.f_flatten(1, 2)?.f_bmm(&weights["gate"])?;
            attended = attended.f_mul(&gate.f_sigmoid()?.f_view_as(&encoded)?)?;
        }
        mixed = mixed.f_add(&attended)?;
    }
    let mut parts = vec![mixed.f_transpose(1, 2)?.f_flatten(2, 3)?];
    if structure.has(Part::TensorFusion) {
        // An absent modality's factor is 1.
        let factors = encoded.f_matmul(&weights["factors"].f_view([fits, count, width, width])?)?;
        let factors = factors.f_tanh()?.f_add_scalar(1.0)?.f_unbind(1)?;
        let product =
            factors[1..].iter().try_fold(factors[0].shallow_clone(), |product, own| product.f_mul(own))?;
        parts.push(product.f_sub_scalar(1.0)?);
    }
    Ok(Tensor::f_cat(&parts, 2)?)
}
