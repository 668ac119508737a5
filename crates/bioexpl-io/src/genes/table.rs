//! HGNC's or NCBI's table of genes.

use std::collections::HashMap;
use std::path::Path;

use super::gene_key;
use crate::error::{Cause, Result};
use crate::formats;
use crate::names::SYMBOL;
use crate::notes::Log;
use crate::source::Source;
use crate::text::Table;
use crate::text::cell::{is_missing_number, is_one_of, key};

/// Column keys by how surely they name a gene: ids, then former symbols, then aliases.
const OTHER_NAMES: [&str; 3] = [
    "entrezid geneid entrezgeneid ncbigeneid ensemblgeneid ensemblid ensemblids hgncid dbxrefs",
    "prevsymbol previoussymbols previoussymbol",
    "aliassymbol aliassymbols aliases synonyms",
];

/// Resolves ids, former symbols and aliases to current symbols.
///
/// A current symbol always stands for itself. Any other name resolves only if just one gene has it.
#[derive(Debug, Clone, Default)]
pub struct GeneTable {
    symbols: Vec<String>,
    /// For each name: the surest kind of name that it is, and the only gene that has it as such.
    names: HashMap<String, (usize, Option<usize>)>,
}

impl GeneTable {
    /// Reads HGNC's complete set, NCBI's `gene_info`, or a table with a `symbol` column and ids or aliases.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_logged(path, &mut Log::default())
    }

    pub(crate) fn read_logged(path: &Path, log: &mut Log) -> Result<Self> {
        let mut rows = formats::rows(&Source::new(path), log)?;
        rows.allow_short_rows();
        let wanted = |name: &str| [SYMBOL].iter().chain(&OTHER_NAMES).any(|keys| is_one_of(&key(name), keys));
        let table = Table::read(rows, |_, name| wanted(name))?;
        let Some(symbol) = table.find(SYMBOL).filter(|_| table.header.len() > 1) else {
            let message = "a gene table needs a `symbol` column and a column of ids or aliases; \
                           `bioexpl fetch gene-table` gets one";
            return Err(Cause::Format(message.into()).at(&table.file));
        };
        let mut genes = Self { symbols: table.columns[symbol].clone(), names: HashMap::new() };
        for (column, (name, cells)) in table.header.iter().zip(&table.columns).enumerate() {
            let other = OTHER_NAMES.iter().position(|keys| is_one_of(&key(name), keys));
            let Some(kind) = (if column == symbol { Some(0) } else { other.map(|kind| kind + 1) }) else {
                continue;
            };
            for (gene, cell) in cells.iter().enumerate() {
                for name in cell.split(['|', ',']).map(str::trim).filter(|name| !is_missing_number(name)) {
                    // NCBI writes `Ensembl:ENSG...` and `HGNC:HGNC:5`.
                    genes.add(name.trim_start_matches("Ensembl:").replace("HGNC:HGNC:", "HGNC:"), kind, gene);
                }
            }
        }
        Ok(genes)
    }

    fn add(&mut self, name: String, kind: usize, gene: usize) {
        let (surest, owner) = self.names.entry(gene_key(&name)).or_insert((kind, Some(gene)));
        if kind < *surest {
            (*surest, *owner) = (kind, Some(gene));
        } else if kind == *surest && owner.is_some_and(|owner| self.symbols[owner] != self.symbols[gene]) {
            *owner = None;
        }
    }

    /// The current symbol, unless the name is unknown or ambiguous.
    pub fn symbol(&self, name: &str) -> Option<&str> {
        Some(&self.symbols[self.names.get(&gene_key(name))?.1?])
    }

    /// Whether several genes go by this name.
    pub(crate) fn is_ambiguous(&self, name: &str) -> bool {
        self.names.get(&gene_key(name)).is_some_and(|(_, owner)| owner.is_none())
    }
}
