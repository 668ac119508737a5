//! Folders and archives, as lists of files.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use zip::ZipArchive;

use crate::error::{At, Cause, IoError, Result};
use crate::limits::{FILES, Limit};
use crate::notes::first_of;
use crate::source::{Bytes, Source, decompressed};

/// How far below a folder its files are looked for.
pub(super) const DEPTH: usize = 5;

/// The files in a folder and `depth` levels below it, sorted.
pub(super) fn folder(path: &Path, depth: usize) -> Result<Vec<Source>> {
    let (mut files, mut pending, mut seen) = (Vec::new(), vec![(path.to_owned(), depth)], 0);
    while let Some((folder, depth)) = pending.pop() {
        for entry in folder.read_dir().at(folder.display())? {
            let path = entry.at(folder.display())?.path();
            seen += 1;
            FILES.check(seen).at(folder.display())?;
            match path.is_dir() {
                _ if is_hidden(&path) => {}
                true => pending.extend(depth.checked_sub(1).map(|depth| (path, depth))),
                false => files.push(Source { path, part: None }),
            }
        }
    }
    files.sort_unstable();
    Ok(files)
}

/// Whether the file is one that an operating system adds, such as macOS's `._data.txt`.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The files in the folder or archive that holds this one.
pub(crate) fn siblings(source: &Source) -> Result<Vec<Source>> {
    if source.part.is_none() {
        // A file may be readable in a folder that cannot be listed.
        return Ok(folder(source.folder(), 0).unwrap_or_default());
    }
    let archive = Archive::recognise(source.bytes()?.fill_buf().at(source)?);
    archive.map_or(Ok(Vec::new()), |archive| archive.members(&source.path))
}

/// The refusal of many files where one is needed.
pub(super) fn choose_one(source: &Source, members: &[Source]) -> IoError {
    let names = first_of(members.iter().map(Source::file_name), 10);
    Cause::Format(format!("name one of its files, as in {source}/FILE; it holds {names}")).at(source)
}

/// How far an archive or a workbook may expand. Tables and sheets seldom compress to less than a twentieth.
pub(crate) fn expansion_limit(path: &Path) -> io::Result<Limit> {
    let size = usize::try_from(path.metadata()?.len()).unwrap_or(usize::MAX);
    let most = size.saturating_mul(100).saturating_add(64_000_000);
    Ok(Limit { what: "bytes unpacked from an archive of this size", most })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Archive {
    Tar,
    Zip,
}

impl Archive {
    pub fn recognise(start: &[u8]) -> Option<Self> {
        if start.starts_with(b"PK\x03\x04") {
            return Some(Self::Zip);
        }
        matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")).then_some(Self::Tar)
    }

    pub fn members(self, path: &Path) -> Result<Vec<Source>> {
        let mut names = Vec::new();
        match self {
            Self::Tar => {
                let collect = |name| {
                    names.push(name);
                    false
                };
                seek_in_tar(path, collect).at(path.display())?;
            }
            Self::Zip => names = zip_names(&mut open_zip(path).at(path.display())?).at(path.display())?,
        }
        names.retain(|name| !name.ends_with('/') && !is_hidden(Path::new(name)));
        names.sort_unstable();
        Ok(names.into_iter().map(|name| Source { path: path.into(), part: Some(name) }).collect())
    }

    /// The member that the source names, with or without its folders.
    pub fn member(self, source: &Source) -> Result<Bytes> {
        let is_wanted = |name: &str| source.part.iter().any(|part| Path::new(name).ends_with(part));
        let found = match self {
            Self::Tar => seek_in_tar(&source.path, |name| is_wanted(&name)),
            Self::Zip => unzip(&source.path, is_wanted),
        };
        found.and_then(|found| found.ok_or(Cause::NotFound)).at(source)
    }
}

/// Streams the first file for which `stop` holds.
fn seek_in_tar(path: &Path, mut stop: impl FnMut(String) -> bool) -> Result<Option<Bytes>, Cause> {
    let limit = expansion_limit(path)?;
    let mut archive = tar::Archive::new(decompressed(File::open(path)?)?.take(limit.most as u64));
    let mut size = None;
    for (count, entry) in archive.entries()?.enumerate() {
        let entry = entry?;
        FILES.check(count)?;
        limit.check(entry.raw_file_position().saturating_add(entry.size()) as usize)?;
        if entry.header().entry_type().is_file() && stop(entry.path()?.to_string_lossy().into()) {
            size = Some(entry.size());
            break;
        }
    }
    Ok(size.map(|size| decompressed(Exactly(archive.into_inner().take(size)))).transpose()?)
}

/// Fails if the archive ends before its member does.
struct Exactly<R>(io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}

type Zip = ZipArchive<BufReader<File>>;

fn open_zip(path: &Path) -> io::Result<Zip> {
    Ok(ZipArchive::new(BufReader::new(File::open(path)?))?)
}

fn zip_names(zip: &mut Zip) -> io::Result<Vec<String>> {
    zip.file_names().map(|name| Ok(name?.into_owned())).collect()
}

fn unzip(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Option<Bytes>, Cause> {
    let (mut zip, limit) = (open_zip(path)?, expansion_limit(path)?);
    let Some(index) = zip_names(&mut zip)?.iter().position(|name| is_wanted(name)) else { return Ok(None) };
    let mut bytes = Vec::new();
    zip.by_index(index).map_err(io::Error::from)?.take(limit.most as u64 + 1).read_to_end(&mut bytes)?;
    limit.check(bytes.len())?;
    Ok(Some(decompressed(Cursor::new(bytes))?))
}

/// Refuses a zip file that expands too far, whatever sizes it declares.
pub(super) fn check_expansion(path: &Path) -> Result<(), Cause> {
    let (mut zip, limit, mut total) = (open_zip(path)?, expansion_limit(path)?, 0);
    for index in 0..zip.len() {
        let member = zip.by_index(index).map_err(io::Error::from)?;
        total += io::copy(&mut member.take(limit.most as u64 + 1), &mut io::sink())? as usize;
        limit.check(total)?;
    }
    Ok(())
}
