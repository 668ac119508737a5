//! How a study's time and memory grow with the cohort.

use std::sync::OnceLock;

use anyhow::Result;

use crate::Options;
use crate::command::{self, simulate};
use crate::jobs::{Times, dimensions};
use crate::peers::Peer;

const USUAL: &str = "300x20000";
pub const SIZES: &[&str] = &["3000x20000", "300x200000", "500x200000", "20000x2000"];

/// Further repeats and random lists add time, but no memory.
const SETTINGS: &str = "--repeats 1 --random-lists 0";

/// A study of `size` (samples by genes), against the same at the usual size.
pub fn study(size: &str, options: &Options) -> Times {
    static AT_USUAL_SIZE: OnceLock<f64> = OnceLock::new();
    let seconds = AT_USUAL_SIZE.get().map_or_else(|| time(USUAL, options), |&seconds| Ok(seconds))?;
    Ok((
        time(size, options)?,
        Peer { name: USUAL.to_owned(), seconds: *AT_USUAL_SIZE.get_or_init(|| seconds) },
    ))
}

fn time(size: &str, options: &Options) -> Result<f64> {
    let ([samples, genes], folder) = (dimensions(size)?, tempfile::tempdir()?);
    let files = simulate(&format!("survival --samples {samples} --genes {genes}"), folder.path(), options)?;
    command::study(&files, SETTINGS, options.threads, options)
}
