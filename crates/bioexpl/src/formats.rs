//! A cohort's parts as the files that the commands read.

use std::fmt::Display;

use anyhow::Result;
use bioexpl_data::{Block, GeneList, Outcome};
use bioexpl_report::{Cell, TableWriter};

/// `sample`, then one column for each feature.
pub fn feature_table(samples: &[String], block: &Block) -> Result<Vec<u8>> {
    let names = block.features().iter().map(|feature| feature.name.as_str());
    let mut table = TableWriter::new(Vec::new(), ["sample"].into_iter().chain(names))?;
    for (sample, values) in samples.iter().zip(block.values().rows()) {
        table.row([Cell::Text(sample)].into_iter().chain(values.iter().copied().map(Cell::Single)))?;
    }
    Ok(table.finish()?)
}

/// `sample`, then `time` and `event`, `label` or `target`.
pub fn outcome_table(samples: &[String], outcome: &Outcome) -> Result<Vec<u8>> {
    Ok(bioexpl_study::observed(outcome).table(samples)?)
}

/// One name on each line.
pub fn lines(names: impl IntoIterator<Item: Display>) -> Vec<u8> {
    names.into_iter().map(|name| format!("{name}\n")).collect::<String>().into()
}

/// A GMT file, in which every set has the same `description`.
pub fn gmt(sets: &[GeneList], description: &str) -> Vec<u8> {
    lines(sets.iter().map(|set| format!("{}\t{description}\t{}", set.name, set.genes.join("\t"))))
}
