//! A trained model, for the estimators.

use std::sync::Arc;

use anyhow::ensure;
use bioexpl::{SampleRequest, Training};
use bioexpl_attribution::IntegratedGradients;
use bioexpl_study::{Level, Machine, NewSamples, TrainedModel};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::call::{Table, exception, in_memory, interruptible, parse};

#[derive(clap::Args)]
struct Applying {
    #[arg(long)]
    rows: usize,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    by: Level,
    #[arg(long, default_value_t = IntegratedGradients::default().steps)]
    steps: usize,
    #[command(flatten)]
    samples: SampleRequest,
    #[command(flatten)]
    machine: Machine,
}

/// It is built from, and pickled as, the contents of a model file.
#[pyclass(frozen, module = "bioexpl._native")]
pub struct Model(Arc<TrainedModel>);

impl Model {
    /// Gives `work` the prepared samples, and returns any notes with its result.
    fn apply<T: Send + 'static>(
        &self,
        py: Python<'_>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
        work: impl FnOnce(&TrainedModel, &NewSamples, &Applying) -> anyhow::Result<T> + Send + 'static,
    ) -> Applied<T> {
        let (mut options, model): (Applying, _) = (parse(arguments)?, Arc::clone(&self.0));
        options.samples.features.in_memory = in_memory(tables);
        interruptible(
            py,
            || Ok(()),
            move |_| {
                let mut notes = Vec::new();
                let (names, samples) = options.samples.read(&model, |told| {
                    notes.extend(told.iter().filter(|note| note.count.is_some()).map(ToString::to_string));
                })?;
                // Python pairs the results with its rows by position.
                ensure!(names.len() == options.rows, "some of the rows have no value at all");
                let result = work(&model, &samples, &options)?;
                Ok(([notes, samples.notes].concat(), result))
            },
        )
    }
}

/// Notes, and what was computed for the samples.
type Applied<T> = PyResult<(Vec<String>, T)>;

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(py.detach(|| TrainedModel::from_bytes(bytes)).map_err(exception)?.into()))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &py.detach(|| self.0.to_bytes()).map_err(exception)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (self.to_bytes(py)?,)))
    }

    /// Writes the model file whole or not at all.
    fn save(&self, py: Python<'_>, path: std::path::PathBuf) -> PyResult<()> {
        py.detach(|| anyhow::Ok(bioexpl_report::write_atomically(path, self.0.to_bytes()?)?))
            .map_err(exception)
    }

    /// Returns the model, and the notes from reading.
    #[staticmethod]
    fn train(
        py: Python<'_>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
    ) -> PyResult<(Self, Vec<String>)> {
        let mut training: Training = parse(arguments)?;
        training.inputs.features.in_memory = in_memory(tables);
        interruptible(
            py,
            || Ok(()),
            move |stop| {
                let mut notes = Vec::new();
                let trained =
                    training.run(stop, |told| notes.extend(told.iter().map(ToString::to_string)))?;
                Ok((Self(trained.into()), notes))
            },
        )
    }

    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.classes().to_vec()
    }

    #[getter]
    fn is_survival(&self) -> bool {
        self.0.last_follow_up().is_some()
    }

    /// The predictions, and the columns of survival or class probabilities.
    fn predict(
        &self,
        py: Python<'_>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
        times: Vec<f64>,
    ) -> Applied<(Vec<f64>, Vec<Vec<f64>>)> {
        self.apply(py, arguments, tables, move |model, samples, _| {
            let forecast = model.predict(samples, &times)?;
            Ok((forecast.values, forecast.details))
        })
    }

    /// `None` for any model but BioGraphAI.
    fn uncertainty(
        &self,
        py: Python<'_>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
    ) -> Applied<Option<Vec<f32>>> {
        self.apply(py, arguments, tables, |model, samples, _| Ok(model.uncertainty(samples)?))
    }

    /// The genes, modalities or pathways, and each sample's attributions to them.
    fn explain<'py>(
        &self,
        py: Python<'py>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
    ) -> Applied<(Vec<String>, Bound<'py, PyArray2<f32>>)> {
        let explain = |model: &TrainedModel, samples: &_, Applying { by, steps, machine, .. }: &_| {
            let method = IntegratedGradients { steps: *steps, ..IntegratedGradients::default() };
            Ok(model.explain(*by, samples, method, machine)?)
        };
        let (notes, explanation) = self.apply(py, arguments, tables, explain)?;
        Ok((notes, (explanation.genes, explanation.attributions.into_pyarray(py))))
    }
}
