//! Lines of text, with any line ending.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{At, Cause, Result};
use crate::limits::LINE_BYTES;
use crate::source::Bytes;

/// Reads lines of bounded length, and lets the caller look ahead.
pub(crate) struct Lines {
    pub file: String,
    /// Whether the text stands for a sheet of a workbook.
    pub is_sheet: bool,
    reader: Bytes,
    ahead: VecDeque<Vec<u8>>,
    after_return: bool,
    /// What the line that ends the table says after its `!`, and whether it has come.
    end: Option<(&'static str, bool)>,
    /// The number of the line last handed out, from 1.
    pub number: usize,
}

impl Lines {
    pub fn new(file: impl ToString, bytes: Bytes) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let reader = Box::new(BufReader::with_capacity(1 << 18, text));
        Self {
            file: file.to_string(),
            is_sheet: false,
            reader,
            ahead: VecDeque::new(),
            after_return: false,
            end: None,
            number: 0,
        }
    }

    /// Replaces `line` with the next one. Returns false at the end.
    pub fn next(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        match self.ahead.pop_front() {
            Some(ahead) => *line = ahead,
            None if self.read(line)? => {}
            None => return Ok(false),
        }
        self.number += 1;
        Ok(true)
    }

    /// The line that comes after `skipped` others, without consuming any.
    pub fn peek(&mut self, skipped: usize) -> Result<Option<&[u8]>> {
        while self.ahead.len() <= skipped {
            let mut line = Vec::new();
            if !self.read(&mut line)? {
                break;
            }
            self.ahead.push_back(line);
        }
        Ok(self.ahead.get(skipped).map(Vec::as_slice))
    }

    /// Ends the text at a line such as GEO's `!platform_table_end`, which must come.
    pub fn end_at(&mut self, ending: &'static str) {
        self.end = Some((ending, false));
    }

    fn read(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        let Some((ending, ended)) = self.end else { return self.read_line(line) };
        if !ended && !self.read_line(line)? {
            let message = "the file is cut short before the end of its table; download it again";
            return Err(Cause::Format(message.into()).at(&self.file));
        }
        let ended = ended || line.starts_with(b"!") && line.trim_ascii_end().ends_with(ending.as_bytes());
        self.end = Some((ending, ended));
        Ok(!ended)
    }

    fn read_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        loop {
            let buffer = self.reader.fill_buf().at(&self.file)?;
            if buffer.is_empty() {
                return Ok(!line.is_empty());
            }
            if std::mem::take(&mut self.after_return) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            let number = self.number + self.ahead.len() + 1;
            LINE_BYTES.check(line.len() + length).map_err(|cause| cause.at_line(&self.file, number))?;
            line.extend_from_slice(&buffer[..length]);
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}
