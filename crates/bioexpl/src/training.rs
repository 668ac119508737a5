//! From options to a trained model, for the command and for the Python package.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use bioexpl_data::Feature;
use bioexpl_io::{CohortRequest, FeatureRequest, Loaded, Note, PriorRequest, read_features};
use bioexpl_study::{Fitting, Machine, ModelKind, Strategy, TrainedModel, train};

use crate::read_inputs;

/// What to train, on which files.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Training {
    /// The model [default: cox-nnet for survival, else mlp; biographai with --pathways or --network]
    #[arg(long, ignore_case = true)]
    model: Option<ModelKind>,
    /// How the gene list is used [default: focus with a list]
    #[arg(long, ignore_case = true)]
    strategy: Option<Strategy>,
    /// Use only the features that this other cohort has too. Its values play no part
    #[arg(long, value_name = "FILE")]
    shared_with: Option<PathBuf>,
    /// The files.
    #[command(flatten, next_help_heading = "Inputs")]
    pub inputs: CohortRequest,
    #[command(flatten, next_help_heading = "Priors")]
    priors: PriorRequest,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    machine: Machine,
}

impl Training {
    /// Reads the files and trains, unless `stop` is set meanwhile. `tell` hears the notes from reading.
    pub fn run(&self, stop: &AtomicBool, mut tell: impl FnMut(&[Note])) -> Result<TrainedModel> {
        let (Loaded { mut cohort, lists, notes, .. }, _) =
            read_inputs(&self.inputs, &self.priors, self.model.as_slice())?;
        tell(&notes);
        ensure!(
            lists.len() <= 1,
            "--genes gives {} lists, and a model takes one; compare them with `bioexpl study`",
            lists.len()
        );
        if let Some(path) = &self.shared_with {
            let known: Vec<Feature> = cohort.features().cloned().collect();
            let request = FeatureRequest { features: vec![path.into()], ..self.inputs.features.clone() };
            let shared = cohort.shared_with(&read_features(&request, &known)?.blocks);
            cohort = shared.with_context(|| format!("--shared-with {}", path.display()))?;
            let note = format!("it has {} of the {} features", cohort.features().count(), known.len());
            tell(&[Note { subject: path.display().to_string(), count: None, note }]);
        }
        Ok(train(&cohort, lists.first(), self.model, self.strategy, &self.fitting, &self.machine, stop)?)
    }
}
