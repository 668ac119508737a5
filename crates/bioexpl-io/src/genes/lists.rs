//! Lists of genes, as people paste them or as GMT files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use bioexpl_data::{Feature, GeneList};

use super::{GeneTable, gene_key, gmt, is_date};
use crate::error::{At, Cause, Result};
use crate::formats;
use crate::limits::{FEATURES, SKIPPED_LINES, STRING_BYTES, TEXT_BYTES};
use crate::names::{self, GENE_ID, SYMBOL, names_rows};
use crate::notes::{Log, first_of};
use crate::request::NamedPath;
use crate::source::Source;
use crate::text::{Lines, Rows, Table, cell, number};

/// The usual names of a column of gene sets, as keys and best first.
const SET: &str = "gsname pathway pathwayname geneset setname set term termname class label celltype";

/// Reads a GMT file's sets, or any other list of genes as one set named after the file. Names stay as written.
pub fn read_gene_sets(path: &Path) -> Result<Vec<GeneList>> {
    sets(&Source::new(path), &mut Log::default())
}

/// Every name in a list.
pub(crate) fn read_names(path: &Path, log: &mut Log) -> Result<Vec<String>> {
    Ok(sets(&Source::new(path), log)?.into_iter().flat_map(|set| set.genes).collect())
}

/// The sets of a GMT file, or else all the genes of a file as one.
fn sets(source: &Source, log: &mut Log) -> Result<Vec<GeneList>> {
    read_sets(source, false, log)
}

/// The sets of a GMT file, or of a table with a row for each set and gene.
pub(crate) fn named_sets(source: &Source, log: &mut Log) -> Result<Vec<GeneList>> {
    read_sets(source, true, log)
}

fn read_sets(source: &Source, need_names: bool, log: &mut Log) -> Result<Vec<GeneList>> {
    let mut lines = formats::lines(source, log)?;
    let mut sets = Vec::new();
    let unnamed = || {
        let message = "it names no sets; give a GMT file, or a table with the columns `pathway` and `gene`";
        Cause::Format(message.into()).at(source)
    };
    let is_table = has_gene_column(&mut lines)?;
    if gmt::is_gmt(&mut lines)? || !is_table && gmt::has_empty_descriptions(&mut lines)? {
        sets = gmt::sets(&content(lines)?);
    } else if is_table {
        let rows = Rows::new(lines, log)?;
        let column =
            names::find(&rows.header, SYMBOL).or_else(|| names::find(&rows.header, GENE_ID)).unwrap_or(0);
        if names::find(&rows.header, "diseaseid").is_some() {
            let message = "this is CTD's table of all diseases; make a list from it with `bioexpl genes`";
            return Err(Cause::Format(message.into()).at(source));
        }
        log.decided(source, format!("genes are read from the column {:?}", rows.header[column]));
        let names = need_names.then(|| names::find(&rows.header, SET).ok_or_else(unnamed)).transpose()?;
        let table = Table::read(rows, |index, _| index == column || Some(index) == names)?;
        let at = usize::from(names.is_some_and(|names| names < column));
        let (stem, mut genes) = (source.stem(), BTreeMap::<&String, Vec<String>>::new());
        for (row, cell) in table.columns[at].iter().enumerate() {
            let name = if need_names { &table.columns[1 - at][row] } else { &stem };
            genes.entry(name).or_default().extend(pasted(cell));
        }
        sets.extend(genes.into_iter().map(|(name, genes)| GeneList { name: name.clone(), genes }));
    } else if need_names {
        return Err(unnamed());
    } else {
        let lines = content(lines)?;
        let genes = lines.iter().enumerate().filter(|(index, line)| *index > 0 || !names_rows(line));
        sets.push(GeneList {
            name: source.stem(),
            genes: genes.flat_map(|(_, line)| pasted(line)).collect(),
        });
    }
    for set in &mut sets {
        FEATURES.check(set.genes.len()).at(source)?;
        set.genes.sort_unstable();
        set.genes.dedup();
    }
    if sets.iter().all(|set| set.genes.is_empty()) {
        return Err(Cause::Format("the file names no gene; list one on each line".into()).at(source));
    }
    Ok(sets)
}

