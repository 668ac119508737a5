//! Training: a stack of fits as a [`Model`] for the trainer.

use std::collections::BTreeMap;

use bioexpl_data::{Seed, Split};
use bioexpl_linear::{Problem, TaskLoss};
use bioexpl_nn::{
    Engine, Guidance, History, Model, Optimiser, Parameter, Schedule, to_array, to_tensor, train,
};
use ndarray::{Array2, Array3, Axis, Ix3, concatenate};
use ndarray_rand::rand_distr::StandardNormal;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::batches::Batch;
use crate::design::require;
use crate::network::{Runner, head};
use crate::weights::Weights;
use crate::{Ackr, BioGraph, Part, Result, Structure, Supervision};

/// Rows go through the network in runs of this many where no loss ties them together, which bounds memory.
pub(crate) const CHUNK: usize = 64;
/// The factors on the outputs that tempering chooses from.
const TEMPERS: [f64; 7] = [1.0, 0.8, 0.64, 0.5, 0.4, 0.32, 0.25];

/// How the network is optimised, by AdamW with warm-up, linear decay and clipping.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recipe {
    /// The largest step of a gene's own weights. A layer's is smaller by 1 to 5 times the root of its inputs.
    pub learning_rate: f64,
    /// At the largest step, every weight shrinks by this times the learning rate.
    pub weight_decay: f64,
    /// The share of values that each batch's thinned copy masks.
    pub feature_dropout: f64,
    /// The share of modalities that it masks.
    pub modality_dropout: f64,
    /// The weights of the further losses.
    pub ackr: Ackr,
    /// Whether the outputs are scaled down by whichever factor suits the held-out rows best, in validation and at
    /// the end. A network grows overconfident long before it stops learning, and would otherwise be stopped then.
    pub tempering: bool,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            learning_rate: 0.06,
            weight_decay: 0.1,
            feature_dropout: 0.3,
            modality_dropout: 0.15,
            ackr: Ackr::default(),
            tempering: true,
        }
    }
}

impl Recipe {
    /// Refuses rates and weights that are out of range or not numbers.
    pub fn check(&self) -> Result<()> {
        let (rate, decay) = (self.learning_rate, self.weight_decay);
        require(rate > 0.0 && rate.is_finite(), "the learning rate", rate, "a positive number")?;
        require(
            decay >= 0.0 && decay * rate < 1.0,
            "the weight decay",
            decay,
            "from 0 to below 1 over the learning rate",
        )?;
        for share in [self.feature_dropout, self.modality_dropout] {
            require((0.0..1.0).contains(&share), "a dropout", share, "from 0 to below 1")?;
        }
        let Ackr { soft_labels, entropy, context, consistency, compactness, separation, margin } = self.ackr;
        for weight in [soft_labels, entropy, context, consistency, compactness, separation] {
            require((0.0..=1e6).contains(&weight), "an ACKR weight", weight, "from 0 to a million")?;
        }
        require((-1.0..=1.0).contains(&margin), "the margin", margin, "from -1 to 1")
    }
}

/// One network per split, trained as a stack and stopped on their pooled held-out loss.
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    /// The network's shape.
    pub structure: &'a Structure,
    /// The masked inputs. Rows past the end of the outcome are unlabelled, and join the batches of every fit.
    pub problem: Problem<'a>,
    /// Each fit trains on `train` and is validated on `test`.
    pub splits: &'a [Split],
    /// Soft labels and groups.
    pub supervision: &'a Supervision,
    /// The alignment loss on the latent layer of the labelled rows, if any. It never counts in validation.
    pub guidance: Option<Guidance<'a>>,
    /// How it is optimised.
    pub recipe: Recipe,
    /// For how long. An epoch is a pass over the labelled rows.
    pub schedule: Schedule,
    /// The source of starting weights, dropout, noise and batches.
    pub seed: Seed,
    /// Where it runs.
    pub engine: Engine,
}

