//! cBioPortal studies: which file holds what, and patients joined with their samples.

use std::collections::{HashMap, HashSet};

use super::{Owners, rows, siblings};
use crate::error::{Cause, Result};
use crate::notes::{Log, first_of};
use crate::source::Source;
use crate::text::Table;
use crate::text::cell::{is_missing, is_one_of, key};

/// For each kind of data, in order of preference: what a block may be called, and the words in its file's name.
const KINDS: [(&str, &str); 6] = [
    ("mrna rna rnaseq expression", "mrna rna expression"),
    ("protein proteins rppa", "rppa protein"),
    ("mirna microrna", "mirna microrna"),
    ("cna cnv copynumber", "cna"),
    ("methylation", "methylation"),
    ("mutation mutations maf", "mutations"),
];
/// Words in the names of files that hold no table of features.
const OTHER_FILES: &str = "clinical timeline seg sv fusions panel resource gistic mutsig supp";

fn has_word(file: &Source, words: &str) -> bool {
    file.name().split(['_', '.', '-']).any(|word| is_one_of(word, words))
}

pub(super) fn is_study(members: &[Source]) -> bool {
    members.iter().any(|file| file.name().starts_with("data_") || file.name().starts_with("meta_study"))
}

pub(super) fn is_patient_file(file: &Source) -> bool {
    file.name().starts_with("data_") && has_word(file, "patient patients") && is_clinical(file)
}

fn is_sample_file(file: &Source) -> bool {
    is_clinical(file) && has_word(file, "sample samples")
}

fn is_clinical(file: &Source) -> bool {
    file.name().starts_with("data_") && has_word(file, "clinical") && !has_word(file, "supp")
}

fn is_profile(source: &Source) -> bool {
    source.name().starts_with("data_") && !source.path.is_dir() && !is_clinical(source)
}

/// Each sample's patient, if the file is one of a study's. `members` are the study's, where they are known.
pub(super) fn patients(source: &Source, members: Option<&[Source]>, log: &mut Log) -> Result<Owners> {
    let beside = if members.is_none() && is_profile(source) { siblings(source)? } else { Vec::new() };
    let Some(file) = members.unwrap_or(&beside).iter().find(|file| is_sample_file(file)) else {
        return Ok(Owners::new());
    };
    let table = Table::read(rows(file, log)?, |_, _| true)?;
    let columns = table.find("sampleid").zip(table.find("patientid"));
    let pairs = columns
        .iter()
        .flat_map(|&(sample, patient)| table.columns[sample].iter().zip(&table.columns[patient]));
    Ok(pairs
        .filter(|(_, patient)| !is_missing(patient))
        .map(|(sample, patient)| (sample.clone(), patient.clone()))
        .collect())
}

/// Where a file's outcome is: in the study's table of patients if the file belongs to one, or else in itself.
pub(crate) fn outcome_beside(source: &Source) -> Result<Source> {
    let siblings = if is_profile(source) { siblings(source)? } else { Vec::new() };
    Ok(siblings.into_iter().find(is_patient_file).unwrap_or_else(|| source.clone()))
}

/// The file that the block's name asks for, or else the study's expression, or its next most usual data.
pub(super) fn profile<'a>(
    study: &Source,
    members: &'a [Source],
    block: &str,
    log: &mut Log,
) -> Result<&'a Source> {
    let profiles = members.iter().filter(|file| file.name().starts_with("data_"));
    let mut profiles: Vec<&Source> = profiles.filter(|file| !has_word(file, OTHER_FILES)).collect();
    let kind_of = |file: &Source| match has_word(file, KINDS[2].1) {
        true => Some(2),
        false => KINDS.iter().position(|(_, words)| has_word(file, words)),
    };
    // Z-scores were scaled over the whole study, test rows included, so measured values come first.
    profiles.sort_by_key(|file| {
        let derived = (has_word(file, "normal normals"), file.name().contains("zscore"));
        (kind_of(file).unwrap_or(KINDS.len()), derived, !has_word(file, "seq"), file.name().len())
    });
    let names = first_of(profiles.iter().map(|file| file.file_name()), 20);
    let by_file = profiles.iter().find(|file| key(&file.stem()) == key(&format!("data{block}")));
    let chosen = match (by_file, KINDS.iter().position(|(names, _)| is_one_of(&key(block), names))) {
        (Some(file), _) => Some(file),
        (None, Some(kind)) => profiles.iter().find(|file| kind_of(file) == Some(kind)),
        (None, None) => profiles.first(),
    };
    let Some(chosen) = chosen else {
        let message = match profiles[..] {
            [] => "the study has no molecular data, such as data_mrna_seq_v2_rsem.txt; download the whole \
                   study, or give this as --outcome"
                .into(),
            _ => format!("the study has no {block} data; it has {names}"),
        };
        return Err(Cause::Format(message).at(study));
    };
    let others =
        if profiles.len() > 1 { format!("; {study}/FILE picks one of {names}") } else { String::new() };
    log.decided(study, format!("a cBioPortal study, with features from {}{others}", chosen.file_name()));
    Ok(chosen)
}

/// The study's clinical data, with a row for each sample.
pub(super) fn clinical(study: &Source, members: &[Source], log: &mut Log) -> Result<Table> {
    let patients = members.iter().find(|file| is_patient_file(file));
    let Some(file) = patients.or_else(|| members.iter().find(|file| is_clinical(file))) else {
        return Err(Cause::NoOutcomeFile("data_clinical_patient.txt").at(study));
    };
    let table = Table::read(rows(file, log)?, |_, _| true)?;
    if patients.is_some() { with_samples(table, members, log) } else { Ok(table) }
}

/// Repeats each patient's row for each of their samples, since measurements are named by sample.
pub(super) fn with_samples(patients: Table, members: &[Source], log: &mut Log) -> Result<Table> {
    let Some(file) = members.iter().find(|file| is_sample_file(file)) else { return Ok(patients) };
    let samples = Table::read(rows(file, log)?, |_, _| true)?;
    let (Some(patient), Some(owner), Some(sample), None) = (
        patients.find("patientid"),
        samples.find("patientid"),
        samples.find("sampleid"),
        patients.find("sampleid"),
    ) else {
        return Ok(patients);
    };
    let mut owned = HashMap::<&String, Vec<usize>>::new();
    for (row, name) in samples.columns[owner].iter().enumerate() {
        owned.entry(name).or_default().push(row);
    }
    let mut pairs = Vec::new();
    for (row, name) in patients.columns[patient].iter().enumerate() {
        match owned.remove(name) {
            Some(samples) => pairs.extend(samples.into_iter().map(|sample| (row, Some(sample)))),
            None => pairs.push((row, None)),
        }
    }
    let mut table = Table {
        columns: (patients.columns.iter())
            .map(|cells| pairs.iter().map(|&(row, _)| cells[row].clone()).collect())
            .collect(),
        lines: pairs.iter().map(|&(row, _)| patients.lines[row]).collect(),
        ..patients.clone()
    };
    let taken: HashSet<String> = patients.header.iter().map(|name| key(name)).collect();
    for (column, name) in samples.header.iter().enumerate().filter(|(_, name)| !taken.contains(&key(name))) {
        let cell = |&(row, found): &(usize, Option<usize>)| match found {
            Some(found) => samples.columns[column][found].clone(),
            None if column == sample => patients.columns[patient][row].clone(),
            None => String::new(),
        };
        table.push_column(name.clone(), pairs.iter().map(cell).collect());
    }
    log.decided(&table.file, format!("patients are joined with their samples in {}", file.file_name()));
    Ok(table)
}
