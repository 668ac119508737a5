//! What every long call shares: its arguments, its thread and its exceptions.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use bioexpl_io::{Cause, InMemory, IoError};
use bioexpl_study::StudyError;
use numpy::PyReadonlyArray2;
use pyo3::exceptions::{
    PyFileExistsError, PyFileNotFoundError, PyMemoryError, PyOSError, PyRuntimeError, PyTypeError,
    PyValueError,
};
use pyo3::prelude::*;

/// Interrupted work is given this long to release its folder and threads. Past that, it ends by itself.
const TIME_TO_STOP: Duration = Duration::from_secs(1);

/// A path that stands for a table, with its samples, features and values.
pub type Table<'py> = (PathBuf, Vec<String>, Vec<String>, PyReadonlyArray2<'py, f32>);

pub fn in_memory(tables: Vec<Table<'_>>) -> Vec<(PathBuf, Arc<InMemory>)> {
    let own = |(path, samples, features, values): Table<'_>| {
        (path, Arc::new(InMemory { samples, features, values: values.as_array().to_owned() }))
    };
    tables.into_iter().map(own).collect()
}

pub fn parse<T: clap::Args>(arguments: Vec<String>) -> PyResult<T> {
    let command = T::augment_args(clap::Command::new("bioexpl").no_binary_name(true));
    command.try_get_matches_from(arguments).and_then(|matches| T::from_arg_matches(&matches)).map_err(
        |error| {
            let text = error.to_string();
            let message =
                text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").to_owned();
            match error.kind() {
                clap::error::ErrorKind::UnknownArgument => PyTypeError::new_err(message),
                _ => PyValueError::new_err(message),
            }
        },
    )
}

pub fn exception(error: impl Into<anyhow::Error>) -> PyErr {
    let error: anyhow::Error = error.into();
    let message = format!("{error:#}");
    match (error.downcast_ref::<IoError>().map(IoError::cause), error.downcast_ref()) {
        (Some(Cause::NotFound), _) => PyFileNotFoundError::new_err(message),
        (Some(Cause::Memory), _) => PyMemoryError::new_err(message),
        (_, Some(StudyError::OtherStudy(_) | StudyError::InTheWay(_))) => PyFileExistsError::new_err(message),
        (Some(Cause::Unreadable(_) | Cause::Unwritable(_)), _) | (_, Some(StudyError::Busy(_))) => {
            PyOSError::new_err(message)
        }
        _ if error.root_cause().is::<std::io::Error>() => PyOSError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Runs `work` on a thread of its own, so that the caller stays free of the GIL and answers Ctrl-C.
///
/// An interruption sets the flag, at which `work` should end. `tick` is called while waiting.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    mut tick: impl FnMut() -> PyResult<()>,
    work: impl FnOnce(&AtomicBool) -> anyhow::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (interrupted, (sender, mut receiver)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let (flag, torch_threads) = (Arc::clone(&interrupted), tch::get_num_threads());
    std::thread::spawn(move || {
        let result = work(&flag);
        // Our workers each set one thread, which libtorch remembers for every thread that starts later.
        tch::set_num_threads(torch_threads);
        let _ = sender.send(result);
    });
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(Duration::from_millis(50))) {
            Ok(result) => return result.map_err(exception),
            Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("bioexpl panicked")),
            Err(RecvTimeoutError::Timeout) => {
                if let Err(interruption) = py.check_signals().and_then(|()| tick()) {
                    interrupted.store(true, Ordering::Relaxed);
                    let _ = py.detach(move || receiver.recv_timeout(TIME_TO_STOP));
                    return Err(interruption);
                }
            }
        }
    }
}
