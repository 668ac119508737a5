//! Finds the outcome's samples in a table of features.

use std::collections::HashSet;

use crate::clinical::best_pair;
use crate::error::{Cause, Result};
use crate::features::{self, Clue, Measurements, Renaming};
use crate::formats::Features;
use crate::notes::Log;
use crate::samples::{counts_rows, is_unnamed};
use crate::text::{Matrix, Table, are_numbers};

/// Orients a table by where the outcome's samples are, and returns the outcome's column that names them.
///
/// `ids` are the outcome's columns that look like names, and `spare` are all that could be.
pub(crate) fn align(
    features: Features,
    shares_file: bool,
    table: &mut Table,
    ids: &[usize],
    spare: &[usize],
    log: &mut Log,
) -> Result<(Measurements, usize)> {
    match features {
        Features::Oriented(mut data) => {
            let renaming = data.renaming.take();
            let other = renaming.iter().flat_map(|renaming| &renaming.samples).map(|(name, _)| name.clone());
            let (list, id) =
                best_pair(&[&data.sample_names(), &other.collect::<Vec<_>>()], &data.file, table, ids)?;
            if let Some(Renaming { samples, note }) = renaming.filter(|_| list == 1) {
                log.decided(&data.file, note);
                log.counted(&data.file, data.samples.len() - samples.len(), "other samples dropped");
                data.samples = samples;
            }
            check_row_numbers(("sample", &data.sample_names()), &data.file, table, id)?;
            Ok((data, id))
        }
        Features::Table(matrix) if shares_file && ids.is_empty() => {
            table.push_column("row".into(), (1..=table.lines.len()).map(|row| row.to_string()).collect());
            Ok((features::orient(matrix, Clue::RowNumbers, log)?, table.header.len() - 1))
        }
        Features::Table(matrix) => {
            let axes = features::sample_axes(&matrix);
            let has_row_numbers = [
                axes[0].0.is_some_and(|column| are_row_numbers(&matrix.header[column], &axes[0].1)),
                ids.first().is_some_and(|&id| are_row_numbers(&table.header[id], &table.columns[id])),
            ];
            if has_row_numbers.contains(&true)
                && !shares_file
                && let Some((column, id)) = shared_column(&matrix, table, &[ids, spare].concat())?
            {
                return Ok((features::orient(matrix, Clue::SamplesIn(Some(column)), log)?, id));
            }
            let lists: Vec<&[String]> = axes.iter().map(|(_, names)| &names[..]).collect();
            let (axis, id) = best_pair(&lists, &matrix.file, table, ids)?;
            // People number samples across a header from 1, and pandas numbers columns from 0.
            let header = if lists[axis].first().is_some_and(|name| name == "1") { "sample" } else { "" };
            let own = (axes[axis].0.map_or(header, |column| &matrix.header[column]), lists[axis]);
            check_row_numbers(own, &matrix.file, table, id)?;
            Ok((features::orient(matrix, Clue::SamplesIn(axes[axis].0), log)?, id))
        }
    }
}

fn are_row_numbers(name: &str, cells: &[String]) -> bool {
    is_unnamed(name) && are_numbers(cells)
}

/// A column of each table, of one name, whose words or whole numbers tell the outcome's rows apart.
fn shared_column(matrix: &Matrix, table: &Table, columns: &[usize]) -> Result<Option<(usize, usize)>> {
    let shared = columns.iter().find_map(|&id| {
        let (name, cells) = (&table.header[id], &table.columns[id]);
        let own = matrix.header.iter().position(|own| own.eq_ignore_ascii_case(name))?;
        let is_name = |cell: &String| !cell.parse().is_ok_and(|number: f64| number.fract() != 0.0);
        let distinct = || cells.iter().collect::<HashSet<_>>().len() == cells.len();
        (!is_unnamed(name) && cells.iter().all(is_name) && distinct()).then_some((own, id))
    });
    // Longer numbers lost digits when they were read as values, and could pass for another sample's.
    let is_rounded = |own: usize| {
        !matrix.labels.contains_key(&own)
            && matrix.values.column(own).iter().any(|&value| value >= 16_777_216.0)
    };
    match shared {
        Some((own, _)) if is_rounded(own) => {
            let message = format!(
                "{:?} seems to name the samples; put it first, or call it `sample`",
                matrix.header[own]
            );
            Err(Cause::Format(message).at(&matrix.file))
        }
        _ => Ok(shared),
    }
}

/// An unnamed count of the rows pairs only with the same count, or with what filtering and sorting left of one.
fn check_row_numbers(own: (&str, &[String]), file: &str, table: &Table, id: usize) -> Result<()> {
    let sides = [own, (&table.header[id], &table.columns[id])];
    let counts = sides.map(|(name, cells)| {
        is_unnamed(name) && counts_rows(cells.iter().map(|cell| cell.parse().unwrap_or(f32::NAN)))
    });
    let is_remnant = counts[0] != counts[1] && sides.iter().all(|side| is_unnamed(side.0));
    if counts == [false; 2] || sides[0].1 == sides[1].1 || is_remnant {
        return Ok(());
    }
    let message = format!(
        "it and {} could be joined only through row numbers, which do not match; give both a column of names",
        table.file
    );
    Err(Cause::Format(message).at(file))
}
