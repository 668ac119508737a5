//! `cargo xtask test`.

use std::{env, fs};

use anyhow::{Context, Result};
use xshell::Shell;

use crate::{setup, workspace};

const DATA: &str = "BIOEXPL_DATA";

/// Runs every test and doctest, optimised because many of them train networks.
pub fn run() -> Result<()> {
    let shell = Shell::new()?;
    let mut test = workspace::cargo(&shell, "test").args(["--release", "--no-fail-fast"]);
    match env::var_os(DATA).filter(|folder| !folder.is_empty()) {
        Some(folder) => {
            // Each crate's tests run in that crate's directory.
            let folder = fs::canonicalize(&folder).with_context(|| {
                format!("{DATA} is {}; set it to the folder of cohorts, or unset it", folder.display())
            })?;
            test = test.env(DATA, folder).args(["--", "--include-ignored"]);
        }
        None => eprintln!("{DATA} is not set, so the tests on real cohorts are skipped."),
    }
    setup::run(false)?;
    Ok(test.run()?)
}
