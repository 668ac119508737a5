//! The page for a finished model's predictions on another cohort.

use std::path::Path;

use bioexpl_metrics::CalibrationBin;
use serde::{Deserialize, Serialize};

use crate::kaplan_meier::follow_up_sentence;
use crate::page::{Block, Finding, Page, Section, Tone};
use crate::patients::Patients;
use crate::performance::{exclusions, metric_guide, performance};
use crate::words::{estimate, interval, metric_heading, number};
use crate::{NoteRow, Observed, Prediction, ReportError};

/// A model's predictions for a cohort, with what happened and the resulting metrics.
#[derive(Debug, Clone, PartialEq)]
pub struct Validation {
    /// The outcome of each sample.
    pub observed: Observed,
    /// The prediction for each sample.
    pub predictions: Vec<Prediction>,
    /// Whether each sample is above the model's frozen cut-off, if that is known.
    pub high_risk: Option<Vec<bool>>,
    /// `survival_T` for each horizon T, or `probability_CLASS` for each class.
    pub detail_columns: Vec<String>,
    /// Each sample's values in those columns. It may be empty if there are no columns.
    pub details: Vec<Vec<f64>>,
    /// The metrics, with `hazard_ratio_per_sd` and `hazard_ratio_high_vs_low` for survival.
    pub metrics: Vec<MetricRow>,
    /// `days`, `months` or `years`, if known.
    pub time_unit: Option<String>,
    /// The positive class of two.
    pub positive: Option<String>,
    /// What was excluded or decided.
    pub notes: Vec<NoteRow>,
}

/// A metric with its 95% interval: a bootstrap over patients, or Wald's for a hazard ratio.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the table's columns")]
pub struct MetricRow {
    pub metric: String,
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// Writes `report.html` and `figures/*.svg` for an external validation.
pub fn write_validation(validation: &Validation, dir: impl AsRef<Path>) -> Result<(), ReportError> {
    let Validation { observed, predictions, high_risk, detail_columns, details, metrics, .. } = validation;
    observed.check_len("predictions", predictions.len())?;
    if let Some(groups) = high_risk {
        observed.check_len("risk groups", groups.len())?;
    }
    if !detail_columns.is_empty() {
        observed.check_len("rows of details", details.len())?;
    }
    let patients = Patients {
        observed: observed.clone(),
        predictions: predictions.iter().collect(),
        high_risk: high_risk.clone(),
        cut_off: "The cut-off between the groups was fixed when the model was trained.",
        detail_columns,
        details: details.iter().map(Vec::as_slice).collect(),
        time_unit: validation.time_unit.as_deref(),
        positive: validation.positive.as_deref(),
    };
    let row = |row: &MetricRow| {
        let range = interval(row.low, row.high, number).unwrap_or_default();
        vec![
            metric_heading(&row.metric, patients.time_unit),
            row.value.map_or("undefined".into(), number),
            range,
        ]
    };
    let table = Block::table(["Metric", "Value", "95% interval"], metrics.iter().map(row));
    let guide = metric_guide(metrics.iter().map(|row| row.metric.as_str()));
    let page = Page {
        title: "External validation".into(),
        subtitle: observed.describe(),
        findings: validation.findings().into_iter().chain(calibration(&patients)).collect(),
        sections: vec![
            Section::new("Patients", patients.blocks()?),
            Section::new("Metrics", guide.into_iter().chain([table])),
            exclusions(&validation.notes),
            Section::new("Methods", [Block::Text(validation.methods())]),
        ],
    };
    page.write(dir.as_ref())
}

impl Validation {
    fn metric(&self, name: &str) -> Option<&MetricRow> {
        self.metrics.iter().find(|row| row.metric == name && row.value.is_some())
    }

