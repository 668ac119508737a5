//! The Genomic Data Commons' files of one sample each, named by its sample sheet.

use std::collections::{BTreeMap, HashMap, HashSet};

use ndarray::Array2;

use super::{bundle, rows};
use crate::error::{At, Cause, Result};
use crate::features::{Label, Measurements, Renaming};
use crate::genes::is_gene_id;
use crate::limits::{FEATURES, TEXT_BYTES, filled};
use crate::names;
use crate::notes::{Log, excerpt};
use crate::source::Source;
use crate::text::cell::{is_missing_number, key};
use crate::text::number::{self, Style};
use crate::text::{Record, Rows, Table};

/// The endings of per-sample files, each of which is one kind of measurement.
const ENDINGS: [&str; 6] = [
    "star_gene_counts.tsv",
    "htseq.counts",
    "fpkm.txt",
    "fpkm-uq.txt",
    "mirnas.quantification.txt",
    "level3betas.txt",
];

fn kind(file: &Source) -> Option<&'static str> {
    ENDINGS.into_iter().find(|ending| file.name().trim_end_matches(".gz").ends_with(ending))
}

/// Whether the first row is that of STAR's or the miRNA pipeline's counts, or a gene or CpG and its value.
pub(super) fn is_sample_file(first: &[String]) -> bool {
    match first {
        [id, value] => {
            (id.starts_with("ENS") && is_gene_id(id) || id.starts_with("cg"))
                && (number::is_number(value) || value == "NA")
        }
        _ => {
            first.iter().take(5).any(|name| name == "unstranded" || name == "reads_per_million_miRNA_mapped")
        }
    }
}

/// One sample's values, in the file's order.
struct Sample {
    ids: Vec<String>,
    symbols: Option<Vec<String>>,
    values: Vec<f32>,
    /// What the values are.
    column: String,
}

