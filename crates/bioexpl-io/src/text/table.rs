//! A table of text, such as outcomes or annotations.

use super::number::{self, Evidence, Style};
use super::{Record, Rows, cell};
use crate::error::{At, Cause, IoError, Result};
use crate::limits::{STRING_BYTES, TEXT_BYTES, check_shape};
use crate::notes::first_of;

/// Named columns of text.
#[derive(Debug, Clone, Default)]
pub(crate) struct Table {
    pub file: String,
    pub header: Vec<String>,
    pub columns: Vec<Vec<String>>,
    /// Each row's line in the file.
    pub lines: Vec<usize>,
    pub semicolons: bool,
    /// The first names of the file's columns, including those that were not read.
    pub listing: Option<String>,
}

impl Table {
    /// Reads the columns that `wanted` accepts, given their position and name.
    pub fn read(mut rows: Rows, wanted: impl Fn(usize, &str) -> bool) -> Result<Self> {
        let kept: Vec<bool> =
            rows.header.iter().enumerate().map(|(column, name)| wanted(column, name)).collect();
        let header: Vec<String> =
            rows.header.iter().zip(&kept).filter(|(_, kept)| **kept).map(|(name, _)| name.clone()).collect();
        let (mut columns, mut lines) = (vec![Vec::new(); header.len()], Vec::new());
        let (mut record, mut bytes) = (Record::default(), 0);
        while rows.next(&mut record)? {
            let cells = record.raw_cells().zip(&kept).filter(|(_, kept)| **kept);
            for (column, (raw, _)) in columns.iter_mut().zip(cells) {
                bytes += raw.len() + STRING_BYTES;
                column.push(cell::clean(raw).into_owned());
            }
            lines.push(record.line);
            check_shape(lines.len(), kept.len()).and(TEXT_BYTES.check(bytes)).at(rows.file())?;
        }
        if lines.is_empty() {
            return Err(Cause::NoRows.at(rows.file()));
        }
        let listing = (header.len() < kept.len()).then(|| listing(&rows.header));
        Ok(Self {
            file: rows.file().into(),
            header,
            columns,
            lines,
            semicolons: rows.separator() == b';',
            listing,
        })
    }

    /// For formats that have no line for each sample. The samples' positions stand in for line numbers.
    pub fn from_columns(file: String, columns: Vec<(String, Vec<String>)>) -> Result<Self> {
        let (header, columns): (Vec<String>, Vec<Vec<String>>) = columns.into_iter().unzip();
        match columns.first().map_or(0, Vec::len) {
            0 => Err(Cause::NoRows.at(file)),
            rows => Ok(Self { file, header, columns, lines: (1..=rows).collect(), ..Self::default() }),
        }
    }

    pub fn push_column(&mut self, name: String, cells: Vec<String>) {
        self.header.push(name);
        self.columns.push(cells);
    }

    /// The column with the earliest of the space-separated names, which are given as keys.
    pub fn find(&self, keys: &str) -> Option<usize> {
        crate::names::find(&self.header, keys)
    }

    /// The column that the user named with `option`, in any letter case.
    pub fn named(&self, name: &str, option: &'static str) -> Result<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.header.len()).filter(|&column| same(&self.header[column])).collect()
        };
        let mut found = matching(&|column| column == name.trim());
        if found.is_empty() {
            let key = cell::key(name);
            found = matching(&|column| cell::key(column) == key);
        }
        self.only(&found, option)?.ok_or_else(|| {
            Cause::NoColumn { name: name.into(), option, columns: self.column_names() }.at(&self.file)
        })
    }

    /// The first of some candidate columns, provided that the others say the same.
    pub fn only(&self, candidates: &[usize], option: &'static str) -> Result<Option<usize>> {
        if candidates.iter().any(|&column| self.columns[column] != self.columns[candidates[0]]) {
            let columns = first_of(candidates.iter().map(|&column| &self.header[column]), 10);
            return Err(Cause::AmbiguousColumn { columns, option }.at(&self.file));
        }
        Ok(candidates.first().copied())
    }

    /// A column's cell in each of `rows`, and an empty one where there is no row.
    pub fn cells(&self, column: usize, rows: &[Option<usize>]) -> Vec<&str> {
        rows.iter().map(|row| row.map_or("", |row| &self.columns[column][row])).collect()
    }

    pub fn column_names(&self) -> String {
        self.listing.clone().unwrap_or_else(|| listing(&self.header))
    }

    pub fn error(&self, cause: Cause, row: usize, column: usize) -> IoError {
        cause.at_cell(&self.file, self.lines[row], &self.header[column])
    }

    /// How a column writes numbers. The other columns settle what it leaves open.
    fn style(&self, column: usize) -> Result<Style> {
        let mut evidence = Evidence::default();
        evidence.add_column(&self.columns[column], self.semicolons);
        if !evidence.is_decisive() && evidence.style().is_err() {
            self.columns.iter().for_each(|cells| evidence.add_column(cells, self.semicolons));
        }
        evidence.style().at(format_args!("{}, column {:?}", self.file, self.header[column]))
    }

    /// The numbers of a column in the given rows; NaN where missing.
    pub fn numbers(&self, column: usize, rows: &[usize]) -> Result<Vec<f64>> {
        let style = self.style(column)?;
        let parse = |&row: &usize| {
            let text = &self.columns[column][row];
            match style.parse(text) {
                Some(number) if (number as f32).is_finite() => Ok(number),
                _ if cell::is_missing_number(text) => Ok(f64::NAN),
                _ => Err(self.error(number::refusal(text), row, column)),
            }
        };
        rows.iter().map(parse).collect()
    }
}

fn listing(header: &[String]) -> String {
    first_of(header.iter().filter(|name| !name.is_empty()), 40)
}

/// Whether cells are meant as numbers, so that a word among them is a mistake rather than a category.
pub(crate) fn are_numbers<S: AsRef<str>>(cells: &[S]) -> bool {
    let present = cells.iter().map(AsRef::as_ref).filter(|text| !cell::is_missing_number(text));
    let (mut numbers, words): (Vec<&str>, Vec<&str>) = present.partition(|text| number::is_number(text));
    let mostly = numbers.len() >= words.len();
    numbers.sort_unstable();
    numbers.dedup();
    mostly || numbers.len() > 10
}
