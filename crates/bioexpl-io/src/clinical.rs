//! The outcome table, and how another file's samples are found in it.

use std::collections::{BTreeMap, HashSet};

use bioexpl_data::Covariate;

use crate::error::{Cause, Result};
use crate::formats;
use crate::names::{PATIENT, names_rows};
use crate::notes::{Log, excerpt, first_of};
use crate::outcome::{Plan, covariate, may_matter};
use crate::request::OutcomeRequest;
use crate::samples::{self, Roster, is_named};
use crate::source::Source;
use crate::text::{Table, cell};

/// The file that holds the outcome, by default the one that goes with the first `features`.
pub(crate) fn outcome_source(request: &OutcomeRequest, features: &Source) -> Result<Source> {
    match &request.outcome {
        Some(path) => Ok(Source::new(path)),
        None if features.is_pipe() => {
            Err(Cause::NoOutcomeFile("outcome that can be read, since a pipe is read once").at(features))
        }
        None => formats::outcome_beside(features),
    }
}

/// Reads a table of samples, with at least the columns that the request could need.
pub(crate) fn read_table(source: &Source, request: &OutcomeRequest, log: &mut Log) -> Result<Table> {
    let OutcomeRequest { time, event, label, target, split, group, covariates, .. } = request;
    let asked = [time, event, label, target, split, group].into_iter().flatten().chain(covariates);
    let asked: HashSet<String> = asked.map(|name| cell::key(name)).collect();
    formats::clinical(
        source,
        &|name| asked.contains(&cell::key(name)) || names_rows(name) || may_matter(name),
        log,
    )
}

/// The columns that could name the samples, best first, leaving out those in `used`.
pub(crate) fn id_columns(table: &Table, used: &[usize]) -> Vec<usize> {
    let columns = (0..table.header.len()).filter(|column| !used.contains(column));
    samples::candidates(
        columns.map(|column| (column, table.header[column].as_str(), &table.columns[column][..])),
    )
}

/// Which of a file's candidate lists of names, and which column of the table, share the most samples.
///
/// The lists come best first. A later pair must share more than twice as many samples to be preferred, so that a
/// chance overlap of serial numbers does not beat real names.
pub(crate) fn best_pair(
    lists: &[&[String]],
    file: &str,
    table: &Table,
    ids: &[usize],
) -> Result<(usize, usize)> {
    let ids = if ids.is_empty() { &[0] } else { ids };
    let (mut best, mut most) = (None, 0);
    for &id in ids {
        let keys = samples::search_keys(&table.columns[id]);
        for (list, names) in lists.iter().enumerate() {
            let shared = samples::overlap(names, &keys);
            if shared > 2 * most {
                (best, most) = (Some((list, id)), shared);
            }
        }
    }
    best.ok_or_else(|| no_shared_samples(lists.first().copied().unwrap_or_default(), file, table, ids[0]))
}

pub(crate) fn no_shared_samples(names: &[String], file: &str, table: &Table, id: usize) -> crate::IoError {
    let (here, there) = (first_of(names, 3), first_of(&table.columns[id], 3));
    Cause::NoSharedSamples { other: table.file.clone(), here, there }.at(file)
}

/// The table of `--clinical`, with each sample's row of it.
pub(crate) struct Clinical {
    pub table: Table,
    pub rows: Vec<Option<usize>>,
}

impl Clinical {
    /// `file` is where the samples come from.
    pub fn read(
        request: &OutcomeRequest,
        samples: &[String],
        file: &str,
        log: &mut Log,
    ) -> Result<Option<Self>> {
        let Some(path) = &request.clinical else { return Ok(None) };
        let table = read_table(&Source::new(path), request, log)?;
        let patients = table.find(PATIENT).map(|column| &table.header[column]);
        let used: Vec<String> =
            request.covariates.iter().chain(&request.group).chain(patients).cloned().collect();
        if used.is_empty() {
            let message = "name the columns to use with --covariates or --group";
            return Err(Cause::Request(message.into()).at(path.display()));
        }
        Ok(Some(Self { rows: clinical_rows(&table, samples, &used, file)?, table }))
    }
}

/// The covariates of the cohort's samples, whose rows of the outcome table are `rows`.
pub(crate) fn covariates(
    (table, plan): (&Table, &Plan),
    rows: &[usize],
    other: Option<&Clinical>,
    request: &OutcomeRequest,
    log: &mut Log,
) -> Result<Vec<Covariate>> {
    let own_rows: Vec<Option<usize>> = rows.iter().copied().map(Some).collect();
    let mut found = Vec::new();
    for name in &request.covariates {
        let own = table.named(name, "--covariates");
        if own.as_ref().is_ok_and(|column| plan.outcome_columns().contains(column)) {
            return Err(Cause::Request(format!("{name:?} is the outcome, so it cannot be a covariate"))
                .at(&table.file));
        }
        let elsewhere =
            other.map(|Clinical { table, rows }| (table, table.named(name, "--covariates"), rows));
        found.push(match (elsewhere, own) {
            (Some((clinical, Ok(column), rows)), _) => covariate(clinical, column, rows, log)?,
            (_, Ok(column)) => covariate(table, column, &own_rows, log)?,
            (Some((_, Err(error), _)), _) | (None, Err(error)) => return Err(error),
        });
    }
    Ok(found)
}

/// Each sample's row of a second clinical table.
pub(crate) fn clinical_rows(
    table: &Table,
    samples: &[String],
    covariates: &[String],
    file: &str,
) -> Result<Vec<Option<usize>>> {
    let (_, id) = best_pair(&[samples], file, table, &id_columns(table, &[]))?;
    let columns: Vec<usize> =
        covariates.iter().filter_map(|name| table.named(name, "--covariates").ok()).collect();
    let ids = &table.columns[id];
    let mut rows: Vec<usize> = (0..ids.len()).filter(|&row| is_named(&ids[row])).collect();
    rows.sort_by_key(|&row| &ids[row]);
    let conflicts = |pair: &&[usize]| {
        ids[pair[0]] == ids[pair[1]]
            && columns.iter().any(|&c| table.columns[c][pair[0]] != table.columns[c][pair[1]])
    };
    if let Some(pair) = rows.windows(2).find(conflicts) {
        return Err(Cause::ConflictingRows(excerpt(&ids[pair[1]])).at_line(&table.file, table.lines[pair[1]]));
    }
    rows.dedup_by_key(|row| &ids[*row]);
    let names: Vec<String> = rows.iter().map(|&row| ids[row].clone()).collect();
    let roster = Roster::new(&names, false);
    Ok(roster.find_all(samples).into_iter().map(|entry| Some(rows[entry?])).collect())
}

/// The samples' categories in a column. A sample that has none is left out.
pub(crate) fn levels_of(
    table: &Table,
    column: usize,
    samples: &[String],
) -> Result<BTreeMap<String, String>> {
    let rows = clinical_rows(table, samples, &table.header[column..=column], "the features")?;
    let levels = cell::levels(&table.columns[column]).0;
    let level = |(sample, row): (&String, Option<usize>)| Some((sample.clone(), levels[row?].clone()?));
    Ok(samples.iter().zip(rows).filter_map(level).collect())
}
