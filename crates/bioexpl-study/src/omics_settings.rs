//! The options of BioGraphAI.

use bioexpl_multiomics::{Ackr, Design, Part, Recipe};
use bioexpl_nn::{Restore, Schedule};
use clap::Args;
use serde::Serialize;

use crate::NetworkSettings;
use crate::error::{Result, require};

const BATCH_SIZE: usize = 32;
/// The default number of epochs gives about this many updates.
const UPDATES: usize = 150;
const FEWEST_EPOCHS: usize = 5;

/// The shape, training and losses of BioGraphAI.
#[derive(Debug, Clone, PartialEq, Args, Serialize)]
#[command(about = None, long_about = None, next_help_heading = "BioGraphAI")]
#[serde(rename_all = "kebab-case")]
pub struct OmicsSettings {
    /// Parts to leave out
    #[arg(long, value_delimiter = ',', ignore_case = true, value_name = "PART,...")]
    pub without: Vec<Part>,

    /// Drop pathways with fewer measured genes than this
    #[arg(long, default_value_t = 5, value_name = "N")]
    pub min_pathway_genes: usize,

    /// Smooth the inputs along the network by exp(-BETA L)
    #[arg(long, default_value_t = 0.0, value_name = "BETA")]
    pub diffusion: f64,

    /// The number of graph convolutions
    #[arg(long, default_value_t = Design::default().graph_layers, value_name = "N")]
    pub graph_layers: usize,

    /// The units of each modality's encoding and of the latent layer
    #[arg(long, default_value_t = Design::default().width, value_name = "UNITS")]
    pub biographai_width: usize,

    /// Its passes over the labelled samples [default: --epochs, or enough for 150 updates]
    #[arg(long, value_name = "N")]
    pub biographai_epochs: Option<usize>,

    /// Its patience [default: --patience, or 0, so that the steps decay to their end]
    #[arg(long, value_name = "N")]
    pub biographai_patience: Option<usize>,

    /// Its labelled samples per step [default: --batch-size, or 32]
    #[arg(long, value_name = "N")]
    pub biographai_batch_size: Option<usize>,

    /// AdamW's largest step, which wide layers scale down
    #[arg(long, default_value_t = Recipe::default().learning_rate, value_name = "RATE")]
    pub biographai_learning_rate: f64,

    /// AdamW's weight decay
    #[arg(long, default_value_t = Recipe::default().weight_decay, value_name = "DECAY")]
    pub biographai_weight_decay: f64,

    /// The share of values masked in each batch's second copy
    #[arg(long, default_value_t = Recipe::default().feature_dropout, value_name = "SHARE")]
    pub feature_dropout: f64,

    /// The share of modalities masked in it
    #[arg(long, default_value_t = Recipe::default().modality_dropout, value_name = "SHARE")]
    pub modality_dropout: f64,

    /// ACKR: the weight of the divergence from soft labels
    #[arg(long, default_value_t = Ackr::default().soft_labels, value_name = "WEIGHT")]
    pub soft_label_weight: f64,

    /// ACKR: the weight of the entropy of weakly labelled samples
    #[arg(long, default_value_t = Ackr::default().entropy, value_name = "WEIGHT")]
    pub entropy_weight: f64,

    /// ACKR: the weight of the latent layer's distance from a map of the pathway activations
    #[arg(long, default_value_t = Ackr::default().context, value_name = "WEIGHT")]
    pub context_weight: f64,

    /// ACKR: the weight of the change in prediction under dropout
    #[arg(long, default_value_t = Ackr::default().consistency, value_name = "WEIGHT")]
    pub consistency_weight: f64,

    /// ACKR: the weight of the distance to a subgroup's centroid
    #[arg(long, default_value_t = Ackr::default().compactness, value_name = "WEIGHT")]
    pub compactness_weight: f64,

    /// ACKR: the weight of the cosines between subgroups' centroids
    #[arg(long, default_value_t = Ackr::default().separation, value_name = "WEIGHT")]
    pub separation_weight: f64,

    /// ACKR: the cosine up to which two subgroups count as apart
    #[arg(long, default_value_t = Ackr::default().margin, value_name = "COSINE", allow_negative_numbers = true)]
    pub separation_margin: f64,
}

impl OmicsSettings {
    pub(crate) fn design(&self) -> Design {
        Design {
            without: self.without.clone(),
            width: self.biographai_width,
            graph_layers: self.graph_layers,
            diffusion: self.diffusion as f32,
        }
    }

    pub(crate) fn recipe(&self) -> Recipe {
        Recipe {
            learning_rate: self.biographai_learning_rate,
            weight_decay: self.biographai_weight_decay,
            feature_dropout: self.feature_dropout,
            modality_dropout: self.modality_dropout,
            ackr: Ackr {
                soft_labels: self.soft_label_weight,
                entropy: self.entropy_weight,
                context: self.context_weight,
                consistency: self.consistency_weight,
                compactness: self.compactness_weight,
                separation: self.separation_weight,
                margin: self.separation_margin,
            },
            ..Recipe::default()
        }
    }

    pub(crate) fn schedule(&self, restore: Restore) -> Schedule {
        Schedule {
            epochs: self.biographai_epochs.unwrap_or_default(),
            patience: self.biographai_patience.unwrap_or_default(),
            batch_size: self.biographai_batch_size,
            restore,
        }
    }

    /// Checks the settings and fills in the defaults, for fits on `rows` samples. `general` is as the user gave it.
    pub(crate) fn resolved(&self, general: &NetworkSettings, rows: usize) -> Result<Self> {
        self.design().check()?;
        self.recipe().check()?;
        let mut resolved = self.clone();
        let size = *resolved.biographai_batch_size.get_or_insert(general.batch_size.unwrap_or(BATCH_SIZE));
        require(size >= 2, "--biographai-batch-size", "it must be at least 2")?;
        let usual = UPDATES.div_ceil((rows / size).max(1)).max(FEWEST_EPOCHS);
        let epochs = *resolved.biographai_epochs.get_or_insert(general.epochs.unwrap_or(usual));
        require(epochs > 0, "--biographai-epochs", "it must be at least 1")?;
        resolved.biographai_patience.get_or_insert(general.patience.unwrap_or(0));
        Ok(resolved)
    }
}
