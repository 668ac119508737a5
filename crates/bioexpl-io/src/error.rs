//! Why input cannot be read.

use std::fmt;

use bioexpl_data::DataError;
use bioexpl_metrics::SurvivalError;

/// A failure to read, with the file and place where it arose.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct IoError {
    place: String,
    cause: Box<Cause>,
}

impl IoError {
    /// The file, and the line and column where they are known.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }
}

/// What went wrong. Each message gives the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Cause {
    #[error("no such file or folder; check the path")]
    NotFound,
    #[error("cannot be read ({0}); if it is damaged or cut short, download or save it again")]
    Unreadable(std::io::Error),
    #[error("cannot be written ({0})")]
    Unwritable(std::io::Error),
    #[error("this is {0}; save the table as TSV, CSV or xlsx")]
    Unsupported(&'static str),
    #[error("{0}")]
    Format(String),
    #[error("the file is empty; export it again")]
    Empty,
    #[error("there is a header but no row of data; export the table again")]
    NoRows,
    #[error("the first row holds numbers where column names should be; add a header row")]
    NoHeader,
    #[error("only one column was found; separate columns with tabs, commas or semicolons")]
    OneColumn,
    #[error("the row has {found} fields but the header has {expected}; look for a lost or extra separator")]
    Ragged { found: usize, expected: usize },
    #[error("a quotation mark opens here and does not close; remove it or close it")]
    OpenQuote,
    #[error("more than {limit} {what}, which is the limit")]
    Limit { what: &'static str, limit: u64 },
    #[error("the table does not fit in memory; use fewer features or a larger machine")]
    Memory,
    #[error("{0:?} is not a number; correct it, or write NA for a missing value")]
    NotANumber(String),
    #[error("{0:?} is infinite or too large; correct it (a logarithm of zero?), or write NA")]
    Infinite(String),
    #[error(
        "{0:?} could have a decimal mark or a thousands separator; \
         save the file with decimal points and without thousands separators"
    )]
    AmbiguousNumber(String),
    #[error("there is no column {name:?} for {option}; the columns are {columns}")]
    NoColumn { name: String, option: &'static str, columns: String },
    #[error("the columns {columns} could each be meant; keep one, or name it with {option}")]
    AmbiguousColumn { columns: String, option: &'static str },
    #[error(
        "no outcome was found among the columns {columns}; name it with --time and --event, --label or \
         --target, or give another file with --outcome"
    )]
    NoOutcome { columns: String },
    #[error("it holds no {0}; give the table of outcomes with --outcome")]
    NoOutcomeFile(&'static str),
    #[error("there is no endpoint {name:?}; choose from {endpoints}, or use --time and --event")]
    NoEndpoint { name: String, endpoints: String },
    #[error(
        "the status takes the values {values}, which does not settle who had the event; \
         name the values that mean an event with --event-value (in R's survival package, 2 of 1 and 2)"
    )]
    AmbiguousEvent { values: String },
    #[error("all {0} samples are censored; a survival outcome needs events (see --event and --event-value)")]
    NoEvents(usize),
    #[error("every sample has the same outcome, {0:?}; there is nothing to predict")]
    ConstantOutcome(String),
    #[error("no row has a usable outcome in {0}; choose other columns or another --endpoint")]
    NoUsableOutcome(String),
    #[error("{0:?} is neither train nor test; use these two words in the --split column")]
    InvalidSplit(String),
    #[error("{0:?} has samples in both train and test; keep each patient or group on one side")]
    GroupAcrossSplit(String),
    #[error("the sample {0:?} appears more than once; keep one, or give each its own name and use --group")]
    RepeatedSample(String),
    #[error("the sample {0:?} appears more than once, with different values; keep one row")]
    ConflictingRows(String),
    #[error(
        "the sample {0:?} has more than one prediction; a study's predictions.tsv has one for each model, \
         strategy and repeat, so keep the rows of just one of them"
    )]
    RepeatedPrediction(String),
    #[error(
        "no sample is shared with {other}: this file names {here}, and that one {there}; use the same names"
    )]
    NoSharedSamples { other: String, here: String, there: String },
    #[error(
        "none of the model's features ({known}) is here ({found}); \
         if genes are named in another way, give --gene-table or --feature-map"
    )]
    NoKnownFeatures { known: String, found: String },
    #[error("no feature is left; check the file, --keep, --drop and --max-missing")]
    NoFeatures,
    #[error(
        "none of its genes ({listed}) is among the features ({features}); \
         if genes are named in another way, give --gene-table or --feature-map"
    )]
    NoMatchingGenes { listed: String, features: String },
    #[error("{0}")]
    Request(String),
    #[error("{0}")]
    Download(String),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Survival(#[from] SurvivalError),
}

impl Cause {
    pub(crate) fn at(self, place: impl fmt::Display) -> IoError {
        IoError { place: place.to_string(), cause: Box::new(self) }
    }

    pub(crate) fn at_line(self, file: impl fmt::Display, line: usize) -> IoError {
        self.at(format_args!("{file}, line {line}"))
    }

    pub(crate) fn at_cell(self, file: impl fmt::Display, line: usize, column: &str) -> IoError {
        self.at(format_args!("{file}, line {line}, column {column:?}"))
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::NotFound,
            std::io::ErrorKind::OutOfMemory => Self::Memory,
            _ => Self::Unreadable(error),
        }
    }
}

pub(crate) type Result<T, E = IoError> = std::result::Result<T, E>;

/// Adds the place to a failure.
pub(crate) trait At<T> {
    fn at(self, place: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<Cause>> At<T> for Result<T, E> {
    fn at(self, place: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.into().at(place))
    }
}
