//! Settles whether a table has samples or features in its rows.

use super::{Column, Content, Known, Label, Measurements, by_rows};
use crate::error::Result;
use crate::genes::is_gene_id;
use crate::names::{self, GENE_ID, PATIENT, PROBE, SAMPLE, SYMBOL, names_rows};
use crate::notes::Log;
use crate::outcome::may_matter;
use crate::samples::{self, Barcode, is_named};
use crate::text::cell::{is_missing_number, is_one_of, levels};
use crate::text::{Matrix, number};

/// What is known beforehand that tells samples from features.
#[derive(Clone, Copy)]
pub(crate) enum Clue<'a> {
    /// The samples are named in this column, or in the header.
    SamplesIn(Option<usize>),
    /// Each row is a sample without a name.
    RowNumbers,
    Features(&'a Known<'a>),
    None,
}

/// The columns that could name samples, best first, with their cells.
fn sample_columns(matrix: &Matrix) -> Vec<(usize, Vec<String>)> {
    let texts = matrix.words.keys().filter(|column| !matrix.labels.contains_key(column)).take(50);
    let mut columns: Vec<(usize, Vec<String>)> =
        matrix.labels.keys().chain(texts).map(|&column| (column, matrix.text(column))).collect();
    let order =
        samples::candidates(columns.iter().map(|(c, cells)| (*c, matrix.header[*c].as_str(), &cells[..])));
    columns.retain(|(column, _)| order.contains(column));
    columns.sort_by_key(|(column, _)| order.iter().position(|other| other == column));
    columns
}

/// Every place where the samples could be named, best first, with the names there. `None` is the header.
pub(crate) fn sample_axes(matrix: &Matrix) -> Vec<(Option<usize>, Vec<String>)> {
    let mut axes: Vec<_> =
        sample_columns(matrix).into_iter().map(|(column, cells)| (Some(column), cells)).collect();
    if axes.is_empty() {
        axes.push((Some(0), matrix.text(0)));
    }
    let header = (None, matrix.header.iter().filter(|name| !names_rows(name)).cloned().collect());
    axes.insert(if guess_features_in_rows(matrix) { 0 } else { axes.len() }, header);
    axes
}

/// Judges by the look of the names, and last by the shape: features usually outnumber samples.
fn guess_features_in_rows(matrix: &Matrix) -> bool {
    let is_sample = |name: &String| Barcode::parse(name).is_some() || name.starts_with("GSM");
    let is_feature = |name: &String| {
        name.starts_with("ENS") && is_gene_id(name)
            || name.ends_with("_at")
            || is_one_of(name, "TP53 EGFR GAPDH ACTB MYC KRAS PTEN A1BG")
    };
    let down = || matrix.labels.values().flatten();
    let has = |keys: &[&str]| keys.iter().any(|keys| names::find(&matrix.header, keys).is_some());
    if matrix.header.iter().any(is_sample) || down().any(is_feature) {
        true
    } else if down().any(is_sample) || matrix.header.iter().any(is_feature) {
        false
    } else if has(&[SYMBOL, GENE_ID, PROBE]) {
        true
    } else if has(&[SAMPLE, PATIENT]) || matrix.header.iter().any(|name| may_matter(name)) {
        false
    } else {
        let numbered = matrix.labels[&0].iter().all(|name| number::is_number(name));
        !numbered && matrix.lines.len() > matrix.header.len()
    }
}

pub(crate) fn orient(matrix: Matrix, clue: Clue<'_>, log: &mut Log) -> Result<Measurements> {
    let own_column = |known: Option<&Known<'_>>| {
        let is_feature = |column: usize| known.is_some_and(|known| known.has_column(&matrix.header[column]));
        let named_first = || Some(0).filter(|&first| matrix.is_text(first) && !is_feature(first));
        sample_columns(&matrix)
            .iter()
            .map(|(column, _)| *column)
            .find(|&c| !is_feature(c))
            .or_else(named_first)
    };
    let (features_in_rows, column, reason) = match clue {
        Clue::SamplesIn(column) => (column.is_none(), column, ""),
        Clue::RowNumbers => (false, None, ""),
        Clue::Features(known) => {
            let across = known.count(&matrix.header);
            let down = matrix.labels.values().map(|names| known.count(names)).max().unwrap_or(0);
            let features_in_rows =
                if across == down { guess_features_in_rows(&matrix) } else { down > across };
            (features_in_rows, own_column(Some(known)), "")
        }
        Clue::None => {
            (guess_features_in_rows(&matrix), own_column(None), ", judging by the names and the shape")
        }
    };
    let format = &matrix.format;
    if features_in_rows {
        log.decided(&matrix.file, format!("{format}; features are in rows and samples in columns{reason}"));
        return by_rows(matrix, 0, log);
    }
    let named = match column.map(|column| matrix.header[column].as_str()) {
        Some("") => "named in the first column".into(),
        Some(name) => format!("named in {name:?}"),
        None => "numbered from 1 for want of names".into(),
    };
    log.decided(&matrix.file, format!("{format}; samples are in rows, {named}{reason}"));
    Ok(by_columns(matrix, column, log))
}

/// The first cell of a column that is neither a number nor missing, outside rows without a name.
pub(super) fn first_word<'a>(
    matrix: &'a Matrix,
    column: usize,
    named: &[bool],
) -> Option<&'a (usize, String)> {
    matrix.words.get(&column)?.iter().find(|(row, word)| named[*row] && !is_missing_number(word))
}

fn by_columns(matrix: Matrix, id: Option<usize>, log: &mut Log) -> Measurements {
    let names = id
        .map_or_else(|| (1..=matrix.lines.len()).map(|row| row.to_string()).collect(), |id| matrix.text(id));
    let named: Vec<bool> = names.iter().map(|name| is_named(name)).collect();
    let samples: Vec<(String, usize)> = names.into_iter().zip(0..).filter(|&(_, row)| named[row]).collect();
    log.counted(&matrix.file, named.len() - samples.len(), "rows of totals or without a sample name dropped");

    let (mut columns, mut identifiers) = (Vec::new(), Vec::new());
    for (column, name) in matrix.header.iter().enumerate().filter(|&(column, _)| Some(column) != id) {
        let word = first_word(&matrix, column, &named);
        if name.is_empty()
            && (column == 0 || word.is_none() && matrix.values.column(column).iter().all(|v| v.is_nan()))
        {
            continue;
        }
        if matrix.labels.contains_key(&column) && names::names_samples(name) {
            identifiers.push(name);
            continue;
        }
        let content = word.map_or(Content::Numbers(column), |(row, word)| {
            let mut cells = matrix.text(column);
            cells.iter_mut().zip(&named).filter(|(_, named)| !**named).for_each(|(cell, _)| cell.clear());
            Content::Text {
                cells,
                refusal: number::refusal(word).at_cell(&matrix.file, matrix.lines[*row], name),
            }
        });
        columns.push(Column { label: Label::new(name.clone()), content });
    }
    log.named(&matrix.file, &identifiers, "columns of identifiers are not features");
    let patients = names::find(&matrix.header, PATIENT).map(|column| levels(&matrix.text(column)).0);
    Measurements {
        patients: patients.unwrap_or_default(),
        file: matrix.file,
        samples,
        columns,
        values: matrix.values,
        absent_is_zero: false,
        renaming: None,
    }
}
