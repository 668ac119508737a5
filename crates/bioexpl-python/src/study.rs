//! A study, written to a folder that Python then reads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bioexpl_io::{CohortRequest, PriorRequest};
use bioexpl_study::{Destination, Machine, Progress, Settings, Study};
use pyo3::prelude::*;

use crate::call::{Table, in_memory, interruptible, parse};

#[derive(clap::Args)]
struct Options {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    inputs: CohortRequest,
    #[command(flatten)]
    priors: PriorRequest,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    machine: Machine,
}

/// Calls `progress` with the percentage done, whenever that changes.
#[pyfunction]
pub fn study(
    py: Python<'_>,
    arguments: Vec<String>,
    tables: Vec<Table<'_>>,
    progress: Bound<'_, PyAny>,
) -> PyResult<()> {
    let Options { destination, mut inputs, priors, settings, machine } = parse(arguments)?;
    inputs.features.in_memory = in_memory(tables);
    let (percent, mut shown) = (Arc::new(AtomicU64::new(0)), 0);
    let latest = Arc::clone(&percent);
    let tick = || match latest.load(Ordering::Relaxed) {
        now if now == std::mem::replace(&mut shown, now) => Ok(()),
        now => progress.call1((now,)).map(drop),
    };
    interruptible(py, tick, move |interrupted| {
        let (loaded, provenance) = bioexpl::read_inputs(&inputs, &priors, &settings.models)?;
        let watch = |Progress { done, total }| {
            percent.fetch_max(100 * done / total.max(1), Ordering::Relaxed);
            !interrupted.load(Ordering::Relaxed)
        };
        Study::new(&loaded.cohort, &loaded.lists, &settings)?.run_in(
            &destination,
            &provenance,
            &machine,
            &watch,
        )?;
        Ok(())
    })
}
