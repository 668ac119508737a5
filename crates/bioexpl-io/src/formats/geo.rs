//! GEO's series matrices and platform tables.

use std::collections::HashMap;

use crate::error::{At, Cause, Result};
use crate::features::{Measurements, Renaming, by_rows};
use crate::limits::{SAMPLES, SKIPPED_LINES, STRING_BYTES, TEXT_BYTES};
use crate::notes::Log;
use crate::text::{Lines, Matrix, Record, Rows, Splitter, Table};

pub(super) fn is_soft(lines: &mut Lines) -> Result<bool> {
    const STARTS: [&str; 5] = ["!series_", "!sample_", "!platform_", "^platform", "^annotation"];
    let first = lines.peek(0)?.unwrap_or_default();
    let first = String::from_utf8_lossy(&first[..first.len().min(20)]).to_lowercase();
    Ok(STARTS.iter().chain(&["^database"]).any(|start| first.trim_start_matches('"').starts_with(start)))
}

/// Reads up to the first table, and returns the lines that describe the samples, by their tags.
fn preamble(lines: &mut Lines) -> Result<Vec<(String, Vec<String>)>> {
    const USED: [&str; 4] = ["geo_accession", "title", "source_name", "characteristics"];
    let (mut splitter, mut record) = (Splitter::new(b'\t'), Record::default());
    let (mut described, mut bytes) = (Vec::new(), 0);
    while let Some(line) = lines.peek(0)? {
        bytes += line.len();
        let tag = String::from_utf8_lossy(line.split(|&byte| byte == b'\t').next().unwrap_or_default());
        let tag = tag.trim().trim_matches('"').to_lowercase();
        TEXT_BYTES.check(bytes).and(SKIPPED_LINES.check(lines.number)).at(&lines.file)?;
        match tag.strip_prefix("!sample_").filter(|tag| USED.iter().any(|used| tag.starts_with(used))) {
            Some(tag) => {
                splitter.next(lines, &mut record)?;
                SAMPLES.check(record.width() - 1).at(&lines.file)?;
                bytes += record.width() * STRING_BYTES;
                described.push((tag.to_owned(), record.strings().split_off(1)));
            }
            // Free text may hold stray quotes, so it is not split.
            None => _ = lines.next(&mut record.bytes)?,
        }
        if tag.ends_with("_table_begin") {
            lines.end_at("_table_end");
            return Ok(described);
        }
    }
    Err(Cause::Format("the file ends before its table begins; download it again".into()).at(&lines.file))
}

/// The first table of a file, such as a platform's probes.
pub(super) fn table(mut lines: Lines) -> Result<Rows> {
    preamble(&mut lines)?;
    Rows::tabbed(lines)
}

pub(super) fn features(mut lines: Lines, log: &mut Log) -> Result<Measurements> {
    let described = preamble(&mut lines)?;
    let rows = Rows::tabbed(lines)?;
    if rows.head.is_empty() {
        let message = "this series matrix describes its samples but holds no measurements, as is usual for \
                       sequencing; give the series' supplementary table as --features, and this as --outcome";
        return Err(Cause::Format(message.into()).at(rows.file()));
    }
    log.decided(rows.file(), "a GEO series matrix, with probes in rows; --feature-map gives their genes");
    let mut data = by_rows(Matrix::read(rows)?, 1, log)?;
    let line = |tag: &str| described.iter().find(|(other, _)| other == tag).map(|(_, cells)| cells);
    if let (Some(accessions), Some(titles)) = (line("geo_accession"), line("title")) {
        let titles: HashMap<&String, &String> = accessions.iter().zip(titles).collect();
        let samples =
            data.samples.iter().filter_map(|(name, row)| Some(((*titles.get(name)?).clone(), *row)));
        data.renaming =
            Some(Renaming { samples: samples.collect(), note: "samples are named by their titles" });
    }
    Ok(data)
}

/// Each sample's accession, title, source and characteristics.
pub(super) fn clinical(mut lines: Lines) -> Result<Table> {
    let mut described = preamble(&mut lines)?;
    described.sort_by_key(|(tag, _)| tag != "geo_accession");
    let samples = described.first().map_or(0, |(_, cells)| cells.len());
    let (mut columns, mut positions) = (Vec::<(String, Vec<String>)>::new(), HashMap::new());
    for (tag, cells) in &described {
        for (sample, cell) in cells.iter().take(samples).enumerate() {
            for (name, value) in characteristics(tag, cell) {
                let column = *positions.entry(name.to_lowercase()).or_insert_with(|| {
                    columns.push((name, vec![String::new(); samples]));
                    columns.len() - 1
                });
                TEXT_BYTES.check(columns.len() * samples * STRING_BYTES).at(&lines.file)?;
                let earlier = &mut columns[column].1[sample];
                if !earlier.is_empty() && earlier != value {
                    earlier.push_str("; ");
                } else {
                    earlier.clear();
                }
                earlier.push_str(value);
            }
        }
    }
    Table::from_columns(lines.file, columns)
}

/// The named values in a cell. Each cell names its own, since a line shifts where a sample lacks one.
fn characteristics<'a>(tag: &str, cell: &'a str) -> Vec<(String, &'a str)> {
    let named = |text: &'a str| {
        // A name may explain its codes, as in `status (0: alive, 1: dead): 1`.
        let open = text.find('(').filter(|&open| !text[..open].contains(':'));
        let after = open.and_then(|open| Some(open + text[open..].find(')')?)).unwrap_or(0);
        let (name, value) = text.split_at(after + text[after..].find(':')?);
        let channel = if tag.ends_with("ch2") { " ch2" } else { "" };
        Some((format!("{}{channel}", name.trim()), value[1..].trim()))
    };
    let whole = || vec![(tag.trim_end_matches("_ch1").to_owned(), cell)];
    match cell {
        "" => Vec::new(),
        _ if !tag.starts_with("characteristics") => whole(),
        _ => (cell.split(';').map(named).collect::<Option<Vec<_>>>().filter(|_| !cell.contains('(')))
            .or_else(|| Some(vec![named(cell)?]))
            .unwrap_or_else(whole),
    }
}
