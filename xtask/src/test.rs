//! `cargo xtask test`.

use std::{env, fs};

use anyhow::{Context, Result};
use xshell::Shell;

use crate::setup::Device;
use crate::{setup, workspace};

const DATA: &str = "BIOEXPL_DATA";
/// The tests that need a GPU have this in their names.
pub const ON_GPU: &str = "cuda_gives";

/// Runs every test and doctest, optimised because many of them train networks.
pub fn run(device: Device) -> Result<()> {
    let shell = Shell::new()?;
    let mut test = workspace::cargo(&shell, "test").args(["--release", "--no-fail-fast"]);
    if device == Device::Cuda {
        setup::run(true)?;
        return Ok(test.args(["--test", "study", "--", "--ignored", "--nocapture", ON_GPU]).run()?);
    }
    match env::var_os(DATA).filter(|folder| !folder.is_empty()) {
        Some(folder) => {
            // Each crate's tests run in that crate's directory.
            let folder = fs::canonicalize(&folder).with_context(|| {
                format!("{DATA} is {}; set it to the folder of cohorts, or unset it", folder.display())
            })?;
            test = test.env(DATA, folder).args(["--", "--include-ignored", "--skip", ON_GPU]);
        }
        None => eprintln!("{DATA} is not set, so the tests on real cohorts are skipped."),
    }
    setup::run(false)?;
    Ok(test.run()?)
}
