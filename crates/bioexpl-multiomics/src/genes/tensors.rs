//! From inputs to pathway vectors by tensor operations, for any device.

use tch::{Device, Kind, Tensor};

use super::sparse::DeviceSparse;
use super::{ATTENTION_FLOOR, CHANNELS, GeneGraph, Sparse};
use crate::Result;
use crate::weights::GeneWeights;

const C: i64 = CHANNELS as i64;

/// A [`GeneGraph`] on a device.
pub(crate) struct DeviceGraph {
    /// Each link's feature.
    columns: Tensor,
    /// Genes by links.
    gathering: DeviceSparse,
    adjacency: DeviceSparse,
    row_sums: Tensor,
    pooling: DeviceSparse,
}

fn squash(values: &Tensor) -> Result<Tensor> {
    Ok(values.f_mul(&values.f_square()?.f_add_scalar(1.0)?.f_rsqrt()?)?)
}

impl DeviceGraph {
    pub fn new(graph: &GeneGraph, device: Device) -> Result<Self> {
        let genes = graph.genes();
        let columns: Vec<i64> = graph.links.cells().map(|(_, column, _)| column as i64).collect();
        let gathering = graph.links.cells().enumerate().map(|(link, (gene, _, weight))| (gene, link, weight));
        let adjacency = graph.adjacency.to_device(device)?;
        Ok(Self {
            gathering: Sparse::new(genes, gathering).to_device(device)?,
            columns: Tensor::f_from_slice(&columns)?.f_to(device)?,
            row_sums: adjacency.times(&Tensor::f_ones([genes as i64, 1, 1, 1], (Kind::Float, device))?)?,
            pooling: graph.pooling.to_device(device)?,
            adjacency,
        })
    }

    /// From `values` and `missing` (fits, samples, features) and `gains` (fits, samples, channels) to (fits,
    /// channels, pathways, samples).
    pub fn embed(
        &self,
        [values, missing]: [&Tensor; 2],
        gains: &Tensor,
        weights: &GeneWeights<Tensor>,
        layers: usize,
    ) -> Result<Tensor> {
        // Everything below is (genes or links, fits, samples, channels).
        let per_link =
            |inputs: &Tensor| inputs.f_index_select(2, &self.columns)?.f_permute([2, 0, 1])?.f_unsqueeze(3);
        let own = weights.links.f_transpose(0, 1)?.f_unsqueeze(2)?;
        let terms = per_link(values)?.f_mul(&own.f_narrow(3, 0, C)?)?;
        let terms = terms.f_addcmul(&per_link(missing)?, &own.f_narrow(3, C, C)?)?;
        let mut states = self.gathering.times(&terms)?.f_mul(gains)?;
        for layer in 0..layers as i64 {
            let scores = states.f_mul(&weights.attention.f_narrow(1, layer, 1)?)?;
            let scores = scores.f_sum_dim_intlist(3, true, Kind::Float)?;
            let attention = squash(&scores)?.f_add_scalar(f64::from(ATTENTION_FLOOR))?;
            let factors = self.row_sums.f_div(&self.adjacency.times(&attention)?)?;
            let messages = self.adjacency.times(&states.f_mul(&attention)?)?.f_mul(&factors)?;
            let mixing = weights.convolution.f_narrow(1, layer * C, C)?;
            let mixed = Tensor::f_einsum("gfsc,fcd->gfsd", &[messages, mixing], None::<i64>)?;
            states = states.f_add(&squash(&mixed)?)?;
        }
        Ok(self.pooling.times(&states)?.f_permute([1, 3, 0, 2])?.f_contiguous()?)
    }
}
