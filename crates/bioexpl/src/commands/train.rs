use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bioexpl_data::Feature;
use bioexpl_io::{CohortRequest, FeatureRequest, Loaded, PriorRequest, read_features};
use bioexpl_report::words::counted;
use bioexpl_report::write_atomically;
use bioexpl_study::{Fitting, Machine, ModelKind, Strategy, shared_features, train};

use crate::output::{refuse_to_replace, say, tell};
use crate::read_inputs;

/// Train one model on all samples, and save it
#[derive(clap::Args)]
#[command(after_help = "Example:
  bioexpl train --features rna.tsv.gz --outcome survival.tsv --genes known.txt --out model.safetensors")]
pub struct Options {
    /// The model file to write
    #[arg(long, value_name = "MODEL_FILE")]
    out: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    /// The model [default: cox-nnet for survival, else mlp; biographai with --pathways or --network]
    #[arg(long, ignore_case = true)]
    model: Option<ModelKind>,
    /// How the gene list is used [default: focus with a list]
    #[arg(long, ignore_case = true)]
    strategy: Option<Strategy>,
    /// Use only the features that this other cohort has too. Its values play no part
    #[arg(long, value_name = "FILE")]
    shared_with: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Inputs")]
    inputs: CohortRequest,
    #[command(flatten, next_help_heading = "Priors")]
    priors: PriorRequest,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    machine: Machine,
}

impl Options {
    pub fn run(self) -> Result<()> {
        refuse_to_replace(&[&self.out], self.force)?;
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
            let shared = shared_features(&cohort, &read_features(&request, &known)?.blocks);
            cohort = shared.with_context(|| format!("--shared-with {}", path.display()))?;
            say(format_args!(
                "note: {} of {} features are in {}",
                cohort.features().count(),
                known.len(),
                path.display()
            ));
        }
        let model = train(&cohort, lists.first(), self.model, self.strategy, &self.fitting, &self.machine)?;
        write_atomically(&self.out, model.to_bytes()?)?;
        let (kind, strategy) = model.kind();
        say(format_args!(
            "Saved {kind}/{strategy}, on {}, as {}",
            counted(model.features().count(), "feature"),
            self.out.display()
        ));
        Ok(())
    }
}
