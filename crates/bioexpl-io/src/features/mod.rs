//! From a table of measurements to a block of named features.

mod block;
mod by_rows;
mod identity;
mod known;
mod orient;
mod recoding;
mod select;

use bioexpl_data::Feature;
use ndarray::Array2;

pub(crate) use block::{drop_missing, gather};
pub(crate) use by_rows::by_rows;
pub(crate) use identity::{Identity, Label, recipes};
pub(crate) use known::Known;
pub(crate) use orient::{Clue, orient, sample_axes};
pub(crate) use recoding::drop_recodings;
pub(crate) use select::Selection;

use crate::error::IoError;

/// Measurements with the samples in rows, before features are named, chosen and sorted.
pub(crate) struct Measurements {
    pub file: String,
    /// Each sample's name and its row of `values`.
    pub samples: Vec<(String, usize)>,
    pub columns: Vec<Column>,
    /// In any memory order. It may have rows and columns that nothing refers to.
    pub values: Array2<f32>,
    /// Whether a feature that the file does not mention is 0, as an unmutated gene is.
    pub absent_is_zero: bool,
    pub renaming: Option<Renaming>,
    /// The patient of each row of `values`; empty if the file names none.
    pub patients: Vec<Option<String>>,
}

/// Other names for the samples, which an outcome table may use instead.
pub(crate) struct Renaming {
    pub samples: Vec<(String, usize)>,
    pub note: &'static str,
}

/// One feature as the file has it.
pub(crate) struct Column {
    pub label: Label,
    pub content: Content,
}

pub(crate) enum Content {
    /// A column of `values`.
    Numbers(usize),
    /// One cell for each row of `values`.
    Text {
        cells: Vec<String>,
        /// What to say if the column has to be numbers.
        refusal: IoError,
    },
}

/// A finished feature, and where its values come from.
pub(crate) struct Recipe {
    pub feature: Feature,
    pub from: Origin,
}

pub(crate) enum Origin {
    /// The mean of these columns of `values`; 0 if there are none.
    Mean(Vec<usize>),
    /// One value for each row of `values`.
    Values(Vec<f32>),
}

impl Measurements {
    /// For formats in which the orientation is fixed and every cell is a number.
    pub fn new(file: impl ToString, samples: Vec<String>, labels: Vec<Label>, values: Array2<f32>) -> Self {
        let columns = labels
            .into_iter()
            .zip(0..)
            .map(|(label, slot)| Column { label, content: Content::Numbers(slot) });
        let samples = samples.into_iter().zip(0..).collect();
        Self {
            file: file.to_string(),
            samples,
            columns: columns.collect(),
            values,
            absent_is_zero: false,
            renaming: None,
            patients: Vec::new(),
        }
    }

    pub fn sample_names(&self) -> Vec<String> {
        self.samples.iter().map(|(name, _)| name.clone()).collect()
    }
}
