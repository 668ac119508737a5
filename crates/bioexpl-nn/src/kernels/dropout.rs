//! Dropout whose mask is a hash of a fit's key and the position, so that every device draws the same one.

use pulp::Arch;
use tch::{Kind, Tensor};

use super::copy;
use crate::buffer::Buffer;
use crate::{NnError, to_indices};

/// Two rounds of multiply and xor-shift; the constants are small enough for libtorch's signed integers.
const MIXING: [(u32, u32); 2] = [(16, 0x7feb_352d), (15, 0x2c1b_3c6d)];

/// Zeroes a share of one layer's values and scales up the rest.
pub(crate) struct Dropout {
    threshold: u32,
    scale: f32,
    /// The values after dropout.
    pub thinned: Buffer,
    /// Each fit's key, for each prepared step.
    keys: Vec<Vec<u32>>,
    /// The same on a device, and the last step's mask, which is dearer to draw again there.
    device_keys: Tensor,
    mask: Tensor,
}

impl Dropout {
    pub fn new(rate: f32, thinned: Buffer) -> Self {
        let (threshold, scale) = ((f64::from(rate) * 2_f64.powi(32)) as u32, 1.0 / (1.0 - rate));
        Self { threshold, scale, thinned, keys: Vec::new(), device_keys: Tensor::new(), mask: Tensor::new() }
    }

    pub fn prepare(&mut self, keys: Vec<Vec<u32>>) -> Result<(), NnError> {
        if self.thinned.host().is_none() {
            let lists = keys.iter().map(|step| step.iter().map(|&key| key as usize));
            let keys = to_indices(lists, self.thinned.fits, 0, self.thinned.tensor().device())?;
            self.device_keys = keys.f_unsqueeze(2)?;
        }
        self.keys = keys;
        Ok(())
    }

    /// Fills [`Self::thinned`] from `values`.
    pub fn forward(&mut self, values: &Buffer, step: usize) -> Result<(), NnError> {
        if values.host().is_some() {
            copy(&mut self.thinned, values)?;
            thin(&mut self.thinned, &self.keys[step], self.threshold, self.scale);
            return Ok(());
        }
        let (size, low_bits) = ((values.rows * values.columns) as i64, i64::from(u32::MAX));
        let mut hash = Tensor::f_arange(size, (Kind::Int64, values.tensor().device()))?
            .f_add(&self.device_keys.f_get(step as i64)?)?
            .f_bitwise_and_(low_bits)?;
        for (shift, factor) in MIXING {
            let shifted = hash.f_bitwise_right_shift_tensor_scalar(i64::from(shift))?;
            hash = hash
                .f_bitwise_xor_tensor_(&shifted)?
                .f_mul_scalar_(i64::from(factor))?
                .f_bitwise_and_(low_bits)?;
        }
        let kept = hash.f_ge(i64::from(self.threshold))?.f_view_as(values.tensor())?;
        self.mask = kept.f_mul_scalar(f64::from(self.scale))?;
        *self.thinned.tensor_mut() = values.tensor().f_mul(&self.mask)?;
        Ok(())
    }

    /// Carries `gradient` back through the last forward pass, which was of `step`.
    pub fn backward(&self, gradient: &mut Buffer, step: usize) -> Result<(), NnError> {
        match gradient.host() {
            Some(_) => thin(gradient, &self.keys[step], self.threshold, self.scale),
            None => drop(gradient.tensor_mut().f_mul_(&self.mask)?),
        }
        Ok(())
    }
}

fn thin(values: &mut Buffer, keys: &[u32], threshold: u32, scale: f32) {
    let size = values.rows * values.columns;
    for (values, &key) in values.host_mut().unwrap_or_default().chunks_exact_mut(size).zip(keys) {
        Arch::new().dispatch(
            #[inline(always)]
            // By reference, the compiler would gather `scale` from memory for every vector.
            move || {
                let mut start = key;
                for value in values {
                    let hash = MIXING
                        .iter()
                        .fold(start, |hash, &(shift, factor)| (hash ^ (hash >> shift)).wrapping_mul(factor));
                    *value *= if hash >= threshold { scale } else { 0.0 };
                    start = start.wrapping_add(1);
                }
            },
        );
    }
}
