//! Lists of mutations (MAF, and Xena's form of it) as one 0 or 1 for each sample and gene.

use std::collections::{BTreeSet, HashSet};

use super::lines;
use crate::error::{At, Cause, Result};
use crate::features::{Label, Measurements};
use crate::limits::{FEATURES, MUTATIONS, SAMPLES, TEXT_BYTES, filled};
use crate::names::{self, Numbering, SAMPLE, SYMBOL};
use crate::notes::Log;
use crate::source::Source;
use crate::text::cell::{clean, is_missing, is_one_of, key};
use crate::text::{Record, Rows};

/// The classes that cBioPortal does not load, then their names in the Sequence Ontology.
const SILENT: &str = "silent intron 3utr 3flank 5utr 5flank igr rna synonymousvariant intronvariant \
     3primeutrvariant 5primeutrvariant upstreamgenevariant downstreamgenevariant intergenicvariant \
     noncodingtranscriptexonvariant";

#[derive(Clone, Copy)]
pub(super) struct Columns {
    sample: usize,
    gene: usize,
    class: Option<usize>,
    status: Option<usize>,
}

impl Columns {
    /// `None` unless the header is that of a list of mutations.
    pub fn find(header: &[String]) -> Option<Self> {
        let find = |keys| names::find(header.get(..500).unwrap_or(header), keys);
        let class = find("variantclassification effect");
        let sample = find("tumorsamplebarcode").or_else(|| class.and(find(SAMPLE)))?;
        Some(Self { sample, gene: find(SYMBOL)?, class, status: find("mutationstatus") })
    }
}

pub(super) fn features(source: &Source, mut rows: Rows, at: Columns, log: &mut Log) -> Result<Measurements> {
    let file = rows.file().to_owned();
    let (mut samples, mut genes, mut mutated) = (Numbering::default(), Numbering::default(), HashSet::new());
    let (mut record, mut count, mut silent, mut unnamed) = (Record::default(), 0, 0, 0);
    rows.allow_short_rows();
    while rows.next(&mut record)? {
        count += 1;
        let names = SAMPLES.check(samples.names.len()).and(FEATURES.check(genes.names.len()));
        names.and(MUTATIONS.check(count)).and(TEXT_BYTES.check(samples.bytes + genes.bytes)).at(&file)?;
        let word = |column: Option<usize>| column.map_or(String::new(), |column| key(&record.cell(column)));
        let (sample, gene, class) = (record.cell(at.sample), record.cell(at.gene), word(at.class));
        let sample = (!is_missing(&sample)).then(|| samples.number(&sample));
        let is_promoter = gene == "TERT" && is_one_of(&class, "5flank upstreamgenevariant");
        if is_one_of(&class, SILENT) && !is_promoter || is_one_of(&word(at.status), "none loh wildtype") {
            silent += 1;
        } else if let Some(sample) = sample.filter(|_| !is_missing(&gene) && gene != "Unknown") {
            mutated.insert((sample, genes.number(&gene)));
        } else {
            unnamed += 1;
        }
    }
    if count == 0 {
        return Err(Cause::NoRows.at(file));
    }
    let listed = samples.names.len();
    for name in sequenced(source, &rows.comments, log)? {
        samples.number(&name);
    }
    log.decided(&file, "a list of mutations: a gene is 1 in a sample if it has a non-silent one, and else 0");
    log.counted(&file, silent, "silent, non-coding and wild-type rows left out");
    log.counted(&file, unnamed, "mutations without a gene or a sample left out");
    if samples.names.len() > listed {
        let added = samples.names.len() - listed;
        log.decided(&file, format!("sequenced samples without any mutation are kept: {added}"));
    }
    let mut values = filled(samples.names.len(), genes.names.len(), 0.0).at(&file)?;
    mutated.into_iter().for_each(|cell| values[cell] = 1.0);
    let labels = genes.names.into_iter().map(Label::new).collect();
    Ok(Measurements { absent_is_zero: true, ..Measurements::new(file, samples.names, labels, values) })
}

/// The samples that were sequenced, as a comment above the header or the study's case list names them.
fn sequenced(source: &Source, comments: &[String], log: &mut Log) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let mut add = |line: &str, prefix: &str| {
        let listed = line.strip_prefix(prefix).unwrap_or_default().split_whitespace();
        names.extend(listed.take(SAMPLES.most + 1).map(String::from));
    };
    comments.iter().for_each(|comment| add(comment, "#sequenced_samples:"));
    if source.name().starts_with("data_mutations") {
        let mut list = match lines(&source.beside("case_lists/cases_sequenced.txt"), log) {
            Err(error) if matches!(error.cause(), Cause::NotFound) => return Ok(names),
            list => list?,
        };
        let mut line = Vec::new();
        while list.number < 100 && list.next(&mut line)? {
            add(&clean(&line), "case_list_ids:");
        }
    }
    Ok(names)
}
