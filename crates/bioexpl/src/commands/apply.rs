//! `predict` and `explain`: a saved model on new samples.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Result};
use bioexpl_attribution::IntegratedGradients;
use bioexpl_report::{Cell, Prediction, TableWriter};
use bioexpl_study::{Forecast, Level, Machine, NewSamples, TrainedModel};

use crate::SampleRequest;
use crate::output::{say, tell};

#[derive(clap::Args)]
struct Inputs {
    /// A model that `bioexpl train` saved
    model_file: PathBuf,
    #[command(flatten)]
    samples: SampleRequest,
}

impl Inputs {
    fn read(&self) -> Result<(TrainedModel, Vec<String>, NewSamples)> {
        let place = || self.model_file.display().to_string();
        let model =
            TrainedModel::from_bytes(&fs::read(&self.model_file).with_context(place)?).with_context(place)?;
        let (names, samples) = self.samples.read(&model, tell)?;
        samples.notes.iter().for_each(|note| say(format_args!("note: {note}")));
        Ok((model, names, samples))
    }
}

/// Predict new samples with a saved model
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bioexpl predict model.safetensors --features new.tsv --times 365,1095 > predictions.tsv"
)]
pub struct Predict {
    /// Survival: the times at which to give the chance of survival [default: three within the training follow-up]
    #[arg(long, value_delimiter = ',', value_name = "T,...")]
    times: Vec<f64>,
    #[command(flatten)]
    inputs: Inputs,
}

impl Predict {
    pub fn run(self) -> Result<()> {
        let (model, names, samples) = self.inputs.read()?;
        let times = if self.times.is_empty() { model.usual_times() } else { &self.times };
        let forecast = model.predict(&samples, times)?;
        let is_survival = model.last_follow_up().is_some();
        let unit = model.time_unit().map(|unit| unit.name());
        if is_survival && unit.is_none() {
            say("note: times are in the unit of the training outcome, which was not stated");
        }

        let mut header = vec!["sample".to_owned(), "prediction".to_owned()];
        header.extend(is_survival.then(|| "risk_group".to_owned()));
        header.extend(Forecast::detail_columns(model.classes(), times));
        header.push("missing_share".to_owned());
        let uncertainty = model.uncertainty(&samples)?;
        header.extend(uncertainty.as_ref().map(|_| "uncertainty".to_owned()));
        header.extend(unit.map(|_| "time_unit".to_owned()));
        header.extend(model.endpoint().map(|_| "endpoint".to_owned()));
        let mut table = TableWriter::new(io::stdout().lock(), header)?;
        for (row, name) in names.iter().enumerate() {
            let prediction = forecast.prediction(row, model.classes());
            let mut cells = vec![Cell::Text(name)];
            cells.push(match &prediction {
                Prediction::Number(value) => Cell::Number(*value),
                Prediction::Class(class) => Cell::Text(class),
            });
            cells.extend(
                is_survival.then(|| Cell::Text(if forecast.values[row] > 0.0 { "high" } else { "low" })),
            );
            cells
                .extend(forecast.details_of(row).into_iter().chain([samples.missing[row]]).map(Cell::Number));
            cells.extend(uncertainty.as_ref().map(|column| Cell::Single(column[row])));
            table.row(cells.into_iter().chain(unit.into_iter().chain(model.endpoint()).map(Cell::Text)))?;
        }
        Ok(table.finish().map(drop)?)
    }
}

/// Attribute each sample's prediction to genes, by Integrated Gradients from the training mean
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bioexpl explain model.safetensors --features new.tsv --top 20 > attributions.tsv"
)]
pub struct Explain {
    /// What to attribute to
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    by: Level,
    /// Give only each sample's N largest attributions [default: all, largest first]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The number of points on each path
    #[arg(long, default_value_t = IntegratedGradients::default().steps, value_name = "N")]
    steps: usize,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    machine: Machine,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let (model, names, samples) = self.inputs.read()?;
        let method = IntegratedGradients { steps: self.steps, ..IntegratedGradients::default() };
        let explanation = model.explain(self.by, &samples, method, &self.machine)?;
        let header: &[&str] = match self.by {
            Level::Gene => &["sample", "gene", "attribution", "gap"],
            Level::Modality => &["sample", "modality", "attribution", "gap"],
            Level::Pathway => &["sample", "pathway", "attribution"],
        };
        if self.by != Level::Pathway {
            say(
                "note: the baseline is the training mean, on the standardised scale; `gap` is by how much a sample's attributions miss its change in prediction",
            );
        }
        // Among three classes or more, each sample's own predicted one is explained.
        let explained = (model.classes().len() > 2).then(|| model.predict(&samples, &[])).transpose()?;
        let header = header.iter().copied().chain(explained.as_ref().map(|_| "class"));
        let mut table = TableWriter::new(io::stdout().lock(), header)?;
        for (row, (name, attributions)) in names.iter().zip(explanation.attributions.rows()).enumerate() {
            let mut order: Vec<(&String, f32)> =
                explanation.genes.iter().zip(attributions.iter().copied()).collect();
            order.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            let class = explained
                .as_ref()
                .map(|forecast| Cell::Text(&model.classes()[forecast.values[row] as usize]));
            for (gene, attribution) in order.into_iter().take(self.top.unwrap_or(usize::MAX)) {
                let cells = [Cell::Text(name), Cell::Text(gene), Cell::Single(attribution)];
                table.row(
                    cells
                        .into_iter()
                        .chain(explanation.gaps.get(row).copied().map(Cell::Single))
                        .chain(class),
                )?;
            }
        }
        Ok(table.finish().map(drop)?)
    }
}
