//! Lines split into cells.

use std::borrow::Cow;

use csv_core::ReadFieldResult;

use super::{Lines, cell};
use crate::error::{Cause, Result};
use crate::limits::LINE_BYTES;

/// Separates the cells of a record that had quotes, since these may hold the file's own separator.
const UNIT_SEPARATOR: u8 = 0x1f;

/// One row: its cells, unquoted, with a separator between them that none of them holds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Record {
    pub line: usize,
    pub bytes: Vec<u8>,
    pub separator: u8,
}

impl Record {
    pub fn raw_cells(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.split(|&byte| byte == self.separator)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.raw_cells().map(cell::clean)
    }

    pub fn strings(&self) -> Vec<String> {
        self.cells().map(Cow::into_owned).collect()
    }

    /// The cell in a column, or an empty text past the end.
    pub fn cell(&self, column: usize) -> Cow<'_, str> {
        cell::clean(self.raw_cells().nth(column).unwrap_or_default())
    }

    pub fn width(&self) -> usize {
        memchr::memchr_iter(self.separator, &self.bytes).count() + 1
    }

    pub fn is_blank(&self) -> bool {
        self.bytes.iter().all(|&byte| byte == self.separator || byte.is_ascii_whitespace() || byte == 0x1a)
    }
}

/// Whether a line is a comment or the fence around a pasted table.
pub(crate) fn is_comment(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    line.starts_with(b"#") || line.starts_with(b"```")
}

/// Makes records of lines. Only lines with quotes go through the CSV parser, which is slower.
pub(crate) struct Splitter {
    pub separator: u8,
    parser: csv_core::Reader,
    line: Vec<u8>,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            parser: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            line: Vec::new(),
        }
    }

    /// Replaces `record` with the next one. Returns false at the end.
    pub fn next(&mut self, lines: &mut Lines, record: &mut Record) -> Result<bool> {
        if !lines.next(&mut record.bytes)? {
            return Ok(false);
        }
        (record.line, record.separator) = (lines.number, self.separator);
        if memchr::memchr(b'"', &record.bytes).is_some() {
            self.unquote(lines, record)?;
        } else if self.separator == b' ' {
            record.bytes = record.bytes.trim_ascii().to_vec();
            record.bytes.dedup_by(|a, b| *a == b' ' && *b == b' ');
        }
        Ok(true)
    }

    fn unquote(&mut self, lines: &mut Lines, record: &mut Record) -> Result<()> {
        std::mem::swap(&mut self.line, &mut record.bytes);
        record.bytes.clear();
        record.separator = UNIT_SEPARATOR;
        self.parser.reset();
        let separator = self.separator;
        let count = |line: &[u8]| memchr::memchr_iter(separator, line).count();
        let (comment, separators) = (is_comment(&self.line), count(&self.line));
        while !self.feed(&mut record.bytes) && !comment {
            // A stray quote would swallow the rows after it, which have as many separators as its own.
            let continues = lines.next(&mut self.line)?
                && record.bytes.len() < LINE_BYTES.most
                && (separators == 0 || count(&self.line) != separators || self.line.contains(&b'"'));
            if !continues {
                return Err(Cause::OpenQuote.at_line(&lines.file, record.line));
            }
        }
        Ok(())
    }

    /// Parses the current line, and returns whether it ended the record.
    fn feed(&mut self, cells: &mut Vec<u8>) -> bool {
        self.line.push(b'\n');
        let (mut input, mut end) = (&self.line[..], cells.len());
        cells.resize(end + input.len() + 1, 0);
        let unquoted = input.len() - memchr::memrchr(b'"', input).unwrap_or(0);
        let ended = loop {
            let (result, read, written) = self.parser.read_field(input, &mut cells[end..]);
            (input, end) = (&input[read..], end + written);
            match result {
                ReadFieldResult::Field { record_end: false } => {
                    cells[end] = UNIT_SEPARATOR;
                    end += 1;
                    // R quotes each row's name, and none of the many numbers after it.
                    if input.len() < unquoted {
                        let separator = self.separator;
                        let rest = input[..input.len() - 1].iter();
                        cells.truncate(end);
                        cells.extend(rest.map(|&byte| if byte == separator { UNIT_SEPARATOR } else { byte }));
                        return true;
                    }
                }
                result => break result != ReadFieldResult::InputEmpty,
            }
        };
        cells.truncate(end);
        ended
    }
}
