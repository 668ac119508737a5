//! Which genes probes and CpGs stand for.

use std::collections::HashMap;
use std::path::Path;

use super::{gene_key, split_genes};
use crate::error::{Cause, Result};
use crate::formats;
use crate::names::{self, GENE_ID, PROBE, SYMBOL};
use crate::notes::{Log, first_of};
use crate::source::Source;
use crate::text::Table;

/// Features to genes, many to many.
#[derive(Debug, Default)]
pub(crate) struct FeatureMap {
    pub file: String,
    genes: HashMap<String, Vec<String>>,
}

impl FeatureMap {
    pub fn read(path: &Path, log: &mut Log) -> Result<Self> {
        let mut rows = formats::rows(&Source::new(path), log)?;
        rows.allow_short_rows();
        let find = |keys: &str| names::find(&rows.header, keys);
        let feature = find(PROBE).or_else(|| find("id")).unwrap_or(0);
        let gene = match find(SYMBOL).or_else(|| find(GENE_ID)).filter(|&gene| gene != feature) {
            Some(gene) => gene,
            None if rows.header.len() == 2 => {
                rows.without_header();
                1 - feature
            }
            None => {
                let columns = first_of(&rows.header, 20);
                let message =
                    format!("no column of genes was found among {columns}; call it `gene` or `symbol`");
                return Err(Cause::Format(message).at(rows.file()));
            }
        };
        let table = Table::read(rows, |column, _| column == feature || column == gene)?;
        let (features, cells) =
            (&table.columns[usize::from(feature > gene)], &table.columns[usize::from(gene > feature)]);
        let mut genes = HashMap::<String, Vec<String>>::new();
        for (feature, cell) in features.iter().zip(cells) {
            genes.entry(gene_key(feature)).or_default().extend(split_genes(cell));
        }
        Ok(Self { file: table.file, genes })
    }

    pub fn genes(&self, feature: &str) -> Option<&Vec<String>> {
        self.genes.get(&gene_key(feature))
    }
}
