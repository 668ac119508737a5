//! Pathways, a network, batches and weak supervision, joined with a cohort by name.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use bioexpl_data::{Block, Cohort, Feature, GeneList, Link, Outcome, Priors, Unlabelled};
use ndarray::Axis;
use serde::Serialize;

use crate::clinical::{clinical_rows, read_table};
use crate::error::{At, Cause, Result};
use crate::genes::{GeneIndex, GeneTable, gene_sets};
use crate::names::PATIENT;
use crate::notes::{Log, excerpt, first_of};
use crate::samples::{Barcode, Roster, loose_key};
use crate::source::Source;
use crate::text::{Table, cell};
use crate::{
    CohortRequest, FeatureRequest, Loaded, OutcomeRequest, blocks, formats, read_cohort, read_network,
};

/// What is known besides the features and the outcome.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(rename_all = "kebab-case")]
pub struct PriorRequest {
    /// BioGraphAI: a GMT file of pathways, such as Reactome's
    #[cfg_attr(feature = "clap", arg(long, value_name = "GMT"))]
    pub pathways: Option<PathBuf>,

    /// BioGraphAI: a list of edges between genes, or STRING's links [default: co-expression within the pathways]
    #[cfg_attr(feature = "clap", arg(long, value_name = "EDGES"))]
    pub network: Option<PathBuf>,

    /// Drop weaker edges than this [default: none, or 0.7 for STRING's links]
    #[cfg_attr(feature = "clap", arg(long, value_name = "WEIGHT", requires = "network"))]
    pub min_edge_weight: Option<f32>,

    /// BioGraphAI: a table of samples with a guessed probability for each class, in a column of the class's name
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub soft_labels: Option<PathBuf>,

    /// BioGraphAI: a GMT file with a set of marker genes named after each class, from which to make soft labels
    #[cfg_attr(feature = "clap", arg(long, value_name = "GMT", conflicts_with = "soft_labels"))]
    pub markers: Option<PathBuf>,

    /// BioGraphAI: a column of biological subgroups to hold together in the latent layer [default: the classes]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub subgroups: Option<String>,

    /// A column of technical batches, which ComBat corrects for in every model
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub batch: Option<String>,
}

/// As [`read_cohort`], with the cohort's [`Priors`]. With `unlabelled`, samples without an outcome are kept there.
pub fn read_cohort_with_priors(
    request: &CohortRequest,
    wanted: &PriorRequest,
    mut unlabelled: bool,
) -> Result<Loaded> {
    let columns = [(&wanted.subgroups, "--subgroups"), (&wanted.batch, "--batch")];
    // As covariates, these columns are read from the same tables, and never become features.
    let mut widened = request.clone();
    for name in columns.iter().filter_map(|column| column.0.as_ref()) {
        if widened.outcome.covariates.iter().all(|known| cell::key(known) != cell::key(name)) {
            widened.outcome.covariates.push(name.clone());
        }
    }
    let (log, has_columns) = (&mut Log::default(), columns.iter().any(|column| column.0.is_some()));
    let FeatureRequest { features, gene_table, feature_map, .. } = &request.features;
    let others = [&request.outcome.outcome, &request.outcome.clinical, gene_table, feature_map];
    let paths = features.iter().map(|table| &table.path).chain(others.into_iter().flatten());
    if let Some(pipe) = paths.map(|path| Source::new(path)).find(Source::is_pipe) {
        if *wanted != PriorRequest::default() {
            return Err(
                Cause::Request("with priors or batches it is read twice; save it as a file".into()).at(pipe)
            );
        }
        if std::mem::take(&mut unlabelled) {
            log.decided(pipe, "a pipe is read once, so samples without an outcome take no part");
        }
    }
    let tables = if unlabelled || has_columns { sample_tables(&widened)? } else { Vec::new() };
    let find = |name: &str, option| {
        let mut found =
            tables.iter().rev().map(|table| table.named(name, option).map(|column| (table, column)));
        found.clone().find(Result::is_ok).or(found.next()).transpose()
    };
    let [subgroups, batches] =
        columns.map(|(name, option)| name.as_ref().map_or(Ok(None), |name| find(name, option)));
    let (subgroups, batches) = (subgroups?, batches?);

    let Loaded { cohort, lists, mut notes, mut files } = read_cohort(&widened)?;
    let mut priors = Priors::default();
    if unlabelled {
        priors.unlabelled = without_outcome(request, &cohort, &tables, log)?;
    }
    let samples = [cohort.samples(), &priors.unlabelled.samples].concat();
    for (found, levels) in [(subgroups, &mut priors.subgroups), (batches, &mut priors.batches)] {
        if let Some((table, column)) = found {
            *levels = levels_of(table, column, &samples)?;
        }
    }
    if let Some(path) = &wanted.soft_labels {
        priors.soft_labels = soft_labels(path, classes(&cohort, path)?, &samples, log)?;
    }
    read_genes(request, wanted, &cohort, &mut priors, log)?;
    notes.append(&mut log.notes);
    files.append(&mut log.files);
    let covariates = cohort.covariates()[..request.outcome.covariates.len()].to_vec();
    let cohort = cohort.with_covariates(covariates).at("--covariates")?.with_priors(priors);
    Ok(Loaded { cohort, lists, notes, files })
}

