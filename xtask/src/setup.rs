//! `cargo xtask setup`, and the build that depends on it.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::libtorch_cache::{self, Flavour, VERSION};
use crate::workspace;

/// Where `.cargo/config.toml` points `LIBTORCH` when the user has not set it.
const LINK: &str = ".libtorch/torch";

/// Where networks are trained.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Device {
    #[default]
    Cpu,
    Cuda,
}

/// What the CPU library loads from NVIDIA's wheels, at the versions that torch's metadata names.
const CPU_COMPANIONS: [&str; 2] = ["nvidia-cuda-runtime==13.0.96", "nvidia-cuda-cupti==13.0.85"];

/// Checks the user's own libtorch, or else links this checkout to the cached one, downloading it if need be.
pub fn run(cuda: bool) -> Result<()> {
    let link = workspace::root().join(LINK);
    if let Some(own) = env::var_os("LIBTORCH").map(PathBuf::from).filter(|path| *path != link) {
        check_own(&own, cuda).with_context(|| {
            format!(
                "LIBTORCH is {own:?}; point it at libtorch {VERSION}, or unset it to have that downloaded"
            )
        })?;
        eprintln!("libtorch: {} (from LIBTORCH)", own.display());
        return Ok(());
    }
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "libtorch is downloaded only on x86-64 Linux; run `pip install torch=={VERSION}` and set LIBTORCH to \
         that package's `torch` directory"
    );
    let cache = cache_folder()?;
    let torch = libtorch_cache::provide(&cache, if cuda { Flavour::Cuda } else { Flavour::Cpu }, download)
        .with_context(|| format!("cannot install libtorch {VERSION} in {}", cache.display()))?;
    point(&link, &torch).with_context(|| format!("cannot link {} to {}", link.display(), torch.display()))?;
    eprintln!("libtorch: {}", torch.display());
    Ok(())
}

/// Sets up, builds the release `bioexpl` binary, and returns its path.
pub fn build_cli() -> Result<PathBuf> {
    let [binary] = build(&["--bin", "bioexpl"], [("bioexpl", "bin")])?;
    Ok(binary)
}

/// Builds `targets` optimised, and returns the executable of each name and kind, such as `bin` or `test`.
pub fn build<const N: usize>(targets: &[&str], wanted: [(&str, &str); N]) -> Result<[PathBuf; N]> {
    run(false)?;
    let shell = Shell::new()?;
    let messages = workspace::cargo(&shell, "build")
        .args(["--release", "--message-format=json-render-diagnostics"])
        .args(targets)
        .read()?;
    // Only cargo knows the target directory, which a variable or any of several config files may move.
    let executable = |(name, kind): (&str, &str)| {
        let mut artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let artifact =
            artifacts.find(|own| own["target"]["name"] == name && own["target"]["kind"][0] == kind)?;
        artifact["executable"].as_str().map(PathBuf::from)
    };
    let found = wanted.into_iter().filter_map(executable).collect::<Vec<_>>().try_into().ok();
    found.with_context(|| format!("cargo did not report all of {wanted:?}"))
}

fn check_own(torch: &Path, cuda: bool) -> Result<()> {
    ensure!(torch.is_absolute(), "the path must be absolute");
    let header = torch.join("include/torch/headeronly/version.h");
    let text = fs::read_to_string(&header).with_context(|| format!("cannot read {}", header.display()))?;
    ensure!(text.contains(&format!("\"{VERSION}\"")), "{} names another version", header.display());
    ensure!(!cuda || torch.join("lib/libtorch_cuda.so").is_file(), "it has no lib/libtorch_cuda.so");
    Ok(())
}

/// The `torch` directory that builds use, once [`run`] has provided it.
pub fn torch_folder() -> Result<PathBuf> {
    Ok(env::var_os("LIBTORCH").map_or_else(|| workspace::root().join(LINK), PathBuf::from).canonicalize()?)
}

pub fn cache_folder() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let base = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.context("there is no home directory; set XDG_CACHE_HOME")?.join("bioexpl"))
}

/// Saves the wheels in `folder`. `pip download` installs nothing, so an externally managed Python allows it,
/// and since only the C++ files are used, the wheels need not suit the Python that fetches them.
fn download(flavour: Flavour, folder: &Path) -> Result<()> {
    eprintln!("Downloading libtorch {VERSION}. Later runs and other checkouts will reuse it.");
    let shell = Shell::new()?;
    let mut pip =
        cmd!(shell, "python3 -m pip download --only-binary=:all: --python-version=3.11 --dest {folder}")
            .arg(format!("torch=={VERSION}"))
            .env("PIP_REQUIRE_VIRTUALENV", "0")
            .env("TMPDIR", folder);
    if flavour == Flavour::Cpu {
        pip = pip.arg("--no-deps").args(CPU_COMPANIONS);
    }
    // Progress belongs on standard error: other chores print tables on standard output.
    let status = process::Command::from(pip).stdout(std::io::stderr()).status();
    ensure!(
        status.context("cannot run python3; install it with pip, or set LIBTORCH")?.success(),
        "pip failed; it must be installed (Debian: python3-pip) and able to reach its index, or set LIBTORCH"
    );
    Ok(())
}

/// Makes or replaces a link in one step, so that a build under way never finds it missing.
fn point(link: &Path, target: &Path) -> Result<()> {
    if fs::read_link(link).is_ok_and(|current| current == target) {
        return Ok(());
    }
    let folder = link.parent().context("the link has no folder")?;
    fs::create_dir_all(folder)?;
    let staging = tempfile::tempdir_in(folder)?;
    let fresh = staging.path().join("link");
    symlink(target, &fresh)?;
    Ok(fs::rename(fresh, link)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dangling_link_is_replaced() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let link = folder.path().join(LINK);
        point(&link, &folder.path().join("gone"))?;
        point(&link, folder.path())?;
        assert_eq!(fs::read_link(link)?, folder.path());
        Ok(())
    }

    #[test]
    fn an_unsuitable_libtorch_is_refused_with_the_cause() -> Result<()> {
        let torch = tempfile::tempdir()?;
        let refusal = |path: &Path, cuda| check_own(path, cuda).unwrap_err().to_string();
        assert!(refusal(Path::new("torch"), false).contains("absolute"));
        assert!(refusal(torch.path(), false).contains("cannot read"));

        let headers = torch.path().join("include/torch/headeronly");
        fs::create_dir_all(&headers)?;
        fs::write(headers.join("version.h"), "#define TORCH_VERSION \"2.10.0\"")?;
        assert!(refusal(torch.path(), false).contains("another version"));

        fs::write(headers.join("version.h"), format!("#define TORCH_VERSION \"{VERSION}\""))?;
        assert!(refusal(torch.path(), true).contains("libtorch_cuda.so"));
        check_own(torch.path(), false)
    }
}
