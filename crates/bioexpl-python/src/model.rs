//! A trained model, for the estimators.

use std::sync::Arc;

use anyhow::ensure;
use bioexpl_attribution::IntegratedGradients;
use bioexpl_data::Feature;
use bioexpl_io::{CohortRequest, FeatureRequest, PriorRequest, read_cohort_with_priors, read_features};
use bioexpl_study::{Fitting, Machine, ModelKind, NewSamples, Strategy, TrainedModel, train};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::call::{Table, exception, in_memory, interruptible, parse};

#[derive(clap::Parser)]
struct Training {
    #[arg(long)]
    model: Option<ModelKind>,
    #[arg(long)]
    strategy: Option<Strategy>,
    #[command(flatten)]
    inputs: CohortRequest,
    #[command(flatten)]
    priors: PriorRequest,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    machine: Machine,
}

#[derive(clap::Parser)]
struct Applying {
    #[arg(long)]
    rescale: bool,
    #[command(flatten)]
    inputs: FeatureRequest,
    #[command(flatten)]
    machine: Machine,
}

/// It is built from, and pickled as, the contents of a model file.
#[pyclass(frozen, module = "bioexpl._native")]
pub struct Model(Arc<TrainedModel>);

impl Model {
    /// Gives `work` the prepared samples, and returns its result with their names and any notes.
    fn apply<T: Send + 'static>(
        &self,
        py: Python<'_>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
        work: impl FnOnce(&TrainedModel, &NewSamples, &Machine) -> anyhow::Result<T> + Send + 'static,
    ) -> PyResult<(Vec<String>, Vec<String>, T)> {
        let (Applying { rescale, mut inputs, machine }, model) = (parse(arguments)?, Arc::clone(&self.0));
        inputs.in_memory = in_memory(tables);
        interruptible(
            py,
            || Ok(()),
            move |_| {
                let loaded = read_features(&inputs, &model.features().cloned().collect::<Vec<Feature>>())?;
                let samples = model.prepare(&loaded.samples, &loaded.blocks, rescale)?;
                let result = work(&model, &samples, &machine)?;
                Ok((loaded.samples, samples.notes, result))
            },
        )
    }
}

/// Sample names, notes, and what was computed for those samples.
type Applied<T> = PyResult<(Vec<String>, Vec<String>, T)>;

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
        let Training { model, strategy, mut inputs, priors, fitting, machine } = parse(arguments)?;
        inputs.features.in_memory = in_memory(tables);
        interruptible(
            py,
            || Ok(()),
            move |_| {
                let loaded = read_cohort_with_priors(
                    &inputs,
                    &priors,
                    bioexpl::uses_unlabelled(model.as_slice(), &priors),
                )?;
                ensure!(loaded.lists.len() <= 1, "a model takes one gene list; compare several with `study`");
                let trained =
                    train(&loaded.cohort, loaded.lists.first(), model, strategy, &fitting, &machine)?;
                Ok((Self(trained.into()), loaded.notes.iter().map(ToString::to_string).collect()))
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

    /// The genes, and the samples by genes attributions.
    fn explain<'py>(
        &self,
        py: Python<'py>,
        arguments: Vec<String>,
        tables: Vec<Table<'_>>,
    ) -> Applied<(Vec<String>, Bound<'py, PyArray2<f32>>)> {
        let explain = |model: &TrainedModel, samples: &_, machine: &_| {
            Ok(model.explain(samples, IntegratedGradients::default(), machine)?)
        };
        let (samples, notes, explanation) = self.apply(py, arguments, tables, explain)?;
        Ok((samples, notes, (explanation.genes, explanation.attributions.into_pyarray(py))))
    }
}
