//! The codings of a survival status.

use std::collections::BTreeSet;

use super::vocabulary::may_be_inverted;
use crate::error::{Cause, Result};
use crate::notes::{Log, first_of};
use crate::text::Table;
use crate::text::cell::{is_one_of, is_unknown, key, level_key};
use crate::text::number::Style;

const EVENT: &str = "dead deceased died death expired event relapse relapsed recurred recurrence progressed \
     progression recurredprogressed deadwithtumor";
const CENSORED: &str = "alive living censored censor noevent diseasefree norelapse norecurrence notrecurred \
     progressionfree aliveordeadtumorfree losttofollowup";

/// A status as a word, such as `DECEASED`.
fn by_word(text: &str) -> Option<bool> {
    let word = key(text);
    if is_one_of(&word, EVENT) { Some(true) } else { is_one_of(&word, CENSORED).then_some(false) }
}

/// A status as a truth value.
fn by_flag(text: &str) -> Option<bool> {
    match Style::PLAIN.parse(&text.replace(',', ".")) {
        Some(number) => (number == 1.0 || number == 0.0).then_some(number == 1.0),
        None if is_one_of(&key(text), "true t yes y") => Some(true),
        None => is_one_of(&key(text), "false f no n").then_some(false),
    }
}

/// Whether each of the rows had the event; `None` where that is not known.
pub(super) fn events(
    table: &Table,
    column: usize,
    rows: &[usize],
    given: &[String],
    log: &mut Log,
) -> Result<Vec<Option<bool>>> {
    let cells = rows.iter().map(|&row| table.columns[column][row].as_str());
    let cells: Vec<Option<&str>> =
        cells.map(|text| (!is_unknown(text) && text != "-").then_some(text)).collect();
    let values = || first_of(cells.iter().flatten().collect::<BTreeSet<_>>(), 10);
    let place = format!("{}, column {:?}", table.file, table.header[column]);
    if !given.is_empty() {
        let found: Vec<Option<String>> = cells.iter().map(|cell| cell.map(level_key)).collect();
        let wanted: Vec<String> = given.iter().map(|value| level_key(value.trim())).collect();
        if let Some(absent) =
            wanted.iter().position(|value| !found.iter().flatten().any(|cell| cell == value))
        {
            let message =
                format!("no row has the --event-value {:?}; the values are {}", given[absent], values());
            return Err(Cause::Request(message).at(place));
        }
        let others = cells.iter().flatten().filter(|cell| !wanted.contains(&level_key(cell)));
        let others = first_of(others.collect::<BTreeSet<_>>(), 10);
        log.decided("outcome", format!("values besides --event-value, which are read as censored: {others}"));
        return Ok(found.into_iter().map(|cell| Some(wanted.contains(&cell?))).collect());
    }
    let flags_are_clear = !may_be_inverted(&table.header[column]);
    let read = |text: &str| {
        // cBioPortal writes both, as in `1:DECEASED`.
        let (flag, word) = text.split_once(':').unwrap_or((text, text));
        let status = by_word(word).or_else(|| by_flag(flag.trim()).filter(|_| flags_are_clear));
        status.ok_or_else(|| Cause::AmbiguousEvent { values: values() }.at(&place))
    };
    cells.iter().map(|cell| cell.map(read).transpose()).collect()
}
