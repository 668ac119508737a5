//! Writing tables.

use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{MISSING, looks_like_formula, read::column_names};
use crate::{ReportError, write_atomically};

/// One cell of a row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    /// Text. It gets a leading apostrophe if it starts with `=`, `+`, `-`, `@`, a tab or a carriage return.
    Text(&'a str),
    /// A number, with the fewest digits that read back exactly. NaN is written as `NA`.
    Number(f64),
    /// A single-precision number, likewise.
    Single(f32),
    /// `NA`.
    Missing,
}

/// Writes a header and then rows of the same width.
///
/// ```
/// use bioexpl_report::{Cell, TableWriter};
///
/// let mut table = TableWriter::new(Vec::new(), ["sample", "prediction"])?;
/// table.row([Cell::Text("=A1"), Cell::Number(-0.5)])?;
/// table.serialize(&("s2", None::<f64>))?;
/// assert_eq!(table.finish()?, b"sample\tprediction\n'=A1\t-0.5\ns2\tNA\n");
/// # Ok::<(), bioexpl_report::ReportError>(())
/// ```
#[derive(Debug)]
pub struct TableWriter<W: Write> {
    writer: csv::Writer<W>,
    buffer: String,
}

impl<W: Write> TableWriter<W> {
    /// Starts a table with its header. The writer is buffered.
    pub fn new(writer: W, header: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, ReportError> {
        let writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(writer);
        let mut table = Self { writer, buffer: String::new() };
        header.into_iter().try_for_each(|name| table.cell(Cell::Text(name.as_ref())))?;
        table.end_row()?;
        Ok(table)
    }

    /// Writes a row of cells.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<(), ReportError> {
        cells.into_iter().try_for_each(|cell| self.cell(cell))?;
        self.end_row()
    }

    /// Writes a struct, tuple or slice as a row. Nested ones are flattened, and `None` is `NA`.
    pub fn serialize<T: Serialize + ?Sized>(&mut self, row: &T) -> Result<(), ReportError> {
        row.serialize(super::serialize::Cells(self))?;
        self.end_row()
    }

    /// Flushes the table and returns the stream.
    pub fn finish(self) -> Result<W, ReportError> {
        Ok(self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
    }

    pub(super) fn cell(&mut self, cell: Cell<'_>) -> Result<(), ReportError> {
        let is_plain = |value: f64| value == 0.0 || (1e-5..1e16).contains(&value.abs());
        match cell {
            Cell::Text(text) if looks_like_formula(text) => self.formatted(format_args!("'{text}")),
            Cell::Text(text) => self.writer.write_field(text).map_err(stream_error),
            Cell::Number(value) if is_plain(value) => self.formatted(format_args!("{value}")),
            Cell::Single(value) if is_plain(value.into()) => self.formatted(format_args!("{value}")),
            Cell::Number(value) if !value.is_nan() => self.formatted(format_args!("{value:e}")),
            Cell::Single(value) if !value.is_nan() => self.formatted(format_args!("{value:e}")),
            _ => self.cell(Cell::Text(MISSING)),
        }
    }

    pub(super) fn formatted(&mut self, value: std::fmt::Arguments<'_>) -> Result<(), ReportError> {
        self.buffer.clear();
        self.buffer.write_fmt(value).map_err(std::io::Error::other)?;
        self.writer.write_field(&self.buffer).map_err(stream_error)
    }

    fn end_row(&mut self) -> Result<(), ReportError> {
        self.writer.write_record(None::<&str>).map_err(stream_error)
    }
}

/// Keeps the kind of an I/O error, so that a caller can tell a closed pipe from a full disk.
fn stream_error(error: csv::Error) -> ReportError {
    let message = error.to_string();
    match error.into_kind() {
        csv::ErrorKind::Io(source) => ReportError::Stream(source),
        _ => ReportError::Inconsistent(message),
    }
}

/// Writes structs as a table headed by their field names, even when there are none.
pub fn write_rows<W: Write, T: Serialize + DeserializeOwned>(
    writer: W,
    rows: &[T],
) -> Result<W, ReportError> {
    let mut table = TableWriter::new(writer, column_names::<T>())?;
    rows.iter().try_for_each(|row| table.serialize(row))?;
    table.finish()
}

/// [`write_rows`] to a file, whole or not at all.
pub fn write_table<T: Serialize + DeserializeOwned>(path: &Path, rows: &[T]) -> Result<(), ReportError> {
    write_atomically(path, write_rows(Vec::new(), rows)?)
}

/// A name, and a cell for each row.
pub type Column<'a> = (&'a str, Vec<Cell<'a>>);

/// A table of `sample` and then the `columns`. A column that is too short ends in `NA`.
pub fn named_table(samples: &[String], columns: &[Column<'_>]) -> Result<Vec<u8>, ReportError> {
    let mut table =
        TableWriter::new(Vec::new(), ["sample"].into_iter().chain(columns.iter().map(|own| own.0)))?;
    for (row, sample) in samples.iter().enumerate() {
        let cells = columns.iter().map(|(_, cells)| cells.get(row).copied().unwrap_or(Cell::Missing));
        table.row([Cell::Text(sample)].into_iter().chain(cells))?;
    }
    table.finish()
}
