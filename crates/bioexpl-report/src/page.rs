//! An offline page as plain data. All of its text is escaped when it is written.

use std::collections::BTreeMap;
use std::path::Path;

use askama::Template;

use crate::chart::Chart;
use crate::{ReportError, write_atomically};

/// A page that leads with answers, and then gives the evidence.
#[derive(Debug, Clone, Template)]
#[template(path = "page.html")]
pub struct Page {
    /// The main heading.
    pub title: String,
    /// One line under it.
    pub subtitle: String,
    /// The answers.
    pub findings: Vec<Finding>,
    /// The evidence. A section with no blocks is left out.
    pub sections: Vec<Section>,
}

/// A question with its answer.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    /// What was asked or claimed.
    pub question: String,
    /// The answer in a word or two.
    pub answer: String,
    /// The colour of the answer.
    pub tone: Tone,
    /// The answer in sentences, with its numbers.
    pub text: String,
}

/// How an answer is coloured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// A favourable answer.
    Good,
    /// An unfavourable one.
    Bad,
    /// The data do not settle it.
    Unclear,
    /// The question was not tested.
    Plain,
}

/// A heading and what stands under it.
#[derive(Debug, Clone)]
pub struct Section {
    /// The heading.
    pub title: String,
    /// The contents, in order.
    pub blocks: Vec<Block>,
}

/// One part of a section.
#[derive(Debug, Clone)]
pub enum Block {
    /// A paragraph.
    Text(String),
    /// A numbered list.
    List(Vec<String>),
    /// A figure, which is also saved as a file.
    Figure(Figure),
    /// A table.
    Table(Table),
    /// The searchable gene table.
    Genes(crate::study::GeneTable),
}

/// A drawn chart with its caption.
#[derive(Debug, Clone)]
pub struct Figure {
    /// Its file's name, without `.svg`.
    pub name: String,
    /// The text under it.
    pub caption: String,
    svg: String,
    wide: bool,
}

/// Rows of text. In a cell, whatever follows a line break is set small.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// The column names.
    pub header: Vec<String>,
    /// The cells of each row.
    pub rows: Vec<Vec<String>>,
    /// The cells that stand out, by row and column.
    pub emphasis: BTreeMap<(usize, usize), Emphasis>,
}

/// How the first line of a cell stands out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Emphasis {
    /// As for the best of a row.
    Bold,
    /// As for the second best.
    Underlined,
}

impl Section {
    /// A section with the given blocks.
    pub fn new(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { title: title.into(), blocks: blocks.into_iter().collect() }
    }
}

impl Block {
    /// Draws a chart, to be saved as `figures/NAME.svg`.
    pub fn figure(name: &str, chart: &Chart, caption: impl Into<String>) -> Result<Self, ReportError> {
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        Ok(Self::Figure(Figure {
            name,
            caption: caption.into(),
            svg: chart.to_svg()?,
            wide: chart.is_wide(),
        }))
    }

    /// A table with the given header and rows.
    pub fn table(
        header: impl IntoIterator<Item: Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self::Table(Table::new(header, rows))
    }
}

impl Table {
    /// A table in which nothing stands out.
    pub fn new(
        header: impl IntoIterator<Item: Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let header = header.into_iter().map(Into::into).collect();
        Self { header, rows: rows.into_iter().collect(), emphasis: BTreeMap::new() }
    }

    /// Each row's cells: the HTML tag that marks the first line, that line, and the rest.
    pub fn cells(&self) -> impl Iterator<Item = Vec<(Option<&'static str>, &str, &str)>> {
        self.rows.iter().enumerate().map(|(row, cells)| {
            let parts = cells.iter().enumerate().map(|(column, text)| {
                let tag = self.emphasis.get(&(row, column)).map(|emphasis| match emphasis {
                    Emphasis::Bold => "b",
                    Emphasis::Underlined => "ins",
                });
                let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
                (tag, first, rest)
            });
            parts.collect()
        })
    }
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Unclear => "unclear",
            Self::Plain => "plain",
        }
    }
}

impl Page {
    /// The name of the page in its folder.
    pub const FILE: &str = "report.html";
    /// The folder of its figures, beside it.
    pub const FIGURES: &str = "figures";

    /// Writes `report.html` and `figures/*.svg`.
    pub fn write(&self, dir: &Path) -> Result<(), ReportError> {
        for block in self.sections.iter().flat_map(|section| &section.blocks) {
            if let Block::Figure(figure) = block {
                write_atomically(dir.join(Self::FIGURES).join(format!("{}.svg", figure.name)), &figure.svg)?;
            }
        }
        let html = self.render().map_err(|error| ReportError::Inconsistent(error.to_string()))?;
        write_atomically(dir.join(Self::FILE), html)
    }

    fn filled_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.blocks.is_empty())
    }
}
