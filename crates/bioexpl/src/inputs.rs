//! Reading what the options name, for the commands and for the Python package.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bioexpl_data::Feature;
use bioexpl_io::{
    CohortRequest, FeatureRequest, Loaded, Missing, Note, PriorRequest, read_batches,
    read_cohort_with_priors, read_features,
};
use bioexpl_report::NoteRow;
use bioexpl_study::{ModelKind, NewSamples, Provenance, TrainedModel};

/// Reads a cohort for `models`, or for the default ones if there are none, with the record of how it was read.
///
/// Samples without an outcome are kept only for BioGraphAI, which trains on them.
pub fn read_inputs(
    inputs: &CohortRequest,
    priors: &PriorRequest,
    models: &[ModelKind],
) -> Result<(Loaded, Provenance)> {
    let unlabelled = match models {
        [] => priors.pathways.is_some() || priors.network.is_some(),
        chosen => chosen.contains(&ModelKind::Biographai),
    };
    let loaded = read_cohort_with_priors(inputs, priors, unlabelled)?;
    let mut options = toml::Table::try_from(inputs)?;
    options.extend(toml::Table::try_from(priors)?);
    let provenance =
        Provenance { inputs: options, files: loaded.files.clone(), notes: note_rows(&loaded.notes) };
    Ok((loaded, provenance))
}

pub(crate) fn note_rows(notes: &[Note]) -> Vec<NoteRow> {
    notes.iter().cloned().map(|Note { subject, count, note }| NoteRow { subject, count, note }).collect()
}

/// New samples for a trained model.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SampleRequest {
    /// Standardise the new cohort by itself, for another platform. Each result then depends on the other samples
    #[arg(long)]
    rescale: bool,
    /// For a model that was trained with --batch: the column of --clinical that names each sample's batch
    #[arg(long, value_name = "COLUMN", requires = "clinical")]
    batch: Option<String>,
    /// The table that holds --batch
    #[arg(long, value_name = "FILE", requires = "batch")]
    clinical: Option<PathBuf>,
    /// Their measurements.
    #[command(flatten, next_help_heading = "Inputs")]
    pub features: FeatureRequest,
}

impl SampleRequest {
    /// The samples' names, and their values ready for `model`. `tell` hears the notes from reading.
    pub fn read(
        &self,
        model: &TrainedModel,
        tell: impl FnOnce(&[Note]),
    ) -> Result<(Vec<String>, NewSamples)> {
        let known: Vec<Feature> = model.features().cloned().collect();
        let mut request = self.features.clone();
        if let ([table], [name]) = (&mut request.features[..], &model.tables()[..]) {
            // The name chooses among the data of a study or a GDC folder.
            table.name.get_or_insert_with(|| (*name).into());
        }
        if model.missing_is_zero() {
            // Only the reader can tell an empty row from a sample that a table lacks.
            request.missing = Missing::Zero;
        }
        let loaded = read_features(&request, &known)?;
        tell(&loaded.notes);
        let batches = match (&self.clinical, &self.batch) {
            (Some(path), Some(column)) => read_batches(path, column, &loaded.samples, &model.batches())?,
            _ => Default::default(),
        };
        let files = || self.features.features.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let samples = model.prepare_batches(&loaded.samples, &loaded.blocks, &batches, self.rescale);
        Ok((loaded.samples, samples.with_context(files)?))
    }
}
