//! Joins features, outcome and gene lists into a cohort.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use bioexpl_data::{Cohort, GeneList, Outcome};

use crate::align::align;
use crate::blocks;
use crate::clinical::{self, Clinical, id_columns};
use crate::draft::{Context, Draft};
use crate::error::{At, Cause, Result};
use crate::features::{Identity, Selection};
use crate::formats;
use crate::genes::match_lists;
use crate::groups::groups;
use crate::notes::{Log, Note};
use crate::outcome::{Plan, Records};
use crate::request::{CohortRequest, Missing};
use crate::samples::{Barcode, Joined, join};

/// A cohort, and the account of how it was read.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The samples that have an outcome and some features. Samples and features are sorted by name.
    pub cohort: Cohort,
    /// The gene lists, spelled as the features spell them.
    pub lists: Vec<GeneList>,
    /// Everything that was dropped, merged or decided.
    pub notes: Vec<Note>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// Reads the features, the outcome and the gene lists, and joins them by name.
pub fn read_cohort(request: &CohortRequest) -> Result<Loaded> {
    let log = &mut Log::default();
    let sources = blocks::sources(&request.features)?;
    let outcome_source = clinical::outcome_source(&request.outcome, &sources[0].1)?;
    let mut table = clinical::read_table(&outcome_source, &request.outcome, log)?;
    let plan = Plan::new(&table, &request.outcome, log)?;
    let reserved = plan.reserved(&table, &request.outcome);
    let identity = Identity::read(&request.features, log)?;
    let mut selection = Selection::new(&request.features, log)?;

    let mut ids = id_columns(&table, &plan.outcome_columns());
    let mut spare =
        Vec::from_iter((0..table.header.len()).filter(|column| !plan.outcome_columns().contains(column)));
    let mut drafts = Vec::new();
    let shares_file: Vec<bool> = sources.iter().map(|(_, source)| source.same_as(&outcome_source)).collect();
    for ((name, source), &shares_file) in sources.into_iter().zip(&shares_file) {
        let (features, owners) = formats::requested(&request.features, &source, &name, log)?;
        let (data, id) = align(features, shares_file, &mut table, &ids, &spare, log)?;
        (ids, spare) = (vec![id], vec![id]);
        let context = Context { identity: &identity, known: None, reserved: &reserved, owners };
        drafts.push(Draft::new(name, data, &context, &mut selection, log)?);
    }
    selection.check_used()?;

    let records = Records::new(&table, &plan, ids[0], &request.outcome, log)?;
    let roster = records.roster();
    let mut entry_of = HashMap::new();
    for (draft, shares_file) in drafts.iter_mut().zip(shares_file) {
        let mut entries = Vec::new();
        let names = draft.data.sample_names();
        for Joined { name, sample, entry } in join(&names, &roster, &draft.data.file, log) {
            entry_of.entry(name.clone()).or_insert(entry);
            entries.push((entry, draft.data.samples[sample].1));
            draft.rows.insert(name, draft.data.samples[sample].1);
        }
        if draft.rows.is_empty() {
            let file = &draft.data.file;
            let reasons = log.notes.iter().filter(|note| note.subject == *file && note.count.is_some());
            let reasons: Vec<String> = reasons.map(|note| note.note.clone()).collect();
            return Err(Cause::Format(format!("no sample is left ({})", reasons.join("; "))).at(file));
        }
        if request.outcome.group.is_none() {
            draft.find_patients(&records, &entries, log);
        }
        draft.drop_recodings(&records, &entries, shares_file, log);
        draft.drop_missing(&request.features, log)?;
    }
    let (samples, blocks, patients) = blocks::finish(drafts, request.features.missing, log)?;
    let entries: Vec<usize> = samples.iter().map(|name| entry_of[name]).collect();
    note_unused(&records.names, &samples, &entries, &table.file, log);

    let outcome = records.outcome(&entries, log)?;
    check_varies(&outcome).at(&table.file)?;
    let rows: Vec<usize> = entries.iter().map(|&entry| records.rows[entry]).collect();
    let other = Clinical::read(&request.outcome, &samples, &table.file, log)?;
    let covariates = clinical::covariates((&table, &plan), &rows, other.as_ref(), &request.outcome, log)?;
    let groups = groups((&table, &plan), (&samples, &rows), other.as_ref(), patients, &request.outcome, log)?;
    let fixed_test = records.fixed_test(&entries, groups.as_deref())?;
    let assemble = || {
        let mut cohort = Cohort::new(samples, blocks, outcome)?
            .with_time_unit(plan.time_unit)
            .with_endpoint(plan.endpoint(&table))
            .with_missing_as_zero(request.features.missing == Missing::Zero);
        if let Some(groups) = groups {
            cohort = cohort.with_groups(groups)?;
        }
        if let Some(is_test) = fixed_test {
            cohort = cohort.with_fixed_test(is_test)?;
        }
        cohort.with_covariates(covariates)
    };
    let cohort = assemble().at(&table.file)?;
    let lists =
        match_lists(&request.genes, &cohort.features().collect::<Vec<_>>(), identity.table.as_ref(), log)?;
    let Log { notes, files, .. } = std::mem::take(log);
    Ok(Loaded { cohort, lists, notes, files })
}

/// Notes the outcome rows that found no features. Further rows of a patient who is in the cohort are no loss.
pub(crate) fn note_unused(
    names: &[String],
    samples: &[String],
    entries: &[usize],
    file: &str,
    log: &mut Log,
) {
    let (used, samples): (HashSet<&usize>, HashSet<&String>) =
        (entries.iter().collect(), samples.iter().collect());
    let unused = names.iter().enumerate().filter(|(entry, _)| !used.contains(entry)).map(|(_, name)| name);
    let (repeats, lost): (Vec<&String>, Vec<&String>) = unused
        .partition(|name| Barcode::parse(name).is_some_and(|barcode| samples.contains(&barcode.patient)));
    log.named(file, &repeats, "further rows of a patient dropped");
    log.named(file, &lost, "rows without a usable sample in the other files dropped");
}

fn check_varies(outcome: &Outcome) -> Result<(), Cause> {
    match outcome {
        Outcome::Survival(survival) if survival.event_count() == 0 => Err(Cause::NoEvents(survival.len())),
        Outcome::Classes(classes) if classes.names().len() == 1 => {
            Err(Cause::ConstantOutcome(classes.names()[0].clone()))
        }
        Outcome::Continuous(values) if values.iter().all(|&value| value == values[0]) => {
            Err(Cause::ConstantOutcome(values[0].to_string()))
        }
        _ => Ok(()),
    }
}
