//! Gene identity, and the files that name genes.

mod feature_map;
mod lists;
mod name;
mod table;

pub(crate) use feature_map::FeatureMap;
pub use lists::read_gene_sets;
pub(crate) use lists::{Index as GeneIndex, is_gmt, match_lists, read_names, sets as gene_sets};
pub(crate) use name::{gene_key, genes_in, is_date, is_gene_id, split_genes};
pub use table::GeneTable;
