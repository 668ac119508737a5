//! `cargo xtask dist`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::libtorch_cache::CPU_FILES;
use crate::{setup, workspace};

/// The wheels whose libraries are in the archive.
const WHEELS: [&str; 3] = ["torch-", "nvidia_cuda_runtime-", "nvidia_cuda_cupti-"];

#[derive(clap::Args)]
pub struct Options {
    /// The folder for the archive [default: dist, in the target directory]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// Packs the binary with libtorch's CPU libraries in the wheels' layout, by which they find each other.
pub fn run(options: &Options) -> Result<()> {
    let (shell, binary, torch) = (Shell::new()?, setup::build_cli()?, setup::torch_folder()?);
    let wheels = torch.parent().context("libtorch has no parent folder")?;
    let out =
        options.out.clone().unwrap_or_else(|| binary.ancestors().nth(2).unwrap_or(&binary).join("dist"));
    let name = format!("bioexpl-{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let staging = tempfile::tempdir_in(shell.create_dir(&out)?)?;
    let add = |from: PathBuf, to: PathBuf| {
        let to = staging.path().join(&name).join(to);
        shell.create_dir(to.parent().unwrap_or(&to)).and_then(|_| shell.copy_file(from, &to))
    };

    add(binary, "bin/bioexpl".into())?;
    for file in CPU_FILES.into_iter().filter(|file| file.contains("/lib/")) {
        add(wheels.join(file), file.into())
            .context("the archive needs libtorch from the PyPI wheel; unset LIBTORCH")?;
    }
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        add(workspace::root().join(file), file.into())?;
    }
    let mut licensed = 0;
    for folder in shell.read_dir(wheels)? {
        let wheel = folder.file_name().unwrap_or_default().to_string_lossy();
        if let Some(wheel) =
            wheel.strip_suffix(".dist-info").filter(|wheel| WHEELS.iter().any(|own| wheel.starts_with(own)))
        {
            for licence in shell.read_dir(folder.join("licenses"))? {
                add(
                    licence.clone(),
                    PathBuf::from("licences").join(wheel).join(licence.file_name().unwrap_or_default()),
                )?;
            }
            licensed += 1;
        }
    }
    ensure!(
        licensed == WHEELS.len(),
        "{} lacks the libraries' licences; delete it and run this again",
        wheels.display()
    );

    let (folder, archive) = (staging.path(), format!("{name}.tar.gz"));
    cmd!(
        shell,
        "tar --create --gzip --owner=0 --group=0 --directory {folder} --file {folder}/{archive} {name}"
    )
    .quiet()
    .run()?;
    std::fs::rename(folder.join(&archive), out.join(&archive))?;
    println!("{}", out.join(archive).display());
    Ok(())
}
