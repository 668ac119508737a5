//! What it takes to train BioGraphAI.

use std::sync::atomic::AtomicBool;

use bioexpl_data::{Seed, Split};
use bioexpl_linear::Problem;
use bioexpl_nn::{Engine, Guidance, History, Optimiser, Schedule, require, train};

use crate::stack::Stack;
use crate::{Ackr, BioGraph, Result, Structure, Supervision};

/// Rows go through the network in runs of this many where no loss ties them together, which bounds memory.
pub(crate) const CHUNK: usize = 64;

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
        self.run_until(&AtomicBool::new(false))
    }

    /// Like [`Self::run`], unless `stop` is set meanwhile.
    pub fn run_until(&self, stop: &AtomicBool) -> Result<(BioGraph, History)> {
        self.structure.check()?;
        let start =
            |slot: crate::weights::Slot| (slot.name.clone(), slot.start(self.splits.len(), self.seed));
        let weights = self.structure.slots().into_iter().map(start).collect();
        self.train(&BioGraph::new(self.structure.clone(), weights)?, stop)
    }

    /// Like [`Self::run`], from the weights of a model of the same structure with a fit for each split.
    pub fn run_from(&self, start: &BioGraph) -> Result<(BioGraph, History)> {
        self.train(start, &AtomicBool::new(false))
    }

    fn train(&self, start: &BioGraph, stop: &AtomicBool) -> Result<(BioGraph, History)> {
        self.check(start)?;
        let mut stack = Stack::new(self, start)?;
        let history =
            train(&mut stack, Optimiser::AdamW, &self.schedule, &[self.seed], stop)?.swap_remove(0)?;
        Ok((stack.finish()?, history))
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
            && (groups.is_empty() || groups.len() == rows);
        require(aligned, "the number of rows", rows as f64, "that of the outcome and the supervision")?;
        let problem =
            Problem { inputs: self.problem.inputs.slice_move(ndarray::s![..labelled, ..]), ..self.problem };
        problem.check_splits(self.splits)?;
        self.guidance.map_or(Ok(()), |guidance| guidance.check(labelled))
    }
}