    fn findings(&self) -> Vec<Finding> {
        let main = ["c_index", "auc", "mse", "accuracy"].into_iter().find_map(|name| self.metric(name));
        let mut findings = vec![performance("the model", "these patients", main, &self.observed)];
        if matches!(self.observed, Observed::Survival(_)) {
            let no_groups = match &self.high_risk {
                None => "The predictions have no risk groups.",
                Some(groups) if !groups.contains(&true) || !groups.contains(&false) => {
                    "Every patient is in the same risk group, so the model's cut-off does not suit this cohort."
                }
                Some(_) => "The hazard ratio between the groups could not be estimated.",
            };
            findings.push(hazard(
                "Does a higher score mean a higher risk?",
                "per standard deviation of the score",
                self.metric("hazard_ratio_per_sd").ok_or("The hazard ratio could not be estimated."),
            ));
            findings.push(hazard(
                "Does the model's cut-off separate the patients?",
                "of the high-risk group against the low-risk group",
                self.metric("hazard_ratio_high_vs_low").ok_or(no_groups),
            ));
        }
        findings
    }

    fn methods(&self) -> String {
        let hazards = match &self.observed {
            Observed::Survival(survival) => format!(
                " Hazard ratios come from a Cox model, with Wald intervals.{}",
                follow_up_sentence(survival, self.time_unit.as_deref())
                    .map_or(String::new(), |text| format!(" {text}"))
            ),
            _ => String::new(),
        };
        format!(
            "The predictions were scored as given, with bioexpl {}. Intervals come from a bootstrap over \
             patients.{hazards} The figures describe an external validation only if none of these patients \
             was used to train or choose the model.",
            env!("CARGO_PKG_VERSION")
        )
    }
}

/// A model can rank a new cohort well while its chances of survival are far off.
fn calibration(patients: &Patients<'_>) -> Option<Finding> {
    let Observed::Survival(survival) = &patients.observed else { return None };
    let horizons = patients.survival_bins(survival, 1);
    let horizons: Vec<_> = horizons.iter().filter_map(|(time, bins)| Some((time, bins.first()?))).collect();
    // Before the first event the interval has no width, and tests nothing.
    let is_off = |bin: &CalibrationBin| bin.low < bin.high && !(bin.low..=bin.high).contains(&bin.predicted);
    let (answer, tone, conclusion) = match horizons[..] {
        [] => return None,
        _ if horizons.iter().any(|(_, bin)| is_off(bin)) => {
            ("No", Tone::Bad, "Do not read the predictions as chances of survival for patients like these.")
        }
        _ => (
            "No clear error",
            Tone::Plain,
            "These are means: the calibration figure shows groups of patients.",
        ),
    };
    let percent = |share: f64| format!("{:.0}%", 100.0 * share);
    let sentences = horizons.iter().map(|(time, bin)| {
        let [predicted, observed, low, high] = [bin.predicted, bin.observed, bin.low, bin.high].map(percent);
        format!("At {time}, it predicts {predicted}, against an observed {observed} (95% interval {low} to {high}). ")
    });
    let text = sentences.collect::<String>() + conclusion;
    Some(Finding {
        question: "Is the predicted survival right on average?".into(),
        answer: answer.into(),
        tone,
        text,
    })
}

fn hazard(question: &str, between: &str, ratio: Result<&MetricRow, &str>) -> Finding {
    let (answer, tone, text) = match ratio {
        Err(reason) => ("Not tested", Tone::Plain, reason.into()),
        Ok(&MetricRow { value, low, high, .. }) => {
            let (answer, tone, conclusion) = match low.zip(high) {
                Some((low, _)) if low > 1.0 => {
                    ("Yes", Tone::Good, "Patients predicted to fare worse did so.")
                }
                Some((_, high)) if high < 1.0 => {
                    ("No", Tone::Bad, "Patients predicted to fare worse fared better.")
                }
                _ => ("Unclear", Tone::Unclear, "These data do not tell it from 1, which is no difference."),
            };
            let ratio = estimate(value.unwrap_or(f64::NAN), low, high);
            (answer, tone, format!("The hazard ratio {between} is {ratio}. {conclusion}"))
        }
    };
    Finding { question: question.into(), answer: answer.into(), tone, text }
}
