//! Tab-separated tables in which text stays text when a spreadsheet opens them.

mod read;
mod serialize;
mod write;

pub use read::read_table;
pub(crate) use read::{Field, read_records};
pub use write::{Cell, Column, TableWriter, named_table, write_rows, write_table};

const MISSING: &str = "NA";

/// Looking past apostrophes makes the protection reversible for text that already starts with one.
fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Removes the apostrophe that [`TableWriter`] puts before text that a spreadsheet would run.
fn unprotect(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_formula(text)).unwrap_or(cell)
}
