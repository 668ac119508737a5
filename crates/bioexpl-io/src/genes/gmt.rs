//! GMT files: a line for each set, with its name, a description and its genes.

use bioexpl_data::GeneList;

use crate::error::Result;
use crate::text::Lines;

/// Judges by the file's name, or by a first set that is described by an address or a Reactome id.
pub(crate) fn is_gmt(lines: &mut Lines) -> Result<bool> {
    let second = lines.peek(0)?.and_then(|line| line.split(|&byte| byte == b'\t').nth(1));
    let described = second.is_some_and(|second| second.starts_with(b"http") || second.starts_with(b"R-HSA-"));
    Ok(described
        || lines.file.to_lowercase().trim_end_matches(".gz").trim_end_matches(".txt").ends_with(".gmt"))
}

/// Enrichr's libraries are GMT files named `.txt`. A table's header could look the same, so only lists ask this.
pub(super) fn has_empty_descriptions(lines: &mut Lines) -> Result<bool> {
    let cells = Vec::from_iter(lines.peek(0)?.unwrap_or_default().split(|&byte| byte == b'\t').take(3));
    Ok(matches!(cells[..], [[_, ..], [] | b"na" | b"NA", [first, ..]] if first.is_ascii_alphabetic()))
}

pub(super) fn sets(lines: &[String]) -> Vec<GeneList> {
    let rows =
        lines.iter().map(|line| Vec::from_iter(line.split('\t').map(|cell| cell.trim().trim_matches('"'))));
    let rows = Vec::from_iter(rows);
    let first_gene = if lacks_descriptions(&rows) { 1 } else { 2 };
    let set = |cells: &Vec<&str>| GeneList {
        name: cells[0].into(),
        genes: cells
            .iter()
            .skip(first_gene)
            .filter(|gene| !gene.is_empty())
            .map(|&gene| gene.into())
            .collect(),
    };
    rows.iter().map(set).collect()
}

/// Whether the second cells are written like the genes after them, as when a file is typed by hand.
fn lacks_descriptions(rows: &[Vec<&str>]) -> bool {
    let case = |word: &str| {
        (word.starts_with(char::is_uppercase), word.replace("orf", "").contains(char::is_lowercase))
    };
    let is_gene = |cells: &Vec<&str>| match cells[..] {
        [name, second, ref genes @ ..] => {
            (2..16).contains(&second.len())
                && second.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
                && !(name.contains(second) || second.eq_ignore_ascii_case("na") || second.starts_with("R-"))
                && (genes.is_empty() || genes.iter().any(|gene| case(gene) == case(second)))
        }
        _ => false,
    };
    rows.iter().all(is_gene) && (rows.len() == 1 || rows.iter().any(|cells| cells[1] != rows[0][1]))
}
