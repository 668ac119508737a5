//! One table of measurements.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::error::{DataError, expect_distinct, expect_length};

/// A measured column, and the genes that it stands for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feature {
    /// Unique within its block.
    pub name: String,
    /// A probe or an antibody may stand for several genes, or for none.
    pub genes: Vec<String>,
}

impl Feature {
    /// A feature that measures the gene of the same name.
    pub fn gene(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { genes: vec![name.clone()], name }
    }
}

/// Samples by features, in row-major order. NaN marks a missing value.
#[derive(Debug, Clone)]
pub struct Block {
    name: String,
    features: Vec<Feature>,
    values: Array2<f32>,
}

impl Block {
    /// Checks that each column has a name of its own and that no value is infinite.
    pub fn new(
        name: impl Into<String>,
        features: Vec<Feature>,
        values: Array2<f32>,
    ) -> Result<Self, DataError> {
        let name = name.into();
        expect_length(&format!("the header of {name}"), features.len(), values.ncols())?;
        expect_distinct("feature", features.iter().map(|feature| feature.name.as_str()))?;
        if values.fold(false, |found, value| found | value.is_infinite()) {
            return Err(DataError::Infinite { what: name });
        }
        let values =
            if values.is_standard_layout() { values } else { values.as_standard_layout().into_owned() };
        Ok(Self { name, features, values })
    }

    /// The `features` in their order, for the `rows` samples of `source`, with NaN for those that it lacks.
    pub fn aligned(
        name: &str,
        features: &[Feature],
        source: Option<&Self>,
        rows: usize,
    ) -> Result<Self, DataError> {
        let mut values = Array2::from_elem((rows, features.len()), f32::NAN);
        if let Some(source) = source {
            expect_length(name, source.values.nrows(), rows)?;
            let places: HashMap<&String, usize> =
                source.features().iter().map(|feature| &feature.name).zip(0..).collect();
            let columns: Vec<Option<usize>> =
                features.iter().map(|feature| places.get(&feature.name).copied()).collect();
            for (mut values, given) in values.rows_mut().into_iter().zip(source.values().rows()) {
                values
                    .iter_mut()
                    .zip(&columns)
                    .for_each(|(value, column)| *value = column.map_or(f32::NAN, |column| given[column]));
            }
        }
        Self::new(name, features.to_vec(), values)
    }

    /// The block's name, such as `mrna`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One entry per column.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// One row per sample.
    pub fn values(&self) -> ArrayView2<'_, f32> {
        self.values.view()
    }
}
