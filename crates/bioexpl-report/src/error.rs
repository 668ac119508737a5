//! The crate's one error type.

use std::path::{Path, PathBuf};

/// Why results could not be written, read or drawn.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// A file could not be written.
    #[error("cannot write {}", path.display())]
    Write {
        /// The destination.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file could not be read.
    #[error("cannot read {}; give the folder of a finished study", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file is not as a study writes it.
    #[error("{}: {cause}; run the study again to rewrite the file", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The place and the fault.
        cause: String,
    },
    /// A table could not be written to its stream.
    #[error("cannot write the table")]
    Stream(#[from] std::io::Error),
    /// The values given do not fit together, such as a row and a header of different widths.
    #[error("the results do not fit together: {0}")]
    Inconsistent(String),
}

impl ReportError {
    pub(crate) fn malformed(path: &Path, cause: impl ToString) -> Self {
        Self::Malformed { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl serde::ser::Error for ReportError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Inconsistent(message.to_string())
    }
}
