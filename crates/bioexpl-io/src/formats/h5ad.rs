//! AnnData's h5ad files, as written since anndata 0.7.

use std::collections::HashMap;
use std::io;

use hdf5_pure::{AttrValue, DType, Dataset, File, Group};
use ndarray::Array2;

use crate::error::{At, Cause, Result};
use crate::features::{Label, Measurements};
use crate::genes::is_gene_id;
use crate::limits::{CELLS, FEATURES, Limit, SAMPLES, STRING_BYTES, TEXT_BYTES, filled};
use crate::names::{self, GENE_ID, SYMBOL};
use crate::notes::Log;
use crate::source::Source;
use crate::text::{Table, cell};

/// How many values are read at a time.
const WINDOW: usize = 1 << 20;

impl From<hdf5_pure::Error> for Cause {
    fn from(error: hdf5_pure::Error) -> Self {
        Self::Unreadable(io::Error::other(error.to_string()))
    }
}

fn inconsistent(what: &str) -> Cause {
    Cause::Unreadable(io::Error::other(format!("{what} does not fit the rest of the file")))
}

/// The matrix `X`, or the one that the source names, such as `layers/counts` or `raw/X`.
pub(super) fn features(source: &Source, log: &mut Log) -> Result<Measurements> {
    let path = source.part.as_deref().unwrap_or("X");
    let read = || {
        let file = File::open_streaming(&source.path)?;
        let samples = Frame::open(&file, "obs", SAMPLES)?.index;
        let labels =
            labels(Frame::open(&file, if path.starts_with("raw") { "raw/var" } else { "var" }, FEATURES)?)?;
        let mut values = filled(samples.len(), labels.len(), 0.0)?;
        match (file.dataset(path), file.group(path)) {
            (Ok(dataset), _) => read_dense(&dataset, &mut values)?,
            (_, Ok(group)) => read_sparse(&group, &mut values)?,
            _ => {
                let message = format!("there is no matrix {path}; name one, as in FILE.h5ad/layers/counts");
                return Err(Cause::Format(message));
            }
        }
        if let Some(((row, column), value)) = values.indexed_iter().find(|(_, value)| value.is_infinite()) {
            return Err(Cause::Infinite(format!("{value} for {} in {}", labels[column].name, samples[row])));
        }
        Ok(Measurements::new(source, samples, labels, values))
    };
    log.decided(source, format!("an AnnData file, with values from {path}"));
    read().at(source)
}

/// The table `obs`.
pub(super) fn clinical(source: &Source) -> Result<Table> {
    let read = || {
        let obs = Frame::open(&File::open_streaming(&source.path)?, "obs", SAMPLES)?;
        TEXT_BYTES.check(obs.names.len() * obs.index.len() * STRING_BYTES)?;
        let mut columns = vec![(String::new(), obs.index.clone())];
        for name in &obs.names {
            columns.push((name.clone(), obs.column(name)?));
        }
        Ok::<_, Cause>(columns)
    };
    Table::from_columns(source.to_string(), read().at(source)?)
}

/// Names features by symbol, whether the index or a column has it.
fn labels(var: Frame) -> Result<Vec<Label>, Cause> {
    let column = |keys: &str| names::find(&var.names, keys).map(|at| var.column(&var.names[at])).transpose();
    let by_id = var.index.iter().all(|name| is_gene_id(name));
    let other = column(&if by_id { format!("{SYMBOL} featurename") } else { format!("{GENE_ID} geneids") })?;
    let pairs =
        var.index.into_iter().zip(other.into_iter().flatten().chain(std::iter::repeat(String::new())));
    Ok(pairs
        .map(|(index, other)| if by_id { Label::gene(other, index) } else { Label::gene(index, other) })
        .collect())
}

/// A pandas data frame.
struct Frame {
    group: Group,
    index: Vec<String>,
    names: Vec<String>,
}

impl Frame {
    fn open(file: &File, path: &str, rows: Limit) -> Result<Self, Cause> {
        let foreign = || Cause::Unsupported("an HDF5 file, but not one of anndata 0.7 or later");
        let group = file.group(path).map_err(|_| foreign())?;
        let attributes = group.attrs()?;
        let index = cells(&group, attribute(&attributes, "_index").ok_or_else(foreign)?, rows)?;
        let names =
            attributes.get("column-order").and_then(AttrValue::as_strings).unwrap_or_default().to_vec();
        Ok(Self { group, index, names })
    }

    fn column(&self, name: &str) -> Result<Vec<String>, Cause> {
        let cells = cells(&self.group, name, FEATURES)?;
        if cells.len() == self.index.len() { Ok(cells) } else { Err(inconsistent(name)) }
    }
}

fn attribute<'a>(attributes: &'a HashMap<String, AttrValue>, name: &str) -> Option<&'a str> {
    attributes.get(name)?.as_str()
}

