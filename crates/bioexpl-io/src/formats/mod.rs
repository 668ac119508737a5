//! Recognises a file's format and hands it to its reader.

use crate::error::Result;
use crate::features::Measurements;
use crate::notes::Log;
use crate::source::Source;
use crate::text::{Lines, Matrix, Rows, Table};

/// A file of features.
pub(crate) enum Features {
    /// A table whose orientation is still open.
    Table(Matrix),
    #[allow(dead_code)]
    Oriented(Measurements),
}

pub(crate) fn lines(source: &Source, log: &mut Log) -> Result<Lines> {
    log.read(&source.path);
    Ok(Lines::new(source, source.bytes()?))
}

pub(crate) fn rows(source: &Source, log: &mut Log) -> Result<Rows> {
    Rows::new(lines(source, log)?, log)
}

pub(crate) fn features(source: &Source, _block: Option<&str>, log: &mut Log) -> Result<Features> {
    Ok(Features::Table(Matrix::read(rows(source, log)?)?))
}

/// A table with a row for each sample. Of a very wide one, only the columns that `wanted` accepts are kept.
pub(crate) fn clinical(source: &Source, wanted: &dyn Fn(&str) -> bool, log: &mut Log) -> Result<Table> {
    let rows = rows(source, log)?;
    let narrow = rows.header.len() <= 300;
    Table::read(rows, |column, name| narrow || column < 10 || wanted(name))
}
