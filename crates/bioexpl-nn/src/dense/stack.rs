//! Several fits of one dense network, as a [`Model`] for the trainer.

use std::borrow::Cow;

use ndarray::{Array3, Axis};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::architecture::Node;
use super::pass::Pass;
use super::recipe::Rates;
use super::start::FirstLayer;
use crate::buffer::Buffer;
use crate::error::require;
use crate::{DenseJob, Layer, Model, Network, NnError, Parameter};

pub(super) struct Stack<'a> {
    job: DenseJob<'a>,
    nodes: Vec<Node>,
    /// Weights, then bias, of each node.
    parameters: Vec<Parameter>,
    table: Buffer,
    total_variance: f32,
    training: Pass<'a>,
    validation: Pass<'a>,
    dropout_sources: Vec<ChaCha8Rng>,
}

impl<'a> Stack<'a> {
    pub fn new(job: &DenseJob<'a>, start: Option<&[Vec<Layer>]>) -> Result<Self, NnError> {
        let (fits, inputs) = (job.splits.len(), job.problem.inputs);
        let nodes = job.architecture.nodes(inputs.ncols(), job.problem.task.outputs());
        let sizes = || job.splits.iter().map(|split| split.train.len());
        let height = job.schedule.mini_batch(sizes().min().unwrap_or(0)).or(sizes().max()).unwrap_or(1);
        let rates = Rates::new(job, &nodes, height * (height - 1) / 2);
        if rates.total_variance == 0.0 {
            return Err(bioexpl_linear::LinearError::NoVariation.into());
        }

        let first = FirstLayer {
            lift: job.recipe.descent.lift(),
            sd: job.recipe.descent.spread() / rates.total_variance.sqrt(),
            span: job.span,
        };
        let draw = |fit| job.recipe.start.draw(job.architecture, &nodes, &first, job.seed.child("fit", fit));
        let starts = start.map_or_else(|| (0..fits).map(draw).collect(), Cow::Borrowed);
        expect_shapes(&starts, fits, &nodes)?;
        let mut parameters = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let mut weights = Array3::zeros((fits, node.inputs, node.shape.units));
            let mut bias = Array3::zeros((fits, 1, node.shape.units));
            for (fit, layers) in starts.iter().enumerate() {
                weights.index_axis_mut(Axis(0), fit).assign(&layers[index].weights);
                bias.index_axis_mut(Axis(0), fit).assign(&layers[index].bias);
            }
            let in_decoder = index > job.architecture.head();
            parameters.push(Parameter::new(job.engine, weights.view(), |row| {
                rates.of_weights(index, row, in_decoder)
            })?);
            parameters.push(Parameter::new(job.engine, bias.view(), |_| rates.of_bias(index))?);
        }

        let table = Buffer::from_array(job.engine, inputs.insert_axis(Axis(0)))?;
        let held_out: Vec<&[usize]> = job.splits.iter().map(|split| &split.test[..]).collect();
        let mut validation =
            Pass::for_validation(job, &nodes, held_out.iter().map(|rows| rows.len()).max().unwrap_or(1))?;
        validation.load(&table, &held_out)?;
        Ok(Self {
            job: *job,
            parameters,
            table,
            total_variance: rates.total_variance,
            training: Pass::for_training(job, &nodes, height)?,
            validation,
            dropout_sources: (0..fits).map(|fit| job.seed.child("dropout", fit).rng()).collect(),
            nodes,
        })
    }

    /// Each fit's layers up to the head.
    pub fn networks(&self) -> Result<Vec<Network>, NnError> {
        let kept = &self.parameters[..2 * (self.job.architecture.head() + 1)];
        let arrays = kept.iter().map(Parameter::to_array).collect::<Result<Vec<_>, _>>()?;
        let network = |fit: usize| {
            let layers = arrays.chunks(2).zip(&self.nodes).map(|(pair, node)| Layer {
                weights: pair[0].index_axis(Axis(0), fit).to_owned(),
                bias: pair[1].index_axis(Axis(0), fit).row(0).to_owned(),
                activation: node.shape.activation,
            });
            Network::new(layers.collect())
        };
        (0..self.job.splits.len()).map(network).collect()
    }
}

fn expect_shapes(starts: &[Vec<Layer>], fits: usize, nodes: &[Node]) -> Result<(), NnError> {
    require(starts.len() == fits, "the number of starts", starts.len() as f64, "that of the splits")?;
    let shapes: Vec<_> = nodes.iter().map(|node| (node.inputs, node.shape.units)).collect();
    for layers in starts {
        if !layers.iter().map(|layer| layer.weights.dim()).eq(shapes.iter().copied())
            || layers.iter().any(|layer| layer.bias.len() != layer.weights.ncols())
        {
            let found = layers.iter().flat_map(|layer| layer.weights.shape()).map(|&size| size as i64);
            let expected = format!("layers of {shapes:?}, with a bias for each unit");
            return Err(NnError::Shape { what: "the start", found: found.collect(), expected });
        }
    }
    Ok(())
}

impl Model for Stack<'_> {
    fn training_rows(&self) -> Vec<Vec<usize>> {
        self.job.splits.iter().map(|split| split.train.clone()).collect()
    }

    fn parameters(&mut self) -> &mut [Parameter] {
        &mut self.parameters
    }

    fn backpropagate(&mut self, batches: &[&[usize]]) -> Result<f64, NnError> {
        let keys: Vec<Vec<u32>> = (self.nodes.iter())
            .map(|node| {
                self.dropout_sources
                    .iter_mut()
                    .filter(|_| node.shape.dropout > 0.0)
                    .map(Rng::random)
                    .collect()
            })
            .collect();
        self.training.load(&self.table, batches)?;
        self.training.forward(&self.parameters, &keys)?;
        self.training.backward(&mut self.parameters, &keys, self.total_variance)
    }

    fn validation_loss(&mut self) -> Result<f64, NnError> {
        self.validation.forward(&self.parameters, &[])?;
        Ok(self.validation.task_loss()? + self.validation.alignment_loss(false)?)
    }
}
