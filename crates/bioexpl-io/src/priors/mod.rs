//! Pathways, a network, batches and weak supervision, joined with a cohort by name.

mod genes;
mod soft_labels;
mod unlabelled;

use std::collections::BTreeMap;
use std::path::Path;

use bioexpl_data::Priors;

use self::genes::read_genes;
use self::soft_labels::{classes, soft_labels};
use self::unlabelled::without_outcome;
use crate::clinical::{levels_of, outcome_source, read_table};
use crate::error::{At, Cause, Result};
use crate::notes::Log;
use crate::source::Source;
use crate::text::{Table, cell};
use crate::{CohortRequest, FeatureRequest, Loaded, OutcomeRequest, PriorRequest, blocks, read_cohort};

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
///
/// A batch that is one of the `known` ones in another spelling, such as `1.0` for `1`, gets that one's.
pub fn read_batches(
    path: &Path,
    column: &str,
    samples: &[String],
    known: &[&str],
) -> Result<BTreeMap<String, String>> {
    let request = OutcomeRequest { covariates: vec![column.into()], ..OutcomeRequest::default() };
    let table = read_table(&Source::new(path), &request, &mut Log::default())?;
    let mut batches = levels_of(&table, table.named(column, "--batch")?, samples)?;
    let spellings = BTreeMap::from_iter(known.iter().map(|&batch| (cell::level_key(batch), batch)));
    for batch in batches.values_mut() {
        spellings.get(&cell::level_key(batch)).into_iter().for_each(|&known| known.clone_into(batch));
    }
    Ok(batches)
}

/// The outcome's table, and then any clinical one. Reading the cohort notes whatever there is to say of them.
fn sample_tables(request: &CohortRequest) -> Result<Vec<Table>> {
    let outcome = outcome_source(&request.outcome, &blocks::sources(&request.features)?[0].1)?;
    let sources = [outcome].into_iter().chain(request.outcome.clinical.as_deref().map(Source::new));
    sources.map(|source| read_table(&source, &request.outcome, &mut Log::default())).collect()
}
