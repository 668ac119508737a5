//! What a user can choose. The same structs are the command line's options and the record in `study.toml`.

use std::str::FromStr;

use bioexpl_data::{Block, Cohort, Transform};
use bioexpl_linear::Ties;
use bioexpl_nn::{Descent, Geometry, Recipe, Restore, Start};
use bioexpl_report::words::significant;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use serde::{Serialize, Serializer};

use crate::error::{Result, require};
use crate::positive::positive_class;
use crate::{ModelKind, OmicsSettings, Strategy};

/// The design of a study.
#[derive(Debug, Clone, PartialEq, Parser, Serialize)]
#[command(about = None, long_about = None)]
#[serde(rename_all = "kebab-case")]
pub struct Settings {
    /// The models; the first is the primary one [default: cox-nnet,ridge for survival, else mlp,ridge;
    /// biographai,ridge with --pathways or --network]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "MODEL,...")]
    pub models: Vec<ModelKind>,

    /// Ways of using the gene list; the last is the primary one [default: baseline,bioexpl,focus with a list]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "STRATEGY,...")]
    pub strategies: Vec<Strategy>,

    /// How often cross-validation is repeated with other folds
    #[arg(long, default_value_t = 5, value_name = "N")]
    pub repeats: usize,

    /// Matched random gene lists that control the primary comparison; 0 for none
    #[arg(long, default_value_t = 39, value_name = "N")]
    pub random_lists: usize,

    /// Also run every guided arm with a matched random list, drawn anew for each repeat
    #[arg(long)]
    pub with_random_list: bool,

    /// Survival: the times at which to predict and score [default: three within the follow-up]
    #[arg(long, value_delimiter = ',', value_name = "T,...")]
    pub times: Vec<f64>,

    /// How each model is fitted.
    #[command(flatten)]
    #[serde(flatten)]
    pub fitting: Fitting,
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse_from(["defaults"])
    }
}

/// How a model is fitted and tuned on its training rows.
#[derive(Debug, Clone, PartialEq, Args, Serialize)]
#[command(about = None, long_about = None, next_help_heading = "Fitting")]
#[serde(rename_all = "kebab-case")]
pub struct Fitting {
    /// The number of folds. Tuning splits the training samples into one fewer
    #[arg(long, default_value_t = 5, value_name = "N")]
    pub folds: usize,

    /// How settings and stopping epochs are validated
    #[arg(long, value_enum, default_value_t = Validation::All)]
    pub validation: Validation,

    /// The seed of every random choice
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: u64,

    /// The scale on which features are modelled: raw, log, counts or asinh [default: judged from the values]
    #[arg(long, value_delimiter = ',', value_name = "[NAME=]KIND")]
    pub transform: Vec<BlockTransform>,

    /// Weights of the alignment loss to choose from, for its sum over pairs [default: 1, 10 and 100 over the
    /// number of pairs]
    #[arg(long, value_delimiter = ',', allow_negative_numbers = true, value_name = "WEIGHT,...")]
    pub lambda: Vec<f64>,

    /// What the alignment loss compares
    #[arg(long, default_value = "euclidean", value_parser = one_of(GEOMETRIES))]
    #[serde(serialize_with = "geometry_name")]
    pub geometry: Geometry,

    /// Survival: how tied events are handled
    #[arg(long, default_value = "efron", value_parser = one_of([("efron", Ties::Efron), ("breslow", Ties::Breslow)]))]
    pub ties: Ties,

    /// Two classes: the one to detect [default: the rarer, unless the names say which]
    #[arg(long, value_name = "CLASS")]
    pub positive: Option<String>,

    /// Classes: how much a sample of each counts
    #[arg(long, value_enum, default_value_t = ClassWeights::Balanced)]
    pub class_weights: ClassWeights,

    /// What only networks use.
    #[command(flatten)]
    #[serde(flatten)]
    pub network: NetworkSettings,

    /// What only BioGraphAI uses.
    #[command(flatten)]
    #[serde(flatten)]
    pub omics: OmicsSettings,
}

impl Default for Fitting {
    fn default() -> Self {
        Settings::default().fitting
    }
}

/// The shape and training of networks. What is not set follows the model and the cohort's size.
#[derive(Debug, Clone, PartialEq, Args, Serialize)]
#[command(about = None, long_about = None, next_help_heading = "Networks")]
#[serde(rename_all = "kebab-case")]
pub struct NetworkSettings {
    /// The widths of the hidden layers [default: the model's]
    #[arg(long, value_delimiter = ',', value_name = "UNITS,...")]
    pub hidden: Vec<usize>,

    /// Which hidden layer, from 1, the alignment loss acts on [default: the first, or AESurv's code]
    #[arg(long, value_name = "LAYER")]
    pub latent: Option<usize>,

    /// The share of hidden values that training drops [default: the model's]
    #[arg(long, value_name = "SHARE")]
    pub dropout: Option<f32>,

    /// The most passes over the training samples [default: 1000, or 200 with mini-batches]
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,

    /// Stop after this many epochs without a better validation loss; 0 trains exactly --epochs [default: 40, or
    /// 10 with mini-batches]
    #[arg(long, value_name = "N")]
    pub patience: Option<usize>,

    /// Samples per step [default: all, or 256 when there are more than 2048]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<usize>,

    /// The update rule [default: two that suit the cohort's shape, weighted by validation]
    #[arg(long, value_parser = one_of([("momentum", Descent::Momentum), ("whitened", Descent::Whitened), ("adam", Descent::Adam)]))]
    pub optimiser: Option<Descent>,

