//! What the user asks to have read. With the `clap` feature, these are also command-line options.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use bioexpl_data::TimeUnit;
use ndarray::Array2;
use serde::Serialize;

/// A path with an optional name, written `NAME=PATH`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedPath {
    /// The name of the block or list.
    pub name: Option<String>,
    /// The file or folder.
    pub path: PathBuf,
}

impl FromStr for NamedPath {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text.split_once('=') {
            Some((name, path)) if !name.is_empty() && !name.contains('/') && !Path::new(text).exists() => {
                Self { name: Some(name.into()), path: path.into() }
            }
            _ => Self::from(text),
        })
    }
}

impl<P: AsRef<Path>> From<P> for NamedPath {
    fn from(path: P) -> Self {
        Self { name: None, path: path.as_ref().to_owned() }
    }
}

impl fmt::Display for NamedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.iter().try_for_each(|name| write!(f, "{name}="))?;
        self.path.display().fmt(f)
    }
}

impl Serialize for NamedPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What a missing value in a table of features means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Not measured: the models see it as missing
    #[default]
    Keep,
    /// Not detected: it is read as 0
    Zero,
}

/// The tables of features, and which of their features to use.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(rename_all = "kebab-case")]
pub struct FeatureRequest {
    /// Measurements: a table with genes in rows or columns (TSV, CSV, xlsx, GCT, h5ad, GEO series matrix, MAF),
    /// a cBioPortal study or a GDC folder. Give one for each kind of data
    #[cfg_attr(feature = "clap", arg(long, required = true, num_args = 1.., value_name = "[NAME=]PATH", value_parser = NamedPath::from_str))]
    pub features: Vec<NamedPath>,

    /// Use only these features: names, genes, patterns with *, or files that list them
    #[cfg_attr(feature = "clap", arg(long, value_delimiter = ',', value_name = "NAME,..."))]
    pub keep: Vec<String>,

    /// Leave out these features: names, genes, patterns with *, or files that list them
    #[cfg_attr(feature = "clap", arg(long, value_delimiter = ',', value_name = "NAME,..."))]
    pub drop: Vec<String>,

    /// HGNC's or NCBI's table of genes, to match old symbols and Entrez or Ensembl ids (see `bioexpl fetch`)
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub gene_table: Option<PathBuf>,

    /// A table from probes or CpGs to the genes that they stand for, such as a GEO platform table
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub feature_map: Option<PathBuf>,

    /// What a missing value among the features means
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub missing: Missing,

    /// Drop features that are missing in more than this share of samples, from 0 to 1 [default: drop only
    /// features with no value at all]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub max_missing: Option<f64>,

    /// Tables that are in memory already, each standing in for the file of a path in `features`.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub in_memory: Vec<(PathBuf, Arc<InMemory>)>,
}

/// A table of numbers. Its names are matched, merged and sorted like a file's.
#[derive(Debug, Clone)]
pub struct InMemory {
    /// One for each row.
    pub samples: Vec<String>,
    /// One for each column.
    pub features: Vec<String>,
    /// NaN marks a missing value.
    pub values: Array2<f32>,
}

/// The outcome, and the other things that are known about each sample.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(rename_all = "kebab-case")]
pub struct OutcomeRequest {
    /// A table with each sample's outcome [default: the first file of features or predictions]
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATH"))]
    pub outcome: Option<PathBuf>,

    /// Survival: the column of follow-up times [default: found by its name]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub time: Option<String>,

    /// Survival: the column that says whether the event happened [default: found by its name]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub event: Option<String>,

    /// Survival: the values that mean an event, such as 2; all others mean censoring
    #[cfg_attr(feature = "clap", arg(long, value_delimiter = ',', value_name = "VALUE,..."))]
    pub event_value: Vec<String>,

    /// Survival: which of the file's endpoints to use, such as OS, DSS or PFI [default: OS]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub endpoint: Option<String>,

    /// Survival: the unit of the file's times: days, months or years [default: from the column's name]
    #[cfg_attr(feature = "clap", arg(long, value_name = "UNIT", value_parser = parse_time_unit))]
    pub time_unit: Option<TimeUnit>,

    /// Classification: the column of classes
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub label: Option<String>,

    /// Regression: the column of numbers to predict
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub target: Option<String>,

    /// A column of `train` and `test`: use this fixed split instead of cross-validation
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub split: Option<String>,

    /// A column, such as the patient, whose samples must stay on one side of every split
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub group: Option<String>,

    /// Clinical columns to compare with and adjust for, from the outcome file or --clinical
    #[cfg_attr(feature = "clap", arg(long, value_delimiter = ',', value_name = "COLUMN,..."))]
    pub covariates: Vec<String>,

    /// Another table that holds the --covariates, the --group or the patients
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub clinical: Option<PathBuf>,
}

#[cfg(feature = "clap")]
fn parse_time_unit(text: &str) -> Result<TimeUnit, &'static str> {
    crate::outcome::time_unit(text).ok_or("use days, months or years")
}

/// Everything that a study reads.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
pub struct CohortRequest {
    /// The features.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub features: FeatureRequest,

    /// The outcome.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub outcome: OutcomeRequest,

    /// Genes known to matter: a list of names, or a GMT file with one list for each set
    #[cfg_attr(feature = "clap", arg(long, num_args = 1.., value_name = "[NAME=]FILE", value_parser = NamedPath::from_str))]
    pub genes: Vec<NamedPath>,
}

/// What is known besides the features and the outcome.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(rename_all = "kebab-case")]
pub struct PriorRequest {
    /// BioGraphAI: a GMT file of pathways, such as Reactome's
    #[cfg_attr(feature = "clap", arg(long, value_name = "GMT"))]
    pub pathways: Option<PathBuf>,

    /// BioGraphAI: a list of edges between genes, or STRING's links [default: co-expression within the pathways]
    #[cfg_attr(feature = "clap", arg(long, value_name = "EDGES"))]
    pub network: Option<PathBuf>,

    /// Drop weaker edges than this [default: none, or 0.7 for STRING's links]
    #[cfg_attr(feature = "clap", arg(long, value_name = "WEIGHT", requires = "network"))]
    pub min_edge_weight: Option<f32>,

    /// BioGraphAI: a table of samples with a guessed probability for each class, in a column of the class's name
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub soft_labels: Option<PathBuf>,

    /// BioGraphAI: a GMT file with a set of marker genes named after each class, from which to make soft labels
    #[cfg_attr(feature = "clap", arg(long, value_name = "GMT", conflicts_with = "soft_labels"))]
    pub markers: Option<PathBuf>,

    /// BioGraphAI: a column of biological subgroups to hold together in the latent layer [default: the classes]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub subgroups: Option<String>,

    /// A column of technical batches, which ComBat corrects for in every model
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub batch: Option<String>,
}
