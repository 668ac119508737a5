//! Tables of features on their way to blocks, and reading them without an outcome.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bioexpl_data::{Block, Feature, GeneList};

use crate::draft::{Context, Draft};
use crate::error::{At, Cause, Result};
use crate::features::{self, Clue, Identity, Known, Selection};
use crate::formats::{self, Features};
use crate::genes::{GeneTable, match_lists};
use crate::groups::Names;
use crate::notes::{Log, Note};
use crate::outcome::Reserved;
use crate::request::{CohortRequest, FeatureRequest, Missing};
use crate::samples::Barcode;
use crate::source::Source;

/// Features without an outcome.
#[derive(Debug, Clone)]
pub struct LoadedFeatures {
    /// The samples of any table, sorted.
    pub samples: Vec<String>,
    /// One block for each table, with a row for each sample.
    pub blocks: Vec<Block>,
    /// Everything that was dropped, merged or decided.
    pub notes: Vec<Note>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// Reads features for a model that knows `known_features`, which settle the orientation and the spelling.
///
/// No sample is dropped, and a sample's values do not depend on the others, so `max_missing` does not apply.
/// With no known features, the orientation is judged from the names and the table is read as for a study.
pub fn read_features(request: &FeatureRequest, known_features: &[Feature]) -> Result<LoadedFeatures> {
    Ok(read_with_patients(request, known_features)?.0)
}

/// The same, with each table's names for the samples' patients.
pub(crate) fn read_with_patients(
    request: &FeatureRequest,
    known_features: &[Feature],
) -> Result<(LoadedFeatures, Vec<Names>)> {
    let mut log = Log::default();
    let identity = Identity::read(request, &mut log)?;
    let known = (!known_features.is_empty()).then(|| Known::new(known_features, &identity));
    let mut selection = Selection::new(request, &mut log)?;
    let mut drafts = Vec::new();
    for (name, source) in sources(request)? {
        let (features, owners) = formats::requested(request, &source, &name, &mut log)?;
        let data = match features {
            Features::Table(matrix) => {
                features::orient(matrix, known.as_ref().map_or(Clue::None, Clue::Features), &mut log)?
            }
            Features::Oriented(data) => data,
        };
        let context =
            Context { identity: &identity, known: known.as_ref(), reserved: &Reserved::default(), owners };
        let mut draft = Draft::new(name, data, &context, &mut selection, &mut log)?;
        draft.rows = draft.data.samples.iter().cloned().collect();
        if known.is_none() {
            draft.drop_missing(request, &mut log)?;
        }
        drafts.push(draft);
    }
    if known.is_none() {
        selection.check_used()?;
    }
    align_patients(&mut drafts);
    let (samples, blocks, patients) = finish(drafts, request.missing, &mut log)?;
    Ok((LoadedFeatures { samples, blocks, notes: log.notes, files: log.files }, patients))
}

/// Reads the request's gene lists, spelled as the loaded features spell them, and adds to their notes.
pub fn read_gene_lists(request: &CohortRequest, loaded: &mut LoadedFeatures) -> Result<Vec<GeneList>> {
    let mut log = Log::default();
    let table = request.features.gene_table.as_deref().filter(|_| !request.genes.is_empty());
    let table = table.map(GeneTable::read).transpose()?;
    let features: Vec<&Feature> = loaded.blocks.iter().flat_map(Block::features).collect();
    let lists = match_lists(&request.genes, &features, table.as_ref(), &mut log)?;
    loaded.notes.extend(log.notes);
    loaded.files.extend(log.files);
    Ok(lists)
}

/// Tables name one TCGA tissue with barcodes of different lengths. Those that can be are cut to the tissue.
fn align_patients(drafts: &mut [Draft]) {
    let tissue = |name: &String| match Barcode::parse(name) {
        Some(Barcode { patient, tissue: Some(code) }) => format!("{patient}-{code:02}"),
        _ => name.clone(),
    };
    if drafts.len() > 1 {
        for draft in drafts {
            let sole = crate::names::unambiguous(draft.rows.keys().map(|name| (tissue(name), name.clone())));
            let rename = |(name, row)| {
                (Some(tissue(&name)).filter(|short| sole.contains_key(short)).unwrap_or(name), row)
            };
            draft.rows = draft.rows.drain().map(rename).collect();
        }
    }
}

/// Each table's block name and source.
pub(crate) fn sources(request: &FeatureRequest) -> Result<Vec<(String, Source)>> {
    let mut sources = Vec::<(String, Source)>::new();
    for table in &request.features {
        let source = Source::new(&table.path);
        let default = || if request.features.len() == 1 { "features".into() } else { source.stem() };
        let name = table.name.clone().unwrap_or_else(default);
        if sources.iter().any(|(other, _)| *other == name) {
            let message = format!("two tables are called {name:?}; name them, as in --features NAME=PATH");
            return Err(Cause::Request(message).at(source));
        }
        sources.push((name, source));
    }
    if sources.is_empty() {
        return Err(Cause::Request("give at least one table".into()).at("--features"));
    }
    if request.max_missing.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
        return Err(Cause::Request("give a share from 0 to 1, such as 0.2".into()).at("--max-missing"));
    }
    Ok(sources)
}

/// The samples of any table, sorted, the blocks with a row for each, and each table's names for their patients.
pub(crate) fn finish(
    drafts: Vec<Draft>,
    missing: Missing,
    log: &mut Log,
) -> Result<(Vec<String>, Vec<Block>, Vec<Names>)> {
    let samples: BTreeSet<&String> = drafts.iter().flat_map(|draft| draft.rows.keys()).collect();
    let samples: Vec<String> = samples.into_iter().cloned().collect();
    if drafts.len() > 1 {
        let complete =
            samples.iter().filter(|name| drafts.iter().all(|draft| draft.rows.contains_key(*name))).count();
        let some = samples.len();
        log.decided(
            "samples",
            format!("{some} have some data and {complete} have every table; an absent table is masked"),
        );
    }
    if missing == Missing::Zero {
        log.decided("features", "missing values are read as 0");
    }
    let patient = |draft: &Draft, sample| draft.data.patients.get(*draft.rows.get(sample)?)?.clone();
    let patients =
        drafts.iter().map(|draft| samples.iter().map(|sample| patient(draft, sample)).collect()).collect();
    let block = |Draft { name, data, recipes, rows, .. }| {
        let rows: Vec<Option<usize>> = samples.iter().map(|sample| rows.get(sample).copied()).collect();
        features::gather(name, recipes, &data.values, &rows, missing).at(&data.file)
    };
    let blocks = drafts.into_iter().map(block).collect::<Result<_>>()?;
    Ok((samples, blocks, patients))
}
