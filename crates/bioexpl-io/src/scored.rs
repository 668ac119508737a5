//! Predictions joined with outcomes.

use std::collections::HashSet;
use std::path::Path;

use bioexpl_data::{Outcome, TimeUnit};

use crate::clinical::{self, Clinical, best_pair, id_columns};
use crate::cohort::note_unused;
use crate::error::{Cause, Result};
use crate::formats;
use crate::groups::{groups, patients_in};
use crate::notes::{Log, Note, excerpt};
use crate::outcome::{Plan, Records};
use crate::request::OutcomeRequest;
use crate::samples::{is_named, join};
use crate::source::Source;
use crate::text::{Table, are_numbers};

/// The samples that have both a prediction and an outcome.
#[derive(Debug, Clone)]
pub struct Scored {
    /// The samples, sorted.
    pub samples: Vec<String>,
    /// Their outcome.
    pub outcome: Outcome,
    /// Their patients or groups, if any has several samples or `group` was asked for.
    pub groups: Option<Vec<String>>,
    /// The unit of follow-up times, if known.
    pub time_unit: Option<TimeUnit>,
    /// Every other column of the predictions file, with one cell for each sample. Numbers have decimal points.
    pub columns: Vec<(String, Vec<String>)>,
    /// Everything that was dropped, merged or decided.
    pub notes: Vec<Note>,
}

/// Joins a predictions file with the outcome. With `split`, only the test rows are kept.
pub fn read_scored(predictions: &Path, request: &OutcomeRequest) -> Result<Scored> {
    let mut log = Log::default();
    let predicted = Table::read(formats::rows(&Source::new(predictions), &mut log)?, |_, _| true)?;
    let endpoint = predicted.find("endpoint").and_then(|column| predicted.columns[column].first());
    // As a covariate, a column of the endpoint's name is read even from a wide table.
    let wanted = OutcomeRequest { covariates: Vec::from_iter(endpoint.cloned()), ..request.clone() };
    let table = clinical::read_table(
        &Source::new(request.outcome.as_deref().unwrap_or(predictions)),
        &wanted,
        &mut log,
    )?;
    let plan = Plan::for_endpoint(&table, request, endpoint, &mut log)?;

    let mut own_ids = id_columns(&predicted, &[]);
    own_ids.extend(own_ids.is_empty().then_some(0));
    let lists: Vec<&[String]> = own_ids.iter().map(|&column| &predicted.columns[column][..]).collect();
    let (list, id) =
        best_pair(&lists, &predicted.file, &table, &id_columns(&table, &plan.outcome_columns()))?;
    let rows: Vec<usize> = (0..predicted.lines.len()).filter(|&row| is_named(&lists[list][row])).collect();
    let names: Vec<String> = rows.iter().map(|&row| lists[list][row].clone()).collect();
    let mut seen = HashSet::new();
    if let Some(index) = names.iter().position(|name| !seen.insert(name)) {
        let line = predicted.lines[rows[index]];
        return Err(Cause::RepeatedPrediction(excerpt(&names[index])).at_line(&predicted.file, line));
    }

    let records = Records::new(&table, &plan, id, request, &mut log)?;
    let mut joined = join(&names, &records.roster(), &predicted.file, &mut log);
    let entries: Vec<usize> = joined.iter().map(|joined| joined.entry).collect();
    let samples: Vec<String> = joined.iter().map(|joined| joined.name.clone()).collect();
    if joined.is_empty() {
        return Err(clinical::no_shared_samples(&names, &predicted.file, &table, id));
    }
    note_unused(&records.names, &samples, &entries, &table.file, &mut log);
    if let Some(is_test) = records.sides(&entries)? {
        let mut is_test = is_test.into_iter();
        joined.retain(|_| is_test.next() == Some(true));
        log.counted(&predicted.file, entries.len() - joined.len(), "training rows of --split are not scored");
        if joined.is_empty() {
            return Err(Cause::Request("no test row of --split has a prediction".into()).at(&predicted.file));
        }
    }

    let rows: Vec<usize> = joined.iter().map(|joined| rows[joined.sample]).collect();
    let cells = |column: usize| -> Vec<String> {
        let written: Vec<String> = rows.iter().map(|&row| predicted.columns[column][row].clone()).collect();
        let has_commas = written.iter().any(|cell| cell.contains(',')) && are_numbers(&written);
        let numbers = predicted.numbers(column, &rows).ok().filter(|_| has_commas);
        numbers.map_or(written, |numbers| numbers.iter().map(f64::to_string).collect())
    };
    let others = (0..predicted.header.len()).filter(|&column| column != own_ids[list]);
    let entries: Vec<usize> = joined.iter().map(|joined| joined.entry).collect();
    let samples: Vec<String> = joined.into_iter().map(|joined| joined.name).collect();
    let outcome_rows: Vec<usize> = entries.iter().map(|&entry| records.rows[entry]).collect();
    let other = Clinical::read(request, &samples, &table.file, &mut log)?;
    let patients = Vec::from_iter(patients_in(&predicted, &Vec::from_iter(rows.iter().copied().map(Some))));
    Ok(Scored {
        columns: others.map(|column| (predicted.header[column].clone(), cells(column))).collect(),
        outcome: records.outcome(&entries, &mut log)?,
        groups: groups(
            (&table, &plan),
            (&samples, &outcome_rows),
            other.as_ref(),
            patients,
            request,
            &mut log,
        )?,
        samples,
        time_unit: plan.time_unit,
        notes: log.notes,
    })
}
