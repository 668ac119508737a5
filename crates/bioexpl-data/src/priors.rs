//! What is known about a cohort's genes and samples besides their values and outcome.

use std::collections::BTreeMap;

use crate::{Block, GeneList};

/// Pathways, a network and weak supervision. Genes are spelled as the features spell them, and samples go by name.
#[derive(Debug, Clone, Default)]
pub struct Priors {
    /// Sets of genes that act together.
    pub pathways: Vec<GeneList>,
    /// Undirected links between genes.
    pub network: Vec<Link>,
    /// For each class, in the outcome's order: genes that are high in it.
    pub markers: Vec<GeneList>,
    /// A guess at a sample's class: one probability for each, in the outcome's order.
    pub soft_labels: BTreeMap<String, Vec<f32>>,
    /// A sample's biological subgroup, such as its histology.
    pub subgroups: BTreeMap<String, String>,
    /// A sample's technical batch.
    pub batches: BTreeMap<String, String>,
    /// Samples that have features but no outcome. They are never tested on.
    pub unlabelled: Unlabelled,
}

/// An edge of a network.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    /// The two genes.
    pub genes: [String; 2],
    /// Its strength, of which the sign plays no part.
    pub weight: f32,
}

/// Samples without an outcome.
#[derive(Debug, Clone, Default)]
pub struct Unlabelled {
    /// Their names.
    pub samples: Vec<String>,
    /// Their tables, which are joined with the cohort's by the names of blocks and features.
    pub blocks: Vec<Block>,
}
