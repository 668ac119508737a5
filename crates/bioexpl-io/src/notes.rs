//! The record of what was dropped, merged or decided.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

/// One thing that was dropped, merged or decided while reading.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    /// What it concerns: a file, a gene list, `samples` or `outcome`.
    pub subject: String,
    /// How many things were excluded or merged. `None` for a decision.
    pub count: Option<usize>,
    /// What happened, and why.
    pub note: String,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.note)?;
        self.count.map_or(Ok(()), |count| write!(f, " ({count})"))
    }
}

/// Collects notes, and the files that were read.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub notes: Vec<Note>,
    pub files: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Log {
    pub fn decided(&mut self, subject: impl fmt::Display, note: impl Into<String>) {
        self.push(Note { subject: subject.to_string(), count: None, note: note.into() });
    }

    pub fn counted(&mut self, subject: impl fmt::Display, count: usize, note: impl Into<String>) {
        if count > 0 {
            self.push(Note { subject: subject.to_string(), count: Some(count), note: note.into() });
        }
    }

    /// Counts things and names the first few.
    pub fn named<S: AsRef<str>>(&mut self, subject: impl fmt::Display, names: &[S], note: &str) {
        let mut sorted: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        sorted.sort_unstable();
        self.counted(subject, names.len(), format!("{note}: {}", first_of(sorted, 10)));
    }

    pub fn read(&mut self, path: &Path) {
        if self.seen.insert(path.to_owned()) {
            self.files.push(path.to_owned());
        }
    }

    // A file that holds both features and outcome is read twice, but noted once.
    fn push(&mut self, note: Note) {
        if !self.notes.iter().rev().take(100).any(|earlier| *earlier == note) {
            self.notes.push(note);
        }
    }
}

/// `a, b, c and 4 more`.
pub(crate) fn first_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>, shown: usize) -> String {
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(shown).map(|name| excerpt(name.as_ref())).collect();
    match names.count() {
        0 if first.is_empty() => "none".into(),
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// The start of a text, fit for one line of a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let start: String = letters.by_ref().take(80).collect();
    if letters.next().is_some() { start + "..." } else { start }
}
