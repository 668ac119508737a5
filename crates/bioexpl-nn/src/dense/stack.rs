//! The fits of one or more dense jobs, as a [`Model`] for the trainer.

use std::borrow::Cow;
use std::rc::Rc;

use bioexpl_linear::LinearError;
use ndarray::{Array3, Axis, s};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tch::Tensor;

use super::architecture::Node;
use super::dual::Dual;
use super::feed::{DeviceFeed, Feed, HostFeed, Tables};
use super::pass::Pass;
use super::recipe::Rates;
use super::start::FirstLayer;
use crate::error::require;
use crate::{DenseJob, Engine, Layer, Model, Network, NnError, Parameter};

/// Each job is a run. One with fewer inputs than another is padded by inputs and weights that stay zero.
pub(super) struct Stack<'a> {
    jobs: &'a [DenseJob<'a>],
    nodes: Vec<Node>,
    dual: Option<Dual<'a>>,
    /// Weights, then bias, of each node.
    parameters: Vec<Parameter>,
    training: Pass<'a>,
    validation: Pass<'a>,
    dropout_sources: Vec<ChaCha8Rng>,
}

/// What a job brings to a stack besides its data.
struct Outset<'a> {
    rates: Rates,
    /// Each fit's starting weights.
    layers: Cow<'a, [Vec<Layer>]>,
}

impl<'a> Outset<'a> {
    fn new(job: &DenseJob<'_>, start: Option<&'a [Vec<Layer>]>) -> Result<Self, NnError> {
        let nodes = job.architecture.nodes(job.problem.inputs.ncols(), job.problem.task.outputs());
        let rates = Rates::new(job, &nodes);
        if rates.total_variance == 0.0 {
            return Err(LinearError::NoVariation.into());
        }
        let first = FirstLayer {
            lift: job.recipe.descent.lift(),
            sd: job.recipe.descent.spread() / rates.total_variance.sqrt(),
            span: job.span,
        };
        let draw = |fit| job.recipe.start.draw(job.architecture, &nodes, &first, job.seed.child("fit", fit));
        let layers = start.map_or_else(|| (0..job.splits.len()).map(draw).collect(), Cow::Borrowed);
        expect_shapes(&layers, job.splits.len(), &nodes)?;
        Ok(Self { rates, layers })
    }
}

