//! Networks of genes: STRING's links and other lists of edges.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::error::{At, Cause, Result};
use crate::formats;
use crate::limits::{EDGES, FEATURES, TEXT_BYTES};
use crate::names::{self, Numbering};
use crate::notes::{Log, Note};
use crate::source::Source;
use crate::text::cell::{is_missing, is_missing_number};
use crate::text::number::{self, Style};
use crate::text::{Record, Rows, Table};

/// STRING's threshold for high confidence.
const HIGH_CONFIDENCE: f32 = 0.7;

/// The usual names of the two ends of an edge, as keys and best first.
const ENDS: [&str; 2] = [
    "officialsymbolinteractora sourcegenesymbol preferrednamea gene1 genea symbol1 node1 protein1 proteina \
     source from",
    "officialsymbolinteractorb targetgenesymbol preferrednameb gene2 geneb symbol2 node2 protein2 proteinb \
     target to",
];

/// An undirected network without loops or repeated edges.
#[derive(Debug, Clone)]
pub struct Network {
    /// The genes that have an edge, as the file spells them, sorted.
    pub genes: Vec<String>,
    /// The edges, sorted by their ends.
    pub edges: Vec<Edge>,
    /// Everything that was dropped, merged or decided.
    pub notes: Vec<Note>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// A link between two genes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    /// Positions in [`Network::genes`], the smaller first.
    pub ends: [usize; 2],
    /// The largest weight that the file gives this pair, or 1 if it gives none. STRING's are from 0 to 1.
    pub weight: f32,
}

/// Which columns hold what.
struct Layout {
    ends: [usize; 2],
    weight: Option<usize>,
    /// For STRING's bulk files, whose scores are in thousandths: each protein's gene.
    proteins: Option<HashMap<String, String>>,
}

/// Reads an edge list, a SIF file or STRING's links, and keeps the edges with a weight of `min_weight` or more.
///
/// By default all are kept, except that STRING's bulk files are cut at its high confidence, 0.7. These name
/// proteins, so STRING's `protein.info` file must be in the same folder.
pub fn read_network(path: &Path, min_weight: Option<f32>) -> Result<Network> {
    let (source, mut log) = (Source::new(path), Log::default());
    let mut rows = formats::rows(&source, &mut log)?;
    let Layout { ends, weight, proteins } = layout(&source, &mut rows, &mut log)?;
    let least = min_weight.or(proteins.as_ref().map(|_| HIGH_CONFIDENCE)).unwrap_or(f32::NEG_INFINITY);
    let style =
        weight.map_or(Ok(Style::PLAIN), |column| rows.style_of(|other, _| other == column)).at(&source)?;
    let (mut numbering, mut edges) = (Numbering::default(), HashMap::<[usize; 2], f32>::new());
    let (mut record, mut count, [mut weak, mut unnamed, mut loops]) = (Record::default(), 0, [0; 3]);
    while rows.next(&mut record)? {
        count += 1;
        EDGES
            .check(count)
            .and(FEATURES.check(numbering.names.len()))
            .and(TEXT_BYTES.check(numbering.bytes))
            .at(&source)?;
        let weight = match weight.map(|column| (column, record.cell(column))) {
            None => 1.0,
            Some((column, text)) => match style.parse(&text).filter(|&weight| (weight as f32).is_finite()) {
                Some(weight) => (if proteins.is_some() { weight / 1000.0 } else { weight }) as f32,
                None if is_missing_number(&text) => f32::NAN,
                None => {
                    return Err(number::refusal(&text).at_cell(&source, record.line, &rows.header[column]));
                }
            },
        };
        if weight.is_nan() || weight < least {
            weak += 1;
            continue;
        }
        let names = ends.map(|column| record.cell(column));
        let genes = [&names[0], &names[1]].map(|name| match &proteins {
            Some(proteins) => proteins.get(name.as_ref()).map(String::as_str),
            None => Some(name.as_ref()).filter(|name| !is_missing(name)),
        });
        match genes {
            [Some(a), Some(b)] if a == b => loops += 1,
            [Some(a), Some(b)] => {
                let [a, b] = [a, b].map(|gene| numbering.number(gene));
                edges.try_reserve(1).map_err(|_| Cause::Memory.at(&source))?;
                edges.entry([a.min(b), a.max(b)]).and_modify(|old| *old = old.max(weight)).or_insert(weight);
            }
            _ => unnamed += 1,
        }
    }
    if edges.is_empty() {
        let message = format!("none of its {count} rows is an edge between two genes of enough weight");
        return Err(Cause::Format(message).at(source));
    }
    let too_weak = if least.is_finite() { format!("a weight below {least}") } else { "no weight".into() };
    log.counted(&source, weak, format!("edges with {too_weak} dropped"));
    log.counted(&source, unnamed, "edges without two named genes dropped");
    log.counted(&source, loops, "edges from a gene to itself dropped");
    log.counted(&source, count - weak - unnamed - loops - edges.len(), "repeated or reversed edges merged");
    Ok(sorted(numbering.names, edges, log))
}

