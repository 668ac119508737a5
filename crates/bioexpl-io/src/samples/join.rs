//! Matches the samples of one file with the rows of another.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Barcode, loose_key};
use crate::names::unambiguous;
use crate::notes::Log;

/// The samples that others are joined to. Their names are distinct.
pub(crate) struct Roster<'a> {
    names: &'a [String],
    /// Whether a TCGA patient is represented by one tumour. Otherwise every tissue counts on its own.
    one_per_patient: bool,
    patients: HashMap<String, Vec<(Barcode, usize)>>,
}

impl<'a> Roster<'a> {
    pub fn new(names: &'a [String], one_per_patient: bool) -> Self {
        let mut patients = HashMap::<String, Vec<(Barcode, usize)>>::new();
        for (entry, name) in names.iter().enumerate() {
            if let Some(barcode) = Barcode::parse(name) {
                patients.entry(barcode.patient.clone()).or_default().push((barcode, entry));
            }
        }
        Self { names, one_per_patient, patients }
    }

    /// Each sample's entry: by exact name, by TCGA barcode, or by a rewritten name that only one could have.
    pub fn find_all(&self, samples: &[String]) -> Vec<Option<usize>> {
        let exact: HashMap<&String, usize> = self.names.iter().zip(0..).collect();
        let loose = unambiguous(self.names.iter().map(|name| loose_key(name)).zip(0..));
        let own_loose = unambiguous(samples.iter().map(|name| loose_key(name)).zip(0..));
        let inexact = |name: &String| match Barcode::parse(name) {
            Some(barcode) => self.closest(name, &barcode),
            None => loose.get(own_loose.get_key_value(&loose_key(name))?.0).copied(),
        };
        samples.iter().map(|name| exact.get(name).copied().or_else(|| inexact(name))).collect()
    }

    /// Among one patient's entries: that of the same aliquot, else the same tissue, else the first tumour.
    fn closest(&self, name: &str, barcode: &Barcode) -> Option<usize> {
        let name = loose_key(name);
        let usable = self.patients.get(&barcode.patient)?.iter().filter(|(other, _)| {
            self.one_per_patient
                || other.tissue == barcode.tissue
                || other.tissue.and(barcode.tissue).is_none()
        });
        let closest = usable.min_by_key(|(other, entry)| {
            let written = &self.names[*entry];
            (!name.starts_with(&loose_key(written)), other.tissue != barcode.tissue, other.tissue, written)
        });
        closest.map(|(_, entry)| *entry)
    }
}

/// A sample that was found on the roster.
pub(crate) struct Joined {
    /// The name in the cohort: the patient's for a TCGA tumour, and else the roster's.
    pub name: String,
    /// Its position among the file's samples.
    pub sample: usize,
    /// Its position on the roster.
    pub entry: usize,
}

/// The samples that are on the roster, sorted by name. The rest are noted under `file`.
pub(crate) fn join(samples: &[String], roster: &Roster<'_>, file: &str, log: &mut Log) -> Vec<Joined> {
    let (mut normal, mut unmatched, mut rewritten) = (Vec::new(), Vec::new(), Vec::new());
    let mut found = BTreeMap::<String, Vec<(Option<u8>, &String, usize, usize)>>::new();
    for (sample, (name, entry)) in samples.iter().zip(roster.find_all(samples)).enumerate() {
        let barcode = Barcode::parse(name);
        if roster.one_per_patient && barcode.as_ref().is_some_and(Barcode::is_normal) {
            normal.push(name);
            continue;
        }
        let Some(entry) = entry else {
            unmatched.push(name);
            continue;
        };
        if barcode.is_none() && *name != roster.names[entry] {
            rewritten.push(format!("{name} as {}", roster.names[entry]));
        }
        let tissue = barcode.as_ref().and_then(|barcode| barcode.tissue);
        let joined = match barcode {
            Some(barcode) if roster.one_per_patient => barcode.patient,
            _ => roster.names[entry].clone(),
        };
        found.entry(joined).or_default().push((tissue, name, sample, entry));
    }

    let mut repeats = Vec::new();
    let mut joined = Vec::new();
    for (name, mut aliquots) in found {
        aliquots.sort_unstable();
        repeats.extend(aliquots[1..].iter().map(|aliquot| aliquot.1));
        joined.push(Joined { name, sample: aliquots[0].2, entry: aliquots[0].3 });
    }
    let kept: HashSet<&String> = joined.iter().map(|joined| &joined.name).collect();
    let mut lost: Vec<String> =
        normal.iter().filter_map(|name| Some(Barcode::parse(name)?.patient)).collect();
    lost.sort_unstable();
    lost.dedup();
    lost.retain(|patient| roster.patients.contains_key(patient) && !kept.contains(patient));
    log.named(file, &normal, "samples of normal tissue dropped");
    log.named(file, &repeats, "repeated samples of a patient dropped, for the lowest sample type and vial");
    log.named(file, &lost, "patients with only normal tissue");
    log.named(file, &unmatched, "samples without a usable row in the outcome table dropped");
    if !rewritten.is_empty() {
        let names = crate::notes::first_of(&rewritten, 3);
        log.decided(file, format!("sample names matched despite case, punctuation or padding: {names}"));
    }
    joined
}
