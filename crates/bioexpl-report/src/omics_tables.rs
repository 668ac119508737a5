//! The further tables of a study with BioGraphAI.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{ReportError, read_table, write_table};

/// `pathway_importance.tsv`: how much the network's output leans on a pathway, most important first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct PathwayRow {
    pub model: String,
    pub strategy: String,
    pub pathway: String,
    /// The test patients' mean absolute attribution; 1 is an average pathway.
    pub importance: f64,
    /// Its measured genes.
    pub genes: usize,
    pub list: String,
}

/// `pathway_profiles.tsv`: a leading pathway's mean attribution in some test patients, on the scale of importance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct PathwayProfileRow {
    pub model: String,
    pub strategy: String,
    pub pathway: String,
    /// A true class, or those with the lower or higher predictions.
    pub patients: String,
    pub attribution: f64,
    pub list: String,
}

/// `modality_importance.tsv`: a table's share of the absolute attributions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct ModalityRow {
    pub model: String,
    pub strategy: String,
    pub modality: String,
    pub share: f64,
    pub list: String,
}

/// `uncertainty.tsv`: how unsure a test prediction is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct CertaintyRow {
    pub model: String,
    pub strategy: String,
    pub repeat: usize,
    pub fold: usize,
    pub sample: String,
    /// The entropy of the class probabilities, from 0 to 1, or the standard deviation of the prediction.
    pub uncertainty: f64,
    pub list: String,
}

/// A metric of some patients' pooled test predictions, as the mean over repeats.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct SubsetRow {
    pub model: String,
    pub strategy: String,
    pub subset: String,
    pub patients: usize,
    pub metric: String,
    pub value: Option<f64>,
    pub list: String,
}

/// All are empty, and none is written, in a study without BioGraphAI.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "the rows' types name their files")]
pub struct OmicsTables {
    pub pathways: Vec<PathwayRow>,
    pub pathway_profiles: Vec<PathwayProfileRow>,
    pub modalities: Vec<ModalityRow>,
    pub uncertainty: Vec<CertaintyRow>,
    /// `uncertainty_scores.tsv`: the subsets are the fifths of each fold, from 1, the most certain, to 5.
    pub uncertainty_scores: Vec<SubsetRow>,
    /// `modality_scores.tsv`: a subset is the patients who have just the modalities that it names.
    pub modality_scores: Vec<SubsetRow>,
}

impl OmicsTables {
    /// The tables' names, in the order of the fields.
    pub(crate) const NAMES: [&str; 6] = [
        "pathway_importance",
        "pathway_profiles",
        "modality_importance",
        "uncertainty",
        "uncertainty_scores",
        "modality_scores",
    ];

    pub(crate) fn write(&self, dir: &Path) -> Result<(), ReportError> {
        if self.uncertainty.is_empty() {
            return Ok(());
        }
        let paths = crate::store::paths(dir, Self::NAMES);
        write_table(&paths[0], &self.pathways)?;
        write_table(&paths[1], &self.pathway_profiles)?;
        write_table(&paths[2], &self.modalities)?;
        write_table(&paths[3], &self.uncertainty)?;
        write_table(&paths[4], &self.uncertainty_scores)?;
        write_table(&paths[5], &self.modality_scores)
    }

    /// Reads them if the study's `summary` has BioGraphAI.
    pub(crate) fn read(dir: &Path, summary: &[crate::SummaryRow]) -> Result<Self, ReportError> {
        if summary.iter().all(|row| row.model != "biographai") {
            return Ok(Self::default());
        }
        let paths = crate::store::paths(dir, Self::NAMES);
        Ok(Self {
            pathways: read_table(&paths[0])?,
            pathway_profiles: read_table(&paths[1])?,
            modalities: read_table(&paths[2])?,
            uncertainty: read_table(&paths[3])?,
            uncertainty_scores: read_table(&paths[4])?,
            modality_scores: read_table(&paths[5])?,
        })
    }
}
