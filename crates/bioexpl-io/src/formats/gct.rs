//! GCT 1.2 and 1.3.

use crate::error::{At, Cause, Result};
use crate::features::{Measurements, by_rows};
use crate::limits::{FEATURES, SAMPLES, STRING_BYTES, TEXT_BYTES};
use crate::notes::Log;
use crate::text::{Lines, Matrix, Record, Rows, Table, cell};

pub(super) fn is_gct(lines: &mut Lines) -> Result<bool> {
    Ok(matches!(lines.peek(0)?.map(<[u8]>::trim_ascii), Some(b"#1.2" | b"#1.3")))
}

/// A file up to its first row of measurements.
struct Start {
    rows: Rows,
    features: usize,
    /// The columns before the first sample.
    leading: usize,
    /// The samples' names, then the rows that describe them.
    described: Vec<(String, Vec<String>)>,
}

fn start(mut lines: Lines) -> Result<Start> {
    let mut line = Vec::new();
    lines.next(&mut line)?;
    lines.next(&mut line)?;
    let sizes: Option<Vec<usize>> =
        cell::clean(&line).split_whitespace().take(5).map(|size| size.parse().ok()).collect();
    let (features, samples, row_fields, column_fields) = match sizes.as_deref() {
        Some(&[features, samples]) => (features, samples, 1, 0),
        Some(&[features, samples, rows, columns]) => (features, samples, rows, columns),
        _ => {
            let message = "a GCT file gives its numbers of rows and columns here; add them";
            return Err(Cause::Format(message.into()).at_line(&lines.file, 2));
        }
    };
    FEATURES.check(features).and(SAMPLES.check(samples)).at(&lines.file)?;
    let mut rows = Rows::tabbed(lines)?;
    let leading = row_fields.saturating_add(1);
    let named = rows.header.iter().skip(leading).filter(|name| !name.is_empty()).count();
    if named != samples || samples == 0 {
        let message = format!("line 2 declares {samples} samples but the header names {named}; correct it");
        return Err(Cause::Format(message).at(rows.file()));
    }
    let mut described = vec![("sample".to_owned(), rows.header[leading..].to_vec())];
    let (mut record, mut bytes) = (Record::default(), 0);
    while described.len() <= column_fields && rows.next(&mut record)? {
        bytes += record.bytes.len() + record.width() * STRING_BYTES + 100;
        TEXT_BYTES.check(bytes).at(rows.file())?;
        let cells = record.strings().split_off(leading);
        // The format's mark for a missing description.
        let cells = cells.into_iter().map(|cell| if cell == "-666" { String::new() } else { cell });
        described.push((record.cell(0).into(), cells.collect()));
    }
    Ok(Start { rows, features, leading, described })
}

pub(super) fn features(lines: Lines, log: &mut Log) -> Result<Measurements> {
    let Start { rows, features, leading, .. } = start(lines)?;
    let matrix = Matrix::read(rows)?;
    if matrix.lines.len() != features {
        let message = format!(
            "line 2 declares {features} rows but there are {}; download the file again, or correct that line",
            matrix.lines.len()
        );
        return Err(Cause::Format(message).at(&matrix.file));
    }
    log.decided(&matrix.file, "a GCT file, with features in rows");
    by_rows(matrix, leading, log)
}

pub(super) fn clinical(lines: Lines) -> Result<Table> {
    let Start { rows, described, .. } = start(lines)?;
    Table::from_columns(rows.file().into(), described)
}