/// Each sample's batch, from a column of a table of samples. A sample that has none there is left out.
pub fn read_batches(path: &Path, column: &str, samples: &[String]) -> Result<BTreeMap<String, String>> {
    let request = OutcomeRequest { covariates: vec![column.into()], ..OutcomeRequest::default() };
    let table = read_table(&Source::new(path), &request, &mut Log::default())?;
    levels_of(&table, table.named(column, "--batch")?, samples)
}

/// The outcome's table, and then any clinical one. Reading the cohort notes whatever there is to say of them.
fn sample_tables(request: &CohortRequest) -> Result<Vec<Table>> {
    let outcome = match &request.outcome.outcome {
        Some(path) => Source::new(path),
        None => formats::outcome_beside(&blocks::sources(&request.features)?[0].1)?,
    };
    let sources = [outcome].into_iter().chain(request.outcome.clinical.as_deref().map(Source::new));
    sources.map(|source| read_table(&source, &request.outcome, &mut Log::default())).collect()
}

fn levels_of(table: &Table, column: usize, samples: &[String]) -> Result<BTreeMap<String, String>> {
    let rows = clinical_rows(table, samples, &table.header[column..=column], "the features")?;
    let levels = cell::levels(&table.columns[column]).0;
    let level = |(sample, row): (&String, Option<usize>)| Some((sample.clone(), levels[row?].clone()?));
    Ok(samples.iter().zip(rows).filter_map(level).collect())
}

