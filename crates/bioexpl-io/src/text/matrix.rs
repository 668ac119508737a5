//! A table that is mostly numbers, read in one pass before its orientation is known.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::decimal::leading_number;
use super::number::{Style, is_number};
use super::{Record, Rows, cell};
use crate::error::{At, Cause, Result};
use crate::limits::{STRING_BYTES, TEXT_BYTES, check_shape, reserve};
use crate::names::names_rows;

/// The cells of a table as numbers, with the few that are text kept aside.
pub(crate) struct Matrix {
    pub file: String,
    pub header: Vec<String>,
    /// NaN where a cell is missing or is text.
    pub values: Array2<f32>,
    /// The columns that may name the rows, as written: `007` is not `7`.
    pub labels: BTreeMap<usize, Vec<String>>,
    /// For each column that has text, the rows and their text.
    pub words: BTreeMap<usize, Vec<(usize, String)>>,
    /// Each row's line in the file.
    pub lines: Vec<usize>,
    /// Such as `a tab-separated table`.
    pub format: String,
}

impl Matrix {
    pub fn read(mut rows: Rows) -> Result<Self> {
        let (file, header) = (rows.file().to_owned(), rows.header.clone());
        let width = header.len();
        if width < 2 {
            return Err(Cause::OneColumn.at(file));
        }
        if header[1..].iter().all(|name| is_number(name)) && header[1..].iter().any(|name| name.contains('.'))
        {
            return Err(Cause::NoHeader.at(file));
        }
        let mut labels: BTreeMap<usize, Vec<String>> = (0..width)
            .filter(|&column| column == 0 || names_rows(&header[column]))
            .map(|column| (column, Vec::new()))
            .collect();
        let style = rows.style_of(|column, _| !labels.contains_key(&column)).at(&file)?;
        let (mut values, mut lines, mut words) = (Vec::new(), Vec::new(), BTreeMap::<usize, Vec<_>>::new());
        let (mut record, mut text_bytes) = (Record::default(), 0);
        while rows.next(&mut record)? {
            let row = lines.len();
            check_shape(row + 1, width).and(TEXT_BYTES.check(text_bytes)).at(&file)?;
            reserve(&mut values, width).at(&file)?;
            values.resize((row + 1) * width, f32::NAN);
            parse_row(&record, style, &mut values[row * width..], |column, text| {
                text_bytes += text.len() + 2 * STRING_BYTES;
                words.entry(column).or_default().push((row, text.to_owned()));
            });
            let (mut cells, mut next) = (record.raw_cells(), 0);
            for (&column, names) in &mut labels {
                let name = cell::clean(cells.nth(column - next).unwrap_or_default()).into_owned();
                text_bytes += name.len() + STRING_BYTES;
                names.push(name);
                next = column + 1;
            }
            lines.push(record.line);
        }
        if lines.is_empty() {
            return Err(Cause::NoRows.at(file));
        }
        values.shrink_to_fit();
        let values =
            Array2::from_shape_vec((lines.len(), width), values).map_err(|_| Cause::Memory.at(&file))?;
        let format =
            format!("{}{}", rows.format(), if style.decimal == ',' { " with decimal commas" } else { "" });
        Ok(Self { file, header, values, labels, words, lines, format })
    }

    /// A column as text.
    pub fn text(&self, column: usize) -> Vec<String> {
        if let Some(labels) = self.labels.get(&column) {
            return labels.clone();
        }
        let show = |value: &f32| if value.is_nan() { String::new() } else { value.to_string() };
        let mut cells: Vec<String> = self.values.column(column).iter().map(show).collect();
        for (row, word) in self.words.get(&column).into_iter().flatten() {
            cells[*row].clone_from(word);
        }
        cells
    }

    /// Whether most of a column's cells are text.
    pub fn is_text(&self, column: usize) -> bool {
        self.words.get(&column).is_some_and(|words| {
            let numbers = self.values.column(column).iter().filter(|value| !value.is_nan()).count();
            words.iter().filter(|(_, word)| !cell::is_missing_number(word)).count() > numbers
        })
    }
}

/// Fills `values` with a row's numbers, and hands each cell of text to `on_word`.
fn parse_row(record: &Record, style: Style, values: &mut [f32], mut on_word: impl FnMut(usize, &str)) {
    let (mut rest, separator) = (&record.bytes[..], record.separator);
    for (column, value) in values.iter_mut().enumerate() {
        let length;
        (*value, length) = leading_number(rest, separator, style.decimal as u8).unwrap_or_else(|| {
            let raw = &rest[..memchr::memchr(separator, rest).unwrap_or(rest.len())];
            (other_cell(raw, style, |word| on_word(column, word)), raw.len())
        });
        rest = rest.get(length + 1..).unwrap_or_default();
    }
}

/// The value of a cell that is no plain number: NaN if it is missing or text.
#[inline(never)]
fn other_cell(raw: &[u8], style: Style, on_word: impl FnOnce(&str)) -> f32 {
    if matches!(raw, b"" | b"NA" | b"NaN" | b"nan") {
        return f32::NAN;
    }
    let text = cell::clean(raw);
    match style.parse(&text).map(|number| number as f32) {
        Some(number) if number.is_finite() => return number,
        _ if cell::is_missing(&text) => {}
        _ => on_word(&text),
    }
    f32::NAN
}
