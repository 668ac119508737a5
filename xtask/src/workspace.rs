//! This checkout, and cargo run on it.

use std::env;
use std::path::PathBuf;

use xshell::{Cmd, Shell};

/// The top of the checkout.
pub fn root() -> PathBuf {
    // The run-time value comes first, as checkouts that share a target directory share this binary.
    let mut folder =
        PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()));
    folder.pop();
    folder
}

/// A cargo subcommand on the workspace. It keeps the working directory, so that a relative
/// `CARGO_TARGET_DIR` keeps its meaning.
pub fn cargo<'a>(shell: &'a Shell, subcommand: &str) -> Cmd<'a> {
    let program = env::var_os("CARGO").unwrap_or("cargo".into());
    let cargo = shell.cmd(program).arg(subcommand).arg("--manifest-path").arg(root().join("Cargo.toml"));
    // These describe xtask itself. A build script that watches them would run again after every plain build.
    let ours = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    env::vars_os()
        .map(|(name, _)| name)
        .filter(|name| name.to_str().is_some_and(ours))
        .fold(cargo, Cmd::env_remove)
}
