//! Which samples belong together: those of one patient, by any table that says so, and those of one `--group`.

use std::collections::{HashMap, HashSet};

use crate::clinical::Clinical;
use crate::error::Result;
use crate::hidden_patients::hidden_patients;
use crate::names::PATIENT;
use crate::notes::Log;
use crate::outcome::Plan;
use crate::request::OutcomeRequest;
use crate::samples::Barcode;
use crate::text::{Table, cell};

/// What one table calls each sample's patient or group.
pub(crate) type Names = Vec<Option<String>>;

fn names_in(table: &Table, column: usize, rows: &[Option<usize>]) -> Names {
    let cells = table.cells(column, rows);
    cell::levels(&cells).0
}

/// The patients in some rows of a table, if it has a column of them.
pub(crate) fn patients_in(table: &Table, rows: &[Option<usize>]) -> Option<Names> {
    Some(names_in(table, table.find(PATIENT)?, rows))
}

/// Each sample's group. `rows` are the samples' rows of the outcome table, and `elsewhere` their patients by other files.
pub(crate) fn groups(
    (table, plan): (&Table, &Plan),
    (samples, rows): (&[String], &[usize]),
    clinical: Option<&Clinical>,
    elsewhere: Vec<Names>,
    request: &OutcomeRequest,
    log: &mut Log,
) -> Result<Option<Vec<String>>> {
    let rows: Vec<Option<usize>> = rows.iter().copied().map(Some).collect();
    let mut sources = vec![samples.iter().map(|name| Some(Barcode::parse(name)?.patient)).collect()];
    sources.extend(patients_in(table, &rows));
    sources.extend(clinical.and_then(|clinical| patients_in(&clinical.table, &clinical.rows)));
    sources.extend(elsewhere);
    if request.group.is_none() && table.find(PATIENT).is_none() {
        sources.extend(unnamed_patients((table, plan), &rows, log));
    }
    let patients = patients(samples, sources);
    let distinct = count_distinct(&patients);
    let repeats = distinct < samples.len();
    if repeats {
        log.decided(
            "samples",
            format!("{} samples come from {distinct} patients, who are never split", samples.len()),
        );
    }
    let named = match (plan.group, clinical.zip(request.group.as_ref())) {
        (Some(column), _) => names_in(table, column, &rows),
        (None, Some((Clinical { table, rows }, name))) => {
            names_in(table, table.named(name, "--group")?, rows)
        }
        (None, None) => return Ok(repeats.then_some(patients)),
    };
    let alone = named.iter().filter(|group| group.is_none()).count();
    log.counted("samples", alone, "samples without a --group stand alone");
    let mut groups = filled(&named, &patients);
    unite(&mut groups, &patients);
    Ok(Some(groups))
}

/// A column of the outcome's table that acts like one of patients, under a name that is not known for one.
fn unnamed_patients((table, plan): (&Table, &Plan), rows: &[Option<usize>], log: &mut Log) -> Option<Names> {
    let columns = Vec::from_iter(plan.outcome_columns().into_iter().map(|column| table.cells(column, rows)));
    let outcomes =
        Vec::from_iter((0..rows.len()).map(|row| Vec::from_iter(columns.iter().map(|cells| cells[row]))));
    let mut columns = (0..table.header.len()).filter(|column| !plan.outcome_columns().contains(column));
    columns
        .find_map(|column| hidden_patients(&table.header[column], &table.cells(column, rows), &outcomes, log))
}

/// Each sample's patient. Samples are one patient's if any source says so.
fn patients(samples: &[String], mut sources: Vec<Names>) -> Vec<String> {
    // A column called `patient` that holds only yes and no names nobody.
    sources.retain(|names| samples.len() < 8 || count_distinct(&filled(names, samples)) > 2);
    let mut patients = sources.iter().rfold(samples.to_vec(), |patients, names| filled(names, &patients));
    for names in &sources {
        let names = filled(names, &patients);
        unite(&mut patients, &names);
    }
    patients
}

fn filled(names: &Names, otherwise: &[String]) -> Vec<String> {
    names.iter().zip(otherwise).map(|(name, otherwise)| name.as_ref().unwrap_or(otherwise).clone()).collect()
}

fn count_distinct(names: &[String]) -> usize {
    names.iter().collect::<HashSet<_>>().len()
}

/// Merges groups that share a patient.
fn unite(groups: &mut [String], patients: &[String]) {
    fn root(parents: &mut [usize], mut row: usize) -> usize {
        while parents[row] != row {
            parents[row] = parents[parents[row]];
            row = parents[row];
        }
        row
    }
    let mut parents: Vec<usize> = (0..groups.len()).collect();
    for names in [&*groups, patients] {
        let mut first = HashMap::new();
        for (row, name) in names.iter().enumerate() {
            let (a, b) = (root(&mut parents, *first.entry(name).or_insert(row)), root(&mut parents, row));
            parents[a.max(b)] = a.min(b);
        }
    }
    for row in 0..groups.len() {
        groups[row] = groups[root(&mut parents, row)].clone();
    }
}
