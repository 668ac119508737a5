//! Unpacks a study's archive.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::checksums;
use crate::error::Cause;
use crate::limits::FILES;
use crate::notes::excerpt;
use crate::source::decompressed;

/// Writes the archive's files into `folder`, less their top folder `study`, and returns their relative paths.
///
/// Only plain files are made, so no link can lead a later entry out of the folder.
pub(super) fn unpack(archive: &Path, study: &str, folder: &Path) -> Result<BTreeSet<PathBuf>, Cause> {
    let mut files = BTreeSet::new();
    for (count, entry) in tar::Archive::new(decompressed(File::open(archive)?)?).entries()?.enumerate() {
        FILES.check(count)?;
        let mut entry = entry?;
        let path: PathBuf = entry.path()?.components().filter(|part| *part != Component::CurDir).collect();
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside || path.to_str().is_none_or(|name| name.contains(char::is_control)) {
            let name = excerpt(&path.to_string_lossy());
            return Err(Cause::Download(format!(
                "the archive's entry {name:?} is unsafe, so nothing was kept"
            )));
        }
        let path = path.strip_prefix(study).unwrap_or(&path).to_owned();
        let target = folder.join(&path);
        if entry.header().entry_type().is_file() && target != archive && path != Path::new(checksums::FILE) {
            let mut write = || {
                fs::create_dir_all(target.parent().unwrap_or(folder))?;
                let mut file = File::create(&target)?;
                io::copy(&mut entry, &mut file)?;
                file.sync_all()
            };
            write().map_err(Cause::Unwritable)?;
            files.insert(path);
        }
    }
    if files.is_empty() { Err(Cause::Download("the archive holds no file".into())) } else { Ok(files) }
}
