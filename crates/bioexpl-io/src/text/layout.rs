//! Finds the separator and the header in the first lines of a table.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::number::is_number;
use super::record::is_comment;
use super::{Lines, Record};
use crate::error::Result;
use crate::names::names_rows;

/// Whether enough has been seen to judge a file, given the rows of content and all the lines and bytes.
pub(super) fn seen_enough(rows: usize, lines: usize, bytes: usize) -> bool {
    rows >= 500 || rows >= 6 && bytes > 1 << 18 || lines >= 10_000 || bytes > 1 << 25
}

/// The most frequent value and its count. The smaller wins a tie.
fn mode(values: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = HashMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, Reverse(value)))
}

/// The separator that splits the most lines into equally many cells.
pub(super) fn separator(lines: &mut Lines) -> Result<u8> {
    const SEPARATORS: [u8; 4] = *b"\t;, ";
    let (mut counts, mut seen, mut bytes) = (Vec::new(), 0, 0);
    while !seen_enough(counts.len(), seen, bytes)
        && let Some(line) = lines.peek(seen)?
    {
        (seen, bytes) = (seen + 1, bytes + line.len());
        if !is_comment(line) && !line.trim_ascii().is_empty() {
            let unquoted = || line.split(|&byte| byte == b'"').step_by(2);
            counts.push(SEPARATORS.map(|separator| {
                unquoted().map(|part| memchr::memchr_iter(separator, part).count()).sum::<usize>()
            }));
        }
    }
    let agreeing = |kind: usize| {
        let widths = || counts.iter().map(move |count| count[kind]).filter(|&count| count > 0);
        // R writes a header one cell short.
        mode(widths()).map_or(0, |(usual, _)| widths().filter(|count| count.abs_diff(usual) <= 1).count())
    };
    let best = (0..3).max_by_key(|&kind| (agreeing(kind), Reverse(kind))).unwrap_or(0);
    let spaced = counts.iter().filter(|count| count[3] > 0).count();
    Ok(if agreeing(best) * 4 <= counts.len().saturating_sub(1) && spaced * 2 > counts.len() {
        b' '
    } else {
        SEPARATORS[best]
    })
}

/// What tells a header from a title or from data.
struct Shape {
    index: usize,
    /// Cells with content. The corner cell, which headers may leave empty, counts if any other does.
    filled: usize,
    has_numbers: bool,
    names_rows: bool,
    after_gap: bool,
}

/// The index of the header among the first records.
pub(super) fn header(head: &[Record]) -> Option<usize> {
    let shapes: Vec<Shape> = (head.iter().enumerate())
        .filter(|(_, record)| !record.is_blank() && !is_comment(&record.bytes))
        .map(|(index, record)| Shape {
            index,
            filled: 1 + record.raw_cells().skip(1).filter(|cell| !cell.trim_ascii().is_empty()).count(),
            has_numbers: record.cells().skip(1).take(200).any(|cell| is_number(&cell)),
            names_rows: index < 50 && record.cells().take(200).any(|cell| names_rows(&cell)),
            after_gap: index > 0 && head[index - 1].is_blank(),
        })
        .collect();
    let widest = shapes.iter().map(|shape| shape.filled).max()?;
    let (usual, _) = mode(shapes.iter().map(|shape| shape.filled).filter(|filled| filled * 2 > widest))?;
    let is_full =
        |shape: &Shape| shape.filled * 2 > usual || shape.index == 0 && head[0].width() + 1 == usual;
    let start = (shapes.iter().position(|shape| shape.filled * 2 > usual))
        .filter(|&start| start == 0 || !is_full(&shapes[0]) || !shapes[start].has_numbers)
        .unwrap_or(0);
    let first = &shapes[start];

    // Details of an export, or names of groups of columns, can be as wide as a narrow table.
    let better = shapes[start..].iter().take(12).enumerate().skip(1).find(|(distance, shape)| {
        let fuller = *distance == 1 && shape.filled > first.filled + 1;
        let named = shape.names_rows && !first.names_rows;
        !shape.has_numbers
            && shape.filled >= first.filled
            && (fuller || named && (shape.after_gap || shape.filled > first.filled))
    });
    let chosen = better.map_or(first, |(_, shape)| shape);

    // numpy and CTD put the column names in a comment.
    let commented = (0..chosen.index).rev().find(|&index| head[index].width() > 1).filter(|&index| {
        let record = &head[index];
        is_comment(&record.bytes)
            && record.width() == head[chosen.index].width()
            && chosen.has_numbers
            && !chosen.names_rows
            && !record.cells().any(|cell| cell.is_empty() || is_number(&cell))
    });
    Some(commented.unwrap_or(chosen.index))
}

/// Whether the rows have one cell more than the header, as when R writes row names.
pub(super) fn lacks_corner(header_width: usize, rows: &[Record]) -> bool {
    let rows = || rows.iter().filter(|record| !record.is_blank() && !is_comment(&record.bytes));
    let longer = rows().filter(|record| record.width() == header_width + 1).count();
    longer * 2 > rows().count() && rows().any(|record| !record.cell(header_width).is_empty())
}
