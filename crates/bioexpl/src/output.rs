//! Tables to standard output, words to standard error, and files that replace nothing unasked.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bioexpl_io::Note;
use bioexpl_report::write_atomically;

/// Unlike `eprintln!`, it does not panic when nobody is listening.
pub fn say(words: impl Display) {
    let _ = writeln!(io::stderr(), "{words}");
}

/// Prints what was dropped, merged or decided.
pub fn tell(notes: &[Note]) {
    notes.iter().for_each(|note| say(format_args!("note: {note}")));
}

/// As when the output goes to `head`.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

pub fn refuse_to_replace(paths: &[impl AsRef<Path>], force: bool) -> Result<()> {
    for path in paths.iter().map(AsRef::as_ref) {
        ensure!(
            force || !path.exists(),
            "{} exists; choose another place, or add --force to replace it",
            path.display()
        );
    }
    Ok(())
}

/// Writes named files into a folder, or none of them if one is in the way.
pub fn write_files(folder: &Path, files: Vec<(impl AsRef<Path>, Vec<u8>)>, force: bool) -> Result<()> {
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| folder.join(name)).collect();
    refuse_to_replace(&paths, force)?;
    for (path, (_, bytes)) in paths.iter().zip(files) {
        write_atomically(path, bytes)?;
        say(format_args!("Wrote {}", path.display()));
    }
    Ok(())
}
