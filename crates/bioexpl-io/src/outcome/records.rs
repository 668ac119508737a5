//! The usable rows of an outcome table.

use std::collections::{BTreeMap, HashMap, HashSet};

use bioexpl_data::{Classes, Outcome};
use bioexpl_metrics::Survival;

use super::columns::{Plan, Task, Time};
use super::events::events;
use super::vocabulary::{DAYS_TO_DEATH, in_each_unit};
use crate::error::{At, Cause, Result};
use crate::limits::SAMPLES;
use crate::notes::{Log, excerpt, first_of};
use crate::request::OutcomeRequest;
use crate::samples::{Barcode, Roster, is_named};
use crate::text::{Table, cell};

#[derive(Debug, Clone, PartialEq)]
enum Value {
    Survival(f64, bool),
    Class(String),
    Number(f64),
}

/// One entry for each distinct sample that has an outcome, sorted by name.
pub(crate) struct Records<'a> {
    table: &'a Table,
    plan: &'a Plan,
    pub names: Vec<String>,
    /// Each entry's row of the table.
    pub rows: Vec<usize>,
    values: Vec<Value>,
}

impl<'a> Records<'a> {
    /// `id` is the column that names the samples.
    pub fn new(
        table: &'a Table,
        plan: &'a Plan,
        id: usize,
        request: &OutcomeRequest,
        log: &mut Log,
    ) -> Result<Self> {
        let (file, ids) = (&table.file, &table.columns[id]);
        let rows: Vec<usize> = (0..ids.len()).filter(|&row| is_named(&ids[row])).collect();
        SAMPLES.check(rows.len()).at(file)?;
        log.counted(file, ids.len() - rows.len(), "rows of totals or without a sample name dropped");

        let (mut missing, mut negative, mut unassigned, mut merged) = (vec![], vec![], vec![], vec![]);
        let mut usable = BTreeMap::<&String, (usize, Value)>::new();
        for (&row, value) in rows.iter().zip(values(table, plan.task, &rows, request, log)?) {
            let name = &ids[row];
            let details =
                |row: usize| [plan.split, plan.group].map(|column| Some(&table.columns[column?][row]));
            match value {
                None => missing.push(name),
                Some(Value::Survival(time, _)) if time < 0.0 => negative.push(name),
                _ if details(row)[0].is_some_and(|side| cell::is_missing(side)) => unassigned.push(name),
                Some(value) => match usable.get(name) {
                    None => _ = usable.insert(name, (row, value)),
                    Some((first, same)) if *same == value && details(*first) == details(row) => {
                        merged.push(name)
                    }
                    Some(_) => {
                        return Err(Cause::ConflictingRows(excerpt(name)).at_line(file, table.lines[row]));
                    }
                },
            }
        }
        log.named(file, &missing, "rows with a missing outcome dropped");
        log.named(file, &negative, "rows with negative follow-up dropped");
        log.named(file, &unassigned, "rows that are in neither train nor test dropped");
        log.named(file, &merged, "repeated rows with the same outcome merged");
        if usable.is_empty() {
            let columns = plan.outcome_columns().into_iter().map(|column| &table.header[column]);
            return Err(Cause::NoUsableOutcome(first_of(columns, 3)).at(file));
        }
        let names = usable.keys().map(|&name| name.clone()).collect();
        let (rows, values) = usable.into_values().unzip();
        Ok(Self { table, plan, names, rows, values })
    }

