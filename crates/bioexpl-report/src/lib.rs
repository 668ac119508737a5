//! The result tables of a study, and their figures and page.

mod rows;

pub use rows::*;
