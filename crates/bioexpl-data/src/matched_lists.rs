//! Random gene lists that resemble a curated one.

use rand::seq::IndexedRandom;

use crate::{Preprocessor, Seed};

/// Bins hold at least this many features where they can, so that draws differ from the list they match.
const BIN_SIZE: usize = 100;
const MOST_BANDS: usize = 10;

/// Draws columns that match a list in number, block, mean and variance.
///
/// Features are binned by mean and then by variance, and a draw takes as many from each bin as the list
/// has there. Listed features can be drawn too, which makes the comparison an exact permutation test.
#[derive(Debug, Clone)]
pub struct ListMatcher {
    bins: Vec<Vec<usize>>,
    /// For each column.
    bin_of: Vec<usize>,
}

impl ListMatcher {
    /// Bins the features by the statistics that `preprocessor` holds.
    pub fn new(preprocessor: &Preprocessor) -> Self {
        let mut bins: Vec<Vec<usize>> = Vec::new();
        let mut start = 0;
        for scaler in &preprocessor.scalers {
            let (means, inverse_sds) = (scaler.means(), scaler.inverse_sds());
            let (mut varying, constant): (Vec<usize>, _) =
                (0..means.len()).partition(|&at| inverse_sds[at] > 0.0);
            let mut add =
                |columns: &[usize]| bins.push(columns.iter().map(|column| start + column).collect());
            add(&constant);
            let bands = (varying.len() / BIN_SIZE).isqrt().clamp(1, MOST_BANDS);
            varying.sort_by(|&a, &b| means[a].total_cmp(&means[b]));
            let band_size = varying.len().div_ceil(bands).max(1);
            for band in varying.chunks_mut(band_size) {
                band.sort_by(|&a, &b| inverse_sds[a].total_cmp(&inverse_sds[b]));
                band.chunks(band.len().div_ceil(bands)).for_each(&mut add);
            }
            start += means.len();
        }
        let mut bin_of = vec![0; start];
        for (bin, columns) in bins.iter().enumerate() {
            columns.iter().for_each(|&column| bin_of[column] = bin);
        }
        Self { bins, bin_of }
    }

    /// Random columns like `listed`. Both are in ascending order.
    pub fn draw(&self, listed: &[usize], seed: Seed) -> Vec<usize> {
        let mut rng = seed.rng();
        let mut drawn = Vec::with_capacity(listed.len());
        let mut wanted = vec![0; self.bins.len()];
        listed.iter().filter_map(|&column| self.bin_of.get(column)).for_each(|&bin| wanted[bin] += 1);
        for (bin, wanted) in self.bins.iter().zip(wanted) {
            drawn.extend(bin.choose_multiple(&mut rng, wanted));
        }
        drawn.sort_unstable();
        drawn
    }
}
