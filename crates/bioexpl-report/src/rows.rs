//! The rows of the result tables. Field order is column order.
//!
//! `model`, `strategy` and `list` together name an arm of the study. `list` is the name of the gene list
//! that guides the arm, and is empty for `baseline`. Repeats and folds count from 1.

use serde::{Deserialize, Serialize};

/// `summary.tsv`: a metric's mean over the test folds, with its 95% interval.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct SummaryRow {
    pub model: String,
    pub strategy: String,
    pub metric: String,
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub list: String,
    /// Folds in which the metric is defined, and so averaged.
    pub folds: usize,
}

/// `scores.tsv`: a metric on one test fold; `None` where it is undefined.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct ScoreRow {
    pub model: String,
    pub strategy: String,
    pub repeat: usize,
    pub fold: usize,
    pub metric: String,
    pub value: Option<f64>,
    pub list: String,
}

/// `path.tsv`: one candidate's main metric on one test fold. For plots, never for choosing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct PathRow {
    pub model: String,
    pub strategy: String,
    /// The strategy's setting, the same in every fold: lambda for `bioexpl`, the penalty for `weighting`,
    /// the curated share of variance for `focus` (0 for the natural share), and otherwise 0.
    pub lambda: f64,
    pub repeat: usize,
    pub fold: usize,
    pub metric: String,
    pub value: Option<f64>,
    pub list: String,
}

/// `predictions.tsv`: one sample, predicted by a model that never saw it.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct PredictionRow {
    pub model: String,
    pub strategy: String,
    pub repeat: usize,
    pub fold: usize,
    pub sample: String,
    pub prediction: Prediction,
    pub list: String,
    /// The remaining columns, named by [`Results::detail_columns`].
    pub details: Vec<f64>,
}

/// The `prediction` column.
#[derive(Debug, Clone, PartialEq)]
pub enum Prediction {
    /// Log risk for survival, centred so that 0 is the fold's cut-off between risk groups; or a regression's value.
    Number(f64),
    /// The predicted class.
    Class(String),
}

/// `importance.tsv`: Integrated Gradients on test rows, sorted by falling importance within an arm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct ImportanceRow {
    pub model: String,
    pub strategy: String,
    pub gene: String,
    /// Mean absolute attribution, scaled in each fold to a mean of 1 over genes.
    pub importance: f64,
    /// Whether the gene is on the arm's list; for `baseline`, on the first list.
    pub curated: bool,
    /// From -1 to 1; positive when higher values raise the prediction.
    pub direction: f64,
    /// Share of folds in which the gene is among the top 100 (the top tenth, below 1,000 genes).
    pub stability: f64,
    pub list: String,
}

/// `comparisons.tsv`: an arm's metric minus another's, paired by fold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct ComparisonRow {
    pub model: String,
    pub strategy: String,
    /// `MODEL/STRATEGY`, `clinical` or `random`.
    pub against: String,
    pub metric: String,
    pub difference: f64,
    /// With `high`, the 95% interval; against `random`, the middle 95% of the differences from single lists.
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub p: Option<f64>,
    /// Holm's correction over the secondary comparisons; `p` itself for the primary one and its random control.
    pub p_adjusted: Option<f64>,
    pub primary: bool,
    pub verdict: Verdict,
    pub list: String,
}

/// What a comparison shows, allowing for the metric's direction and for multiplicity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The arm did better.
    Helped,
    /// The arm did worse.
    Hurt,
    /// The data do not tell them apart.
    Unclear,
}

/// With fewer random lists, (1 + lists as good) / (1 + lists) cannot fall to 0.05.
pub const FEWEST_DECISIVE_LISTS: usize = 19;

/// `random_lists.tsv`: the primary arm on the first repeat's folds, guided by one list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct RandomListRow {
    pub model: String,
    pub strategy: String,
    /// 0 is the curated list; random ones count from 1.
    pub draw: usize,
    pub metric: String,
    pub value: f64,
    /// How many of this list's own genes its model ranks in the top 100 (the top tenth, below 1,000 genes).
    pub listed_in_top: usize,
}

/// `hazard_ratios.tsv`: the hazard ratio per standard deviation of an arm's out-of-fold score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct HazardRatioRow {
    pub model: String,
    pub strategy: String,
    /// Whether the clinical covariates are in the same Cox model.
    pub adjusted: bool,
    pub hazard_ratio: f64,
    pub low: f64,
    pub high: f64,
    pub p: f64,
    pub list: String,
}

/// `notes.tsv`: something excluded, merged or decided on the way to the results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NoteRow {
    /// `samples`, `features`, `genes`, `folds` and so on.
    pub subject: String,
    /// How many were excluded or merged; `None` for a remark.
    pub count: Option<usize>,
    /// The reason, as a sentence.
    pub note: String,
}

/// `outcome.tsv`: what was observed, in the order of [`Results::samples`].
#[derive(Debug, Clone, PartialEq)]
pub enum Observed {
    /// Columns `time` and `event`.
    Survival(bioexpl_metrics::Survival),
    /// Column `label`.
    Classes(Vec<String>),
    /// Column `target`.
    Continuous(Vec<f64>),
}

/// The `[study]` table of `study.toml`: what the page must know to describe the study.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The version of bioexpl.
    pub version: String,
    /// The metric that comparisons use: `c_index`, `auc` or `mse`.
    pub main_metric: String,
    /// Number of features.
    pub features: usize,
    /// Each gene list's name, with the number of features that it matched.
    pub lists: Vec<(String, usize)>,
    /// Each block's name, with its transform in words.
    pub transforms: Vec<(String, String)>,
    /// Names of the clinical covariates. With any, there is an arm `clinical`, and `MODEL+clinical` for each other.
    pub covariates: Vec<String>,
    /// Number of outer folds; 1 with a fixed test set, whose intervals come from a bootstrap.
    pub folds: usize,
    /// Number of repeats.
    pub repeats: usize,
    /// `all` or `single`.
    pub validation: String,
    /// The seed of every random choice.
    pub seed: u64,
    /// `days`, `months` or `years`, if known.
    pub time_unit: Option<String>,
    /// The positive class of two.
    pub positive: Option<String>,
    /// The arm that the page leads with: model, strategy and list.
    pub primary: (String, String, String),
}

/// Everything in a study folder.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each field is the table of the same name")]
pub struct Results {
    pub description: Description,
    /// The rest of `study.toml`: every resolved setting and the inputs' checksums.
    pub settings: toml::Table,
    pub samples: Vec<String>,
    pub observed: Observed,
    pub summary: Vec<SummaryRow>,
    pub scores: Vec<ScoreRow>,
    pub path: Vec<PathRow>,
    /// `survival_T` for each horizon T, or `probability_CLASS` for each class.
    pub detail_columns: Vec<String>,
    pub predictions: Vec<PredictionRow>,
    pub importance: Vec<ImportanceRow>,
    pub comparisons: Vec<ComparisonRow>,
    pub random_lists: Vec<RandomListRow>,
    pub hazard_ratios: Vec<HazardRatioRow>,
    pub notes: Vec<NoteRow>,
    pub omics: crate::OmicsTables,
}