/// The samples that have features and no outcome. Any that could share a patient with a tested sample is left out.
fn without_outcome(
    request: &CohortRequest,
    cohort: &Cohort,
    tables: &[Table],
    log: &mut Log,
) -> Result<Unlabelled> {
    let (all, mut groupings) =
        blocks::read_with_patients(&request.features, &Vec::from_iter(cohort.features().cloned()))?;
    let entries = Roster::new(cohort.samples(), true).find_all(&all.samples);
    let keys: HashSet<String> = cohort.samples().iter().map(|name| loose_key(name)).collect();
    let is_new = |&row: &usize| {
        let name = &all.samples[row];
        let is_normal = Barcode::parse(name).is_some_and(|barcode| barcode.is_normal());
        entries[row].is_none() && !is_normal && !keys.contains(&loose_key(name))
    };
    let mut rows: Vec<usize> = (0..all.samples.len()).filter(is_new).collect();
    // Where no name is the cohort's, the rows are its own under other names.
    if rows.is_empty() || rows.len() == all.samples.len() {
        return Ok(Unlabelled::default());
    }
    let candidates = rows.len();
    if let Some(name) = &request.outcome.split {
        let sides = levels_of(&tables[0], tables[0].named(name, "--split")?, &all.samples)?;
        rows.retain(|&row| {
            sides.get(&all.samples[row]).is_none_or(|side| !cell::key(side).starts_with("test"))
        });
    }
    let mut taken = HashSet::new();
    for table in tables {
        let group = request.outcome.group.as_ref().and_then(|name| table.named(name, "--group").ok());
        for column in group.into_iter().chain(table.find(PATIENT)) {
            taken.extend(
                levels_of(table, column, cohort.samples())?.values().map(|name| cell::level_key(name)),
            );
            let mut groups = levels_of(table, column, &all.samples)?;
            groupings.push(all.samples.iter().map(|sample| groups.remove(sample)).collect());
        }
    }
    let groups_of =
        |row: usize| groupings.iter().filter_map(move |names| names[row].as_deref().map(cell::level_key));
    taken.extend((0..all.samples.len()).filter(|&row| entries[row].is_some()).flat_map(groups_of));
    rows.retain(|&row| groups_of(row).all(|group| !taken.contains(&group)));
    let why =
        "samples without an outcome left out, as test rows or as sharing a group with a labelled sample";
    log.counted("samples", candidates - rows.len(), why);
    if !rows.is_empty() {
        log.decided(
            "samples",
            format!("BioGraphAI trains on {} of the dropped samples, as unlabelled", rows.len()),
        );
    }
    let select = |block: &Block| {
        Block::new(block.name(), block.features().to_vec(), block.values().select(Axis(0), &rows))
            .at(block.name())
    };
    Ok(Unlabelled {
        blocks: all.blocks.iter().map(select).collect::<Result<_>>()?,
        samples: rows.iter().map(|&row| all.samples[row].clone()).collect(),
    })
}

fn classes<'a>(cohort: &'a Cohort, path: &Path) -> Result<&'a [String]> {
    match cohort.outcome() {
        Outcome::Classes(classes) => Ok(classes.names()),
        _ => Err(Cause::Request("soft labels need an outcome of classes".into()).at(path.display())),
    }
}

/// The place of the name that is `class`'s, with or without the `probability_` of a table of predictions.
fn place_of_class<'a>(
    class: &str,
    names: impl Iterator<Item = &'a String> + Clone,
    file: &Source,
) -> Result<usize> {
    let bare = names.clone().map(|name| name.strip_prefix("probability_").unwrap_or(name));
    let same = |name: &str| cell::level_key(name) == cell::level_key(class);
    bare.clone().position(|name| name == class).or(bare.clone().position(same)).ok_or_else(|| {
        let message = format!(
            "nothing is named after the class {:?}; there are {}",
            excerpt(class),
            first_of(names, 10)
        );
        Cause::Format(message).at(file)
    })
}

fn soft_labels(
    path: &Path,
    classes: &[String],
    samples: &[String],
    log: &mut Log,
) -> Result<BTreeMap<String, Vec<f32>>> {
    let source = Source::new(path);
    let table = Table::read(formats::rows(&source, log)?, |_, _| true)?;
    let columns = classes.iter().map(|class| place_of_class(class, table.header.iter(), &source));
    let columns = columns.collect::<Result<Vec<usize>>>()?;
    let names: Vec<String> = columns.iter().map(|&column| table.header[column].clone()).collect();
    let found = samples.iter().zip(clinical_rows(&table, samples, &names, "the features")?);
    let (found, rows): (Vec<&String>, Vec<usize>) =
        found.filter_map(|(sample, row)| Some((sample, row?))).unzip();
    let numbers = columns.iter().map(|&column| table.numbers(column, &rows)).collect::<Result<Vec<_>>>()?;
    let mut labels = BTreeMap::new();
    for (at, sample) in found.into_iter().enumerate() {
        let shares: Vec<f64> = numbers.iter().map(|column| column[at]).collect();
        if shares.iter().all(|share| share.is_nan()) {
            continue;
        }
        let total: f64 = shares.iter().sum();
        if !(total > 0.0 && total.is_finite()) || shares.iter().any(|&share| share < 0.0) {
            let message = "a soft label needs a number of 0 or more for every class, and one above 0";
            return Err(Cause::Format(message.into()).at_line(&source, table.lines[rows[at]]));
        }
        labels.insert(sample.clone(), shares.iter().map(|share| (share / total) as f32).collect());
    }
    log.decided(&source, format!("{} of {} samples have a soft label", labels.len(), samples.len()));
    Ok(labels)
}

