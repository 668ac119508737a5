//! The first answer of every page, and the list of exclusions that ends it.

use std::path::Path;

use crate::page::{Block, Finding, Section, Tone};
use crate::words::{estimate, grouped, listed, metric_name, number};
use crate::{MetricRow, NoteRow, Observed};

/// How well `subject` predicts, set against what no model at all would score on the tested patients, whom
/// `patients` names.
pub(crate) fn performance(
    subject: &str,
    patients: &str,
    score: Option<&MetricRow>,
    tested: &Observed,
) -> Finding {
    let question = "How well does the model predict?".into();
    let Some((score, value)) = score.and_then(|score| Some((score, score.value?))) else {
        let text = "The main metric is undefined for these patients.".into();
        return Finding { question, answer: "Unknown".into(), tone: Tone::Plain, text };
    };
    let name = metric_name(&score.metric);
    let mut text =
        format!("On {patients}, the {name} of {subject} is {}.", estimate(value, score.low, score.high));
    let mut tone = Tone::Plain;
    if let Some((reference, rival, scale)) = reference(&score.metric, tested) {
        let gain =
            |value: f64| if lower_is_better(&score.metric) { reference - value } else { value - reference };
        let conclusion;
        (tone, conclusion) = match score.low.zip(score.high).map(|(low, high)| (gain(low), gain(high))) {
            Some((a, b)) if a.min(b) > 0.0 => (Tone::Good, format!("The model does better than {rival}.")),
            Some((a, b)) if a.max(b) < 0.0 => (Tone::Bad, format!("The model does worse than {rival}.")),
            Some(_) => (Tone::Unclear, format!("These data do not tell the model from {rival}.")),
            None => (Tone::Plain, format!("With no interval, it was not tested against {rival}.")),
        };
        text = format!("{text} {scale} {conclusion}");
    }
    let short_name = if score.metric == "mse" { "MSE" } else { &name };
    Finding { question, answer: format!("{short_name} {}", number(value)), tone, text }
}

/// The score of knowing nothing: its value, its name and a sentence that gives the scale.
fn reference(metric: &str, tested: &Observed) -> Option<(f64, &'static str, String)> {
    match (metric, tested) {
        ("c_index" | "auc", _) => {
            Some((0.5, "chance", "Chance gives 0.5 and a perfect ranking gives 1.".into()))
        }
        ("mse", Observed::Continuous(targets)) => {
            let average = vec![bioexpl_metrics::mean(targets).ok()?; targets.len()];
            let variance = bioexpl_metrics::mse(targets, &average).ok()?;
            let scale = format!("Lower is better, and guessing the average gives {}.", number(variance));
            Some((variance, "that guess", scale))
        }
        _ => None,
    }
}

/// Whether a main metric is a loss.
pub(crate) fn lower_is_better(main_metric: &str) -> bool {
    main_metric == "mse"
}

/// Everything that was excluded or merged, and then what was decided.
pub(crate) fn exclusions(notes: &[NoteRow]) -> Section {
    // A page is passed on to other people, who have no use for this machine's folders.
    let subject = |note: &NoteRow| {
        let file = Some(Path::new(&note.subject)).filter(|path| path.is_absolute()).and_then(Path::file_name);
        file.map_or(note.subject.clone(), |name| name.to_string_lossy().into())
    };
    let text = |note: &NoteRow| note.note.replace('\n', " ");
    let counts: Vec<_> =
        notes.iter().filter_map(|note| Some(vec![subject(note), grouped(note.count?), text(note)])).collect();
    let remarks: Vec<_> = notes
        .iter()
        .filter(|note| note.count.is_none())
        .map(|note| vec![subject(note), text(note)])
        .collect();
    let counts = match counts[..] {
        [] => Block::Text("No exclusion or merge was counted.".into()),
        _ => Block::table(["Subject", "Count", "Excluded or merged"], counts),
    };
    let remarks = (!remarks.is_empty()).then(|| Block::table(["Subject", "Note"], remarks));
    Section::new("Exclusions and notes", [counts].into_iter().chain(remarks))
}

/// Says which way the metrics in a table run, if some of them are losses.
pub(crate) fn metric_guide<'a>(metrics: impl IntoIterator<Item = &'a str>) -> Option<Block> {
    let mut losses: Vec<&str> = (metrics.into_iter())
        .filter_map(|metric| match metric {
            "mse" => Some("mean squared error"),
            "log_loss" => Some("log loss"),
            _ => metric.contains("brier").then_some("Brier scores"),
        })
        .collect();
    losses.dedup();
    (!losses.is_empty()).then(|| Block::Text(format!("Higher is better, except for {}.", listed(losses))))
}