impl Job<'_> {
    /// Trains on the calling thread.
    pub fn run(&self) -> Result<(BioGraph, History)> {
        self.structure.check()?;
        let start =
            |slot: crate::weights::Slot| (slot.name.clone(), slot.start(self.splits.len(), self.seed));
        self.run_from(&BioGraph::new(
            self.structure.clone(),
            self.structure.slots().into_iter().map(start).collect(),
        )?)
    }

    /// Like [`Self::run`], from the weights of a model of the same structure with a fit for each split.
    pub fn run_from(&self, start: &BioGraph) -> Result<(BioGraph, History)> {
        self.check(start)?;
        let mut stack = Stack::new(self, start)?;
        let history = train(&mut stack, Optimiser::AdamW, &self.schedule, self.seed)?;
        let factor = if self.recipe.tempering { stack.validate()?.1 as f32 } else { 1.0 };
        let mut weights = BTreeMap::new();
        for (name, parameter) in stack.names.into_iter().zip(&stack.parameters) {
            let own = parameter.to_array()? * if name.starts_with("head") { factor } else { 1.0 };
            weights.insert(name, own);
        }
        Ok((BioGraph::new(self.structure.clone(), weights)?, history))
    }

    fn check(&self, start: &BioGraph) -> Result<()> {
        self.recipe.check()?;
        let (rows, labelled, outputs) =
            (self.problem.inputs.nrows(), self.problem.outcome.len(), self.problem.task.outputs());
        let Supervision { soft_labels, groups } = self.supervision;
        let fits = start.structure() == self.structure && start.fits() == self.splits.len();
        require(
            fits,
            "the number of fits",
            start.fits() as f64,
            "that of the splits, in the job's structure",
        )?;
        require(self.structure.outputs == outputs, "the number of outputs", outputs as f64, "the network's")?;
        let aligned = labelled <= rows
            && (soft_labels.is_empty() || soft_labels.dim() == (rows, outputs))
            && (groups.is_empty() || groups.len() == rows)
            && self.guidance.is_none_or(|guidance| guidance.knowledge.nrows() == labelled);
        require(aligned, "the number of rows", rows as f64, "that of the outcome and the supervision")?;
        let problem =
            Problem { inputs: self.problem.inputs.slice_move(ndarray::s![..labelled, ..]), ..self.problem };
        for split in self.splits {
            require(!split.test.is_empty(), "the number of validation rows", 0.0, "at least 1")?;
            problem.training_loss_on(&split.train)?;
            problem.loss_on(&split.test)?;
        }
        Ok(())
    }
}

struct Stack<'a> {
    job: Job<'a>,
    runner: Runner<'a>,
    names: Vec<String>,
    parameters: Vec<Parameter>,
    inputs: Array2<f32>,
    activations: Array2<f32>,
    held_out_losses: Vec<TaskLoss>,
    sources: Vec<ChaCha8Rng>,
}

impl<'a> Stack<'a> {
    fn new(job: &Job<'a>, start: &BioGraph) -> Result<Self> {
        let (structure, Recipe { learning_rate, weight_decay, .. }) = (job.structure, job.recipe);
        let (mut names, mut parameters) = (Vec::new(), Vec::new());
        for slot in structure.slots() {
            let slowness = slot.slowness();
            let rate = |_| ((learning_rate / slowness) as f32, (weight_decay * slowness) as f32);
            parameters.push(Parameter::new(job.engine, start.weights()[&slot.name].view(), rate)?);
            names.push(slot.name);
        }
        let inputs = structure.prepare(job.problem.inputs)?;
        let held_out_loss = |split: &Split| job.problem.task.loss(&job.problem.outcome.select(&split.test));
        Ok(Self {
            job: *job,
            runner: Runner::new(structure, job.engine)?,
            names,
            parameters,
            activations: structure.graph.activations(inputs.view()),
            inputs,
            held_out_losses: job.splits.iter().map(held_out_loss).collect::<Result<_, _>>()?,
            sources: (0..job.splits.len()).map(|fit| job.seed.child("noise", fit).rng()).collect(),
        })
    }

