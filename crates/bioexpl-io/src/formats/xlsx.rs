//! Excel workbooks. A sheet becomes tab-separated text, and is then read like any other table.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::bundle::{check_expansion, expansion_limit};
use crate::error::{At, Cause, Result};
use crate::limits::{Limit, check_shape};
use crate::notes::{Log, first_of};
use crate::source::Source;
use crate::text::Lines;
use crate::text::cell::{is_one_of, key};

/// The usual names of sheets that describe a workbook.
const COVERS: &str = "readme about info information note notes legend legends cover contents index description \
     instructions key codebook dictionary datadictionary";

type Workbook = Xlsx<BufReader<File>>;

impl From<XlsxError> for Cause {
    fn from(error: XlsxError) -> Self {
        Self::Unreadable(io::Error::other(error))
    }
}

/// The sheet that the source names, or else the first that has a cell and is no cover.
pub(super) fn lines(source: &Source, log: &mut Log) -> Result<Lines> {
    check_expansion(&source.path).at(source)?;
    let limit = expansion_limit(&source.path).at(source)?;
    let mut book: Workbook = calamine::open_workbook(&source.path).at(source)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let visible = sheets.clone().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let visible: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let mut candidates = match &source.part {
        None => visible.clone(),
        Some(part) => match sheets.clone().find(|sheet| sheet.name.to_lowercase() == part.to_lowercase()) {
            Some(sheet) => vec![sheet.name.clone()],
            None => {
                let message = format!("there is no such sheet; choose from {}", first_of(&visible, 20));
                return Err(Cause::Format(message).at(source));
            }
        },
    };
    candidates.sort_by_key(|name| is_one_of(&key(name), COVERS));
    for name in candidates {
        let text = sheet_text(&mut book, &name, limit).at(source)?;
        if text.is_empty() {
            continue;
        }
        let mut file = source.to_string();
        if source.part.is_none() && visible.len() > 1 {
            let sheets = first_of(&visible, 20);
            log.decided(source, format!("the sheet {name:?} is read; {source}/SHEET picks one of {sheets}"));
            file = format!("{source}/{name}");
        }
        let mut lines = Lines::new(file, Box::new(Cursor::new(text)));
        lines.is_sheet = true;
        return Ok(lines);
    }
    Err(Cause::Empty.at(source))
}

/// One line for each of the sheet's rows, so that messages give its row numbers, from its first used column.
fn sheet_text(book: &mut Workbook, sheet: &str, limit: Limit) -> Result<Vec<u8>, Cause> {
    let mut cells = book.worksheet_cells_reader(sheet)?;
    // Each row's text, and the column that it has reached.
    let mut rows = Vec::<(Vec<u8>, usize)>::new();
    let (mut first, mut last, mut bytes) = (usize::MAX, 0, 0);
    while let Some(cell) = cells.next_cell()? {
        if matches!(cell.get_value(), DataRef::Empty | DataRef::SharedString("")) {
            continue;
        }
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        (first, last) = (first.min(column), last.max(column));
        check_shape(row, last + 1)?;
        rows.resize(rows.len().max(row + 1), Default::default());
        let (text, reached) = &mut rows[row];
        if column <= *reached && !text.is_empty() {
            return Err(Cause::Unreadable(io::Error::other("the cells are out of order")));
        }
        let before = text.len();
        text.resize(before + column - *reached, b'\t');
        write_cell(text, cell.get_value())?;
        *reached = column;
        bytes += text.len() - before;
        limit.check(bytes + rows.len() * last)?;
    }
    let mut sheet = Vec::new();
    for (text, reached) in rows {
        if !text.is_empty() {
            sheet.extend(&text[first..]);
            sheet.resize(sheet.len() + last - reached, b'\t');
        }
        sheet.push(b'\n');
    }
    Ok(sheet)
}

fn write_cell(out: &mut Vec<u8>, value: &DataRef<'_>) -> io::Result<()> {
    let mut quoted = |text: &str| {
        let text = text.replace(['\t', '\r', '\n'], " ");
        if text.contains(['"', ',', ';', ' ']) {
            write!(out, "\"{}\"", text.replace('"', "\"\""))
        } else {
            out.write_all(text.as_bytes())
        }
    };
    match value {
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        DataRef::Int(number) => write!(out, "{number}"),
        DataRef::Float(number) => write!(out, "{number}"),
        DataRef::Bool(flag) => write!(out, "{flag}"),
        DataRef::Error(error) => write!(out, "{error}"),
        // Written as a date, so that a gene that became one is not taken for an Entrez id.
        DataRef::DateTime(date) => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            write!(out, "{year:04}-{month:02}-{day:02}")
        }
        DataRef::Empty => Ok(()),
    }
}
