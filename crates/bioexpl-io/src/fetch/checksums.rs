//! The record of a folder's files, in the format of `sha256sum`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{At, Cause, Result};

pub(super) const FILE: &str = "SHA256SUMS";

fn checksum(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut io::BufReader::with_capacity(1 << 18, File::open(path)?), &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

pub(super) fn record(folder: &Path, files: &[PathBuf]) -> io::Result<()> {
    let line = |file: &PathBuf| Ok(format!("{}  {}\n", checksum(&folder.join(file))?, file.display()));
    fs::write(folder.join(FILE), files.iter().map(line).collect::<io::Result<String>>()?)
}

/// Whether the folder has a record and all its files. One that has changed is an error, so that edits are not lost.
pub(super) fn verify(folder: &Path) -> Result<bool> {
    let record = match fs::read_to_string(folder.join(FILE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        record => record.at(folder.display())?,
    };
    let mut complete = !record.is_empty();
    for (recorded, name) in record.lines().filter_map(|line| line.split_once("  ")) {
        let path = folder.join(name);
        if !path.exists() {
            complete = false;
        } else if checksum(&path).at(path.display())? != recorded {
            let message = "it has changed since it was downloaded; `bioexpl fetch --refresh` replaces it";
            return Err(Cause::Download(message.into()).at(path.display()));
        }
    }
    Ok(complete)
}
