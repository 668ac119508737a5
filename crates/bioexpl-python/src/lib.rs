//! The native half of the Python package. Options arrive as command-line arguments, so they are defined once.

mod call;
mod kernels;
mod model;
mod study;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::kernels::{Alignment, brier, c_index, distances, dynamic_auc, uno_c};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::study::study;

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| bioexpl::run(arguments))
    }
}
