//! Names the features of a table, and finds their genes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bioexpl_data::Feature;

use super::{Column, Content, Known, Origin, Recipe};
use crate::error::{Cause, Result};
use crate::genes::{FeatureMap, GeneTable, gene_key, genes_in, is_date, is_gene_id};
use crate::notes::Log;
use crate::request::FeatureRequest;
use crate::samples::is_named;
use crate::text::cell::is_one_of;
use crate::text::{are_numbers, cell};

/// A text column with more categories than this is free text or an identifier.
const MOST_LEVELS: usize = 50;

/// The rows that STAR and HTSeq add to their counts.
const TALLIES: &str = "N_unmapped N_multimapping N_noFeature N_ambiguous __no_feature __ambiguous \
     __too_low_aQual __not_aligned __alignment_not_unique";

/// What a file says that a feature is.
#[derive(Debug, Clone, Default)]
pub(crate) struct Label {
    pub name: String,
    /// The gene's id, which tells apart genes that share a symbol.
    pub id: Option<String>,
    /// The genes of a probe. `None` if the name says it.
    pub genes: Option<Vec<String>>,
}

impl Label {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// A gene with a symbol and an id. The id stands in for a symbol that is empty or has become a date.
    pub fn gene(symbol: String, id: String) -> Self {
        match (cell::is_missing(&symbol) || is_date(&symbol), cell::is_missing(&id) || id == "0") {
            (_, true) => Self::new(symbol),
            (true, false) => Self::new(id),
            (false, false) => Self { name: symbol, id: Some(id), genes: None },
        }
    }
}

/// The tables that say which genes features stand for.
pub(crate) struct Identity {
    pub table: Option<GeneTable>,
    map: Option<FeatureMap>,
}

impl Identity {
    pub fn read(request: &FeatureRequest, log: &mut Log) -> Result<Self> {
        Ok(Self {
            table: request.gene_table.as_ref().map(|path| GeneTable::read_logged(path, log)).transpose()?,
            map: request.feature_map.as_ref().map(|path| FeatureMap::read(path, log)).transpose()?,
        })
    }

    /// The genes that a name stands for, by the feature map and the gene table.
    pub fn genes_of(&self, name: &str) -> Vec<String> {
        let genes =
            self.map.as_ref().and_then(|map| map.genes(name)).cloned().unwrap_or_else(|| genes_in(name));
        genes.into_iter().map(|gene| self.symbol(&gene).map_or(gene.clone(), Into::into)).collect()
    }

    fn symbol(&self, name: &str) -> Option<&str> {
        self.table.as_ref()?.symbol(name)
    }

    /// Settles each column's name and genes, and drops those without a usable name.
    pub fn name(&self, columns: &mut Vec<Column>, file: &str, log: &mut Log) {
        let before = columns.len();
        columns.retain(|column| is_named(&column.label.name));
        log.counted(file, before - columns.len(), "totals and features without a name dropped");
        let tallies = columns.extract_if(.., |column| is_one_of(&column.label.name, TALLIES));
        let tallies: Vec<String> = tallies.map(|column| column.label.name).collect();
        log.named(file, &tallies, "counts of reads that belong to no gene dropped");

        let mut mapped = 0;
        for Column { label, .. } in columns.iter_mut() {
            if let Some(genes) = self.map.as_ref().and_then(|map| map.genes(&label.name)) {
                label.genes = Some(genes.clone());
                mapped += usize::from(!genes.is_empty());
            } else if label.genes.is_none()
                && is_gene_id(&label.name)
                && let Some(symbol) = self.symbol(&label.name)
            {
                *label = Label::gene(symbol.into(), label.name.clone());
            }
        }
        if let Some(map) = &self.map {
            log.decided(file, format!("{} gives genes for {mapped} of {} features", map.file, columns.len()));
        }
        separate_namesakes(columns, file, log);
        for Column { label, .. } in columns.iter_mut() {
            label.genes.get_or_insert_with(|| genes_in(&label.name));
        }
        if self.table.is_some() {
            self.update_symbols(columns, file, log);
        }
    }

    fn update_symbols(&self, columns: &mut [Column], file: &str, log: &mut Log) {
        let present: HashSet<String> = columns
            .iter()
            .flat_map(|column| column.label.genes.iter().flatten())
            .map(|gene| gene_key(gene))
            .collect();
        let mut updated = BTreeSet::new();
        for Column { label, .. } in columns {
            let by_id = label.id.as_ref().and_then(|id| self.symbol(id));
            for gene in label.genes.iter_mut().flatten() {
                // If the table also has the current symbol, this name must mean some other gene.
                let by_name = || {
                    self.symbol(gene)
                        .filter(|symbol| is_gene_id(gene) || !present.contains(&gene_key(symbol)))
                };
                if let Some(symbol) = by_id.or_else(by_name).filter(|symbol| symbol != gene) {
                    updated.insert(format!("{gene} as {symbol}"));
                    *gene = symbol.into();
                }
            }
        }
        if !updated.is_empty() {
            let names = crate::notes::first_of(&updated, 5);
            log.decided(file, format!("the gene table gives current symbols for {names}"));
        }
    }
}