impl Sample {
    fn read(mut rows: Rows, block: &str, with_symbols: bool) -> Result<Self> {
        if rows.header.len() == 2 {
            rows.without_header();
        }
        let block = key(block);
        let wanted = format!("{block} {block}unstranded unstranded readcount 2");
        let Some(column) = names::find(&rows.header, &wanted).filter(|&column| column > 0) else {
            return Err(Cause::Format("this is not a GDC file of one sample's values".into()).at(rows.file()));
        };
        let symbol = names::find(&rows.header, "genename").filter(|_| with_symbols);
        let name = if rows.header.len() == 2 {
            "the second column".into()
        } else {
            format!("{:?}", rows.header[column])
        };
        let (mut ids, mut symbols, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (mut record, mut bytes) = (Record::default(), 0);
        while rows.next(&mut record)? {
            bytes += record.bytes.len();
            FEATURES.check(ids.len() + 1).and(TEXT_BYTES.check(bytes)).at(rows.file())?;
            let text = record.cell(column);
            values.push(match Style::PLAIN.parse(&text).map(|value| value as f32) {
                Some(value) if value.is_finite() => value,
                _ if is_missing_number(&text) => f32::NAN,
                _ => {
                    return Err(number::refusal(&text).at_cell(
                        rows.file(),
                        record.line,
                        &rows.header[column],
                    ));
                }
            });
            ids.push(record.cell(0).into_owned());
            symbols.extend(symbol.map(|symbol| record.cell(symbol).into_owned()));
        }
        Ok(Self { ids, symbols: symbol.map(|_| symbols), values, column: name })
    }

    /// The measurements of samples that have this one's features.
    fn measurements(
        self,
        file: &Source,
        samples: Vec<String>,
        values: Array2<f32>,
        log: &mut Log,
    ) -> Measurements {
        log.decided(file, format!("GDC files of one sample each, with values from {}", self.column));
        let label = |(row, id): (usize, &String)| match &self.symbols {
            Some(symbols) => Label::gene(symbols[row].clone(), id.clone()),
            None => Label::new(id.clone()),
        };
        let mut data =
            Measurements::new(file, samples, self.ids.iter().enumerate().map(label).collect(), values);
        let mut is_copy = self.ids.iter().map(|id| id.ends_with("_PAR_Y"));
        data.columns.retain(|_| is_copy.next() == Some(false));
        log.counted(
            file,
            self.ids.len() - data.columns.len(),
            "copies of X genes on the Y chromosome dropped",
        );
        data
    }
}

/// What the sample sheet says of a file.
struct Entry {
    sample: String,
    case: String,
    is_normal: bool,
}

/// The entries of every sample sheet among the files, by the name of the file that each describes.
fn sheets(files: &[Source], log: &mut Log) -> Result<HashMap<String, Entry>> {
    let mut entries = HashMap::new();
    for sheet in files.iter().filter(|file| key(&file.name()).contains("samplesheet")) {
        let table = Table::read(rows(sheet, log)?, |_, _| true)?;
        let (Some(file), Some(sample)) = (table.find("filename"), table.find("sampleid")) else {
            let message =
                "a GDC sample sheet needs the columns `File Name` and `Sample ID`; download it again";
            return Err(Cause::Format(message.into()).at(sheet));
        };
        let (case, tissue) = (table.find("caseid").unwrap_or(sample), table.find("sampletype tissuetype"));
        for row in 0..table.lines.len() {
            // Pooled samples are listed with commas.
            let cell = |column: usize| table.columns[column][row].split(',').next().unwrap_or("").to_owned();
            let is_normal = tissue.is_some_and(|column| key(&cell(column)).contains("normal"));
            let name = cell(file).to_lowercase().trim_end_matches(".gz").to_owned();
            entries.insert(name, Entry { sample: cell(sample), case: cell(case), is_normal });
        }
    }
    Ok(entries)
}

/// One file on its own, as a sample named after it.
pub(super) fn single(source: &Source, rows: Rows, block: &str, log: &mut Log) -> Result<Measurements> {
    let sample = Sample::read(rows, block, true)?;
    let values = ndarray::Array1::from(sample.values.clone()).insert_axis(ndarray::Axis(0));
    let name = source.file_name().split('.').next().unwrap_or_default().to_owned();
    Ok(sample.measurements(source, vec![name], values, log))
}

pub(super) fn folder(
    source: &Source,
    members: &[Source],
    block: &str,
    log: &mut Log,
) -> Result<Measurements> {
    let refuse = |message: &str| Err(Cause::Format(message.into()).at(source));
    let files: Vec<&Source> = members.iter().filter(|file| kind(file).is_some()).collect();
    if files.is_empty() {
        return Err(bundle::choose_one(source, members));
    }
    if !source.path.is_dir() {
        return refuse("unpack this GDC download into a folder, and put its sample sheet there");
    }
    let mut entries = sheets(members, log)?;
    if entries.is_empty() {
        entries = sheets(&bundle::folder(&source.path.join(".."), 0).unwrap_or_default(), log)?;
    }
    if entries.is_empty() {
        return refuse(
            "the sample sheet that names these GDC files is missing; download it from the cart, and put \
             gdc_sample_sheet.tsv in this folder",
        );
    }
    let (mut samples, mut unlisted, mut repeats) = (BTreeMap::new(), Vec::new(), Vec::new());
    for file in files {
        match entries.remove(file.name().trim_end_matches(".gz")) {
            None => unlisted.push(file.file_name()),
            Some(entry) if samples.contains_key(&entry.sample) => repeats.push(file.file_name()),
            Some(entry) => _ = samples.insert(entry.sample.clone(), (file, entry)),
        }
    }
    log.named(source, &unlisted, "files that are not on the sample sheet left out");
    log.named(source, &repeats, "further files of a sample left out");
    log.named(source, &entries.keys().collect::<Vec<_>>(), "files on the sample sheet that were not read");
    let mut kinds: Vec<&str> = samples.values().filter_map(|(file, _)| kind(file)).collect();
    kinds.extend(repeats.iter().filter_map(|name| kind(&Source { path: name.into(), part: None })));
    if let Some(other) = kinds.iter().find(|kind| **kind != kinds[0]) {
        return refuse(&format!(
            "there are both {} and {other} files; give each kind its own folder",
            kinds[0]
        ));
    }
    if samples.is_empty() {
        return refuse("the sample sheet names none of these files; download both from the same cart");
    }

    let files: Vec<&Source> = samples.values().map(|(file, _)| *file).collect();
    let (first, values) = stack(&files, block, log)?;
    let mut data = first.measurements(source, samples.keys().cloned().collect(), values, log);
    let mut cases = HashSet::new();
    let tumours =
        samples.values().zip(0..).filter(|((_, entry), _)| !entry.is_normal && cases.insert(&entry.case));
    data.renaming = Some(Renaming {
        samples: tumours.map(|((_, entry), row)| (entry.case.clone(), row)).collect(),
        note: "each case stands for its first tumour sample",
    });
    Ok(data)
}

/// The first of the files, and a row for each of them, with its features in the first one's order.
fn stack(files: &[&Source], block: &str, log: &mut Log) -> Result<(Sample, Array2<f32>)> {
    let first = Sample::read(rows(files[0], log)?, block, true)?;
    let slots: HashMap<&String, usize> = first.ids.iter().zip(0..).collect();
    let mut values = filled(files.len(), first.ids.len(), f32::NAN).at(files[0])?;
    for (file, mut row) in files.iter().zip(values.rows_mut()) {
        let sample = Sample::read(rows(file, log)?, block, false)?;
        let differs = |what: String| {
            let message = format!(
                "its features differ from those of {} ({what}); download both again from one GDC release",
                files[0].file_name()
            );
            Cause::Format(message).at(file)
        };
        if sample.ids.len() != first.ids.len() {
            return Err(differs(format!("{} against {}", sample.ids.len(), first.ids.len())));
        }
        for (position, (id, value)) in sample.ids.iter().zip(sample.values).enumerate() {
            let slot = if *id == first.ids[position] { Some(position) } else { slots.get(id).copied() };
            row[slot.ok_or_else(|| differs(excerpt(id)))?] = value;
        }
    }
    Ok((first, values))
}

/// The cart's clinical table, if it was unpacked beside the samples.
pub(super) fn clinical_file<'a>(source: &Source, members: &'a [Source]) -> Result<&'a Source> {
    let found = members.iter().find(|file| file.name().trim_end_matches(".gz") == "clinical.tsv");
    found.ok_or_else(|| Cause::NoOutcomeFile("data_clinical_patient.txt or clinical.tsv").at(source))
}

/// Newer clinical tables prefix each column with its entity, as in `demographic.vital_status`.
pub(super) fn shorten_clinical_names(header: &mut [String]) {
    if header.iter().any(|name| name == "cases.submitter_id") {
        for name in header {
            *name = match name.split_once('.') {
                Some(("cases", "submitter_id")) => "case_submitter_id".into(),
                Some((_, field)) if !field.ends_with("_id") => field.into(),
                _ => continue,
            };
        }
    }
}
