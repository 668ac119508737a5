//! One batch per fit on its way through the layers and back.

use bioexpl_distance::Scratch;

use super::DenseJob;
use super::architecture::Node;
use crate::buffer::Buffer;
use crate::kernels::{
    BatchAlignment, BatchTask, affine, backpropagate_activation, copy, dropout, gather, product,
    reconstruction_gradient,
};
use crate::{NnError, Parameter};

/// The buffers and losses of a batch. A fit with fewer rows than others is padded by rows that get no gradient.
pub(super) struct Pass<'a> {
    job: DenseJob<'a>,
    nodes: Vec<Node>,
    inputs: Buffer,
    values: Vec<Buffer>,
    /// The values after dropout, in the layers and passes that have it.
    thinned: Vec<Option<Buffer>>,
    gradients: Vec<Buffer>,
    rows: Vec<Vec<usize>>,
    tasks: Vec<BatchTask<'a>>,
    alignments: Vec<BatchAlignment>,
    aligned: bool,
    scratch: Scratch<f32>,
}

impl<'a> Pass<'a> {
    pub fn for_training(job: &DenseJob<'a>, nodes: &[Node], height: usize) -> Result<Self, NnError> {
        Self::new(job, nodes.to_vec(), height, job.guidance.is_some())
    }

    /// Without dropout or decoder.
    pub fn for_validation(job: &DenseJob<'a>, nodes: &[Node], height: usize) -> Result<Self, NnError> {
        let mut nodes = nodes[..=job.architecture.head()].to_vec();
        nodes.iter_mut().for_each(|node| node.shape.dropout = 0.0);
        Self::new(job, nodes, height, job.guidance.is_some_and(|guidance| guidance.in_validation))
    }

    fn new(job: &DenseJob<'a>, nodes: Vec<Node>, height: usize, aligned: bool) -> Result<Self, NnError> {
        let buffer = |columns| Buffer::zeros(job.engine, job.splits.len(), height, columns);
        let per_node = || nodes.iter().map(|node| buffer(node.shape.units)).collect::<Result<_, _>>();
        let thinned =
            nodes.iter().map(|node| (node.shape.dropout > 0.0).then(|| buffer(node.shape.units)).transpose());
        Ok(Self {
            job: *job,
            inputs: buffer(nodes[0].inputs)?,
            values: per_node()?,
            thinned: thinned.collect::<Result<_, _>>()?,
            gradients: per_node()?,
            rows: Vec::new(),
            tasks: Vec::new(),
            alignments: Vec::new(),
            aligned,
            scratch: Scratch::default(),
            nodes,
        })
    }

    /// Takes each fit's rows from `table`. A full batch is the same every time, and so is prepared once.
    pub fn load(&mut self, table: &Buffer, rows: &[&[usize]]) -> Result<(), NnError> {
        if self.rows == rows {
            return Ok(());
        }
        self.rows = rows.iter().map(|rows| rows.to_vec()).collect();
        gather(&mut self.inputs, table, rows)?;
        self.tasks =
            rows.iter().map(|rows| BatchTask::new(&self.job.problem, rows)).collect::<Result<_, _>>()?;
        if let Some(guidance) = self.job.guidance.filter(|_| self.aligned) {
            let alignment = |rows: &&[usize]| {
                BatchAlignment::new(guidance.knowledge, rows, guidance.geometry, self.job.engine)
            };
            self.alignments = rows.iter().map(alignment).collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    /// `parameters` alternate weights and bias; `keys` holds each layer's dropout key for each fit.
    pub fn forward(&mut self, parameters: &[Parameter], keys: &[Vec<u32>]) -> Result<(), NnError> {
        for (index, node) in self.nodes.iter().enumerate() {
            let (earlier, later) = self.values.split_at_mut(index);
            let input =
                node.source.map_or(&self.inputs, |at| self.thinned[at].as_ref().unwrap_or(&earlier[at]));
            let (weights, bias) = (&parameters[2 * index].value, &parameters[2 * index + 1].value);
            affine(&mut later[0], input, weights, bias, node.shape.activation)?;
            if let Some(thinned) = &mut self.thinned[index] {
                copy(thinned, &later[0])?;
                dropout(thinned, node.shape.dropout, &keys[index])?;
            }
        }
        Ok(())
    }

    /// The task's loss, pooled over the fits. Leaves its gradient at the head.
    pub fn task_loss(&mut self) -> Result<f64, NnError> {
        let head = self.job.architecture.head();
        let mut sum = 0.0;
        for (fit, task) in self.tasks.iter().enumerate() {
            sum += task.divisor() * task.evaluate(fit, &self.values[head], &mut self.gradients[head])?;
        }
        Ok(sum / self.tasks.iter().map(BatchTask::divisor).sum::<f64>())
    }

    /// The weighted alignment loss, averaged over the fits. With `backward`, adds its gradient at the latent layer.
    pub fn alignment_loss(&mut self, backward: bool) -> Result<f64, NnError> {
        let (latent, lambda) =
            (self.job.architecture.latent, self.job.guidance.map_or(0.0, |guidance| guidance.lambda));
        let mut sum = 0.0;
        for (fit, alignment) in self.alignments.iter().enumerate() {
            let gradient = backward.then_some((&mut self.gradients[latent], lambda as f32));
            sum += alignment.evaluate(fit, &self.values[latent], gradient, &mut self.scratch)?;
        }
        Ok(lambda * sum / self.rows.len() as f64)
    }

    /// Sets the parameters' gradients, and returns the task and alignment loss.
    ///
    /// A decoder's loss is its mean squared error over `total_variance`: for z-scores, the mean over genes.
    pub fn backward(
        &mut self,
        parameters: &mut [Parameter],
        keys: &[Vec<u32>],
        total_variance: f32,
    ) -> Result<f64, NnError> {
        let architecture = self.job.architecture;
        let mut loss = self.task_loss()?;
        let last = self.nodes.len() - 1;
        for (fit, rows) in self.rows.iter().enumerate().filter(|_| architecture.decoder) {
            let (compared, weight) =
                ([&self.values[last], &self.inputs], (rows.len() as f32 * total_variance).recip());
            reconstruction_gradient(&mut self.gradients[last], compared, (fit, rows.len()), weight)?;
        }
        for index in (0..=last).rev() {
            let node = self.nodes[index];
            if self.thinned[index].is_some() {
                dropout(&mut self.gradients[index], node.shape.dropout, &keys[index])?;
            }
            if index == architecture.latent {
                loss += self.alignment_loss(true)?;
            }
            let (earlier, later) = self.gradients.split_at_mut(index);
            let (gradient, bias) = (&mut later[0], &mut parameters[2 * index + 1].gradient);
            backpropagate_activation(gradient, &self.values[index], node.shape.activation, bias)?;
            let weights = &mut parameters[2 * index];
            let input =
                node.source.map_or(&self.inputs, |at| self.thinned[at].as_ref().unwrap_or(&self.values[at]));
            product(&mut weights.gradient, (input, true), (gradient, false), false)?;
            if let Some(source) = node.source {
                // The head shares its source with the decoder, which has written there already.
                let add = architecture.decoder && index == architecture.head();
                product(&mut earlier[source], (gradient, false), (&weights.value, true), add)?;
            }
        }
        Ok(loss)
    }
}
