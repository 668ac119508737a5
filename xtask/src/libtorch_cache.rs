//! The copies of libtorch that checkouts share, unpacked from PyTorch's wheels.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use zip::ZipArchive;

/// The libtorch release that tch binds.
pub const VERSION: &str = "2.11.0";

/// What it takes to compile, link and run on the CPU. The wheels' layout is kept, because the libraries find
/// each other by relative paths.
pub const CPU_FILES: [&str; 7] = [
    "torch/include",
    "torch/lib/libc10.so",
    "torch/lib/libgomp.so.1",
    "torch/lib/libtorch.so",
    "torch/lib/libtorch_cpu.so",
    "nvidia/cu13/lib/libcudart.so.13",
    "nvidia/cu13/lib/libcupti.so.13",
];

/// Whether a path is among a wheel's licences, which travel with its libraries.
fn is_licence(path: &Path) -> bool {
    path.to_string_lossy().contains(".dist-info/licenses/")
}

/// How much of libtorch to keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Cpu,
    Cuda,
}

impl Flavour {
    fn folder(self, cache: &Path) -> PathBuf {
        cache.join(format!("libtorch-{VERSION}-{}", if self == Self::Cuda { "cuda" } else { "cpu" }))
    }

    fn keeps(self, path: &Path) -> bool {
        let kept: &[&str] = match self {
            Self::Cpu => &CPU_FILES,
            Self::Cuda => &["torch/include", "torch/lib", "nvidia"],
        };
        kept.iter().any(|prefix| path.starts_with(prefix)) || is_licence(path)
    }

    fn first_missing(self, folder: &Path) -> Option<&'static str> {
        let cuda = (self == Self::Cuda).then_some("torch/lib/libtorch_cuda.so");
        CPU_FILES.into_iter().chain(cuda).find(|file| !folder.join(file).exists())
    }
}

/// Returns the `torch` directory of a cached libtorch. If there is none, `download` is asked to put the wheels
/// in a folder. A CUDA copy also serves the CPU, and is preferred so that later chores do not undo `--cuda`.
///
/// A copy gets its name only when whole, and concurrent callers wait for one another.
pub fn provide(
    cache: &Path,
    flavour: Flavour,
    download: impl FnOnce(Flavour, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let cached = || {
        let whole = |flavour: &Flavour| flavour.first_missing(&flavour.folder(cache)).is_none();
        [Flavour::Cuda, flavour].into_iter().find(whole).map(|flavour| flavour.folder(cache).join("torch"))
    };
    if let Some(torch) = cached() {
        return Ok(torch);
    }
    let _lock = lock(cache)?;
    if let Some(torch) = cached() {
        return Ok(torch);
    }

    let staging = cache.join("libtorch-partial");
    let (wheels, unpacked) = (staging.join("wheels"), staging.join("unpacked"));
    remove(&staging)?;
    fs::create_dir_all(&wheels)?;
    download(flavour, &wheels)?;
    for entry in fs::read_dir(&wheels)? {
        let wheel = entry?.path();
        if wheel.extension().is_some_and(|extension| extension == "whl") {
            unpack(&wheel, flavour, &unpacked)
                .with_context(|| format!("cannot unpack {}", wheel.display()))?;
        }
    }
    if let Some(file) = flavour.first_missing(&unpacked) {
        bail!("the wheels hold no {file}; check which index pip uses, or set LIBTORCH");
    }
    let folder = flavour.folder(cache);
    remove(&folder)?;
    fs::rename(unpacked, &folder)?;
    remove(&staging)?;
    Ok(folder.join("torch"))
}

/// The system releases this lock however the process ends.
fn lock(cache: &Path) -> io::Result<File> {
    fs::create_dir_all(cache)?;
    let lock = File::create(cache.join("libtorch.lock"))?;
    if lock.try_lock().is_err() {
        eprintln!("Waiting for another setup to finish.");
        lock.lock()?;
    }
    Ok(lock)
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

fn unpack(wheel: &Path, flavour: Flavour, into: &Path) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(wheel)?))?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        if let Some(name) = entry.enclosed_name().filter(|name| entry.is_file() && flavour.keeps(name)) {
            let path = into.join(name);
            fs::create_dir_all(path.parent().unwrap_or(into))?;
            io::copy(&mut entry, &mut File::create(path)?)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn write_wheel<'a>(folder: &Path, files: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let mut wheel = ZipWriter::new(File::create(folder.join("torch.whl"))?);
        for file in files {
            wheel.start_file(file, SimpleFileOptions::default())?;
        }
        wheel.finish()?;
        Ok(())
    }

    fn whole_wheel(_: Flavour, folder: &Path) -> Result<()> {
        let others = ["torch/include/ATen/ATen.h", "torch/lib/libtorch_cuda.so", "torch/__init__.py"];
        write_wheel(folder, CPU_FILES.into_iter().skip(1).chain(others))
    }

    fn offline(_: Flavour, _: &Path) -> Result<()> {
        bail!("offline")
    }

    #[test]
    fn the_cpu_copy_is_lean_and_reused() -> Result<()> {
        let cache = tempfile::tempdir()?;
        let torch = provide(cache.path(), Flavour::Cpu, whole_wheel)?;
        assert!(torch.join("include/ATen/ATen.h").is_file());
        assert!(!torch.join("lib/libtorch_cuda.so").exists() && !torch.join("__init__.py").exists());
        assert_eq!(provide(cache.path(), Flavour::Cpu, offline)?, torch);
        Ok(())
    }

    #[test]
    fn a_cuda_copy_outlasts_a_later_plain_setup() -> Result<()> {
        let cache = tempfile::tempdir()?;
        provide(cache.path(), Flavour::Cpu, whole_wheel)?;
        let torch = provide(cache.path(), Flavour::Cuda, whole_wheel)?;
        assert!(torch.join("lib/libtorch_cuda.so").is_file());
        assert_eq!(provide(cache.path(), Flavour::Cpu, offline)?, torch);
        Ok(())
    }

    #[test]
    fn interrupted_and_damaged_copies_are_replaced() -> Result<()> {
        let cache = tempfile::tempdir()?;
        let cut_short = |_, folder: &Path| Ok(fs::write(folder.join("cut.whl"), "PK")?);
        assert!(provide(cache.path(), Flavour::Cpu, cut_short).is_err());
        let library = provide(cache.path(), Flavour::Cpu, whole_wheel)?.join("lib/libc10.so");
        fs::remove_file(&library)?;
        provide(cache.path(), Flavour::Cpu, whole_wheel)?;
        assert!(library.is_file());
        Ok(())
    }

    #[test]
    fn a_file_absent_from_the_wheels_is_named() -> Result<()> {
        let cache = tempfile::tempdir()?;
        let result =
            provide(cache.path(), Flavour::Cpu, |_, folder| write_wheel(folder, ["torch/include/a.h"]));
        assert!(result.unwrap_err().to_string().contains("libc10.so"));
        Ok(())
    }

    #[test]
    fn concurrent_runs_download_once() -> Result<()> {
        let (cache, downloads) = (tempfile::tempdir()?, AtomicUsize::new(0));
        let counted = |flavour, folder: &Path| {
            downloads.fetch_add(1, Ordering::Relaxed);
            whole_wheel(flavour, folder)
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| provide(cache.path(), Flavour::Cpu, counted).unwrap());
            }
        });
        assert_eq!(downloads.into_inner(), 1);
        Ok(())
    }
}
