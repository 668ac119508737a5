//! One batch per fit on its way through the layers and back.

use rand::Rng;
use tch::Tensor;

use super::architecture::Node;
use super::feed::Feed;
use crate::buffer::Buffer;
use crate::kernels::{Dropout, affine, backpropagate_activation, product};
use crate::{Architecture, Engine, NnError, Parameter};

/// The buffers of a batch.
pub(super) struct Pass<'a> {
    architecture: &'a Architecture,
    nodes: Vec<Node>,
    feed: Box<dyn Feed + 'a>,
    inputs: Buffer,
    values: Vec<Buffer>,
    dropouts: Vec<Option<Dropout>>,
    gradients: Vec<Buffer>,
}

impl<'a> Pass<'a> {
    /// For `fits` batches of up to `height` rows.
    pub fn new(
        architecture: &'a Architecture,
        nodes: Vec<Node>,
        feed: Box<dyn Feed + 'a>,
        engine: Engine,
        [fits, height]: [usize; 2],
    ) -> Result<Self, NnError> {
        let buffer = |columns| Buffer::zeros(engine, fits, height, columns);
        let per_node = || nodes.iter().map(|node| buffer(node.shape.units)).collect::<Result<_, _>>();
        let dropout = |Node { shape, .. }: &Node| {
            (shape.dropout > 0.0).then(|| buffer(shape.units).map(|own| Dropout::new(shape.dropout, own)))
        };
        Ok(Self {
            architecture,
            feed,
            inputs: buffer(nodes[0].inputs)?,
            values: per_node()?,
            dropouts: nodes.iter().map(|node| dropout(node).transpose()).collect::<Result<_, _>>()?,
            gradients: per_node()?,
            nodes,
        })
    }

    /// Takes each fit's rows for the coming steps.
    pub fn prepare_rows(&mut self, steps: &[&[Vec<usize>]]) -> Result<(), NnError> {
        self.feed.prepare(steps)
    }

    /// Makes the rows of a prepared step the ones that pass.
    pub fn load(&mut self, step: usize) -> Result<(), NnError> {
        self.feed.load(step, &mut self.inputs)
    }

    /// Draws the dropout of the coming steps from each fit's source.
    pub fn prepare_dropout(&mut self, steps: usize, sources: &mut [impl Rng]) -> Result<(), NnError> {
        let mut keys = vec![Vec::new(); self.dropouts.iter().flatten().count()];
        for _ in 0..steps {
            keys.iter_mut().for_each(|layer| layer.push(sources.iter_mut().map(Rng::random).collect()));
        }
        self.dropouts.iter_mut().flatten().zip(keys).try_for_each(|(dropout, keys)| dropout.prepare(keys))
    }

    /// `parameters` alternate weights and bias.
    pub fn forward(&mut self, parameters: &[Parameter], step: usize) -> Result<(), NnError> {
        for (index, node) in self.nodes.iter().enumerate() {
            let (earlier, later) = self.values.split_at_mut(index);
            let input = node.source.map_or(&self.inputs, |at| passed_on(&earlier[at], &self.dropouts[at]));
            let (weights, bias) = (&parameters[2 * index].value, &parameters[2 * index + 1].value);
            affine(&mut later[0], input, weights, bias, node.shape.activation)?;
            if let Some(dropout) = &mut self.dropouts[index] {
                dropout.forward(&later[0], step)?;
            }
        }
        Ok(())
    }

    /// Each job's loss in the last forward pass.
    pub fn losses(&mut self) -> Result<Tensor, NnError> {
        self.feed.losses(&self.values[self.architecture.head()], &self.values[self.architecture.latent])
    }

    /// Sets the parameters' gradients from the last forward pass.
    pub fn backward(&mut self, parameters: &mut [Parameter], step: usize) -> Result<(), NnError> {
        let (architecture, head, last) = (self.architecture, self.architecture.head(), self.nodes.len() - 1);
        self.feed.task_gradient(&self.values[head], &mut self.gradients[head])?;
        if architecture.decoder {
            self.feed.reconstruction_gradient(&self.values[last], &self.inputs, &mut self.gradients[last])?;
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let (earlier, later) = self.gradients.split_at_mut(index);
            let (gradient, bias) = (&mut later[0], &mut parameters[2 * index + 1].gradient);
            if let Some(dropout) = &self.dropouts[index] {
                dropout.backward(gradient, step)?;
            }
            if index == architecture.latent {
                self.feed.add_alignment_gradient(&self.values[index], gradient)?;
            }
            backpropagate_activation(gradient, &self.values[index], node.shape.activation, bias)?;
            let weights = &mut parameters[2 * index];
            let Some(source) = node.source else {
                return self.feed.first_gradient(&self.inputs, gradient, &mut weights.gradient);
            };
            let input = passed_on(&self.values[source], &self.dropouts[source]);
            product(&mut weights.gradient, (input, true), (gradient, false), false)?;
            // The head shares its source with the decoder, which has written there already.
            let add = architecture.decoder && index == head;
            product(&mut earlier[source], (gradient, false), (&weights.value, true), add)?;
        }
        Ok(())
    }
}

/// What the next layer sees of a layer's `values`.
fn passed_on<'a>(values: &'a Buffer, dropout: &'a Option<Dropout>) -> &'a Buffer {
    dropout.as_ref().map_or(values, |dropout| &dropout.thinned)
}