/// A plain, categorical or nullable column as text, empty where it is missing.
fn cells(frame: &Group, name: &str, rows: Limit) -> Result<Vec<String>, Cause> {
    let (codes, categories) = match (frame.dataset(name), frame.group(name)) {
        (Ok(dataset), _) => match frame.dataset(&format!("__categories/{name}")) {
            Ok(categories) => (dataset, texts(&categories, rows)?),
            Err(_) => return texts(&dataset, rows),
        },
        (_, group) => {
            let group = group?;
            let Ok(codes) = group.dataset("codes") else { return nullable(&group, rows) };
            match group.dataset("categories") {
                Ok(categories) => (codes, texts(&categories, rows)?),
                Err(_) => (codes, nullable(&group.group("categories")?, rows)?),
            }
        }
    };
    let longest = categories.iter().map(String::len).max().unwrap_or(0);
    TEXT_BYTES.check(length(&codes, rows)?.saturating_mul(longest))?;
    let category =
        |code: i64| usize::try_from(code).map_or(Some(String::new()), |at| categories.get(at).cloned());
    codes.read_i64()?.into_iter().map(|code| category(code).ok_or_else(|| inconsistent(name))).collect()
}

fn nullable(column: &Group, rows: Limit) -> Result<Vec<String>, Cause> {
    let mut cells = texts(&column.dataset("values")?, rows)?;
    let mask = texts(&column.dataset("mask")?, rows)?;
    cells.iter_mut().zip(mask).filter(|(_, missing)| missing == "1").for_each(|(cell, _)| cell.clear());
    Ok(cells)
}

/// The length of a list, which is checked before it is read.
fn length(dataset: &Dataset, limit: Limit) -> Result<usize, Cause> {
    let [length] = dataset.shape()?[..] else { return Err(inconsistent("the shape of a list")) };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    limit.check(length).map(|()| length)
}

fn texts(dataset: &Dataset, rows: Limit) -> Result<Vec<String>, Cause> {
    let length = length(dataset, rows)?;
    Ok(match dataset.dtype()? {
        DType::String | DType::VariableLengthString => {
            dataset.read_string()?.iter().map(|text| cell::clean(text.as_bytes()).into()).collect()
        }
        DType::F32 | DType::Enum(_) => numbers(dataset, 0, length)?.iter().map(f32::to_string).collect(),
        _ => dataset.read_f64()?.iter().map(f64::to_string).collect(),
    })
}

fn numbers(dataset: &Dataset, start: usize, rows: usize) -> Result<Vec<f32>, Cause> {
    let (start, rows) = (start as u64, rows as u64);
    Ok(match dataset.dtype()? {
        _ if rows == 0 => Vec::new(),
        // numpy's booleans.
        DType::Enum(_) => dataset.read_raw_rows(start, rows)?.into_iter().map(f32::from).collect(),
        _ => dataset.read_f32_rows(start, rows)?,
    })
}

fn read_dense(dataset: &Dataset, values: &mut Array2<f32>) -> Result<(), Cause> {
    let (rows, columns) = values.dim();
    if dataset.shape()? != [rows as u64, columns as u64] {
        return Err(inconsistent("the shape of the matrix"));
    }
    // Whole chunks are read, so that none is decompressed twice.
    let chunk = dataset.chunk_shape()?.and_then(|shape| shape.first().copied()).unwrap_or(1) as usize;
    let step = (WINDOW / columns.max(1)).max(1).next_multiple_of(chunk.clamp(1, rows.max(1)));
    for (index, mut part) in values.axis_chunks_iter_mut(ndarray::Axis(0), step).enumerate() {
        let read = numbers(dataset, index * step, part.nrows())?;
        part.iter_mut().zip(read).for_each(|(value, read)| *value = read);
    }
    Ok(())
}

fn read_sparse(group: &Group, values: &mut Array2<f32>) -> Result<(), Cause> {
    let mut lanes = match attribute(&group.attrs()?, "encoding-type") {
        Some("csr_matrix") => values.view_mut(),
        Some("csc_matrix") => values.view_mut().reversed_axes(),
        _ => return Err(Cause::Format("this is no matrix; name one, as in FILE.h5ad/layers/counts".into())),
    };
    let (data, indices, starts) =
        (group.dataset("data")?, group.dataset("indices")?, group.dataset("indptr")?);
    let count = length(&data, CELLS)?;
    if length(&starts, CELLS)? != lanes.nrows() + 1 || length(&indices, CELLS)? != count {
        return Err(inconsistent("the size of the sparse matrix"));
    }
    let starts = starts.read_i64()?;
    if starts.first() != Some(&0) || starts.last() != Some(&(count as i64)) || !starts.is_sorted() {
        return Err(inconsistent("indptr"));
    }
    let mut owners =
        starts.windows(2).enumerate().flat_map(|(lane, ends)| (ends[0]..ends[1]).map(move |_| lane));
    for start in (0..count).step_by(WINDOW) {
        let size = WINDOW.min(count - start);
        let entries =
            indices.read_i64_rows(start as u64, size as u64)?.into_iter().zip(numbers(&data, start, size)?);
        for ((index, value), lane) in entries.zip(&mut owners) {
            // Repeated entries add up, as in SciPy.
            *lanes.get_mut((lane, index as usize)).ok_or_else(|| inconsistent("indices"))? += value;
        }
    }
    Ok(())
}
