//! The sizes past which input is refused.

use std::sync::LazyLock;

use crate::error::Cause;

/// A bound on something countable.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub what: &'static str,
    pub most: usize,
}

pub(crate) const SAMPLES: Limit = Limit { what: "samples", most: 100_000 };
pub(crate) const FEATURES: Limit = Limit { what: "features", most: 1_000_000 };
pub(crate) const CELLS: Limit = Limit { what: "cells", most: 2_000_000_000 };
pub(crate) const LINE_BYTES: Limit = Limit { what: "bytes in one line", most: 64_000_000 };
pub(crate) const TEXT_BYTES: Limit = Limit { what: "bytes of names and other text", most: 256_000_000 };
pub(crate) const SKIPPED_LINES: Limit = Limit { what: "empty or comment lines", most: 2_000_000 };
pub(crate) const CELL_BYTES: Limit = Limit { what: "bytes in the average cell", most: 256 };
pub(crate) const FILES: Limit = Limit { what: "files", most: 500_000 };
pub(crate) const MUTATIONS: Limit = Limit { what: "mutations", most: 10_000_000 };
pub(crate) const EDGES: Limit = Limit { what: "edges", most: 20_000_000 };
pub(crate) const CTD_ROWS: Limit = Limit { what: "rows", most: 200_000_000 };
#[cfg(feature = "fetch")]
pub(crate) const DOWNLOAD_BYTES: Limit = Limit { what: "bytes in a download", most: 20_000_000_000 };

/// What a string costs besides its letters, with the allocator's overhead and the slack of a growing list.
pub(crate) const STRING_BYTES: usize = 64;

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

/// Makes room for more of a table, which must fit in memory twice: as it was read, and sorted.
pub(crate) fn reserve(values: &mut Vec<f32>, more: usize) -> Result<(), Cause> {
    // Linux grants allocations that it cannot back, and later kills the process without a message.
    static MEMORY: LazyLock<Option<usize>> = LazyLock::new(|| {
        let number =
            |path, word| std::fs::read_to_string(path).ok()?.split_whitespace().nth(word)?.parse().ok();
        let machine = number("/proc/meminfo", 1).map(|kilobytes: usize| kilobytes * 1024);
        machine.into_iter().chain(number("/sys/fs/cgroup/memory.max", 0)).min()
    });
    let fits = MEMORY.is_none_or(|memory| (values.len() + more) * 2 * size_of::<f32>() <= memory);
    if fits && values.try_reserve(more).is_ok() { Ok(()) } else { Err(Cause::Memory) }
}

/// A matrix of one value, or a refusal if it passes a limit or memory runs out.
pub(crate) fn filled(samples: usize, features: usize, value: f32) -> Result<ndarray::Array2<f32>, Cause> {
    SAMPLES.check(samples)?;
    FEATURES.check(features)?;
    CELLS.check(samples * features)?;
    let mut values = Vec::new();
    reserve(&mut values, samples * features)?;
    values.resize(samples * features, value);
    ndarray::Array2::from_shape_vec((samples, features), values).map_err(|_| Cause::Memory)
}