    /// The held-out loss, and the factor on the outputs that gave it.
    fn validate(&mut self) -> Result<(f64, f64)> {
        let (weights, splits) = (self.leaves(), self.job.splits);
        let mut outputs = vec![Vec::new(); splits.len()];
        for first in (0..splits.iter().map(|split| split.test.len()).max().unwrap_or(0)).step_by(CHUNK) {
            let rows: Vec<&[usize]> = splits
                .iter()
                .map(|split| &split.test[first.min(split.test.len())..split.test.len().min(first + CHUNK)])
                .collect();
            let inputs = Batch::new(&rows).gather(self.inputs.view(), 1, f32::NAN);
            let own =
                tch::no_grad(|| head(&weights, &self.runner.forward(&weights, inputs.view(), false)?.mean))?;
            for ((outputs, rows), own) in
                outputs.iter_mut().zip(rows).zip(to_array::<Ix3>(&own)?.outer_iter())
            {
                outputs.extend(own.iter().take(rows.len() * own.ncols()).map(|&output| f64::from(output)));
            }
        }
        let divisor: f64 = self.held_out_losses.iter().map(TaskLoss::divisor).sum();
        let at = |&factor: &f64| {
            let scaled = outputs.iter().map(|own| Vec::from_iter(own.iter().map(|output| factor * output)));
            let sums = self.held_out_losses.iter().zip(scaled).map(|(loss, outputs)| loss.sum(&outputs));
            Ok((sums.sum::<Result<f64, _>>()? / divisor, factor))
        };
        let factors = if self.job.recipe.tempering { &TEMPERS[1..] } else { &[] };
        factors.iter().map(at).try_fold(at(&TEMPERS[0])?, |best, own: Result<_>| {
            own.map(|own| if own.0 < best.0 { own } else { best })
        })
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

    fn backpropagate(&mut self, batches: &[&[usize]]) -> Result<f64> {
        let (job, structure) = (self.job, self.job.structure);
        let labelled = job.problem.outcome.len();
        let unlabelled =
            if structure.has(Part::WeakSupervision) { self.inputs.nrows() - labelled } else { 0 };
        let with_unlabelled = |(rows, source): (&&[usize], &mut ChaCha8Rng)| {
            let drawn =
                rand::seq::index::sample(source, unlabelled, unlabelled.min(rows.len().max(CHUNK / 2)));
            rows.iter().copied().chain(drawn.into_iter().map(|row| labelled + row)).collect::<Vec<_>>()
        };
        let batch =
            Batch::new(&batches.iter().zip(&mut self.sources).map(with_unlabelled).collect::<Vec<_>>());
        let mut inputs = batch.gather(self.inputs.view(), 2, f32::NAN);
        let rates = [job.recipe.feature_dropout, job.recipe.modality_dropout].map(|rate| rate as f32);
        batch.thin(&mut inputs, &structure.graph.modalities, rates, &mut self.sources);
        // Both copies of a row get the same noise, so that they differ by the thinning alone.
        let mut noise = Array3::zeros((batches.len(), batch.height(), structure.design.width));
        for (mut noise, source) in noise.axis_iter_mut(Axis(0)).zip(&mut self.sources) {
            noise.mapv_inplace(|_: f32| source.sample(StandardNormal));
        }
        let noise = to_tensor(concatenate![Axis(1), noise, noise].view(), job.engine.device())?;

        let weights = self.leaves();
        let (loss, slopes) = tch::with_grad(|| {
            let pass = self.runner.forward(&weights, inputs.view(), false)?;
            let loss = job.loss(&weights, &pass.sample(&noise)?, &batch, batches, &self.activations)?;
            self.runner.backward(&pass, &weights, &loss).map(|slopes| (loss, slopes.weights))
        })?;
        for (name, parameter) in self.names.iter().zip(&mut self.parameters) {
            // Whether a weight has a gradient is the same at every step, and it starts at zero.
            if slopes[name].defined() {
                parameter.set_gradient(&slopes[name])?;
            }
        }
        Ok(loss.f_double_value(&[])?)
    }

    fn validation_loss(&mut self) -> Result<f64> {
        Ok(self.validate()?.0)
    }
}
