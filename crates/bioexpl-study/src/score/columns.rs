//! Reading a table of predictions from any source.

use bioexpl_data::{Outcome, TimeUnit};

use super::class_names;
use crate::error::{Result, require};
use crate::positive::positive_by_name;
use crate::{Forecast, StudyError};

/// The columns of a table of predictions, as text, with a cell for each sample.
pub(super) struct Columns<'a> {
    pub samples: &'a [String],
    pub columns: &'a [(String, Vec<String>)],
}

impl Columns<'_> {
    fn find(&self, name: &str) -> Option<&(String, Vec<String>)> {
        let exact = self.columns.iter().find(|(own, _)| own == name);
        exact.or_else(|| self.columns.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)))
    }

    pub fn survival_columns(&self) -> impl Iterator<Item = (f64, &(String, Vec<String>))> {
        let time = |name: &str| {
            name.to_lowercase().strip_prefix("survival_")?.parse().ok().filter(|time: &f64| time.is_finite())
        };
        self.columns.iter().filter_map(move |column| Some((time(&column.0)?, column)))
    }

    /// Refuses what `predict` wrote for another kind of outcome, whose numbers would pass for this one's.
    pub fn check_kind(&self, outcome: &Outcome) -> Result<()> {
        let has_risks = self.find("risk_group").is_some() || self.survival_columns().next().is_some();
        let has_classes = self.columns.iter().any(|(name, _)| name.starts_with("probability_"));
        let cause = match outcome {
            Outcome::Survival(_) | Outcome::Continuous(_) if has_classes && !has_risks => {
                "classes; name theirs with --label"
            }
            Outcome::Survival(_) if !has_risks && self.find("missing_share").is_some() => {
                "numbers; name theirs with --target"
            }
            _ => return Ok(()),
        };
        Err(StudyError::Predictions(format!(
            "the outcome that was found is of another kind than the predictions, which are {cause}"
        )))
    }

    fn parse<T>(
        &self,
        (name, cells): &(String, Vec<String>),
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let refuse = |cell, sample| {
            StudyError::Predictions(format!(
                "sample {sample:?} has {cell:?} under {name:?}; it must be {wanted}"
            ))
        };
        cells
            .iter()
            .zip(self.samples)
            .map(|(cell, sample)| read(cell.trim()).ok_or_else(|| refuse(cell, sample)))
            .collect()
    }

    /// NaN throughout if the column is absent or holds no value.
    fn probabilities(&self, column: Option<&(String, Vec<String>)>) -> Result<Vec<f64>> {
        match column.filter(|(_, cells)| cells.iter().any(|cell| !matches!(cell.as_str(), "" | "NA"))) {
            Some(column) => self.parse(column, "a probability, from 0 to 1", probability),
            None => Ok(vec![f64::NAN; self.samples.len()]),
        }
    }

    pub fn time_unit(&self) -> Result<Option<TimeUnit>> {
        let Some(column) = self.find("time_unit") else { return Ok(None) };
        let read = |cell: &str| {
            let unit = [TimeUnit::Days, TimeUnit::Months, TimeUnit::Years]
                .into_iter()
                .find(|unit| unit.name().eq_ignore_ascii_case(cell));
            unit.filter(|_| cell == column.1[0].trim())
        };
        Ok(self.parse(column, "days, months or years, the same for all", read)?.pop())
    }

    pub fn risk_groups(&self) -> Result<Option<Vec<bool>>> {
        let read = |cell: &str| {
            ["low", "high"].iter().position(|group| group.eq_ignore_ascii_case(cell)).map(|at| at == 1)
        };
        self.find("risk_group").map(|column| self.parse(column, "high or low", read)).transpose()
    }

    /// `chosen` says whether the user named the `positive` class.
    pub fn forecast(
        &self,
        outcome: &Outcome,
        times: &[f64],
        positive: Option<&str>,
        chosen: bool,
    ) -> Result<Forecast> {
        let Some(column) = self.find("prediction") else {
            let names: Vec<&str> = self.columns.iter().take(10).map(|(name, _)| name.as_str()).collect();
            return Err(StudyError::Predictions(format!(
                "no column is called \"prediction\"; there are {names:?}"
            )));
        };
        let classes = class_names(outcome);
        if classes.is_empty() {
            let values = self.parse(column, "a number", |cell| {
                cell.parse().ok().filter(|value: &f64| value.is_finite())
            })?;
            let at = |&time: &f64| {
                self.probabilities(
                    self.survival_columns().find(|(own, _)| *own == time).map(|(_, column)| column),
                )
            };
            return Ok(Forecast { values, details: times.iter().map(at).collect::<Result<_>>()? });
        }

        let of_class = |name: &String| self.probabilities(self.find(&format!("probability_{name}")));
        let mut details: Vec<Vec<f64>> = classes.iter().map(of_class).collect::<Result<_>>()?;
        let class = |cell: &str| {
            let exact = classes.iter().position(|name| name == cell);
            exact
                .or_else(|| classes.iter().position(|name| name.eq_ignore_ascii_case(cell)))
                .map(|class| class as f64)
        };
        let wanted = format!(
            "one of the classes {:?}, or for two the probability of the positive one",
            &classes[..classes.len().min(10)]
        );
        let positive = classes.iter().position(|name| Some(name.as_str()) == positive);
        let values = match (self.parse(column, &wanted, class), positive) {
            (Err(_), Some(positive)) if column.1.iter().all(|cell| probability(cell).is_some()) => {
                let cause = format!(
                    "say whether the predictions are the probability of {:?} or of {:?}",
                    classes[0], classes[1]
                );
                require(chosen || positive_by_name(classes).is_some(), "--positive", cause)?;
                details[positive] = self.probabilities(Some(column))?;
                details[positive]
                    .iter()
                    .map(|&chance| if chance >= 0.5 { positive } else { 1 - positive } as f64)
                    .collect()
            }
            (values, _) => values?,
        };
        if let [first, second] = &mut details[..] {
            for (first, second) in first.iter_mut().zip(second) {
                *first = if first.is_nan() { 1.0 - *second } else { *first };
                *second = if second.is_nan() { 1.0 - *first } else { *second };
            }
        }
        Ok(Forecast { values, details })
    }
}

fn probability(cell: &str) -> Option<f64> {
    cell.trim().parse().ok().filter(|value| (0.0..=1.0).contains(value))
}
