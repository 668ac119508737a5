//! Where bytes come from: a file, gzipped or not, or a part of one.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::error::{At, Result};

pub(crate) type Bytes = Box<dyn BufRead>;

const BUFFER: usize = 1 << 18;

/// A file, or a named part of one: a member of an archive, a sheet or a layer.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub part: Option<String>,
}

impl Source {
    /// Reads `book.xlsx/Sheet2` as a part of `book.xlsx`.
    pub fn new(path: &Path) -> Self {
        let file = path.ancestors().skip(1).find(|ancestor| ancestor.is_file());
        match file.and_then(|file| Some((file, path.strip_prefix(file).ok()?))) {
            Some((file, part)) => Self { path: file.into(), part: Some(part.to_string_lossy().into()) },
            None => Self { path: path.into(), part: None },
        }
    }

    /// Whether both are one file or folder, however their paths are spelled.
    pub fn same_as(&self, other: &Self) -> bool {
        self == other
            || self.part == other.part
                && self.path.canonicalize().is_ok_and(|path| other.path.canonicalize().ok() == Some(path))
    }

    pub fn is_pipe(&self) -> bool {
        self.path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
    }

    pub fn file_name(&self) -> String {
        let path = self.part.as_ref().map_or(self.path.as_path(), Path::new);
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
    }

    /// The file's name in lower case.
    pub fn name(&self) -> String {
        self.file_name().to_lowercase()
    }

    /// The folder that holds the file.
    pub fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// A file at a relative path from this one's folder, in the same archive if it is in one.
    pub fn beside(&self, path: &str) -> Self {
        match &self.part {
            Some(_) => Self { path: self.path.clone(), part: Some(path.into()) },
            None => Self { path: self.folder().join(path), part: None },
        }
    }

    /// The file's name without its extensions.
    pub fn stem(&self) -> String {
        let (path, name) = (PathBuf::from(self.file_name()), self.name());
        let plain =
            if name.ends_with(".gz") || name.ends_with(".zip") { path.with_extension("") } else { path };
        plain.file_stem().unwrap_or(plain.as_os_str()).to_string_lossy().into()
    }

    /// The whole file, decompressed.
    pub fn bytes(&self) -> Result<Bytes> {
        File::open(&self.path).and_then(decompressed).at(self)
    }
}

/// Undoes gzip, if the content is gzipped.
pub(crate) fn decompressed(reader: impl Read + 'static) -> io::Result<Bytes> {
    let mut reader = BufReader::with_capacity(BUFFER, reader);
    if reader.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        return Ok(Box::new(BufReader::with_capacity(BUFFER, MultiGzDecoder::new(reader))));
    }
    Ok(Box::new(reader))
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)?;
        self.part.iter().try_for_each(|part| write!(f, "/{part}"))
    }
}
