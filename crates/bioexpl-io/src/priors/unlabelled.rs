//! Samples that train BioGraphAI without an outcome.

use std::collections::HashSet;

use bioexpl_data::{Block, Cohort, Unlabelled};
use ndarray::Axis;

use crate::clinical::levels_of;
use crate::error::{At, Result};
use crate::names::PATIENT;
use crate::notes::Log;
use crate::samples::{Barcode, Roster, loose_key};
use crate::text::{Table, cell};
use crate::{CohortRequest, blocks};

/// The samples that have features and no outcome. Any that could share a patient with a tested sample is left out.
pub(super) fn without_outcome(
    request: &CohortRequest,
    cohort: &Cohort,
    tables: &[Table],
    log: &mut Log,
) -> Result<Unlabelled> {
    let (all, mut groupings) =
        blocks::read_with_patients(&request.features, &Vec::from_iter(cohort.features().cloned()))?;
    let entries = Roster::new(cohort.samples(), true).find_all(&all.samples);
    let keys: HashSet<String> = cohort.samples().iter().map(|name| loose_key(name)).collect();
    let is_new = |&row: &usize| {
        let name = &all.samples[row];
        let is_normal = Barcode::parse(name).is_some_and(|barcode| barcode.is_normal());
        entries[row].is_none() && !is_normal && !keys.contains(&loose_key(name))
    };
    let mut rows: Vec<usize> = (0..all.samples.len()).filter(is_new).collect();
    // Where no name is the cohort's, the rows are its own under other names.
    if rows.is_empty() || rows.len() == all.samples.len() {
        return Ok(Unlabelled::default());
    }
    let candidates = rows.len();
    if let Some(name) = &request.outcome.split {
        let sides = levels_of(&tables[0], tables[0].named(name, "--split")?, &all.samples)?;
        rows.retain(|&row| {
            sides.get(&all.samples[row]).is_none_or(|side| !cell::key(side).starts_with("test"))
        });
    }
    let mut taken = HashSet::new();
    for table in tables {
        let group = request.outcome.group.as_ref().and_then(|name| table.named(name, "--group").ok());
        for column in group.into_iter().chain(table.find(PATIENT)) {
            taken.extend(
                levels_of(table, column, cohort.samples())?.values().map(|name| cell::level_key(name)),
            );
            let mut groups = levels_of(table, column, &all.samples)?;
            groupings.push(all.samples.iter().map(|sample| groups.remove(sample)).collect());
        }
    }
    let groups_of =
        |row: usize| groupings.iter().filter_map(move |names| names[row].as_deref().map(cell::level_key));
    taken.extend((0..all.samples.len()).filter(|&row| entries[row].is_some()).flat_map(groups_of));
    rows.retain(|&row| groups_of(row).all(|group| !taken.contains(&group)));
    let why =
        "samples without an outcome left out, as test rows or as sharing a group with a labelled sample";
    log.counted("samples", candidates - rows.len(), why);
    if !rows.is_empty() {
        log.decided(
            "samples",
            format!("BioGraphAI trains on {} of the dropped samples, as unlabelled", rows.len()),
        );
    }
    let select = |block: &Block| {
        Block::new(block.name(), block.features().to_vec(), block.values().select(Axis(0), &rows))
            .at(block.name())
    };
    Ok(Unlabelled {
        blocks: all.blocks.iter().map(select).collect::<Result<_>>()?,
        samples: rows.iter().map(|&row| all.samples[row].clone()).collect(),
    })
}