/// Whether one of the first lines is the header of a table with a column of genes.
fn has_gene_column(lines: &mut Lines) -> Result<bool> {
    for skipped in 0..40 {
        let Some(line) = lines.peek(skipped)?.filter(|line| line.len() < 1 << 16) else { break };
        let cells: Vec<String> = cell::clean(line).split(['\t', ',', ';']).map(Into::into).collect();
        if cells.len() > 1 && [SYMBOL, GENE_ID].iter().any(|keys| names::find(&cells, keys).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The lines that are neither empty nor comments.
fn content(mut lines: Lines) -> Result<Vec<String>> {
    let (mut kept, mut line, mut bytes) = (Vec::new(), Vec::new(), 0);
    while lines.next(&mut line)? {
        // Each word will become a string of its own.
        bytes += line.len() + STRING_BYTES * line.iter().filter(|byte| !byte.is_ascii_alphanumeric()).count();
        let text = cell::clean(&line);
        if !text.is_empty() && !text.starts_with('#') && !text.starts_with("```") {
            kept.push(text.into_owned());
        }
        let within = TEXT_BYTES.check(bytes).and(FEATURES.check(kept.len()));
        within.and(SKIPPED_LINES.check(lines.number - kept.len())).at(&lines.file)?;
    }
    Ok(kept)
}

/// The names in a line such as `1. TP53`, `TP53, EGFR and KRAS` or `c("TP53", "EGFR")  # drivers`.
fn pasted(line: &str) -> Vec<String> {
    let line = line.split(" #").next().unwrap_or(line).trim_start_matches("c(");
    if line.contains('|') && !line.contains([',', ';', '\t']) && line.matches('|').count() == 1 {
        return vec![line.trim_matches('"').into()];
    }
    let words = line.split(|c: char| c.is_whitespace() || ",;|\"'“”‘’`[]{}()*•".contains(c));
    let words =
        words.map(|word| word.trim_end_matches(['.', ':'])).filter(|word| !cell::is_missing_number(word));
    let mut words: Vec<&str> = words.filter(|word| *word != "and").collect();
    // Beside a symbol, a number is a rank or a score rather than an Entrez id.
    if !words.iter().all(|word| number::is_number(word)) {
        words.retain(|word| !number::is_number(word));
    }
    words.into_iter().map(Into::into).collect()
}

/// Finds the spellings that features use for a gene.
pub(crate) struct Index<'a> {
    genes: HashMap<String, BTreeSet<&'a String>>,
    table: Option<&'a GeneTable>,
}

impl<'a> Index<'a> {
    pub fn new(features: &[&'a Feature], table: Option<&'a GeneTable>) -> Self {
        let mut genes = HashMap::<String, BTreeSet<&String>>::new();
        for gene in features.iter().flat_map(|feature| &feature.genes) {
            genes.entry(gene_key(gene)).or_default().insert(gene);
        }
        // A list may also name the feature itself, such as a probe.
        for feature in features.iter().filter(|feature| !feature.genes.is_empty()) {
            genes.entry(gene_key(&feature.name)).or_insert_with(|| feature.genes.iter().collect());
        }
        Self { genes, table }
    }

    pub fn find(&self, name: &str) -> Option<&BTreeSet<&'a String>> {
        self.genes.get(&gene_key(name)).or_else(|| self.genes.get(&gene_key(self.table?.symbol(name)?)))
    }

    /// The measured ones among `genes`, sorted, as the features spell them.
    pub fn spell(&self, genes: &[String]) -> Vec<String> {
        let found: BTreeSet<&String> =
            genes.iter().filter_map(|gene| self.find(gene)).flatten().copied().collect();
        found.into_iter().cloned().collect()
    }
}

/// Reads the lists, and spells their genes as the features do.
pub(crate) fn match_lists(
    paths: &[NamedPath],
    features: &[&Feature],
    table: Option<&GeneTable>,
    log: &mut Log,
) -> Result<Vec<GeneList>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let index = Index::new(features, table);
    let (mut lists, mut names) = (Vec::new(), HashSet::new());
    for NamedPath { name, path } in paths {
        let source = Source::new(path);
        let sets = sets(&source, log)?;
        let mut empty = Vec::new();
        for set in &sets {
            let name = match name {
                Some(name) if sets.len() > 1 => format!("{name}:{}", set.name),
                name => name.as_ref().unwrap_or(&set.name).clone(),
            };
            let genes = index.spell(&set.genes);
            if genes.is_empty() {
                empty.push(name);
                continue;
            }
            if !names.insert(name.clone()) {
                let message =
                    format!("two gene lists are called {name:?}; name them, as in --genes NAME=FILE");
                return Err(Cause::Request(message).at(&source));
            }
            note_unmatched(&name, &set.genes, &index, log);
            lists.push(GeneList { name, genes });
        }
        if empty.len() == sets.len() {
            let listed = first_of(sets.iter().flat_map(|set| &set.genes), 5);
            let features = first_of(features.iter().map(|feature| &feature.name), 5);
            return Err(Cause::NoMatchingGenes { listed, features }.at(&source));
        }
        log.named(&source, &empty, "gene sets with no gene among the features dropped");
    }
    Ok(lists)
}

fn note_unmatched(list: &str, genes: &[String], index: &Index<'_>, log: &mut Log) {
    let (mut dates, mut ambiguous, mut absent) = (Vec::new(), Vec::new(), Vec::new());
    for gene in genes.iter().filter(|gene| index.find(gene).is_none()) {
        match index.table {
            _ if is_date(gene) => dates.push(gene),
            Some(table) if table.is_ambiguous(gene) => ambiguous.push(gene),
            _ => absent.push(gene),
        }
    }
    let subject = format!("gene list {list}");
    log.named(&subject, &dates, "names that a spreadsheet turned into dates left out");
    log.named(&subject, &ambiguous, "names that several genes share left out");
    log.counted(&subject, absent.len(), format!("genes not among the features: {}", first_of(&absent, 500)));
}
