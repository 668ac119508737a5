//! From bytes to lines, rows, cells and numbers.

pub(crate) mod cell;
mod decimal;
mod layout;
mod lines;
mod matrix;
pub(crate) mod number;
mod record;
mod rows;
mod table;

pub(crate) use lines::Lines;
pub(crate) use matrix::Matrix;
pub(crate) use record::{Record, Splitter};
pub(crate) use rows::Rows;
pub(crate) use table::{Table, are_numbers};