    /// The step size [default: the optimiser's]
    #[arg(long, value_name = "RATE")]
    pub learning_rate: Option<f64>,

    /// The L2 penalty on weights
    #[arg(long, default_value_t = Recipe::WEIGHT_DECAY, value_name = "PENALTY")]
    pub weight_decay: f64,

    /// The starting weights: mirrored, so that the output starts at zero, or PyTorch's default
    #[arg(long, default_value = "mirrored", value_parser = one_of([("mirrored", Start::Mirrored), ("pytorch", Start::Pytorch)]))]
    pub start: Start,

    /// The validation loss that stops training
    #[arg(long, value_enum, default_value_t = StopOn::Task)]
    pub stop_on: StopOn,

    /// The epoch whose weights are kept
    #[arg(long, default_value = "best", value_parser = one_of([("best", Restore::Best), ("last", Restore::Last)]))]
    pub restore: Restore,
}

/// How the training rows are used for tuning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Validation {
    /// Each inner fold validates in turn, and the inner models are averaged
    All,
    /// One inner fold validates one model, as in the BioExPL paper
    Single,
}

/// How classes are weighted in the loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClassWeights {
    /// Every class counts the same, and two unbalanced classes get a threshold from the inner folds
    Balanced,
    /// Every sample counts the same, and the most probable class is predicted
    None,
}

/// What early stopping watches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StopOn {
    /// The outcome's loss
    Task,
    /// That plus the alignment loss, as in the BioExPL paper's simulation
    Total,
}

/// A transform for one named block of features, or for all.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "the type's summary names both")]
pub struct BlockTransform {
    pub block: Option<String>,
    pub transform: Transform,
}

impl FromStr for BlockTransform {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (block, kind) =
            text.rsplit_once('=').map_or((None, text), |(block, kind)| (Some(block.into()), kind));
        let known = Transform::ALL.into_iter().find(|transform| transform.name().eq_ignore_ascii_case(kind));
        let transform =
            known.ok_or_else(|| format!("use {}", Transform::ALL.map(Transform::name).join(", ")))?;
        Ok(Self { block, transform })
    }
}

impl Serialize for BlockTransform {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let block = self.block.as_ref().map(|block| format!("{block}=")).unwrap_or_default();
        serializer.serialize_str(&(block + self.transform.name()))
    }
}

const GEOMETRIES: [(&str, Geometry); 2] = [("euclidean", Geometry::Euclidean), ("cosine", Geometry::Cosine)];

fn geometry_name<S: Serializer>(geometry: &Geometry, serializer: S) -> Result<S::Ok, S::Error> {
    GEOMETRIES.iter().find(|(_, known)| known == geometry).map(|(name, _)| name).serialize(serializer)
}

/// A parser for an enum of a crate that does not know clap.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let chosen = move |word: String| choices.iter().find(|(name, _)| *name == word).unwrap_or(&choices[0]).1;
    PossibleValuesParser::new(choices.map(|(name, _)| name)).map(chosen)
}

impl Fitting {
    /// The transform that the user chose for a block, if any.
    pub(crate) fn transform_of(&self, block: &Block) -> Option<Transform> {
        let named = self.transform.iter().rfind(|choice| choice.block.as_deref() == Some(block.name()));
        named.or(self.transform.iter().rfind(|choice| choice.block.is_none())).map(|choice| choice.transform)
    }

    pub(crate) fn inner_folds(&self) -> usize {
        self.folds.saturating_sub(1).max(2)
    }

    /// Checks the settings against a cohort of which `rows` samples train each model, and fills in the defaults.
    pub(crate) fn resolved(&self, cohort: &Cohort, rows: usize) -> Result<Self> {
        let blocks: Vec<&str> = cohort.blocks().iter().map(Block::name).collect();
        for name in self.transform.iter().filter_map(|choice| choice.block.as_deref()) {
            let cause = format!("no table is called {name:?}; the tables are {}", blocks.join(", "));
            require(blocks.contains(&name), "--transform", cause)?;
        }
        for lambda in &self.lambda {
            require((0.0..f64::INFINITY).contains(lambda), "--lambda", format!("{lambda} is not 0 or more"))?;
        }
        let network = &self.network;
        require(network.epochs != Some(0), "--epochs", "it must be at least 1")?;
        require(network.batch_size.is_none_or(|size| size >= 2), "--batch-size", "it must be at least 2")?;

        let mut resolved = self.clone();
        let inner_rows = rows - rows / self.inner_folds();
        let batch_size =
            network.batch_size.or((inner_rows > 2048).then_some(256)).filter(|&size| size < inner_rows);
        let (epochs, patience) = if batch_size.is_some() { (200, 10) } else { (1000, 40) };
        resolved.omics = self.omics.resolved(network, inner_rows)?;
        resolved.network.batch_size = batch_size;
        resolved.network.epochs.get_or_insert(epochs);
        resolved.network.patience.get_or_insert(patience);
        if self.lambda.is_empty() {
            let batch = batch_size.unwrap_or(inner_rows).max(2) as f64;
            let pairs = batch * (batch - 1.0) / 2.0;
            resolved.lambda = [1.0, 10.0, 100.0].map(|total| significant(total / pairs, 3)).to_vec();
        }
        resolved.lambda = ascending(&resolved.lambda);
        resolved.positive = positive_class(cohort.outcome(), self.positive.as_deref())?;
        Ok(resolved)
    }
}

/// Sorted, without repeats.
pub(crate) fn ascending(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    sorted
}