impl<'a> Stack<'a> {
    /// There must be a job, and under [`Engine::Fused`] just one. They must stack with each other.
    pub fn new(jobs: &'a [DenseJob<'a>], start: Option<&[Vec<Layer>]>) -> Result<Self, NnError> {
        let (first, architecture) = (&jobs[0], jobs[0].architecture);
        let mut outsets: Vec<Outset<'_>> = match jobs {
            [only] => vec![Outset::new(only, start)?],
            _ => jobs.par_iter().map(|job| Outset::new(job, start)).collect::<Result<_, _>>()?,
        };
        let (mut inputs, dual) =
            (jobs.iter().map(|job| job.problem.inputs.ncols()).max().unwrap_or(0), Dual::of(first));
        if let Some(dual) = &dual {
            inputs = first.problem.inputs.nrows();
            outsets[0].rates.extend_first(inputs);
            for layers in outsets[0].layers.to_mut() {
                layers[0].weights = dual.coefficients(layers[0].weights.view());
            }
        }
        let nodes = architecture.nodes(inputs, first.problem.task.outputs());
        let parameters = parameters(first, &nodes, &outsets)?;

        let variances = Vec::from_iter(outsets.into_iter().map(|outset| outset.rates.total_variance));
        let tables = (first.engine != Engine::Fused).then(|| Tables::new(jobs, &variances).map(Rc::new));
        let tables = tables.transpose()?;
        let dual_inputs = dual.as_ref().map(|dual| Rc::new(dual.inputs()));
        let splits = || jobs.iter().flat_map(|job| job.splits);
        let pass = |nodes, height, aligned: bool| {
            let guidance = first.guidance.filter(|_| aligned);
            let feed: Box<dyn Feed> = match &tables {
                None => Box::new(HostFeed::new(first.problem, dual_inputs.clone(), guidance, variances[0])),
                Some(tables) => {
                    Box::new(DeviceFeed::new(Rc::clone(tables), guidance.map(|own| own.geometry), height))
                }
            };
            Pass::new(architecture, nodes, feed, first.engine, [splits().count(), height])
        };

        // Validation has no dropout and no decoder.
        let mut to_head = nodes[..=architecture.head()].to_vec();
        to_head.iter_mut().for_each(|node| node.shape.dropout = 0.0);
        let height = splits().map(|split| split.test.len()).max().unwrap_or(1);
        let mut validation = pass(to_head, height, first.guidance.is_some_and(|own| own.in_validation))?;
        validation.prepare_rows(&[&Vec::from_iter(splits().map(|split| split.test.clone()))])?;
        validation.load(0)?;

        let training = pass(nodes.clone(), jobs.iter().map(DenseJob::height).max().unwrap_or(1), true)?;
        let sources =
            |job: &'a DenseJob<'_>| (0..job.splits.len()).map(|fit| job.seed.child("dropout", fit).rng());
        let dropout_sources = jobs.iter().flat_map(sources).collect();
        let mut stack = Self { jobs, nodes, dual, parameters, training, validation, dropout_sources };
        // A full batch is the same at every step.
        if first.mini_batch().is_none() {
            stack.training.prepare_rows(&[&stack.training_rows()])?;
            stack.training.load(0)?;
        }
        Ok(stack)
    }

    /// For each job, each fit's layers up to the head.
    pub fn networks(&self) -> Result<Vec<Vec<Network>>, NnError> {
        let kept = &self.parameters[..2 * (self.jobs[0].architecture.head() + 1)];
        let arrays = kept.iter().map(Parameter::to_array).collect::<Result<Vec<_>, _>>()?;
        let network = |job: &DenseJob<'_>, fit: usize| {
            let layers = arrays.chunks(2).zip(&self.nodes).map(|(pair, node)| {
                let weights = pair[0].index_axis(Axis(0), fit);
                Layer {
                    weights: match (node.source, &self.dual) {
                        (Some(_), _) => weights.to_owned(),
                        (None, Some(dual)) => dual.weights(weights),
                        (None, None) => weights.slice(s![..job.problem.inputs.ncols(), ..]).to_owned(),
                    },
                    bias: pair[1].index_axis(Axis(0), fit).row(0).to_owned(),
                    activation: node.shape.activation,
                }
            });
            Network::new(layers.collect())
        };
        let of_job = |(index, job): (usize, &DenseJob<'_>)| {
            (0..job.splits.len()).map(|fit| network(job, index * job.splits.len() + fit)).collect()
        };
        self.jobs.iter().enumerate().map(of_job).collect()
    }
}

fn parameters(job: &DenseJob<'_>, nodes: &[Node], outsets: &[Outset<'_>]) -> Result<Vec<Parameter>, NnError> {
    let (fits, mut parameters) = (outsets.len() * job.splits.len(), Vec::new());
    let rates = |fit: usize| &outsets[fit / job.splits.len()].rates;
    for (index, node) in nodes.iter().enumerate() {
        let mut weights = Array3::zeros((fits, node.inputs, node.shape.units));
        let mut bias = Array3::zeros((fits, 1, node.shape.units));
        for (fit, layers) in outsets.iter().flat_map(|outset| &*outset.layers).enumerate() {
            let (inputs, units) = layers[index].weights.dim();
            weights.slice_mut(s![fit, ..inputs, ..units]).assign(&layers[index].weights);
            bias.slice_mut(s![fit, 0, ..units]).assign(&layers[index].bias);
        }
        let in_decoder = index > job.architecture.head();
        let of_weights = |fit, row| rates(fit).of_weights(index, row, in_decoder);
        parameters.push(Parameter::new(job.engine, weights.view(), of_weights)?);
        parameters.push(Parameter::new(job.engine, bias.view(), |fit, _| rates(fit).of_bias(index))?);
    }
    Ok(parameters)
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
        self.jobs.iter().flat_map(|job| job.splits).map(|split| split.train.clone()).collect()
    }

    fn parameters(&mut self) -> &mut [Parameter] {
        &mut self.parameters
    }

    fn prepare(&mut self, steps: &[&[Vec<usize>]]) -> Result<(), NnError> {
        if self.jobs[0].mini_batch().is_some() {
            self.training.prepare_rows(steps)?;
        }
        self.training.prepare_dropout(steps.len(), &mut self.dropout_sources)
    }

    fn backpropagate(&mut self, step: usize) -> Result<(), NnError> {
        if self.jobs[0].mini_batch().is_some() {
            self.training.load(step)?;
        }
        self.training.forward(&self.parameters, step)?;
        self.training.backward(&mut self.parameters, step)
    }

    fn validation_losses(&mut self) -> Result<Tensor, NnError> {
        self.validation.forward(&self.parameters, 0)?;
        self.validation.losses()
    }
}
