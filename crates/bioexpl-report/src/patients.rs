//! Figures that set each patient's prediction against what happened. Studies and validations share them.

use std::collections::{BTreeMap, BTreeSet};

use bioexpl_metrics::{CalibrationBin, Roc, Survival, probability_calibration, survival_calibration};

use crate::chart::{Axis, Chart, Colour, Mark, Point};
use crate::page::Block;
use crate::words::{counted, horizon, listed, number};
use crate::{Observed, Prediction, ReportError, kaplan_meier};

const CALIBRATION_BINS: usize = 5;
const MOST_DOTS: usize = 1500;
const MOST_CLASSES_IN_TABLE: usize = 30;

/// Predictions for patients that the model never saw, in the order of `observed`.
pub(crate) struct Patients<'a> {
    pub observed: Observed,
    pub predictions: Vec<&'a Prediction>,
    pub high_risk: Option<Vec<bool>>,
    /// Where the cut-off between the risk groups came from, as a sentence.
    pub cut_off: &'a str,
    pub detail_columns: &'a [String],
    pub details: Vec<&'a [f64]>,
    pub time_unit: Option<&'a str>,
    pub positive: Option<&'a str>,
}

impl Patients<'_> {
    /// Whichever figures the predictions allow.
    pub fn blocks(&self) -> Result<Vec<Block>, ReportError> {
        let blocks = match &self.observed {
            Observed::Survival(survival) => {
                let curves = self.survival_bins(survival, CALIBRATION_BINS);
                vec![self.kaplan_meier(survival)?, calibration("survival", "Kaplan-Meier survival", curves)?]
            }
            Observed::Classes(labels) => {
                vec![self.roc(labels)?, self.class_calibration(labels)?, self.confusion(labels)]
            }
            Observed::Continuous(targets) => vec![self.scatter(targets)?],
        };
        Ok(blocks.into_iter().flatten().collect())
    }

    /// Each detail column with this prefix: the rest of its name, and its values.
    fn columns(&self, prefix: &str) -> Vec<(&str, Vec<f64>)> {
        let values =
            |at: usize| self.details.iter().map(|row| row.get(at).copied().unwrap_or(f64::NAN)).collect();
        let names = self.detail_columns.iter().enumerate();
        names.filter_map(|(at, name)| Some((name.strip_prefix(prefix)?, values(at)))).collect()
    }

    fn kaplan_meier(&self, survival: &Survival) -> Result<Option<Block>, ReportError> {
        let figure = |groups| kaplan_meier::figure(survival, groups, self.time_unit, self.cut_off);
        self.high_risk.as_deref().map(figure).transpose()
    }

    /// Each horizon in words, with predicted and observed survival in up to `bins` groups of patients.
    pub fn survival_bins(&self, survival: &Survival, bins: usize) -> Vec<(String, Vec<CalibrationBin>)> {
        let curves = self.columns("survival_").into_iter().filter_map(|(time, predicted)| {
            let bins = survival_calibration(survival, &predicted, time.parse().ok()?, bins).ok()?;
            Some((horizon(time, self.time_unit), bins))
        });
        curves.collect()
    }

    /// The probability of each class, and which patients belong to it. Of two classes, one says it all.
    fn classes(&self, labels: &[String]) -> Vec<(&str, Vec<bool>, Vec<f64>)> {
        let mut columns = self.columns("probability_");
        if let [(first, _), _] = columns[..] {
            columns.remove(usize::from(self.positive == Some(first)));
        }
        columns.truncate(Colour::SERIES.len());
        let members = |class: &str| labels.iter().map(|label| label == class).collect();
        columns.into_iter().map(|(class, probability)| (class, members(class), probability)).collect()
    }

    fn roc(&self, labels: &[String]) -> Result<Option<Block>, ReportError> {
        let mut chart = diagonal_chart("False positive rate", "True positive rate");
        let mut drawn = Vec::new();
        for ((class, members, probability), colour) in self.classes(labels).into_iter().zip(Colour::SERIES) {
            let Ok(roc) = Roc::new(&members, &probability) else { continue };
            let points =
                roc.points().iter().map(|point| (point.false_positive_rate, point.true_positive_rate));
            chart.series(class, colour, Mark::Line(points.collect()));
            drawn.push(format!("{} for {class}", number(roc.auc())));
        }
        if drawn.is_empty() {
            return Ok(None);
        }
        let caption = format!(
            "ROC curve of a class against the rest. Over these patients, the AUC is {}.",
            listed(drawn)
        );
        Block::figure("roc", &chart, caption).map(Some)
    }

    fn class_calibration(&self, labels: &[String]) -> Result<Option<Block>, ReportError> {
        let curves = self.classes(labels).into_iter().filter_map(|(class, members, probability)| {
            Some((class.into(), probability_calibration(&members, &probability, CALIBRATION_BINS).ok()?))
        });
        calibration("probability", "share in the class", curves.collect())
    }

    fn confusion(&self, labels: &[String]) -> Option<Block> {
        let mut counts = BTreeMap::<(&str, &str), usize>::new();
        for (label, prediction) in labels.iter().zip(&self.predictions) {
            let Prediction::Class(predicted) = prediction else { return None };
            *counts.entry((label, predicted)).or_default() += 1;
        }
        let classes: BTreeSet<&str> =
            counts.keys().flat_map(|&(label, predicted)| [label, predicted]).collect();
        let row = |&label: &&str| {
            let cells =
                classes.iter().map(|&predicted| counts.get(&(label, predicted)).unwrap_or(&0).to_string());
            std::iter::once(label.into()).chain(cells).collect()
        };
        let header =
            std::iter::once("True class".into()).chain(classes.iter().map(|class| format!("Called {class}")));
        (classes.len() <= MOST_CLASSES_IN_TABLE).then(|| Block::table(header, classes.iter().map(row)))
    }

    fn scatter(&self, targets: &[f64]) -> Result<Option<Block>, ReportError> {
        let stride = targets.len().div_ceil(MOST_DOTS).max(1);
        let pairs = self.predictions.iter().zip(targets).step_by(stride);
        let points: Vec<Point> =
            pairs.filter_map(|(prediction, &target)| Some((prediction.number()?, target))).collect();
        let Some((low, high)) =
            points.iter().map(|&(x, y)| (x.min(y), x.max(y))).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        else {
            return Ok(None);
        };
        let mut caption =
            String::from("Observed against predicted values. Perfect predictions lie on the dashed line.");
        if stride > 1 {
            caption += &format!(" One patient in {stride} is drawn.");
        }
        let mut chart = Chart::new(Axis::new("Predicted"), Axis::new("Observed"));
        chart.mark(Colour::GREY, Mark::Dashed(vec![(low, low), (high, high)]));
        chart.mark(Colour::BLUE, Mark::Cloud(points));
        Block::figure("predictions", &chart, caption).map(Some)
    }
}

