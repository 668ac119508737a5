//! A table with features in rows: which columns name them, and which are samples.

use super::orient::first_word;
use super::{Label, Measurements};
use crate::error::{Cause, Result};
use crate::genes::{is_gene_id, split_genes};
use crate::names::{self, ANNOTATION, ANY_ID, GENE_ID, PROBE, SYMBOL, names_rows};
use crate::notes::{Log, first_of};
use crate::samples::is_named;
use crate::text::cell::{is_missing, is_one_of, key};
use crate::text::{Matrix, number};

/// The columns that name the features.
struct Naming {
    id: Option<usize>,
    symbol: Option<usize>,
    is_probe: bool,
}

impl Naming {
    fn find(matrix: &Matrix) -> Self {
        let find =
            |keys| names::find(&matrix.header, keys).filter(|column| matrix.labels.contains_key(column));
        let (probe, gene_id, first_names) = (find(PROBE), find(GENE_ID), &matrix.labels[&0]);
        // Beside a column of ids, a first column of other words has the symbols, whatever its heading.
        let has_symbols = probe.is_none()
            && gene_id.is_some_and(|column| column > 0)
            && matrix.is_text(0)
            && !first_names.iter().any(|name| is_gene_id(name));
        // cBioPortal's probes have their genes under `NAME`.
        let assayed = || find("entitystableid").and(find("name"));
        let symbol = find(SYMBOL).or_else(assayed).or(has_symbols.then_some(0));
        let mut texts = matrix.words.keys().copied().filter(|&column| matrix.is_text(column));
        let first = Some(0).filter(|&first| {
            let has_others = symbol.is_some() || texts.clone().next().is_some();
            Some(first) != symbol && (matrix.is_text(first) || !has_others || names_rows(&matrix.header[0]))
        });
        let id = (probe.or(gene_id))
            .or_else(|| find(ANY_ID).filter(|&column| matrix.is_text(column)))
            .or(first)
            .or_else(|| texts.next().filter(|_| symbol.is_none()));
        // GCT files of GTEx and RNA-SeQC have Ensembl ids, with the symbols as their description.
        let described = || {
            let column = names::find(&matrix.header, "description")?;
            let is_ensembl = matrix.text(id?).first()?.starts_with("ENS");
            (is_ensembl && matrix.text(column).iter().all(|text| !text.contains(' '))).then_some(column)
        };
        Self { id, symbol: symbol.or_else(described), is_probe: probe.is_some() }
    }

    fn labels(&self, matrix: &Matrix) -> Vec<Label> {
        let cells = |column: Option<usize>| {
            column.map_or_else(|| vec![String::new(); matrix.lines.len()], |column| matrix.text(column))
        };
        let label = |(id, symbol): (String, String)| match self.symbol {
            // The number of a probe is no Entrez id.
            None if self.is_probe && number::is_number(&id) => {
                Label { genes: Some(Vec::new()), ..Label::new(id) }
            }
            None => Label::new(id),
            Some(_) if is_missing(&id) => Label::new(symbol),
            Some(_) if !self.is_probe && is_gene_id(&id) => Label::gene(symbol, id),
            Some(_) => Label { genes: Some(split_genes(&symbol)), ..Label::new(id) },
        };
        cells(self.id).into_iter().zip(cells(self.symbol)).map(label).collect()
    }
}

/// Reads a table with features in rows. None of its `leading` columns is a sample.
pub(crate) fn by_rows(matrix: Matrix, leading: usize, log: &mut Log) -> Result<Measurements> {
    let naming = Naming::find(&matrix);
    let mut labels = naming.labels(&matrix);
    // Firehose's tables have a second header, such as `gene_id normalized_count normalized_count`.
    if names_rows(&labels[0].name) && matrix.values.row(0).iter().all(|value| value.is_nan()) {
        labels[0].name.clear();
    }
    let named: Vec<bool> = labels.iter().map(|label| is_named(&label.name)).collect();

    let (mut samples, mut annotations) = (Vec::new(), Vec::new());
    for (column, name) in matrix.header.iter().enumerate() {
        let no_numbers = || matrix.values.column(column).iter().all(|value| value.is_nan());
        if [naming.id, naming.symbol].contains(&Some(column))
            || name.is_empty() && (column == 0 || no_numbers())
        {
            continue;
        }
        if column < leading
            || !is_named(name)
            || names_rows(name)
            || is_one_of(&key(name), ANNOTATION)
            || no_numbers() && first_word(&matrix, column, &named).is_some()
        {
            annotations.push(name);
        } else if let Some((row, word)) = first_word(&matrix, column, &named) {
            return Err(number::refusal(word).at_cell(&matrix.file, matrix.lines[*row], name));
        } else {
            samples.push((name.clone(), column));
        }
    }
    if samples.is_empty() {
        let message =
            format!("none of the columns {} holds a sample's numbers", first_of(&matrix.header, 10));
        return Err(Cause::Format(message).at(&matrix.file));
    }
    log.named(&matrix.file, &annotations, "columns that describe the features are not samples");
    Ok(Measurements {
        samples,
        ..Measurements::new(matrix.file, Vec::new(), labels, matrix.values.reversed_axes())
    })
}
