//! What a gene's or a feature's name says.

use crate::text::cell::{is_missing, is_one_of};

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// An Ensembl id without its version.
fn ensembl_id(name: &str) -> Option<&str> {
    let (id, version) = name.split_once('.').unwrap_or((name, "0"));
    let is_id =
        id.len() >= 15 && id.get(..3)?.eq_ignore_ascii_case("ENS") && is_digits(id.get(id.len() - 11..)?);
    (is_id && is_digits(version)).then_some(id)
}

/// Whether the name is an Ensembl or Entrez id.
pub(crate) fn is_gene_id(name: &str) -> bool {
    is_digits(name) || ensembl_id(name).is_some()
}

/// What spellings of one name share: `HLA-A`, `hla-a` and R's `HLA.A`, or two versions of an Ensembl id.
pub(crate) fn gene_key(name: &str) -> String {
    let name = ensembl_id(name).or(name.strip_suffix(".0").filter(|id| is_digits(id))).unwrap_or(name);
    let name =
        name.strip_prefix('X').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(name);
    name.chars()
        .map(|c| if matches!(c, '.' | '_' | ' ' | '|') { '-' } else { c.to_ascii_uppercase() })
        .collect()
}

/// Whether a spreadsheet has turned the name into a date, as it does with SEPT2 and MARCH1.
pub(crate) fn is_date(name: &str) -> bool {
    if name.len() > 19 || !name.contains(['-', '/', '.']) {
        return false;
    }
    let is_month =
        |text: &str| is_one_of(text, "jan feb mar mrz apr may jun jul aug sep sept oct okt nov dec dez");
    let day = name.split(' ').next().unwrap_or(name);
    match day.split(['-', '/', '.']).collect::<Vec<_>>()[..] {
        [a, b] => is_digits(a) && is_month(b) || is_month(a) && is_digits(b) && b.len() == 2,
        [a, b, c] => {
            is_digits(a) && is_digits(c) && (is_month(b) || is_digits(b) && a.len().max(c.len()) == 4)
        }
        _ => false,
    }
}

/// The genes in a cell such as `DDR1 /// MIR4640` or `TP53;WRAP53`.
pub(crate) fn split_genes(cell: &str) -> Vec<String> {
    // Affymetrix's gene assignments are `accession // symbol // ...`.
    let entries = cell.split("///").map(|entry| entry.split(" // ").nth(1).unwrap_or(entry));
    let names = entries.flat_map(|entry| entry.split([';', ',', '|', ' ']));
    let mut genes: Vec<String> = names
        .filter(|name| !is_missing(name) && !name.starts_with('-') && !is_date(name))
        .map(Into::into)
        .collect();
    genes.sort_unstable();
    genes.dedup();
    genes
}

/// The genes that a feature's own name stands for: three for the antibody `AKT1 AKT2 AKT3|Akt_pS473`.
pub(crate) fn genes_in(name: &str) -> Vec<String> {
    match name.split_once('|') {
        Some((genes, id)) if is_missing(genes.trim()) && is_gene_id(id) => vec![id.into()],
        Some((id, symbol)) if is_gene_id(id) => split_genes(symbol),
        Some((genes, _)) => split_genes(genes),
        None if name.contains("///") => split_genes(name),
        None if is_date(name) => Vec::new(),
        // DepMap writes `TP53 (7157)`.
        None => match name.strip_suffix(')').and_then(|name| name.split_once(" (")) {
            Some((symbol, id)) if is_gene_id(id) => vec![symbol.into()],
            _ => vec![name.into()],
        },
    }
}