    /// TCGA patients count once, unless the outcome tells their tissues apart, as tumour against normal does.
    pub fn roster(&self) -> Roster<'_> {
        let mut of_patient = HashMap::new();
        let (mut differs, mut normal, mut tumour) = (false, HashSet::new(), HashSet::new());
        for (name, value) in self.names.iter().zip(&self.values) {
            let Some(barcode) = Barcode::parse(name) else { continue };
            if let Value::Class(class) = value {
                if barcode.is_normal() { &mut normal } else { &mut tumour }.insert(class);
            }
            differs |= *of_patient.entry(barcode.patient).or_insert(value) != value;
        }
        let by_tissue = !matches!(self.plan.task, Task::Survival { .. })
            && (differs || !normal.is_empty() && normal.is_disjoint(&tumour));
        Roster::new(&self.names, !by_tissue)
    }

    /// The outcome of some entries.
    pub fn outcome(&self, entries: &[usize], log: &mut Log) -> Result<Outcome> {
        let (mut numbers, mut flags, mut classes) = (Vec::new(), Vec::new(), Vec::new());
        for &entry in entries {
            match &self.values[entry] {
                Value::Survival(time, event) => {
                    numbers.push(*time);
                    flags.push(*event);
                }
                Value::Class(class) => classes.push(class),
                Value::Number(number) => numbers.push(*number),
            }
        }
        Ok(match self.plan.task {
            Task::Survival { .. } => {
                let zeros = numbers.iter().filter(|&&time| time == 0.0).count();
                if zeros > 0 {
                    log.decided("outcome", format!("samples with zero follow-up are kept: {zeros}"));
                }
                Outcome::Survival(Survival::new(numbers, flags).at(&self.table.file)?)
            }
            Task::Classes(_) => Outcome::Classes(Classes::new(&classes)),
            Task::Continuous(_) => Outcome::Continuous(numbers),
        })
    }

    /// Each part of the outcome as a number for every entry, and whether the order of those numbers counts.
    pub fn codings(&self) -> Vec<(Vec<f64>, bool)> {
        let (mut numbers, mut categories, mut classes) = (Vec::new(), Vec::new(), HashMap::new());
        for (entry, value) in self.values.iter().enumerate() {
            match value {
                Value::Survival(time, event) => {
                    numbers.push(*time);
                    categories.push(f64::from(*event));
                }
                Value::Class(class) => categories.push(*classes.entry(class).or_insert(entry as f64)),
                Value::Number(number) => numbers.push(*number),
            }
        }
        [(numbers, true), (categories, false)].into_iter().filter(|(codes, _)| !codes.is_empty()).collect()
    }

    /// Whether each entry is in the fixed test set.
    pub fn sides(&self, entries: &[usize]) -> Result<Option<Vec<bool>>> {
        let Some(column) = self.plan.split else { return Ok(None) };
        let side = |&entry: &usize| {
            let text = &self.table.columns[column][self.rows[entry]];
            match cell::key(text).as_str() {
                "train" | "training" => Ok(false),
                "test" | "testing" => Ok(true),
                _ => Err(self.table.error(Cause::InvalidSplit(excerpt(text)), self.rows[entry], column)),
            }
        };
        entries.iter().map(side).collect::<Result<_>>().map(Some)
    }

    /// The sides of a split that is fit for training: both are filled, and no group is on both.
    pub fn fixed_test(&self, entries: &[usize], groups: Option<&[String]>) -> Result<Option<Vec<bool>>> {
        let Some(is_test) = self.sides(entries)? else { return Ok(None) };
        let mut sides = HashMap::new();
        for (group, test) in groups.unwrap_or_default().iter().zip(&is_test) {
            if *sides.entry(group).or_insert(test) != test {
                return Err(Cause::GroupAcrossSplit(excerpt(group)).at(&self.table.file));
            }
        }
        if is_test.iter().all(|&test| test == is_test[0]) {
            return Err(Cause::Request("--split needs both train and test rows".into()).at(&self.table.file));
        }
        Ok(Some(is_test))
    }
}

fn values(
    table: &Table,
    task: Task,
    rows: &[usize],
    request: &OutcomeRequest,
    log: &mut Log,
) -> Result<Vec<Option<Value>>> {
    let present = |number: f64| (!number.is_nan()).then_some(number);
    Ok(match task {
        Task::Survival { time, event } => {
            let (Time::Column(if_event) | Time::EventOrContact(if_event, ..)) = time;
            let times = [censored_times(table, time, rows)?, table.numbers(if_event, rows)?];
            let events = events(table, event, rows, &request.event_value, log)?;
            check_gaps(&events, &times)
                .at(format_args!("{}, column {:?}", table.file, table.header[if_event]))?;
            let value = |(index, event): (usize, Option<bool>)| {
                Some(Value::Survival(present(times[usize::from(event?)][index])?, event?))
            };
            events.into_iter().enumerate().map(value).collect()
        }
        Task::Classes(column) => {
            let cells = rows.iter().map(|&row| table.columns[column][row].as_str());
            let cells: Vec<&str> = cells.map(|text| if cell::is_unknown(text) { "" } else { text }).collect();
            let (classes, replaced) = cell::levels(&cells);
            log.named("outcome", &replaced, "spellings of a class merged");
            classes.into_iter().map(|class| class.map(Value::Class)).collect()
        }
        Task::Continuous(column) => table
            .numbers(column, rows)?
            .into_iter()
            .map(|number| present(number).map(Value::Number))
            .collect(),
    })
}

/// How long each row was followed if it had no event: its own time, or else until its death or last contact.
fn censored_times(table: &Table, time: Time, rows: &[usize]) -> Result<Vec<f64>> {
    let (own, contact, unit) = match time {
        Time::Column(column) => return table.numbers(column, rows),
        Time::EventOrContact(own, contact, unit) => (own, contact, unit),
    };
    let mut times = table.numbers(contact, rows)?;
    let death = in_each_unit(DAYS_TO_DEATH)
        .into_iter()
        .find(|other| other.1 == unit)
        .and_then(|(keys, _)| table.find(&keys));
    if death == Some(own) {
        return Ok(times);
    }
    if let Some(death) = death {
        times.iter_mut().zip(table.numbers(death, rows)?).for_each(|(time, death)| *time = time.max(death));
    }
    Ok(table
        .numbers(own, rows)?
        .into_iter()
        .zip(times)
        .map(|(own, time)| if own.is_nan() { time } else { own })
        .collect())
}

/// Refuses times that are missing mostly for one status, since dropping those rows would bias every result.
fn check_gaps(events: &[Option<bool>], times: &[Vec<f64>; 2]) -> Result<(), Cause> {
    let [censored, with_event] = [false, true].map(|status| {
        let own = times[usize::from(status)].iter().zip(events).filter(|(_, event)| **event == Some(status));
        (own.clone().filter(|(time, _)| time.is_nan()).count(), own.count())
    });
    for (who, (gaps, rows), other) in [("without", censored, with_event), ("with", with_event, censored)] {
        if gaps >= 5 && 2 * gaps > rows && 5 * other.0 < other.1 {
            return Err(Cause::Format(format!(
                "{gaps} of the {rows} patients {who} the event have no time, unlike the others; give everyone's \
                 follow-up in one column, and name it with --time"
            )));
        }
    }
    Ok(())
}
