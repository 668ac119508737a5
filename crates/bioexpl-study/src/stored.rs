//! Finished units on disk, from which a study carries on and shards are merged.

use std::fs;
use std::path::{Path, PathBuf};

use bioexpl_report::write_atomically;
use sha2::{Digest, Sha256};

use crate::StudyError;
use crate::error::Result;
use crate::unit::{Finished, Unit};

/// Holds the finished units until the tables are written.
pub(crate) const WORK: &str = "unfinished";

pub(crate) fn unit_path(folder: &Path, unit: Unit) -> PathBuf {
    folder.join(WORK).join(match unit {
        Unit::Arms { split } => format!("arms-{split}"),
        Unit::Draws { split, group } => format!("draws-{split}-{group}"),
    })
}

/// `None` if the unit is absent or damaged, so that it is run again.
pub(crate) fn load(folder: &Path, unit: Unit) -> Option<Finished> {
    let bytes = fs::read(unit_path(folder, unit)).ok()?;
    let (contents, checksum) = bytes.split_last_chunk::<32>()?;
    postcard::from_bytes(contents).ok().filter(|_| Sha256::digest(contents)[..] == *checksum)
}

pub(crate) fn store(folder: &Path, unit: Unit, finished: &Finished) -> Result<()> {
    let mut bytes = postcard::to_stdvec(finished).map_err(StudyError::encoding)?;
    bytes.extend(Sha256::digest(&bytes));
    Ok(write_atomically(unit_path(folder, unit), bytes)?)
}