/// Reads the pathways, markers and network, spelled as the features spell their genes.
fn read_genes(
    request: &CohortRequest,
    wanted: &PriorRequest,
    cohort: &Cohort,
    priors: &mut Priors,
    log: &mut Log,
) -> Result<()> {
    if [&wanted.pathways, &wanted.markers, &wanted.network].iter().all(|path| path.is_none()) {
        return Ok(());
    }
    let table = request.features.gene_table.as_deref().map(GeneTable::read).transpose()?;
    let features: Vec<&Feature> = cohort.features().collect();
    let index = GeneIndex::new(&features, table.as_ref());
    let respell = |GeneList { name, genes }: &GeneList| {
        let genes: BTreeSet<&String> =
            genes.iter().filter_map(|gene| index.find(gene)).flatten().copied().collect();
        GeneList { name: name.clone(), genes: genes.into_iter().cloned().collect() }
    };
    let unmatched = |genes: &[String]| {
        format!(
            "the file has {}, and the features are {}; --gene-table or --feature-map may match them",
            first_of(genes, 3),
            first_of(features.iter().map(|feature| &feature.name), 3)
        )
    };
    if let Some(source) = wanted.pathways.as_deref().map(Source::new) {
        let sets = gene_sets(&source, log)?;
        priors.pathways = sets.iter().map(respell).collect();
        if priors.pathways.iter().all(|set| set.genes.is_empty()) {
            let message = format!("no gene of any pathway is measured: {}", unmatched(&sets[0].genes));
            return Err(Cause::Format(message).at(&source));
        }
    }
    if let Some(path) = &wanted.markers {
        let source = Source::new(path);
        let sets = gene_sets(&source, log)?;
        for class in classes(cohort, path)? {
            let set = &sets[place_of_class(class, sets.iter().map(|set| &set.name), &source)?];
            priors.markers.push(respell(set));
            if priors.markers.last().is_some_and(|markers| markers.genes.is_empty()) {
                let message =
                    format!("no marker of {:?} is measured: {}", excerpt(class), unmatched(&set.genes));
                return Err(Cause::Format(message).at(&source));
            }
        }
    }
    if let Some(path) = &wanted.network {
        let mut network = read_network(path, wanted.min_edge_weight)?;
        log.notes.append(&mut network.notes);
        log.files.append(&mut network.files);
        let spelled: Vec<Option<&String>> = network
            .genes
            .iter()
            .map(|gene| index.find(gene).and_then(|genes| genes.first().copied()))
            .collect();
        for edge in &network.edges {
            if let [Some(a), Some(b)] = edge.ends.map(|end| spelled[end]) {
                priors.network.push(Link { genes: [a.clone(), b.clone()], weight: edge.weight });
            }
        }
        let dropped = network.edges.len() - priors.network.len();
        log.counted(path.display(), dropped, "edges to genes that are not among the features dropped");
        if priors.network.is_empty() {
            let message = format!("no edge joins measured genes: {}", unmatched(&network.genes));
            return Err(Cause::Format(message).at(path.display()));
        }
    }
    Ok(())
}