fn sorted(names: Vec<String>, edges: HashMap<[usize; 2], f32>, log: Log) -> Network {
    let (genes, numbers): (Vec<String>, Vec<usize>) =
        BTreeSet::from_iter(names.into_iter().zip(0..)).into_iter().unzip();
    let mut positions = vec![0; genes.len()];
    numbers.iter().enumerate().for_each(|(position, &number)| positions[number] = position);
    let edge = |(ends, weight): ([usize; 2], f32)| {
        let [a, b] = ends.map(|number| positions[number]);
        Edge { ends: [a.min(b), a.max(b)], weight }
    };
    let mut edges: Vec<Edge> = edges.into_iter().map(edge).collect();
    edges.sort_unstable_by_key(|edge| edge.ends);
    Network { genes, edges, notes: log.notes, files: log.files }
}

fn layout(source: &Source, rows: &mut Rows, log: &mut Log) -> Result<Layout> {
    let width = rows.header.len();
    if width < 2 {
        return Err(Cause::OneColumn.at(source));
    }
    let first = rows.head.front().map(Record::strings).unwrap_or_default();
    if let [Some(a), Some(b)] = ENDS.map(|keys| names::find(&rows.header, keys)) {
        let is_bulk = rows.header[a] == "protein1" && first.get(a).is_some_and(|id| id.contains(".ENSP"));
        let proteins = is_bulk.then(|| proteins(source, log)).transpose()?;
        let weight = names::find(&rows.header, "combinedscore weight score confidence");
        return Ok(Layout { ends: [a, b], weight, proteins });
    }
    let is_number = |row: &[String]| row.get(2).is_some_and(|cell| number::is_number(cell));
    let weight = (is_number(&first) || is_number(&rows.header)).then_some(2);
    if weight.is_none() || is_number(&rows.header) {
        rows.without_header();
    }
    // SIF has the kind of each edge between its ends.
    let is_sif = source.name().trim_end_matches(".gz").ends_with(".sif");
    match width {
        3 if is_sif => Ok(Layout { ends: [0, 2], weight: None, proteins: None }),
        _ if width == 2 || weight.is_some() && width == 3 => {
            Ok(Layout { ends: [0, 1], weight, proteins: None })
        }
        _ => {
            let message = "it is unclear which columns are the ends of an edge; call them gene1 and gene2";
            Err(Cause::Format(message.into()).at(source))
        }
    }
}

/// Each protein's gene, from the `protein.info` file of the same organism beside STRING's links.
fn proteins(links: &Source, log: &mut Log) -> Result<HashMap<String, String>> {
    let mut found = formats::siblings(links)?;
    found.retain(|file| file.name().contains("protein.info"));
    let organism = |file: &Source| file.name().split('.').next().map(String::from);
    let Some(info) = found.iter().rfind(|file| organism(file) == organism(links)).or(found.last()) else {
        let message = "STRING's links name proteins, and the file that gives their genes is missing; put \
                       9606.protein.info.v12.0.txt.gz in the same folder, or run `bioexpl fetch string`";
        return Err(Cause::Format(message.into()).at(links));
    };
    let table = Table::read(formats::rows(info, log)?, |column, _| column < 2)?;
    let [ids, genes] = <[_; 2]>::try_from(table.columns).map_err(|_| Cause::OneColumn.at(info))?;
    Ok(ids.into_iter().zip(genes).collect())
}
