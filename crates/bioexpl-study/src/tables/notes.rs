//! What a reader of the results should know about how they came about.

use std::collections::BTreeSet;

use bioexpl_data::ComBat;
use bioexpl_report::words::{counted, listed};
use bioexpl_report::{FEWEST_DECISIVE_LISTS, NoteRow};

use super::comparisons::SIGNIFICANT;
use super::entry::Entry;
use crate::Study;
use crate::arm::Arm;
use crate::fit::explained_by_batches;

/// Batches that explain this share of the outcome take a noticeable part of its signal with them.
const NOTABLE_BATCH_SHARE: f64 = 0.15;

pub(super) fn notes(study: &Study<'_>, entries: &[Entry]) -> Vec<NoteRow> {
    let mut notes = Vec::new();
    let mut add =
        |subject: &'static str, count, note| notes.push(NoteRow { subject: subject.into(), count, note });
    let place = |split: usize| {
        let (repeat, fold) = study.place(split);
        format!("repeat {repeat} fold {fold}")
    };
    for (metric, sampled) in &entries[study.primary].metrics {
        let undefined: Vec<usize> =
            (0..sampled.folds.len()).filter(|&split| sampled.folds[split].is_none()).collect();
        if !undefined.is_empty() {
            let named = listed(undefined.iter().copied().map(place));
            let note = format!(
                "left out of the mean of {metric}, which their test samples leave undefined: {named}"
            );
            add("folds", Some(undefined.len()), note);
        }
    }
    for entry in entries {
        let constant = |column: &Vec<f64>| column.len() > 1 && column.iter().all(|&value| value == column[0]);
        let forecasts = entry.folds.iter().map(|tested| &tested.forecast);
        let collapsed = forecasts
            .filter(|forecast| constant(&forecast.values) && forecast.details.iter().all(constant))
            .count();
        if collapsed > 0 {
            let (model, strategy, _) = entry.names();
            add(
                "models",
                None,
                format!(
                    "{model}/{strategy} collapsed in {collapsed} folds: it predicted the same for every sample"
                ),
            );
        }
    }
    let primary = study.arms[study.primary];
    if !study.arms.contains(&Arm::baseline(primary.model)) {
        let note = format!(
            "nothing tests {primary} against the same model without the list, so no comparison is primary; add baseline to --strategies"
        );
        add("models", None, note);
    }
    let draws = study.settings.random_lists;
    if (1..FEWEST_DECISIVE_LISTS).contains(&draws) {
        let note = format!(
            "with {}, no list can be clearly better than random: p cannot reach {SIGNIFICANT}; raise --random-lists to {FEWEST_DECISIVE_LISTS} or more",
            counted(draws, "random list"),
        );
        add("models", None, note);
    }
    if !study.cohort.priors().batches.is_empty() {
        note_batches(study, &mut add);
    }
    if let Some(last) = study.settings.times.last() {
        add(
            "metrics",
            None,
            format!("Uno's C is truncated at {last}, with censoring estimated on the training samples"),
        );
    }
    if let Some(class) = &study.settings.fitting.positive {
        add("outcome", None, format!("the positive class is {class:?}; --positive changes that"));
    }
    let gap = entries.iter().flat_map(|entry| &entry.folds).map(|tested| tested.gap).fold(0.0, f64::max);
    let note = format!(
        "Integrated Gradients start from the training mean, on the standardised scale; in the worst fold they miss \
         the change in prediction by {:.1}%",
        100.0 * gap
    );
    add("genes", None, note);
    notes
}

fn note_batches(study: &Study<'_>, add: &mut impl FnMut(&'static str, Option<usize>, String)) {
    let (cohort, samples) = (study.cohort, study.cohort.samples());
    add("features", None, "ComBat corrected each table for batches, from the training samples alone".into());
    let share = explained_by_batches(cohort, &cohort.modelled_rows());
    if share >= NOTABLE_BATCH_SHARE {
        let note = format!(
            "the batches explain {:.0}% of the outcome, so ComBat removed part of its signal too",
            100.0 * share
        );
        add("models", None, note);
    }
    let batch = |row: usize| cohort.priors().batches.get(&samples[row]).map(String::as_str);
    let (mut lone, mut unseen) = (BTreeSet::new(), BTreeSet::new());
    for split in &study.splits {
        let mut trained = vec![None; samples.len()];
        split.train.iter().for_each(|&row| trained[row] = batch(row));
        lone.extend(cohort.blocks().iter().flat_map(|block| ComBat::lone_batches(block.values(), &trained)));
        let seen: BTreeSet<&str> = trained.into_iter().flatten().collect();
        let uncorrected =
            split.test.iter().filter(|&&row| batch(row).is_none_or(|batch| !seen.contains(batch)));
        unseen.extend(uncorrected.map(|&row| &samples[row]));
    }
    if !lone.is_empty() {
        add(
            "folds",
            None,
            format!("ComBat adjusted means only where a batch had one training sample: {}", listed(lone)),
        );
    }
    if !unseen.is_empty() {
        add(
            "folds",
            Some(unseen.len()),
            format!("test samples of no batch seen in training were not corrected: {}", listed(unseen)),
        );
    }
}
