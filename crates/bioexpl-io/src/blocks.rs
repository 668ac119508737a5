//! Tables of features on their way to blocks, and reading them without an outcome.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use bioexpl_data::{Block, Feature, GeneList};

use crate::error::{At, Cause, Result};
use crate::features::{
    self, Clue, Column, Content, Identity, Known, Measurements, Origin, Recipe, Selection,
};
use crate::formats::{self, Features, Owners};
use crate::genes::{GeneTable, match_lists};
use crate::groups::Names;
use crate::hidden_patients::hidden_patients;
use crate::limits::{FEATURES, SAMPLES};
use crate::notes::{Log, Note, excerpt};
use crate::outcome::{Records, Reserved};
use crate::request::{CohortRequest, FeatureRequest, Missing};
use crate::samples::{Barcode, counts_rows};
use crate::source::Source;

/// In fewer rows, a real feature could run 1, 2, 3 by chance.
const FEWEST_COUNTED_ROWS: usize = 10;
const SEARCHED_TEXTS: usize = 100;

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

/// What decides a table's features.
pub(crate) struct Context<'a> {
    pub identity: &'a Identity,
    pub known: Option<&'a Known<'a>>,
    pub reserved: &'a Reserved,
    pub owners: Owners,
}

/// A block whose features are settled but whose values are not yet copied.
pub(crate) struct Draft {
    name: String,
    pub data: Measurements,
    pub recipes: Vec<Recipe>,
    /// From the name of each sample in use to its row of the values.
    pub rows: HashMap<String, usize>,
    /// Whether the table has clinical columns besides its features.
    is_clinical: bool,
    /// Its columns of text, by name, until they have been searched for patients.
    texts: Vec<(String, Vec<String>)>,
}

impl Draft {
    pub fn new(
        name: String,
        mut data: Measurements,
        context: &Context<'_>,
        selection: &mut Selection,
        log: &mut Log,
    ) -> Result<Self> {
        let file = data.file.clone();
        SAMPLES.check(data.samples.len()).and(FEATURES.check(data.columns.len())).at(&file)?;
        let mut seen = HashSet::new();
        if let Some((sample, _)) = data.samples.iter().find(|(sample, _)| !seen.insert(sample)) {
            return Err(Cause::RepeatedSample(excerpt(sample)).at(file));
        }
        if !context.owners.is_empty() {
            data.patients = vec![None; data.values.nrows()];
            data.samples
                .iter()
                .for_each(|(name, row)| data.patients[*row] = context.owners.get(name).cloned());
        }
        context.identity.name(&mut data.columns, &file, log);
        if data.columns.is_empty() && !data.absent_is_zero {
            return Err(
                Cause::Format("no feature has a name; add a column or a header of names".into()).at(file)
            );
        }
        selection.apply(&mut data.columns, &file, log);
        if let Some(known) = context.known {
            known.restore_text(&mut data);
        }
        let is_known = |name: &str| context.known.is_some_and(|known| known.has_column(name));
        if data.samples.len() >= FEWEST_COUNTED_ROWS {
            let counters = data.columns.extract_if(.., |column| {
                let Content::Numbers(slot) = column.content else { return false };
                counts_rows(data.samples.iter().map(|(_, row)| data.values[[*row, slot]]))
                    && !is_known(&column.label.name)
                    && !selection.names(&column.label)
            });
            let counters: Vec<String> = counters.map(|column| column.label.name).collect();
            log.named(&file, &counters, "columns that count the rows are not features");
        }
        let names: Vec<&str> = data.columns.iter().map(|column| column.label.name.as_str()).collect();
        let mut is_reserved = context.reserved.among(&names).into_iter();
        let reserved = data.columns.extract_if(.., |column| {
            let name = &column.label.name;
            let is_wanted =
                || is_known(name) || selection.names(&column.label) && !context.reserved.is_used(name);
            is_reserved.next() == Some(true) && !is_wanted()
        });
        let reserved: Vec<String> = reserved.map(|column| column.label.name).collect();
        if data.columns.is_empty() && !reserved.is_empty() {
            let message =
                "it holds outcomes but no features; give it as --outcome, beside a table of measurements";
            return Err(Cause::Format(message.into()).at(file));
        }
        log.named(&file, &reserved, "columns of outcomes, splits, groups or covariates are not features");
        let text = |column: &Column| match &column.content {
            Content::Text { cells, .. } => Some((column.label.name.clone(), cells.clone())),
            Content::Numbers(_) => None,
        };
        let texts = data.columns.iter().filter_map(text).take(SEARCHED_TEXTS).collect();
        let mut recipes = features::recipes(std::mem::take(&mut data.columns), context.known, &file, log)?;
        if let Some(known) = context.known {
            recipes = known.respell(recipes, &data, log)?;
        }
        Ok(Self { name, data, recipes, rows: HashMap::new(), is_clinical: !reserved.is_empty(), texts })
    }

    /// Takes a column of text that behaves as patients do for the patients, and not for a feature.
    ///
    /// `entries` pairs each entry of `records` with its row here.
    pub fn find_patients(&mut self, records: &Records<'_>, entries: &[(usize, usize)], log: &mut Log) {
        let codings = records.codings();
        let outcome = |&(entry, _): &(usize, usize)| {
            Vec::from_iter(codings.iter().map(|(codes, _)| codes[entry].to_bits()))
        };
        let outcomes = Vec::from_iter(entries.iter().map(outcome));
        for (name, cells) in std::mem::take(&mut self.texts) {
            let cells = Vec::from_iter(entries.iter().map(|&(_, row)| cells[row].as_str()));
            if self.data.patients.is_empty()
                && let Some(patients) = hidden_patients(&name, &cells, &outcomes, log)
            {
                self.data.patients = vec![None; self.data.values.nrows()];
                entries
                    .iter()
                    .zip(patients)
                    .for_each(|(&(_, row), patient)| self.data.patients[row] = patient);
                self.recipes.retain(|recipe| !recipe.feature.name.starts_with(&format!("{name}=")));
            }
        }
    }

    /// Sets aside the features that restate the outcome.
    ///
    /// In a table of measurements alone, a number that follows the outcome exactly is taken for a real marker.
    pub fn drop_recodings(
        &mut self,
        records: &Records<'_>,
        entries: &[(usize, usize)],
        has_outcome: bool,
        log: &mut Log,
    ) {
        let is_clinical = has_outcome || self.is_clinical;
        let suspect = |recipe: &Recipe| is_clinical || matches!(recipe.from, Origin::Values(_));
        for (codes, ordered) in records.codings() {
            let outcome = entries.iter().map(|&(entry, row)| (codes[entry], row)).collect();
            let dropped =
                features::drop_recodings(&mut self.recipes, &self.data.values, outcome, ordered, suspect);
            log.named(&self.data.file, &dropped, "columns that only recode the outcome are not features");
        }
    }

    pub fn drop_missing(&mut self, request: &FeatureRequest, log: &mut Log) -> Result<()> {
        let mut rows: Vec<usize> = self.rows.values().copied().collect();
        rows.sort_unstable();
        features::drop_missing(
            &mut self.recipes,
            &self.data.values,
            &rows,
            request.max_missing,
            &self.data.file,
            log,
        );
        if self.recipes.is_empty() { Err(Cause::NoFeatures.at(&self.data.file)) } else { Ok(()) }
    }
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
