//! What a reader of the results should know about how they came about.

use bioexpl_report::NoteRow;

use super::entry::Entry;
use crate::Study;

pub(super) fn notes(study: &Study<'_>, entries: &[Entry]) -> Vec<NoteRow> {
    let mut notes = Vec::new();
    let mut add = |subject: &str, count, note| notes.push(NoteRow { subject: subject.into(), count, note });
    let place = |split: usize| {
        let (repeat, fold) = study.place(split);
        format!("repeat {repeat} fold {fold}")
    };
    for (metric, sampled) in &entries[study.primary].metrics {
        let undefined: Vec<usize> =
            (0..sampled.folds.len()).filter(|&split| sampled.folds[split].is_none()).collect();
        if !undefined.is_empty() {
            let named = bioexpl_report::words::listed(undefined.iter().copied().map(place));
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
