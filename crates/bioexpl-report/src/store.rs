//! A study folder: one file for each table of [`Results`].

use std::path::{Path, PathBuf};

use bioexpl_metrics::Survival;
use serde::de::Error as _;
use serde::de::value::Error as FieldError;

use crate::files::read_text;
use crate::table::{Field, read_records};
use crate::{
    Cell, Column, Observed, Prediction, PredictionRow, ReportError, Results, TableWriter, named_table,
    read_table, write_atomically, write_table,
};

const PREDICTION_COLUMNS: [&str; 7] = ["model", "strategy", "repeat", "fold", "sample", "prediction", "list"];
const TABLES: [&str; 10] = [
    "outcome",
    "predictions",
    "summary",
    "scores",
    "path",
    "importance",
    "comparisons",
    "random_lists",
    "hazard_ratios",
    "notes",
];

pub(crate) fn paths<const N: usize>(dir: &Path, tables: [&str; N]) -> [PathBuf; N] {
    tables.map(|name| dir.join(format!("{name}.tsv")))
}

impl Results {
    /// The file of settings. It is written last, so it marks a finished study.
    pub const RECORD: &str = "study.toml";

    /// Every table that a study in `dir` can have.
    pub fn tables(dir: &Path) -> impl Iterator<Item = PathBuf> {
        paths(dir, TABLES).into_iter().chain(paths(dir, crate::OmicsTables::NAMES))
    }

    /// Writes every table, then `study.toml`. Each file is written whole or not at all.
    pub fn write(&self, dir: impl AsRef<Path>) -> Result<(), ReportError> {
        let dir = dir.as_ref();
        let [
            outcome,
            predictions,
            summary,
            scores,
            path,
            importance,
            comparisons,
            random_lists,
            hazard_ratios,
            notes,
        ] = paths(dir, TABLES);
        write_atomically(outcome, self.observed.table(&self.samples)?)?;
        write_atomically(predictions, self.prediction_table()?)?;
        write_table(&summary, &self.summary)?;
        write_table(&scores, &self.scores)?;
        write_table(&path, &self.path)?;
        write_table(&importance, &self.importance)?;
        write_table(&comparisons, &self.comparisons)?;
        write_table(&random_lists, &self.random_lists)?;
        write_table(&hazard_ratios, &self.hazard_ratios)?;
        write_table(&notes, &self.notes)?;
        self.omics.write(dir)?;
        let unwritable = |error: toml::ser::Error| ReportError::Inconsistent(error.to_string());
        let mut study = self.settings.clone();
        study.insert("study".into(), toml::Value::try_from(&self.description).map_err(unwritable)?);
        write_atomically(dir.join(Self::RECORD), toml::to_string(&study).map_err(unwritable)?)
    }

    /// Reads a folder that [`Results::write`] wrote.
    pub fn read(dir: impl AsRef<Path>) -> Result<Self, ReportError> {
        let dir = dir.as_ref();
        let [
            outcome,
            predictions,
            summary,
            scores,
            path,
            importance,
            comparisons,
            random_lists,
            hazard_ratios,
            notes,
        ] = paths(dir, TABLES);
        let study = dir.join(Self::RECORD);
        let malformed = |error| ReportError::malformed(&study, error);
        let mut settings: toml::Table = read_text(&study)?.parse().map_err(malformed)?;
        let description =
            settings.remove("study").ok_or_else(|| ReportError::malformed(&study, "no [study] table"))?;
        let (samples, observed) = read_outcome(&outcome)?;
        let classes = matches!(observed, Observed::Classes(_));
        let (header, predictions) =
            read_records(&predictions, |_, fields| parse_prediction(fields, classes))?;
        let summary = read_table(&summary)?;
        Ok(Self {
            omics: crate::OmicsTables::read(dir, &summary)?,
            description: description.try_into().map_err(malformed)?,
            settings,
            samples,
            observed,
            summary,
            scores: read_table(&scores)?,
            path: read_table(&path)?,
            detail_columns: header.into_iter().skip(PREDICTION_COLUMNS.len()).collect(),
            predictions,
            importance: read_table(&importance)?,
            comparisons: read_table(&comparisons)?,
            random_lists: read_table(&random_lists)?,
            hazard_ratios: read_table(&hazard_ratios)?,
            notes: read_table(&notes)?,
        })
    }

