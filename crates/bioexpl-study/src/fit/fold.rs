//! One split of a cohort, prepared once for every model.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use bioexpl_data::{Cohort, ComBat, Outcome, Preprocessor, Seed, Split, stratified_folds};
use bioexpl_linear::{Basis, Emphasis, Inputs, LinearError, Problem, Task};
use bioexpl_nn::Engine;
use ndarray::{Array2, ArrayView2};

use super::Rows;
use super::omics::Masked;
use crate::error::Result;
use crate::{ClassWeights, Fitting, ModelKind, StudyError, Validation};

/// A model's raw outputs on the rows that it did not train on.
#[derive(Debug, Clone)]
pub(crate) struct Scores {
    /// On [`Fold::held_out_rows`], each by the inner model that was not fitted to it.
    pub held_out: Array2<f32>,
    /// On the test rows.
    pub test: Array2<f32>,
}

pub(crate) struct Fold<'a> {
    pub fitting: &'a Fitting,
    pub engine: Engine,
    /// Training gives up once this is set.
    pub stop: &'a AtomicBool,
    pub seed: Seed,
    pub preprocessor: Preprocessor,
    /// One for each block, or none without batches.
    pub combat: Vec<ComBat>,
    pub inputs: Inputs,
    /// The training rows, in the cohort.
    pub rows: Vec<usize>,
    /// Of the training rows.
    pub outcome: Outcome,
    pub task: Task,
    /// Splits of the training rows.
    pub inner: Vec<Split>,
    /// The unemphasised basis, compact and of genes, which most candidates share.
    even: [OnceLock<Result<Arc<Basis>, LinearError>>; 2],
    /// For BioGraphAI.
    masked: Option<Masked>,
}

impl<'a> Fold<'a> {
    pub fn new(
        cohort: &Cohort,
        split: &Split,
        fitting: &'a Fitting,
        models: &[ModelKind],
        seed: Seed,
        engine: Engine,
        stop: &'a AtomicBool,
    ) -> Result<Self> {
        let outcome = cohort.outcome().select(&split.train);
        let groups: Option<Vec<String>> =
            cohort.groups().map(|groups| split.train.iter().map(|&row| groups[row].clone()).collect());
        let mut inner =
            stratified_folds(&outcome, groups.as_deref(), fitting.inner_folds(), seed.child("inner", 0))?;
        if fitting.validation == Validation::Single {
            inner.truncate(1);
        }
        let task = Task::new(&outcome, fitting.ties, fitting.class_weights == ClassWeights::Balanced)?;
        let blocks = cohort.blocks();
        let preprocessor = Preprocessor::fit(blocks, &split.train, |block| fitting.transform_of(block))?;
        let [train, test] = [&split.train, &split.test].map(|rows| Rows {
            blocks,
            samples: cohort.samples(),
            batches: &cohort.priors().batches,
            rows,
        });
        let combat = train.fit_combat(&preprocessor)?;
        let inputs =
            Inputs::new(train.filled(&preprocessor, &combat)?, test.filled(&preprocessor, &combat)?)?;
        let rows = split.train.clone();
        let mut fold = Self {
            fitting,
            engine,
            stop,
            seed,
            preprocessor,
            combat,
            inputs,
            rows,
            outcome,
            task,
            inner,
            even: Default::default(),
            masked: None,
        };
        if models.contains(&ModelKind::Biographai) {
            fold.masked = Some(Masked::new(&fold, cohort, split)?);
        }
        Ok(fold)
    }

    pub fn masked(&self) -> Result<&Masked> {
        let cause = || "the fold was not prepared for biographai".into();
        self.masked.as_ref().ok_or_else(|| StudyError::Setting { flag: "the model", cause: cause() })
    }

    /// The smallest exact basis, or with `of_genes` the genes themselves.
    pub fn basis(&self, emphasis: Emphasis<'_>, of_genes: bool) -> Result<Arc<Basis>> {
        let (rows, genes) = self.inputs.train().dim();
        let make = || {
            let basis = if of_genes { Inputs::gene_basis } else { Inputs::compact_basis };
            basis(&self.inputs, emphasis).map(Arc::new)
        };
        Ok(match emphasis {
            Emphasis::Even => self.even[usize::from(of_genes && genes > rows)].get_or_init(make).clone(),
            _ => make(),
        }?)
    }

    pub fn problem<'b>(&'b self, inputs: &'b Array2<f32>) -> Problem<'b> {
        Problem { inputs: inputs.view(), outcome: &self.outcome, task: &self.task }
    }

    /// The training rows that validate, split after split.
    pub fn held_out_rows(&self) -> Vec<usize> {
        self.inner.iter().flat_map(|split| &split.test).copied().collect()
    }

    /// The log-likelihood of outputs on [`Self::held_out_rows`]. Each inner split has risk sets of its own.
    pub fn log_likelihood(&self, held_out: ArrayView2<'_, f32>) -> Result<f64> {
        let mut outputs = held_out.iter().map(|&output| f64::from(output));
        let mut loss = 0.0;
        for split in &self.inner {
            let own: Vec<f64> = outputs.by_ref().take(split.test.len() * held_out.ncols()).collect();
            loss += self.task.loss(&self.outcome.select(&split.test))?.sum(&own)?;
        }
        Ok(self.task.log_likelihood(loss, held_out.nrows()))
    }
}
