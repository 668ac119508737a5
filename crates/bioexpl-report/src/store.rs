//! A study folder: one file for each table of [`Results`].

use std::path::Path;

use bioexpl_metrics::Survival;
use serde::de::Error as _;
use serde::de::value::Error as FieldError;

use crate::files::read_text;
use crate::table::{Field, read_records};
use crate::{
    Observed, Prediction, PredictionRow, ReportError, Results, TableWriter, read_table, write_atomically,
    write_table,
};

const PREDICTION_COLUMNS: [&str; 7] = ["model", "strategy", "repeat", "fold", "sample", "prediction", "list"];

impl Results {
    /// Writes every table, then `study.toml`. Each file is written whole or not at all.
    pub fn write(&self, dir: impl AsRef<Path>) -> Result<(), ReportError> {
        let dir = dir.as_ref();
        write_atomically(dir.join("outcome.tsv"), self.observed.table(&self.samples)?)?;
        write_atomically(dir.join("predictions.tsv"), self.prediction_table()?)?;
        write_table(&dir.join("summary.tsv"), &self.summary)?;
        write_table(&dir.join("scores.tsv"), &self.scores)?;
        write_table(&dir.join("path.tsv"), &self.path)?;
        write_table(&dir.join("importance.tsv"), &self.importance)?;
        write_table(&dir.join("comparisons.tsv"), &self.comparisons)?;
        write_table(&dir.join("random_lists.tsv"), &self.random_lists)?;
        write_table(&dir.join("hazard_ratios.tsv"), &self.hazard_ratios)?;
        write_table(&dir.join("notes.tsv"), &self.notes)?;
        self.omics.write(dir)?;
        let unwritable = |error: toml::ser::Error| ReportError::Inconsistent(error.to_string());
        let mut study = self.settings.clone();
        study.insert("study".into(), toml::Value::try_from(&self.description).map_err(unwritable)?);
        write_atomically(dir.join("study.toml"), toml::to_string(&study).map_err(unwritable)?)
    }

    /// Reads a folder that [`Results::write`] wrote.
    pub fn read(dir: impl AsRef<Path>) -> Result<Self, ReportError> {
        let dir = dir.as_ref();
        let study = dir.join("study.toml");
        let malformed = |error| ReportError::malformed(&study, error);
        let mut settings: toml::Table = read_text(&study)?.parse().map_err(malformed)?;
        let description =
            settings.remove("study").ok_or_else(|| ReportError::malformed(&study, "no [study] table"))?;
        let (samples, observed) = read_outcome(&dir.join("outcome.tsv"))?;
        let classes = matches!(observed, Observed::Classes(_));
        let (header, predictions) =
            read_records(&dir.join("predictions.tsv"), |_, fields| parse_prediction(fields, classes))?;
        let summary = read_table(&dir.join("summary.tsv"))?;
        Ok(Self {
            omics: crate::OmicsTables::read(dir, &summary)?,
            description: description.try_into().map_err(malformed)?,
            settings,
            samples,
            observed,
            summary,
            scores: read_table(&dir.join("scores.tsv"))?,
            path: read_table(&dir.join("path.tsv"))?,
            detail_columns: header.into_iter().skip(PREDICTION_COLUMNS.len()).collect(),
            predictions,
            importance: read_table(&dir.join("importance.tsv"))?,
            comparisons: read_table(&dir.join("comparisons.tsv"))?,
            random_lists: read_table(&dir.join("random_lists.tsv"))?,
            hazard_ratios: read_table(&dir.join("hazard_ratios.tsv"))?,
            notes: read_table(&dir.join("notes.tsv"))?,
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
        let header: &[&str] = match self {
            Self::Survival(_) => &["sample", "time", "event"],
            Self::Classes(_) => &["sample", "label"],
            Self::Continuous(_) => &["sample", "target"],
        };
        let mut table = TableWriter::new(Vec::new(), header)?;
        for (row, sample) in samples.iter().enumerate() {
            match self {
                Self::Survival(survival) => {
                    table.serialize(&(sample, survival.times()[row], u8::from(survival.events()[row])))
                }
                Self::Classes(labels) => table.serialize(&(sample, &labels[row])),
                Self::Continuous(targets) => table.serialize(&(sample, targets[row])),
            }?;
        }
        table.finish()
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
