//! Finds the column that names the samples.

use std::collections::HashSet;

use super::{Barcode, loose_key};
use crate::names::{ANY_ID, PATIENT, SAMPLE};
use crate::text::cell::{is_missing, is_total, key, rank_among};
use crate::text::number::is_number;

/// The rank of an unnamed first column of numbers.
const ROW_NUMBERS: (u8, usize) = (5, 0);

/// Whether a column is headed as pandas and R head their row names.
pub(crate) fn is_unnamed(name: &str) -> bool {
    matches!(key(name).as_str(), "" | "unnamed0" | "index")
}

/// Whether the numbers count the rows, from 0 or 1.
pub(crate) fn counts_rows(numbers: impl IntoIterator<Item = f32>) -> bool {
    let mut numbers = numbers.into_iter();
    let first = numbers.next().filter(|&first| first == 0.0 || first == 1.0);
    first.is_some_and(|first| numbers.zip(1..).all(|(number, step)| number == first + step as f32))
}

/// Whether a cell names a sample or feature, unlike the cells beside a row of units or totals.
pub(crate) fn is_named(name: &str) -> bool {
    !is_missing(name) && !is_total(name)
}

/// Among columns given as (position, name, cells), those that could name the samples, best first.
///
/// A column of plain numbers comes after any column of words, and counts only if it has an identifier's name
/// or comes first. Unnamed row numbers give way to any column that has an identifier's name.
pub(crate) fn candidates<'a>(columns: impl Iterator<Item = (usize, &'a str, &'a [String])>) -> Vec<usize> {
    let mut ranked = Vec::new();
    for (column, name, cells) in columns {
        let present: Vec<&String> = cells.iter().filter(|cell| is_named(cell)).collect();
        let numbers = present.iter().all(|cell| is_number(cell));
        let distinct = || present.iter().collect::<HashSet<_>>().len() == present.len();
        let whole = || present.iter().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
        let key = key(name);
        let unnamed = is_unnamed(name);
        let rank = match [SAMPLE, PATIENT, ANY_ID].map(|keys| rank_among(&key, keys)) {
            _ if present.len() * 2 < cells.len() => continue,
            _ if unnamed && column == 0 && numbers => ROW_NUMBERS,
            _ if unnamed && column == 0 => (1, 0),
            [Some(rank), ..] => (0, rank),
            [_, Some(rank), _] => (2, rank),
            [.., Some(rank)] => (3, rank),
            _ if (!numbers || column == 0 && whole()) && distinct() => (4, column),
            _ => continue,
        };
        ranked.push((numbers && rank.0 > 2, rank, column));
    }
    ranked.sort_unstable();
    if ranked.first().is_some_and(|(_, rank, _)| rank.0 < 4) {
        ranked.retain(|&(_, rank, _)| rank != ROW_NUMBERS);
    }
    ranked.into_iter().map(|(.., column)| column).collect()
}

fn search_key(name: &str) -> String {
    Barcode::parse(name).map_or_else(|| loose_key(name), |barcode| barcode.patient)
}

/// The names in a form that is equal for every pair that a join could match.
pub(crate) fn search_keys<'a>(names: impl IntoIterator<Item = &'a String>) -> HashSet<String> {
    names.into_iter().filter(|name| is_named(name)).map(|name| search_key(name)).collect()
}

/// How many different samples among `names` are in `keys`.
pub(crate) fn overlap(names: &[String], keys: &HashSet<String>) -> usize {
    search_keys(names).intersection(keys).count()
}
