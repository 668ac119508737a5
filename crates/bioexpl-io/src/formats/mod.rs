//! Recognises a file's format and hands it to its reader.

mod bundle;
mod cbioportal;
mod gct;
mod gdc;
mod geo;
mod h5ad;
mod memory;
mod mutations;
mod open;
mod xlsx;

pub(crate) use bundle::siblings;
pub(crate) use cbioportal::outcome_beside;
use open::{Opened, open};
#[cfg(feature = "fetch")]
pub(crate) use {bundle::expansion_limit, open::foreign_format};

use crate::error::{Cause, Result};
use crate::features::Measurements;
use crate::genes::is_gmt;
use crate::groups::patients_in;
use crate::names;
use crate::notes::Log;
use crate::request::FeatureRequest;
use crate::source::Source;
use crate::text::{Lines, Matrix, Rows, Table};

/// A file of features.
pub(crate) enum Features {
    /// A table whose orientation is still open.
    Table(Matrix),
    Oriented(Measurements),
}

/// The patient of each sample that a study names.
pub(crate) type Owners = std::collections::HashMap<String, String>;

/// The text of a file, a sheet or a member of an archive.
pub(crate) fn lines(source: &Source, log: &mut Log) -> Result<Lines> {
    match open(source, log)? {
        Opened::Text(lines) => Ok(lines),
        Opened::Hdf5 => Err(Cause::Unsupported("an HDF5 file").at(source)),
        Opened::Bundle(members) => Err(bundle::choose_one(source, &members)),
    }
}

pub(crate) fn rows(source: &Source, log: &mut Log) -> Result<Rows> {
    let mut lines = lines(source, log)?;
    if geo::is_soft(&mut lines)? { geo::table(lines) } else { Rows::new(lines, log) }
}

/// The rows of a table that should be about samples, and so must be no prior.
fn sample_rows(mut lines: Lines, log: &mut Log) -> Result<Rows> {
    let refuse = |file: &str, what| Err(Cause::Format(format!("it has no samples: it is {what}")).at(file));
    if is_gmt(&mut lines)? {
        return refuse(&lines.file, "a GMT file of gene sets, for --genes or --pathways");
    }
    let rows = Rows::new(lines, log)?;
    let start = rows.header.get(..20).unwrap_or(&rows.header);
    let has = |keys: [&str; 2]| keys.iter().all(|keys| names::find(start, keys).is_some());
    if has(["diseaseid", "directevidence"]) {
        return refuse(rows.file(), "CTD's table of genes and diseases, for `bioexpl genes --ctd`");
    }
    if has(["protein1 node1", "combinedscore"]) {
        return refuse(rows.file(), "a network from STRING, for --network");
    }
    Ok(rows)
}

/// One of a request's tables, from memory or from its file.
///
/// `block` is the name that the user gave the table. It chooses among the data of a study or a GDC folder.
pub(crate) fn requested(
    request: &FeatureRequest,
    source: &Source,
    block: &str,
    log: &mut Log,
) -> Result<(Features, Owners)> {
    if let Some((_, table)) = request.in_memory.iter().find(|(path, _)| *path == source.path) {
        return Ok((Features::Oriented(memory::features(source, table, log)?), Owners::new()));
    }
    match open(source, log)? {
        Opened::Bundle(members) if cbioportal::is_study(&members) => {
            let profile = cbioportal::profile(source, &members, block, log)?;
            let features = features(open(profile, log)?, profile, block, log)?;
            Ok((features, cbioportal::patients(source, Some(&members), log)?))
        }
        opened => Ok((features(opened, source, block, log)?, cbioportal::patients(source, None, log)?)),
    }
}

fn features(opened: Opened, source: &Source, block: &str, log: &mut Log) -> Result<Features> {
    let mut lines = match opened {
        Opened::Text(lines) => lines,
        Opened::Hdf5 => return described(h5ad::features(source, log)?, source),
        Opened::Bundle(members) => return gdc::folder(source, &members, block, log).map(Features::Oriented),
    };
    if geo::is_soft(&mut lines)? {
        return described(geo::features(lines, log)?, source);
    }
    if gct::is_gct(&mut lines)? {
        return described(gct::features(lines, log)?, source);
    }
    let rows = sample_rows(lines, log)?;
    Ok(if let Some(columns) = mutations::Columns::find(&rows.header) {
        Features::Oriented(mutations::features(source, rows, columns, log)?)
    } else if gdc::is_sample_file(&rows.header) {
        Features::Oriented(gdc::single(source, rows, block, log)?)
    } else {
        Features::Table(Matrix::read(rows)?)
    })
}

/// Adds the patients, for a format that may describe its samples beside their values.
fn described(mut data: Measurements, source: &Source) -> Result<Features> {
    let table = (!source.is_pipe()).then(|| clinical(source, &names::names_rows, &mut Log::default()).ok());
    // These formats describe the samples in the order of their values.
    if let Some(table) = table.flatten().filter(|table| table.lines.len() == data.samples.len())
        && let Some(patients) = patients_in(&table, &Vec::from_iter((0..data.samples.len()).map(Some)))
    {
        data.patients = vec![None; data.values.nrows()];
        data.samples.iter().zip(patients).for_each(|((_, row), patient)| data.patients[*row] = patient);
    }
    Ok(Features::Oriented(data))
}

/// A table with a row for each sample. It has at least the columns that `wanted` accepts.
pub(crate) fn clinical(source: &Source, wanted: &dyn Fn(&str) -> bool, log: &mut Log) -> Result<Table> {
    let mut lines = match open(source, log)? {
        Opened::Text(lines) => lines,
        Opened::Hdf5 => return h5ad::clinical(source),
        Opened::Bundle(members) if cbioportal::is_study(&members) => {
            return cbioportal::clinical(source, &members, log);
        }
        Opened::Bundle(members) => return clinical(gdc::clinical_file(source, &members)?, wanted, log),
    };
    if geo::is_soft(&mut lines)? {
        return geo::clinical(lines);
    }
    if gct::is_gct(&mut lines)? {
        return gct::clinical(lines);
    }
    let mut rows = sample_rows(lines, log)?;
    if mutations::Columns::find(&rows.header).is_some() {
        return Err(Cause::NoOutcome { columns: "of a list of mutations".into() }.at(source));
    }
    gdc::shorten_clinical_names(&mut rows.header);
    // The table may hold the features, which are too many to keep as text. Of the columns that are not wanted,
    // words may name the samples, and the first numbers may settle the decimal mark.
    let has_outcome = rows.header.iter().any(|name| wanted(name) && !names::names_rows(name));
    let has_words = if rows.header.len() <= 300 { rows.columns_with_words() } else { Vec::new() };
    let is_patients = cbioportal::is_patient_file(source);
    let table = Table::read(rows, |column, name| {
        column == 0 || wanted(name) || has_outcome && (column < 10 || has_words.get(column) == Some(&true))
    })?;
    if is_patients { cbioportal::with_samples(table, &siblings(source)?, log) } else { Ok(table) }
}
