//! Why a study, a model or a score cannot be had.

use std::path::{Path, PathBuf};

use bioexpl_nn::NnError;

pub(crate) type Result<T, E = StudyError> = std::result::Result<T, E>;

/// Why a study cannot run, or a model cannot be trained, opened or used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum StudyError {
    #[error("{flag}: {cause}")]
    Setting { flag: &'static str, cause: String },
    #[error("{place}")]
    Fit { place: String, source: Box<StudyError> },
    #[error("stopped before the end; finished work is kept")]
    Stopped,
    #[error("{} holds a study with other inputs or settings; choose another --out, or add --force to replace it", .0.display())]
    OtherStudy(PathBuf),
    #[error("{} is not part of a study and would be overwritten; choose another --out", .0.display())]
    InTheWay(PathBuf),
    #[error("another study is running in {}; wait for it, or choose another --out", .0.display())]
    Busy(PathBuf),
    #[error("cannot merge: {0}")]
    Merge(String),
    #[error("cannot use {}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("this is not a whole bioexpl model ({0}); copy the file again, or train the model again")]
    DamagedModel(String),
    #[error("the model has format {found}, and this bioexpl reads up to format {known}; upgrade bioexpl")]
    NewerModel { found: u64, known: u64 },
    #[error(
        "{count} are absent from {block:?} ({examples}); train with --shared-with \
         this file, or match the names with --gene-table or --feature-map"
    )]
    MostlyAbsent { block: String, count: String, examples: String },
    #[error(
        "sample {0:?} has no value for nine tenths or more of the model's features; remove it from the file"
    )]
    EmptySample(String),
    #[error(
        "the values in {block:?} are not on the model's scale: {evidence}; give them as in training, or add \
         --rescale to standardise this cohort by itself"
    )]
    OtherScale { block: String, evidence: String },
    #[error("{0}")]
    Predictions(String),
    #[error("cannot encode the results: {0}")]
    Encoding(String),
    #[error(transparent)]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Data(#[from] bioexpl_data::DataError),
    #[error(transparent)]
    Linear(#[from] bioexpl_linear::LinearError),
    #[error(transparent)]
    Network(NnError),
    #[error(transparent)]
    Attribution(#[from] bioexpl_attribution::AttributionError),
    #[error(transparent)]
    Metric(#[from] bioexpl_metrics::MetricError),
    #[error(transparent)]
    Report(#[from] bioexpl_report::ReportError),
}

impl From<NnError> for StudyError {
    fn from(error: NnError) -> Self {
        if matches!(error, NnError::Stopped) { Self::Stopped } else { Self::Network(error) }
    }
}

impl StudyError {
    pub(crate) fn at(self, place: String) -> Self {
        match self {
            Self::Stopped => self,
            _ => Self::Fit { place, source: Box::new(self) },
        }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    pub(crate) fn encoding(error: impl ToString) -> Self {
        Self::Encoding(error.to_string())
    }
}

pub(crate) fn require(holds: bool, flag: &'static str, cause: impl ToString) -> Result<()> {
    if holds { Ok(()) } else { Err(StudyError::Setting { flag, cause: cause.to_string() }) }
}
