//! The result tables of a study, and their figures and page.
//!
//! | to | start at |
//! | --- | --- |
//! | Save or load a study's tables | [`Results::write`], [`Results::read`] |
//! | Draw a study or an external validation | [`write_report`], [`write_validation`] |
//! | Write any other table | [`TableWriter`], [`write_atomically`] |
//! | Make another page in the same style | [`page::Page`], [`chart::Chart`] |
//!
//! Output is the same for the same input, and pages need no network. Users' text stays text in pages,
//! figures and spreadsheets.

pub mod chart;
mod error;
mod files;
mod kaplan_meier;
mod omics_tables;
pub mod page;
mod patients;
mod performance;
mod rows;
mod store;
mod study;
mod table;
mod validation;
pub mod words;

pub use error::ReportError;
pub use files::write_atomically;
pub use omics_tables::*;
pub use rows::*;
pub use study::{GeneTable, write_report};
pub use table::{Cell, Column, TableWriter, named_table, read_table, write_rows, write_table};
pub use validation::{MetricRow, Validation, write_validation};
