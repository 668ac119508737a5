//! The first answer of every page, and the list of exclusions that ends it.

use crate::page::{Block, Finding, Section, Tone};
use crate::words::{estimate, grouped, metric_name, number};
use crate::{MetricRow, NoteRow, Observed};

/// How well `subject` predicts, set against what no model at all would score on the tested patients.
pub(crate) fn performance(subject: &str, score: Option<&MetricRow>, tested: &Observed) -> Finding {
    let question = "How well does the model predict?".into();
    let Some((score, value)) = score.and_then(|score| Some((score, score.value?))) else {
        let text = "The main metric is undefined for these patients.".into();
        return Finding { question, answer: "Unknown".into(), tone: Tone::Plain, text };
    };
    let name = metric_name(&score.metric);
    let mut text = format!(
        "On patients that it never saw, the {name} of {subject} is {}.",
        estimate(value, score.low, score.high)
    );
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

/// Everything that was excluded, merged or decided.
pub(crate) fn exclusions(notes: &[NoteRow]) -> Section {
    let row = |note: &NoteRow| {
        vec![note.subject.clone(), note.count.map(grouped).unwrap_or_default(), note.note.replace('\n', " ")]
    };
    let block = match notes {
        [] => Block::Text("Nothing was excluded or merged.".into()),
        _ => Block::table(["Subject", "Count", "Reason"], notes.iter().map(row)),
    };
    Section::new("Exclusions and notes", [block])
}
