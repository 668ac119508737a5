//! Smoothing along the network, as a sparse series.

use ndarray::{ArrayViewMut2, Axis};

use super::GeneGraph;
use super::sparse::Lanes;
use crate::Result;
use crate::design::check_diffusion;
use crate::genes::sparse::LANES;

/// The series ends at the first term, past the largest, that weighs less than this.
const NEGLIGIBLE: f32 = 1e-7;

impl GeneGraph {
    /// Replaces each modality's values x of each sample by exp(−βL) x, where L is the normalised Laplacian.
    ///
    /// Missing values give nothing and stay missing. A gene's several features in one modality share its change.
    /// β is from 0 to 10.
    pub fn diffuse(&self, beta: f32, mut samples: ArrayViewMut2<'_, f32>) -> Result<()> {
        check_diffusion(beta)?;
        let mut start = 0;
        for &width in self.modalities.iter().filter(|_| beta > 0.0) {
            let columns = start..(start + width).min(samples.ncols());
            start += width;
            let mut links: Vec<_> = self.links.cells().filter(|link| columns.contains(&link.1)).collect();
            for own in links.chunk_by_mut(|a, b| a.0 == b.0) {
                let weight = (own.len() as f32).sqrt().recip();
                own.iter_mut().for_each(|link| link.2 = weight);
            }
            for mut tile in samples.axis_chunks_iter_mut(Axis(0), LANES) {
                let mut genes = vec![[Lanes::default()]; self.genes()];
                for &(gene, column, weight) in &links {
                    for (sum, value) in genes[gene][0].0.iter_mut().zip(tile.column(column)) {
                        *sum += if value.is_nan() { 0.0 } else { weight * value };
                    }
                }
                let changes = self.change(beta, genes);
                for &(gene, column, weight) in &links {
                    let cells = tile.column_mut(column).into_iter().zip(changes[gene].0);
                    cells.for_each(|(value, change)| *value += weight * change);
                }
            }
        }
        Ok(())
    }

    /// (exp(−βL) − I) x, by exp(−βL) = exp(−β) Σ βᵏ Âᵏ / k!, whose terms never cancel.
    fn change(&self, beta: f32, mut power: Vec<[Lanes; 1]>) -> Vec<Lanes> {
        let (mut weight, mut order) = ((-beta).exp(), 0.0);
        let mut sums: Vec<Lanes> = power.iter().map(|[value]| *value * (weight - 1.0)).collect();
        while order < beta || weight > NEGLIGIBLE {
            order += 1.0;
            weight *= beta / order;
            power = (0..power.len()).map(|gene| self.adjacency.times(gene, &power)).collect();
            sums.iter_mut().zip(&power).for_each(|(sum, [value])| *sum += *value * weight);
        }
        sums
    }
}
