//! What a stack's layers are fed, and the losses at their other end.

mod device;
mod host;

use tch::Tensor;

pub(super) use self::device::{DeviceFeed, Tables};
pub(super) use self::host::HostFeed;
use crate::NnError;
use crate::buffer::Buffer;

/// One batch of rows for each fit. A fit with fewer rows than others is padded by rows that get no gradient.
pub(super) trait Feed {
    /// Takes each fit's rows for the coming steps.
    fn prepare(&mut self, steps: &[&[Vec<usize>]]) -> Result<(), NnError>;

    /// Makes a prepared step the current one, and fills `inputs` with its rows.
    fn load(&mut self, step: usize, inputs: &mut Buffer) -> Result<(), NnError>;

    /// Sets `gradient` to that of each fit's mean task loss.
    fn task_gradient(&self, outputs: &Buffer, gradient: &mut Buffer) -> Result<(), NnError>;

    /// Adds the gradient of the weighted alignment loss, if there is one.
    fn add_alignment_gradient(&mut self, latent: &Buffer, gradient: &mut Buffer) -> Result<(), NnError>;

    /// Sets `gradient` to that of a decoder's mean squared error over the inputs' total variance.
    ///
    /// For z-scores, that is the mean over genes.
    fn reconstruction_gradient(
        &self,
        outputs: &Buffer,
        inputs: &Buffer,
        gradient: &mut Buffer,
    ) -> Result<(), NnError>;

    /// Sets `out` to the gradient of the first layer's weights, from that of its values.
    fn first_gradient(&self, inputs: &Buffer, gradient: &Buffer, out: &mut Buffer) -> Result<(), NnError>;

    /// Each job's task loss, pooled over its fits, plus their mean weighted alignment loss if there is one.
    fn losses(&mut self, outputs: &Buffer, latent: &Buffer) -> Result<Tensor, NnError>;
}