/// Keeps apart different genes that have one name. Repeated dates cannot be told apart, and are dropped.
fn separate_namesakes(columns: &mut Vec<Column>, file: &str, log: &mut Log) {
    let (mut ids, mut dates) = (HashMap::<String, HashSet<String>>::new(), BTreeMap::<String, usize>::new());
    for Column { label, .. } in columns.iter() {
        if let Some(id) = &label.id {
            ids.entry(label.name.clone()).or_default().insert(gene_key(id));
        } else if is_date(&label.name) {
            *dates.entry(label.name.clone()).or_default() += 1;
        }
    }
    let mut separated = Vec::new();
    for Column { label, .. } in columns.iter_mut() {
        if let Some(id) = label.id.as_ref().filter(|_| ids[&label.name].len() > 1) {
            label.name = format!("{}|{}", label.name, gene_key(id));
            separated.push(label.name.clone());
        }
    }
    if !separated.is_empty() {
        let names = crate::notes::first_of(&separated, 3);
        log.decided(file, format!("genes that share a symbol but not an id are kept apart: {names}"));
    }
    let (single, repeated): (Vec<&String>, Vec<&String>) = dates.keys().partition(|date| dates[*date] == 1);
    log.named(file, &single, "names that a spreadsheet turned into dates stand for no gene");
    log.named(file, &repeated, "names that a spreadsheet turned into the same date dropped");
    columns.retain(|column| dates.get(&column.label.name).is_none_or(|&count| count == 1));
}

/// Merges columns of one name and turns text into indicators. The result is sorted by name.
pub(crate) fn recipes(
    columns: Vec<Column>,
    known: Option<&Known<'_>>,
    file: &str,
    log: &mut Log,
) -> Result<Vec<Recipe>> {
    let (mut recipes, mut categories, mut free_text) = (Vec::new(), Vec::new(), Vec::new());
    for Column { label, content } in columns {
        match content {
            Content::Numbers(slot) => {
                let feature = Feature { name: label.name, genes: label.genes.unwrap_or_default() };
                recipes.push(Recipe { feature, from: Origin::Mean(vec![slot]) });
            }
            Content::Text { cells, refusal } => {
                let levels: Vec<(String, String)> = match known {
                    Some(known) if known.has_number(&label.name) => return Err(refusal),
                    Some(known) => known.levels(&label.name),
                    None if are_numbers(&cells) => return Err(refusal),
                    None => {
                        let (levels, replaced) = cell::levels(&cells);
                        log.named(file, &replaced, &format!("spellings merged in {:?}", label.name));
                        let levels: BTreeSet<String> = levels.into_iter().flatten().collect();
                        levels.into_iter().map(|level| (format!("{}={level}", label.name), level)).collect()
                    }
                };
                if levels.is_empty() || known.is_none() && !(2..=MOST_LEVELS).contains(&levels.len()) {
                    free_text.push(label.name);
                    continue;
                }
                let seen: HashSet<String> = levels.iter().map(|(_, level)| cell::level_key(level)).collect();
                let keys: Vec<Option<String>> = cells
                    .iter()
                    .map(|text| {
                        Some(cell::level_key(text))
                            .filter(|key| seen.contains(key) && !cell::is_missing(text))
                    })
                    .collect();
                let unseen =
                    cells.iter().zip(&keys).filter(|(text, key)| key.is_none() && !cell::is_missing(text));
                let unseen = Vec::from_iter(unseen.map(|(text, _)| text).collect::<BTreeSet<_>>());
                log.named(
                    file,
                    &unseen,
                    &format!("categories of {:?} that training never saw are missing values", label.name),
                );
                for (name, level) in levels {
                    let level = cell::level_key(&level);
                    let values =
                        keys.iter().map(|key| key.as_ref().map_or(f32::NAN, |key| f32::from(*key == level)));
                    let feature = Feature { name, genes: Vec::new() };
                    recipes.push(Recipe { feature, from: Origin::Values(values.collect()) });
                }
                categories.push(label.name);
            }
        }
    }
    if !categories.is_empty() {
        let names = crate::notes::first_of(&categories, 10);
        log.decided(file, format!("text columns become one indicator for each category: {names}"));
    }
    let reason = if known.is_some() { "that the model does not use" } else { "with one category or over 50" };
    log.named(file, &free_text, &format!("text columns {reason} dropped"));
    merge(recipes, file, log)
}

/// Sorts by name, and averages features of one name.
pub(super) fn merge(mut recipes: Vec<Recipe>, file: &str, log: &mut Log) -> Result<Vec<Recipe>> {
    recipes.sort_by(|a, b| a.feature.name.cmp(&b.feature.name));
    let (mut merged, mut repeated) = (Vec::<Recipe>::with_capacity(recipes.len()), Vec::new());
    for recipe in recipes {
        let Some(last) = merged.last_mut().filter(|last| last.feature.name == recipe.feature.name) else {
            merged.push(recipe);
            continue;
        };
        let (Origin::Mean(slots), Origin::Mean(more)) = (&mut last.from, recipe.from) else {
            let message = format!("two text columns give the feature {:?}; rename one", recipe.feature.name);
            return Err(Cause::Format(message).at(file));
        };
        slots.extend(more);
        last.feature.genes.extend(recipe.feature.genes);
        repeated.push(recipe.feature.name);
    }
    for Recipe { feature, .. } in &mut merged {
        feature.genes.sort_unstable();
        feature.genes.dedup();
    }
    log.named(file, &repeated, "repeats of a feature's name merged into their mean");
    Ok(merged)
}
