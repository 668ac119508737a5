//! A delimited table as a header and a stream of rows of its width.

use std::collections::VecDeque;

use super::number::{Evidence, Style, is_number};
use super::record::is_comment;
use super::{Lines, Record, Splitter, cell, layout};
use crate::error::{At, Cause, Result};
use crate::limits::{CELL_BYTES, SKIPPED_LINES, TEXT_BYTES, check_shape};
use crate::notes::Log;

/// The rows below a header. Comments and empty rows are skipped, and ragged rows refused.
pub(crate) struct Rows {
    pub header: Vec<String>,
    /// The comments above the header.
    pub comments: Vec<String>,
    /// The first rows, not yet handed out.
    pub head: VecDeque<Record>,
    header_line: usize,
    lines: Lines,
    splitter: Splitter,
    allows_short: bool,
    skipped: usize,
    cells: usize,
    bytes: usize,
}

impl Rows {
    /// Finds the separator and the header.
    pub fn new(mut lines: Lines, log: &mut Log) -> Result<Self> {
        let separator = layout::separator(&mut lines)?;
        Self::with(lines, separator, layout::header, log)
    }

    /// For formats in which a tab-separated header comes next.
    pub fn tabbed(lines: Lines) -> Result<Self> {
        Self::with(lines, b'\t', |head| head.iter().position(|row| !row.is_blank()), &mut Log::default())
    }

    fn with(
        mut lines: Lines,
        separator: u8,
        find_header: fn(&[Record]) -> Option<usize>,
        log: &mut Log,
    ) -> Result<Self> {
        let mut splitter = Splitter::new(separator);
        let (mut head, mut record, mut rows, mut bytes) = (Vec::new(), Record::default(), 0, 0);
        while !layout::seen_enough(rows, head.len(), bytes) && splitter.next(&mut lines, &mut record)? {
            check_shape(0, record.width()).map_err(|cause| cause.at_line(&lines.file, record.line))?;
            rows += usize::from(!record.is_blank() && !is_comment(&record.bytes));
            bytes += record.bytes.len();
            head.push(std::mem::take(&mut record));
        }
        let Some(index) = find_header(&head) else {
            let cause = match lines.peek(0)? {
                Some(_) => {
                    Cause::Format("the file starts with 10000 empty or comment lines; remove them".into())
                }
                None if head.iter().all(Record::is_blank) => Cause::Empty,
                None => Cause::NoRows,
            };
            return Err(cause.at(&lines.file));
        };
        let below = head.split_off(index + 1);
        let (mut header, header_line) = (head[index].strings(), head[index].line);
        header[0] = header[0].trim_start_matches(['#', ' ']).into();
        if layout::lacks_corner(header.len(), &below) {
            header.insert(0, String::new());
        }
        let (comments, titles): (Vec<&Record>, Vec<&Record>) = head[..index]
            .iter()
            .filter(|above| !above.is_blank())
            .partition(|above| is_comment(&above.bytes));
        log.counted(
            &lines.file,
            titles.len(),
            format!("title lines skipped above the header on line {header_line}"),
        );
        let comments = comments.iter().map(|comment| comment.strings().join(" ")).collect();
        Ok(Self {
            header,
            comments,
            head: below.into(),
            header_line,
            lines,
            splitter,
            allows_short: false,
            skipped: 0,
            cells: 0,
            bytes: 0,
        })
    }

    pub fn file(&self) -> &str {
        &self.lines.file
    }

    pub fn format(&self) -> &'static str {
        match self.separator() {
            _ if self.lines.is_sheet => "an Excel sheet",
            b'\t' => "a tab-separated table",
            b',' => "a comma-separated table",
            b';' => "a semicolon-separated table",
            _ => "a space-separated table",
        }
    }

    pub fn separator(&self) -> u8 {
        self.splitter.separator
    }

    /// For tables of annotations, whose writers often leave off a row's empty last cells.
    pub fn allow_short_rows(&mut self) {
        self.allows_short = true;
    }

    /// Whether each column has text other than numbers in the first rows.
    pub fn columns_with_words(&self) -> Vec<bool> {
        let mut found = vec![false; self.header.len()];
        for record in &self.head {
            for (found, text) in found.iter_mut().zip(record.cells()) {
                *found = *found || !is_number(&text) && !cell::is_missing(&text);
            }
        }
        found
    }

    /// How the first rows write the numbers of the columns that `counts` accepts.
    pub fn style_of(&self, counts: impl Fn(usize, &str) -> bool) -> Result<Style, Cause> {
        let mut evidence = Evidence::default();
        let mut head: Vec<_> = self.head.iter().map(Record::raw_cells).collect();
        for (column, name) in self.header.iter().enumerate() {
            let cells: Vec<_> = head.iter_mut().filter_map(Iterator::next).collect();
            if counts(column, name) {
                evidence.add_column(cells.into_iter().map(cell::clean), self.separator() == b';');
            }
            if evidence.is_ample() {
                break;
            }
        }
        evidence.style()
    }

    /// For a file that has no header: the row that was taken for one becomes the first row of data.
    pub fn without_header(&mut self) {
        let bytes = self.header.join("\x1f").into_bytes();
        self.head.push_front(Record { line: self.header_line, bytes, separator: 0x1f });
        self.header = (1..=self.header.len()).map(|column| column.to_string()).collect();
    }

    /// Replaces `record` with the next row, which has exactly the header's width. Returns false at the end.
    pub fn next(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            match self.head.pop_front() {
                Some(first) => *record = first,
                None if self.splitter.next(&mut self.lines, record)? => {}
                None => return Ok(false),
            }
            self.bytes += record.bytes.len();
            if self.bytes > TEXT_BYTES.most {
                CELL_BYTES.check(self.bytes / self.cells.max(1)).at(self.file())?;
            }
            let (found, expected) = (record.width(), self.header.len());
            let is_remark = || found != expected || record.cells().skip(1).all(|cell| cell.is_empty());
            if record.is_blank() || is_comment(&record.bytes) && is_remark() {
                self.skipped += 1;
                SKIPPED_LINES.check(self.skipped).at(self.file())?;
                continue;
            }
            if found != expected {
                self.fit(record, found)?;
            }
            self.cells += expected;
            return Ok(true);
        }
    }

    /// Allows for empty cells at the end of the header or of the row.
    fn fit(&self, record: &mut Record, found: usize) -> Result<()> {
        let expected = self.header.len();
        if !self.allows_short && self.header.iter().skip(found).any(|name| !name.is_empty())
            || record.cells().skip(expected).any(|cell| !cell.is_empty())
        {
            return Err(Cause::Ragged { found, expected }.at_line(self.file(), record.line));
        }
        let length: usize = record.raw_cells().take(expected).map(|cell| cell.len() + 1).sum();
        record.bytes.truncate(length - 1);
        record.bytes.extend(std::iter::repeat_n(record.separator, expected.saturating_sub(found)));
        Ok(())
    }
}
