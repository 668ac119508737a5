//! The sizes past which input is refused.

use crate::error::Cause;

/// A bound on something countable.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    pub most: usize,
}

pub(crate) const SAMPLES: Limit = Limit { what: "samples", most: 100_000 };
pub(crate) const FEATURES: Limit = Limit { what: "features", most: 1_000_000 };
pub(crate) const CELLS: Limit = Limit { what: "cells", most: 2_000_000_000 };
pub(crate) const LINE_BYTES: Limit = Limit { what: "bytes in one line", most: 64_000_000 };
pub(crate) const TEXT_BYTES: Limit = Limit { what: "bytes of names and other text", most: 256_000_000 };
pub(crate) const SKIPPED_LINES: Limit = Limit { what: "empty or comment lines", most: 2_000_000 };
pub(crate) const CELL_BYTES: Limit = Limit { what: "bytes in the average cell", most: 256 };

/// Room for the columns of names and annotations beside the largest table.
const ANNOTATIONS: usize = 100;

impl Limit {
    pub fn check(self, count: usize) -> Result<(), Cause> {
        if count > self.most { Err(self.passed()) } else { Ok(()) }
    }

    pub fn passed(self) -> Cause {
        Cause::Limit { what: self.what, limit: self.most as u64 }
    }
}

/// Checks a table whose orientation is not yet known.
pub(crate) fn check_shape(rows: usize, columns: usize) -> Result<(), Cause> {
    let columns_of_data = columns.saturating_sub(ANNOTATIONS);
    if rows.max(columns_of_data) > FEATURES.most {
        return Err(Limit { what: "features (or 100000 samples)", ..FEATURES }.passed());
    }
    SAMPLES.check(rows.min(columns_of_data))?;
    CELLS.check(rows.saturating_mul(columns.saturating_sub(1)))
}

/// A matrix of one value, or a refusal if it passes a limit or memory runs out.
pub(crate) fn filled(samples: usize, features: usize, value: f32) -> Result<ndarray::Array2<f32>, Cause> {
    SAMPLES.check(samples)?;
    FEATURES.check(features)?;
    CELLS.check(samples * features)?;
    let mut values = Vec::new();
    values.try_reserve_exact(samples * features).map_err(|_| Cause::Memory)?;
    values.resize(samples * features, value);
    ndarray::Array2::from_shape_vec((samples, features), values).map_err(|_| Cause::Memory)
}