fn diagonal_chart(x: &str, y: &str) -> Chart {
    let mut chart = Chart::new(Axis::between(x, -0.02, 1.02), Axis::between(y, -0.02, 1.02));
    chart.mark(Colour::GREY, Mark::Dashed(vec![(0.0, 0.0), (1.0, 1.0)]));
    chart
}

fn calibration(
    predicted: &str,
    observed: &str,
    mut curves: Vec<(String, Vec<CalibrationBin>)>,
) -> Result<Option<Block>, ReportError> {
    curves.retain(|(_, bins)| !bins.is_empty());
    if curves.is_empty() {
        return Ok(None);
    }
    let mut chart = diagonal_chart(&format!("Predicted {predicted}"), &format!("Observed {observed}"));
    for ((name, bins), colour) in curves.iter().zip(Colour::SERIES) {
        let points: Vec<Point> = bins.iter().map(|bin| (bin.predicted, bin.observed)).collect();
        for bin in bins {
            chart.mark(colour, Mark::Segment([(bin.predicted, bin.low), (bin.predicted, bin.high)]));
        }
        chart.mark(colour, Mark::Line(points.clone()));
        chart.series(name, colour, Mark::Dots(points));
    }
    let caption = format!(
        "Calibration. Patients are split into up to {CALIBRATION_BINS} groups by predicted {predicted}; bars are 95% \
         intervals. A well-calibrated model follows the dashed line."
    );
    Block::figure("calibration", &chart, caption).map(Some)
}

impl Prediction {
    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(*value),
            Self::Class(_) => None,
        }
    }
}

impl Observed {
    /// The given rows, in the given order.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Survival(survival) => Self::Survival(survival.select(rows)),
            Self::Classes(labels) => Self::Classes(rows.iter().map(|&row| labels[row].clone()).collect()),
            Self::Continuous(targets) => Self::Continuous(rows.iter().map(|&row| targets[row]).collect()),
        }
    }

    /// The cohort in a few words, such as `500 patients with 182 events`.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Survival(survival) => {
                format!(
                    "{} with {}",
                    counted(survival.len(), "patient"),
                    counted(survival.event_count(), "event")
                )
            }
            Self::Classes(labels) => {
                let mut sizes = BTreeMap::<&str, usize>::new();
                labels.iter().for_each(|label| *sizes.entry(label).or_default() += 1);
                let sizes = listed(sizes.iter().map(|(class, size)| format!("{class}: {size}")));
                format!("{} ({sizes})", counted(labels.len(), "patient"))
            }
            Self::Continuous(targets) => counted(targets.len(), "patient"),
        }
    }
}
