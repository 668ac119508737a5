//! Tells files apart by their first bytes.

use std::io::BufRead;

use super::{bundle, xlsx};
use crate::error::{At, Cause, Result};
use crate::notes::Log;
use crate::source::{Bytes, Source};
use crate::text::Lines;

pub(super) enum Opened {
    Text(Lines),
    Hdf5,
    /// The files of a folder or an archive.
    Bundle(Vec<Source>),
}

pub(super) fn open(source: &Source, log: &mut Log) -> Result<Opened> {
    if source.path.is_dir() {
        return bundle::folder(&source.path, bundle::DEPTH).map(Opened::Bundle);
    }
    // A pipe can be opened only once, so the stream that is judged is also the one that is read.
    let mut bytes = source.bytes()?;
    log.read(&source.path);
    let start = bytes.fill_buf().at(source)?;
    if start.starts_with(b"\x89HDF") {
        return Ok(Opened::Hdf5);
    }
    let Some(archive) = bundle::Archive::recognise(start) else {
        return if source.part.is_some() { Err(Cause::NotFound.at(source)) } else { text(source, bytes) };
    };
    if source.part.is_some() && archive == bundle::Archive::Tar {
        return text(source, archive.member(source)?);
    }
    let members = archive.members(&source.path)?;
    if members.iter().any(|member| member.part.as_deref() == Some("xl/workbook.xml")) {
        return xlsx::lines(source, log).map(Opened::Text);
    }
    if members.iter().any(|member| matches!(member.name().as_str(), "[content_types].xml" | "content.xml")) {
        return Err(Cause::Unsupported("an office document of another kind than xlsx").at(source));
    }
    match (&source.part, &members[..]) {
        (Some(_), _) => text(source, archive.member(source)?),
        (None, [only]) => text(only, archive.member(only)?),
        (None, _) => Ok(Opened::Bundle(members)),
    }
}

fn text(source: &Source, mut bytes: Bytes) -> Result<Opened> {
    match foreign_format(bytes.fill_buf().at(source)?) {
        Some(cause) => Err(cause.at(source)),
        None => Ok(Opened::Text(Lines::new(source, bytes))),
    }
}

/// Why a file that starts with these bytes is no table.
pub(crate) fn foreign_format(start: &[u8]) -> Option<Cause> {
    const SIGNATURES: [(&[u8], &str); 11] = [
        (b"\xd0\xcf\x11\xe0", "an old or password-protected Excel file"),
        (b"%PDF", "a PDF"),
        (b"PAR1\x15", "a Parquet file"),
        (b"RDX3\n", "an R workspace"),
        (b"X\n\0\0", "an R object"),
        (b"BZh91AY", "compressed with bzip2"),
        (b"\xfd7zXZ", "compressed with xz"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (b"\x1f\x8b", "compressed twice"),
        (b"PK\x03\x04", "an archive within an archive"),
        (b"%%MatrixMarket", "a Matrix Market file"),
    ];
    let starts_with = |text: &str| {
        start.trim_ascii_start().get(..text.len()).is_some_and(|b| b.eq_ignore_ascii_case(text.as_bytes()))
    };
    if starts_with("version https://git-lfs") {
        return Some(Cause::Format("this is a Git LFS pointer, not the data; run `git lfs pull`".into()));
    }
    if starts_with("<!doctype html") || starts_with("<html") {
        return Some(Cause::Format("this is a web page, not the data; download the file itself".into()));
    }
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    known.map(|(_, what)| Cause::Unsupported(what))
}
