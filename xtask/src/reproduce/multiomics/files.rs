//! The altered inputs of the experiments.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::read_to_string;
use std::path::Path;

use anyhow::{Context, Result};
use bioexpl_report::read_table;
use flate2::read::MultiGzDecoder;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// Of ten patients of a class, this many are tested where a cohort has no split of its own.
const TESTED_IN_TEN: usize = 3;
/// When labels are scarce, one training patient in this many keeps one.
pub const LABELLED_ONE_IN: usize = 5;
/// How often an informative soft label is made to favour the true class; otherwise it favours any at random.
pub const FAITHFUL: f64 = 0.7;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Labelled {
    pub sample: String,
    pub label: String,
    #[serde(default)]
    pub split: String,
}

impl Labelled {
    pub fn is_test(&self) -> bool {
        self.split == "test"
    }
}

/// Each row's place within its class and side, in a random order.
fn places(rows: &[Labelled], seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let (mut counts, mut places) = (BTreeMap::<_, usize>::new(), vec![0; rows.len()]);
    for row in order {
        let count = counts.entry((&rows[row].label, &rows[row].split)).or_default();
        (places[row], *count) = (*count, *count + 1);
    }
    places
}

/// The labels with their own split, or else with one drawn within each class.
pub fn split_labels(path: &Path, seed: u64) -> Result<Vec<Labelled>> {
    let mut rows: Vec<Labelled> = read_table(path)?;
    for (place, row) in places(&rows, seed).into_iter().zip(&mut rows).filter(|(_, row)| row.split.is_empty())
    {
        row.split = if place % 10 < 10 - TESTED_IN_TEN { "train" } else { "test" }.into();
    }
    Ok(rows)
}

/// The test rows, and a few training rows of each class. The others then have features but no outcome.
pub fn scarce(rows: &[Labelled], seed: u64) -> Vec<Labelled> {
    let kept = rows
        .iter()
        .zip(places(rows, seed))
        .filter(|(row, place)| row.is_test() || place % LABELLED_ONE_IN == 0);
    kept.map(|(row, _)| row.clone()).collect()
}

/// A table of soft labels for the training rows, which favour the true class by design in a share `faithful`.
pub fn soft_labels(rows: &[Labelled], faithful: f64, seed: u64) -> String {
    let classes = Vec::from_iter(rows.iter().map(|row| row.label.as_str()).collect::<BTreeSet<_>>());
    let (mut table, mut rng) = (format!("sample\t{}\n", classes.join("\t")), ChaCha8Rng::seed_from_u64(seed));
    for row in rows.iter().filter(|row| !row.is_test()) {
        let any = classes[rng.random_range(0..classes.len())];
        let favoured = if rng.random_bool(faithful) { &row.label } else { any };
        let share = |&class: &&str| {
            (1.0 - FAITHFUL) / classes.len() as f64 + if class == favoured { FAITHFUL } else { 0.0 }
        };
        table += &format!(
            "{}\t{}\n",
            row.sample,
            classes.iter().map(|class| format!("{:.4}", share(class))).collect::<Vec<_>>().join("\t")
        );
    }
    table
}

pub fn read_text(path: &Path) -> Result<String> {
    let is_packed = path.extension().is_some_and(|extension| extension == "gz");
    let read =
        |file| if is_packed { read_to_string(MultiGzDecoder::new(file)) } else { read_to_string(file) };
    File::open(path).and_then(read).with_context(|| format!("cannot read {}", path.display()))
}

/// The `tested` rows of a table with a share of its values masked; `None` if it has none of those rows.
///
/// With one seed, a larger share masks the same values and more.
pub fn masked(table: &str, tested: &BTreeSet<&str>, share: f64, seed: u64) -> Option<String> {
    let (mut lines, mut rng) = (table.lines(), ChaCha8Rng::seed_from_u64(seed));
    let mut kept = vec![lines.next()?.to_owned()];
    for (sample, values) in
        lines.filter_map(|line| line.split_once('\t')).filter(|row| tested.contains(row.0))
    {
        let cells = values.split('\t').map(|cell| if rng.random::<f64>() < share { "NA" } else { cell });
        kept.push([sample].into_iter().chain(cells).collect::<Vec<_>>().join("\t"));
    }
    (kept.len() > 1).then(|| kept.join("\n") + "\n")
}

/// The same pathways and network, with the genes' names permuted in both.
pub fn shuffled(pathways: &str, network: &str, seed: u64) -> [String; 2] {
    let genes: BTreeSet<&str> = pathways.lines().flat_map(|line| line.split('\t').skip(2)).collect();
    let mut others = Vec::from_iter(genes.iter().copied());
    others.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let names: BTreeMap<&str, &str> = genes.into_iter().zip(others).collect();
    [pathways, network].map(|text| {
        let rename = |line: &str| {
            line.split('\t').map(|cell| *names.get(cell).unwrap_or(&cell)).collect::<Vec<_>>().join("\t")
        };
        text.lines().map(|line| rename(line) + "\n").collect()
    })
}
