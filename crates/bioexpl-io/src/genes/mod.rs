//! Gene identity, and the files that name genes.

mod feature_map;
mod gmt;
mod lists;
mod name;
mod table;

pub(crate) use feature_map::FeatureMap;
pub(crate) use gmt::is_gmt;
pub use lists::read_gene_sets;
pub(crate) use lists::{Index as GeneIndex, match_lists, named_sets, read_names};
pub(crate) use name::{gene_key, genes_in, is_date, is_gene_id, split_genes};
pub use table::GeneTable;
