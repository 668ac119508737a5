//! Downloads public data into a cache.

mod checksums;
mod download;
mod resource;
mod unpack;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use resource::Resource;

use crate::error::{At, Cause, Result};

/// How a download is going.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// A file begins, or begins again, with its size if the server states it.
    Started {
        /// The file's address.
        url: &'a str,
        /// Its size in bytes.
        size: Option<u64>,
    },
    /// This many more bytes have arrived.
    Received(u64),
    /// An attempt failed for this reason, and another follows.
    Retrying(&'a str),
}

/// Where downloads come from and go.
#[derive(Debug, Clone)]
pub struct Fetcher {
    /// Each resource gets a folder in here.
    pub cache: PathBuf,
    /// An address that serves the files under their usual names, in place of their own hosts.
    pub mirror: Option<String>,
    /// The longest wait for a connection or for more bytes.
    pub timeout: Duration,
    /// How often a file is tried.
    pub attempts: u32,
    /// The wait after the first failure, which doubles after each further one.
    pub pause: Duration,
    /// Whether to download what is already in the cache.
    pub refresh: bool,
}

impl Fetcher {
    /// Four attempts, with a time-out of a minute.
    pub fn new(cache: PathBuf) -> Self {
        let (timeout, pause) = (Duration::from_secs(60), Duration::from_secs(1));
        Self { cache, mirror: None, timeout, attempts: 4, pause, refresh: false }
    }

    /// The resource's file or folder, if it is in the cache. It must still match its checksums.
    pub fn cached(&self, resource: &Resource) -> Result<Option<PathBuf>> {
        let folder = self.cache.join(resource.folder()?);
        Ok(checksums::verify(&folder)?.then(|| resource.entry(folder)))
    }

    /// The resource's file or folder, which is downloaded unless it is in the cache.
    ///
    /// Files reach the cache only once all are whole, beside a `SHA256SUMS` that records them.
    pub fn fetch(&self, resource: &Resource, progress: &mut dyn FnMut(Progress<'_>)) -> Result<PathBuf> {
        if !self.refresh
            && let Some(path) = self.cached(resource)?
        {
            return Ok(path);
        }
        let folder = self.cache.join(resource.folder()?);
        let staging = fs::create_dir_all(&self.cache)
            .and_then(|()| tempfile::Builder::new().prefix(".partial-").tempdir_in(&self.cache));
        let staging = writing(staging, &self.cache)?;
        let mut files = Vec::new();
        for url in resource.urls() {
            let name = resource::file_name(&url);
            let mirrored = self.mirror.as_ref().map(|base| format!("{}/{name}", base.trim_end_matches('/')));
            let (url, path) = (mirrored.as_ref().unwrap_or(&url), staging.path().join(name));
            download::download(self, url, &path, progress)?;
            match resource {
                Resource::Study(study) => files.extend(unpack::unpack(&path, study, staging.path()).at(url)?),
                _ => files.push(PathBuf::from(name)),
            }
        }
        writing(install(staging.path(), files, &folder), &folder)?;
        Ok(resource.entry(folder))
    }
}

/// Moves the files into place. The checksums come last, and mark the folder as complete.
fn install(staging: &Path, mut files: Vec<PathBuf>, folder: &Path) -> io::Result<()> {
    checksums::record(staging, &files)?;
    files.push(checksums::FILE.into());
    if folder.join(checksums::FILE).exists() {
        fs::remove_file(folder.join(checksums::FILE))?;
    }
    for file in files {
        let target = folder.join(&file);
        fs::create_dir_all(target.parent().unwrap_or(folder))?;
        fs::rename(staging.join(file), target)?;
    }
    Ok(())
}

fn writing<T>(result: io::Result<T>, path: &Path) -> Result<T> {
    result.map_err(Cause::Unwritable).at(path.display())
}
