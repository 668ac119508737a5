//! A job's fits, as a [`Model`] for the trainer.

use std::collections::BTreeMap;

use bioexpl_nn::{Model, Parameter, StackedLoss, take_rows, to_indices, to_tensor};
use ndarray::{Array2, aview1};
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use crate::batches::Steps;
use crate::job::CHUNK;
use crate::network::{Runner, head};
use crate::objective::{Objective, padded};
use crate::weights::Weights;
use crate::{BioGraph, Job, Recipe, Result};

/// The factors on the outputs that tempering chooses from.
const TEMPERS: [f32; 7] = [1.0, 0.8, 0.64, 0.5, 0.4, 0.32, 0.25];

pub(crate) struct Stack<'a> {
    job: Job<'a>,
    runner: Runner<'a>,
    objective: Objective<'a>,
    names: Vec<String>,
    parameters: Vec<Parameter>,
    /// The prepared inputs.
    inputs: Array2<f32>,
    /// The same on the device, with a padding row that is missing altogether.
    table: Tensor,
    sources: Vec<ChaCha8Rng>,
    steps: Steps,
    /// Fits by samples.
    held_out_rows: Tensor,
    /// On those rows, once for each of the `tempers`.
    held_out_loss: StackedLoss,
    tempers: Tensor,
}

impl<'a> Stack<'a> {
    pub fn new(job: &Job<'a>, start: &BioGraph) -> Result<Self> {
        let (structure, Recipe { learning_rate, weight_decay, .. }) = (job.structure, job.recipe);
        let (mut names, mut parameters) = (Vec::new(), Vec::new());
        for slot in structure.slots() {
            let slowness = slot.slowness();
            let rate = |_, _| ((learning_rate / slowness) as f32, (weight_decay * slowness) as f32);
            parameters.push(Parameter::new(job.engine, start.weights()[&slot.name].view(), rate)?);
            names.push(slot.name);
        }
        let (inputs, device) = (structure.prepare(job.problem.inputs)?, job.engine.device());
        let objective = Objective::new(job, inputs.view())?;
        let tempers = if job.recipe.tempering { &TEMPERS } else { &TEMPERS[..1] };
        let height = job.splits.iter().map(|split| split.test.len()).max().unwrap_or(0);
        let held_out = job.splits.iter().map(|split| split.test.iter().copied());
        let held_out_rows = to_indices(held_out, height, inputs.nrows(), device)?;
        let labelled = held_out_rows.f_clamp_max(job.problem.outcome.len() as i64)?;
        Ok(Self {
            job: *job,
            runner: Runner::new(structure, job.engine)?,
            names,
            parameters,
            table: padded(inputs.view(), f64::NAN, device)?,
            inputs,
            sources: (0..job.splits.len()).map(|fit| job.seed.child("noise", fit).rng()).collect(),
            steps: Steps::default(),
            held_out_rows,
            held_out_loss: objective.outcomes.loss_on(&labelled.f_repeat([tempers.len() as i64, 1])?)?,
            tempers: to_tensor(aview1(tempers), device)?,
            objective,
        })
    }

    /// The trained model, with the best temper taken into its head.
    pub fn finish(mut self) -> Result<BioGraph> {
        let factor = TEMPERS[self.tempered_losses()?.f_argmin(0, false)?.f_int64_value(&[])? as usize];
        let mut weights = BTreeMap::new();
        for (name, parameter) in self.names.into_iter().zip(&self.parameters) {
            let own = parameter.to_array()? * if name.starts_with("head") { factor } else { 1.0 };
            weights.insert(name, own);
        }
        BioGraph::new(self.job.structure.clone(), weights)
    }

    /// The held-out loss at each temper.
    fn tempered_losses(&mut self) -> Result<Tensor> {
        let weights = self.leaves();
        let outputs = |rows: &Tensor| {
            head(&weights, &self.runner.forward(&weights, &take_rows(&self.table, rows)?, false)?.mean)
        };
        let chunks = self.held_out_rows.f_split(CHUNK as i64, 1)?;
        let outputs = tch::no_grad(|| chunks.iter().map(outputs).collect::<Result<Vec<_>>>())?;
        let tempered = self.tempers.f_view([-1, 1, 1, 1])?.f_mul(&Tensor::f_cat(&outputs, 1)?)?;
        self.held_out_loss.pooled(&tempered.f_flatten(0, 1)?, self.tempers.numel())
    }

    fn leaves(&self) -> Weights {
        self.names.iter().cloned().zip(self.parameters.iter().map(Parameter::leaf)).collect()
    }
}

impl Model for Stack<'_> {
    fn training_rows(&self) -> Vec<Vec<usize>> {
        self.job.splits.iter().map(|split| split.train.clone()).collect()
    }

    fn parameters(&mut self) -> &mut [Parameter] {
        &mut self.parameters
    }

    fn prepare(&mut self, steps: &[&[Vec<usize>]]) -> Result<()> {
        self.steps = Steps::draw(&self.job, self.inputs.view(), steps, &mut self.sources)?;
        Ok(())
    }

    fn backpropagate(&mut self, step: usize) -> Result<()> {
        let (batch, weights) = (self.steps.batch(step, &self.table)?, self.leaves());
        let slopes = tch::with_grad(|| {
            let pass = self.runner.forward(&weights, &batch.inputs, false)?;
            let loss = self.objective.loss(&weights, &pass.sample(&batch.noise)?, &batch.rows)?;
            self.runner.backward(&pass, &weights, &loss).map(|slopes| slopes.weights)
        })?;
        for (name, parameter) in self.names.iter().zip(&mut self.parameters) {
            // Whether a weight has a gradient is the same at every step, and it starts at zero.
            if slopes[name].defined() {
                parameter.set_gradient(&slopes[name])?;
            }
        }
        Ok(())
    }

    fn validation_losses(&mut self) -> Result<Tensor> {
        Ok(self.tempered_losses()?.f_amin(0, true)?)
    }
}
