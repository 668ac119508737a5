//! Distances, the alignment loss and survival metrics, on NumPy's own memory.

use bioexpl_distance::{
    AlignmentTarget, Geometry, Metric, Real, Reduction, Scratch, Threads, between, condensed, square,
};
use bioexpl_metrics::{self as metrics, CensoringWeights, Survival};
use numpy::ndarray::Array2;
use numpy::{Element, IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::exception;

fn choose<T: Copy, const N: usize>(name: &str, choices: [(&str, T); N]) -> PyResult<T> {
    let refusal =
        || PyValueError::new_err(format!("{name:?} is not one of {:?}", choices.map(|(known, _)| known)));
    choices.iter().find(|(known, _)| *known == name).map(|(_, choice)| *choice).ok_or_else(refusal)
}

fn threads(parallel: bool) -> Threads {
    if parallel { Threads::Pool } else { Threads::One }
}

#[derive(FromPyObject)]
pub enum Rows<'py> {
    Single(PyReadonlyArray2<'py, f32>, Option<PyReadonlyArray2<'py, f32>>),
    Double(PyReadonlyArray2<'py, f64>, Option<PyReadonlyArray2<'py, f64>>),
}

/// `rows` is one or two sets of one type. One set's distances are square unless `flat`.
#[pyfunction]
pub fn distances<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    metric: &str,
    flat: bool,
    parallel: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let metric = choose(
        metric,
        [
            ("euclidean", Metric::Euclidean),
            ("sqeuclidean", Metric::SquaredEuclidean),
            ("cosine", Metric::Cosine),
        ],
    )?;
    let how = (metric, flat, threads(parallel));
    match rows {
        Rows::Single(left, right) => distances_of(py, &left, right.as_ref(), how),
        Rows::Double(left, right) => distances_of(py, &left, right.as_ref(), how),
    }
}

fn distances_of<'py, T: Real + Element>(
    py: Python<'py>,
    left: &PyReadonlyArray2<'py, T>,
    right: Option<&PyReadonlyArray2<'py, T>>,
    (metric, flat, threads): (Metric, bool, Threads),
) -> PyResult<Bound<'py, PyAny>> {
    let (left, right) = (left.as_array(), right.map(PyReadonlyArray2::as_array));
    Ok(match right {
        Some(right) => py
            .detach(|| between(left, right, metric, threads))
            .map_err(exception)?
            .into_pyarray(py)
            .into_any(),
        None if flat => {
            py.detach(|| condensed(left, metric, threads)).map_err(exception)?.into_pyarray(py).into_any()
        }
        None => py.detach(|| square(left, metric, threads)).map_err(exception)?.into_pyarray(py).into_any(),
    })
}

/// The alignment loss towards one batch's curated columns.
#[pyclass(module = "bioexpl._native")]
pub struct Alignment {
    target: AlignmentTarget<f32>,
    reduction: Reduction,
    scratch: Scratch<f32>,
}

#[pymethods]
impl Alignment {
    #[new]
    fn new(
        py: Python<'_>,
        knowledge: PyReadonlyArray2<'_, f32>,
        geometry: &str,
        reduction: &str,
    ) -> PyResult<Self> {
        let geometry = choose(geometry, [("euclidean", Geometry::Euclidean), ("cosine", Geometry::Cosine)])?;
        let (reduction, knowledge) =
            (choose(reduction, [("sum", Reduction::Sum), ("mean", Reduction::Mean)])?, knowledge.as_array());
        let target = py.detach(|| AlignmentTarget::new(knowledge, geometry)).map_err(exception)?;
        Ok(Self { target, reduction, scratch: Scratch::default() })
    }

    /// The loss, whether the layer has collapsed, and the gradient.
    fn evaluate<'py>(
        &mut self,
        py: Python<'py>,
        latent: PyReadonlyArray2<'py, f32>,
        parallel: bool,
    ) -> PyResult<(f64, bool, Bound<'py, PyArray2<f32>>)> {
        let (latent, Self { target, reduction, scratch }) = (latent.as_array(), self);
        let mut gradient = Array2::zeros(latent.dim());
        let alignment = py.detach(|| {
            target.add_gradient(latent, *reduction, 1.0, gradient.view_mut(), threads(parallel), scratch)
        });
        let alignment = alignment.map_err(exception)?;
        Ok((alignment.loss, alignment.collapsed, gradient.into_pyarray(py)))
    }
}

/// Follow-up times and events.
type Outcome<'py> = (PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, bool>);

fn survival((times, events): &Outcome<'_>) -> PyResult<Survival> {
    Survival::new(times.as_array().to_vec(), events.as_array().to_vec()).map_err(exception)
}

#[pyfunction]
pub fn c_index(py: Python<'_>, outcome: Outcome<'_>, risk: PyReadonlyArray1<'_, f64>) -> PyResult<f64> {
    let (outcome, risk) = (survival(&outcome)?, risk.as_slice()?);
    Ok(py.detach(|| metrics::concordance(&outcome, risk)).map_err(exception)?.index())
}

/// Defines metrics that weight by the censoring of a training outcome, at or up to a time.
macro_rules! weighted_metrics {
    ($($name:ident),*) => {$(
        #[pyfunction]
        pub fn $name(py: Python<'_>, training: Outcome<'_>, outcome: Outcome<'_>, values: PyReadonlyArray1<'_, f64>, time: f64) -> PyResult<f64> {
            let (training, outcome, values) = (survival(&training)?, survival(&outcome)?, values.as_slice()?);
            py.detach(|| metrics::$name(&CensoringWeights::fit(&training)?, &outcome, values, time)).map_err(exception)
        }
    )*};
}

weighted_metrics!(uno_c, dynamic_auc, brier);
