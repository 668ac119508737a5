//! The rows of one step, and their thinned copies.

use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use rand::{Rng, RngCore};

/// Each fit's rows, padded to one length. A padding row is missing altogether.
pub(crate) struct Batch {
    /// Fits by samples.
    pub rows: Array2<Option<usize>>,
}

impl Batch {
    pub fn new(rows: &[impl AsRef<[usize]>]) -> Self {
        let height = rows.iter().map(|rows| rows.as_ref().len()).max().unwrap_or(0);
        Self {
            rows: Array2::from_shape_fn((rows.len(), height), |(fit, at)| {
                rows[fit].as_ref().get(at).copied()
            }),
        }
    }

    pub fn height(&self) -> usize {
        self.rows.ncols()
    }

    /// The batch's rows of `table`, `copies` times over, with `padding` where a fit has no more.
    pub fn gather(&self, table: ArrayView2<'_, f32>, copies: usize, padding: f32) -> Array3<f32> {
        let shape = (self.rows.nrows(), copies * self.height(), table.ncols());
        let mut cells = Vec::with_capacity(shape.0 * shape.1 * shape.2);
        for rows in self.rows.rows() {
            for row in (0..copies).flat_map(|_| rows) {
                match row.map(|row| table.row(row)) {
                    Some(row) => {
                        cells.extend_from_slice(row.as_standard_layout().as_slice().unwrap_or_default())
                    }
                    None => cells.resize(cells.len() + shape.2, padding),
                }
            }
        }
        Array3::from_shape_vec(shape, cells).unwrap_or_default()
    }

    /// Masks single values and whole modalities in the second copy of each fit's rows. A sample keeps one modality.
    pub fn thin(
        &self,
        inputs: &mut Array3<f32>,
        modalities: &[usize],
        rates: [f32; 2],
        sources: &mut [impl RngCore],
    ) {
        let (threshold, mut draws) = ((rates[0] * 256.0).round() as u8, vec![0_u8; inputs.dim().2]);
        for (mut inputs, source) in inputs.axis_iter_mut(Axis(0)).zip(sources) {
            for row in inputs.slice_mut(s![self.height().., ..]).rows_mut() {
                let mut row = row.into_slice().unwrap_or_default();
                source.fill_bytes(&mut draws);
                for (value, &draw) in row.iter_mut().zip(&draws) {
                    *value = if draw < threshold { f32::NAN } else { *value };
                }
                let own = modalities.iter().filter_map(|&width| row.split_off_mut(..width));
                let present = own.filter(|values| values.iter().any(|value| !value.is_nan()));
                let (dropped, kept): (Vec<_>, Vec<_>) =
                    present.partition(|_| source.random::<f32>() < rates[1]);
                dropped.into_iter().filter(|_| !kept.is_empty()).for_each(|values| values.fill(f32::NAN));
            }
        }
    }
}
