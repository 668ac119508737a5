//! The page of a study.

mod comparisons;
mod findings;
mod genes;
mod guidance;
mod methods;
mod omics;

use std::collections::HashMap;
use std::path::Path;

pub use genes::GeneTable;

use crate::page::{Block, Page, Section};
use crate::patients::Patients;
use crate::performance::exclusions;
use crate::words::{counted, model_name, shorten, strategy_name};
use crate::{Observed, ReportError, Results, SummaryRow};

const BASELINE: &str = "baseline";
/// Ends the name of a model that is combined with the clinical one.
const WITH_CLINICAL: &str = "+clinical";

/// Writes a study's `report.html` and `figures/*.svg`. The same results always give the same bytes.
pub fn write_report(results: &Results, dir: impl AsRef<Path>) -> Result<(), ReportError> {
    let patients = results.primary_patients()?;
    let task = match results.observed {
        Observed::Survival(_) => "Survival",
        Observed::Classes(_) => "Classification",
        Observed::Continuous(_) => "Regression",
    };
    let description = &results.description;
    let design = match description.folds {
        1 => "a fixed test set".into(),
        folds => format!("{} of {folds}-fold cross-validation", counted(description.repeats, "repeat")),
    };
    let page = Page {
        title: format!("{task} study"),
        subtitle: format!(
            "{} · {} · {design}",
            results.observed.describe(),
            counted(description.features, "feature")
        ),
        findings: findings::findings(results, &patients.observed),
        sections: vec![
            comparisons::differences(results)?,
            comparisons::scores(results)?,
            patient_section(results, &patients)?,
            omics::section(results)?,
            guidance::section(results)?,
            genes::section(results)?,
            exclusions(&results.notes),
            methods::section(results),
        ],
    };
    page.write(dir.as_ref())
}

fn patient_section(results: &Results, patients: &Patients<'_>) -> Result<Section, ReportError> {
    let mut blocks = Vec::new();
    if !patients.predictions.is_empty() {
        let source = if results.description.folds == 1 {
            "the test set"
        } else {
            "the test folds of the first repeat"
        };
        blocks.push(Block::Text(format!(
            "Predictions of {}, on {source}.",
            results.arm_name(results.primary())
        )));
        blocks.extend(patients.blocks()?);
    }
    blocks.extend(comparisons::hazard_ratios(results));
    Ok(Section::new("Patients", blocks))
}

fn is_linear(model: &str) -> bool {
    matches!(model, "ridge" | "elastic-net")
}

/// A model with its strategy and gene list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Arm<'a> {
    model: &'a str,
    strategy: &'a str,
    list: &'a str,
}

/// The [`Arm`] of any row that has one.
macro_rules! arm {
    ($row:expr) => {
        $crate::study::Arm { model: &$row.model, strategy: &$row.strategy, list: &$row.list }
    };
}
use arm;

/// Items grouped by key, in order of first appearance.
fn group_by<T, K: Copy + Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::<(K, Vec<T>)>::new(), HashMap::new());
    for item in items {
        let key = key(&item);
        // Rows of one group mostly come together, which spares hashing their names.
        let place = match groups.last() {
            Some((last, _)) if *last == key => groups.len() - 1,
            _ => *places.entry(key).or_insert(groups.len()),
        };
        if place == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[place].1.push(item);
    }
    groups
}

impl Results {
    fn primary(&self) -> Arm<'_> {
        let (model, strategy, list) = &self.description.primary;
        Arm { model, strategy, list }
    }

    /// An arm in prose. Its list goes unnamed if it is the study's only one.
    fn arm_name(&self, arm: Arm<'_>) -> String {
        let molecular = arm.model.strip_suffix(WITH_CLINICAL);
        let mut name = self.model_name(molecular.unwrap_or(arm.model));
        if arm.strategy != BASELINE && !arm.strategy.is_empty() {
            name += &format!(" with {}", strategy_name(arm.strategy));
        }
        if !arm.list.is_empty() && !matches!(&self.description.lists[..], [(only, _)] if only == arm.list) {
            name += &format!(" ({})", shorten(arm.list, 40));
        }
        name + molecular.map_or("", |_| " + clinical")
    }

    fn model_name(&self, model: &str) -> String {
        match self.observed {
            Observed::Survival(_) if model == "ridge" => "ridge Cox".into(),
            _ => model_name(model),
        }
    }

    /// An arm's main metric.
    fn score(&self, arm: Arm<'_>) -> Option<&SummaryRow> {
        self.summary.iter().find(|row| arm!(row) == arm && row.metric == self.description.main_metric)
    }

    /// The primary arm's out-of-fold predictions in the first repeat.
    fn primary_patients(&self) -> Result<Patients<'_>, ReportError> {
        self.observed.check_len("sample names", self.samples.len())?;
        let places: HashMap<&str, usize> = self.samples.iter().map(String::as_str).zip(0..).collect();
        let rows: Vec<_> =
            self.predictions.iter().filter(|row| row.repeat == 1 && arm!(row) == self.primary()).collect();
        let place = |sample: &str| {
            let unknown =
                || ReportError::Inconsistent(format!("sample {sample:?} has a prediction but no outcome"));
            places.get(sample).copied().ok_or_else(unknown)
        };
        let places = rows.iter().map(|row| place(&row.sample)).collect::<Result<Vec<_>, _>>()?;
        Ok(Patients {
            observed: self.observed.select(&places),
            predictions: rows.iter().map(|row| &row.prediction).collect(),
            high_risk: rows.iter().map(|row| Some(row.prediction.number()? > 0.0)).collect(),
            cut_off: "The cut-off between the groups was set without the test patients.",
            detail_columns: &self.detail_columns,
            details: rows.iter().map(|row| row.details.as_slice()).collect(),
            time_unit: self.description.time_unit.as_deref(),
            positive: self.description.positive.as_deref(),
        })
    }
}
