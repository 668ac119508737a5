//! The result tables of a study, and their figures and page.

mod error;
mod files;
mod rows;
mod store;
mod table;

pub use error::ReportError;
pub use files::write_atomically;
pub use rows::*;
pub use table::{Cell, TableWriter, read_table, unprotect, write_rows, write_table};