    fn prediction_table(&self) -> Result<Vec<u8>, ReportError> {
        let details = self.detail_columns.iter().map(String::as_str);
        let mut table = TableWriter::new(Vec::new(), PREDICTION_COLUMNS.into_iter().chain(details))?;
        for row in &self.predictions {
            let place = (&row.model, &row.strategy, row.repeat, row.fold, &row.sample);
            match &row.prediction {
                Prediction::Number(value) => table.serialize(&(place, value, &row.list, &row.details)),
                Prediction::Class(class) => table.serialize(&(place, class, &row.list, &row.details)),
            }?;
        }
        table.finish()
    }
}

impl Observed {
    /// The contents of `outcome.tsv`.
    pub fn table(&self, samples: &[String]) -> Result<Vec<u8>, ReportError> {
        self.check_len("sample names", samples.len())?;
        named_table(samples, &self.columns())
    }

    /// `time` and `event`, `label` or `target`.
    pub fn columns(&self) -> Vec<Column<'_>> {
        let numbers = |values: &[f64]| values.iter().copied().map(Cell::Number).collect();
        match self {
            Self::Survival(survival) => {
                let events = survival.events().iter().map(|&event| Cell::Number(event.into()));
                vec![("time", numbers(survival.times())), ("event", events.collect())]
            }
            Self::Classes(labels) => vec![("label", labels.iter().map(|label| Cell::Text(label)).collect())],
            Self::Continuous(targets) => vec![("target", numbers(targets))],
        }
    }

    /// Checks that there is one of `what` for each sample.
    pub(crate) fn check_len(&self, what: &str, len: usize) -> Result<(), ReportError> {
        let samples = match self {
            Self::Survival(survival) => survival.len(),
            Self::Classes(labels) => labels.len(),
            Self::Continuous(targets) => targets.len(),
        };
        if len == samples {
            return Ok(());
        }
        Err(ReportError::Inconsistent(format!("{len} {what} for {samples} outcomes")))
    }
}

fn read_outcome(path: &Path) -> Result<(Vec<String>, Observed), ReportError> {
    let (mut numbers, mut events, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    let (header, samples) = read_records(path, |header, fields| {
        match *fields {
            [_, time, event] => {
                numbers.push(time.get()?);
                events.push(event.get::<u64>()? == 1);
            }
            [_, label] if header[1] == "label" => labels.push(label.get()?),
            [_, target] => numbers.push(target.get()?),
            _ => return Err(FieldError::custom("an outcome has two or three columns")),
        }
        fields[0].get()
    })?;
    let observed = match header.get(1).map(String::as_str) {
        Some("time") => Observed::Survival(
            Survival::new(numbers, events).map_err(|error| ReportError::malformed(path, error))?,
        ),
        Some("label") => Observed::Classes(labels),
        Some("target") => Observed::Continuous(numbers),
        _ => return Err(ReportError::malformed(path, "the second column is not time, label or target")),
    };
    Ok((samples, observed))
}

fn parse_prediction(fields: &[Field<'_>], classes: bool) -> Result<PredictionRow, FieldError> {
    let [model, strategy, repeat, fold, sample, prediction, list, details @ ..] = fields else {
        return Err(FieldError::custom(format!("the columns must start {}", PREDICTION_COLUMNS.join(", "))));
    };
    Ok(PredictionRow {
        model: model.get()?,
        strategy: strategy.get()?,
        repeat: repeat.get()?,
        fold: fold.get()?,
        sample: sample.get()?,
        prediction: if classes {
            Prediction::Class(prediction.get()?)
        } else {
            Prediction::Number(prediction.get()?)
        },
        list: list.get()?,
        details: details.iter().map(|field| field.get()).collect::<Result<_, _>>()?,
    })
}
