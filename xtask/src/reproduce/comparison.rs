//! Our results beside the published ones: the rows, verdicts and sections that the parts add up to.

use std::path::Path;

use anyhow::{Context, Result};
use bioexpl_report::page::{Block, Page, Section};
use bioexpl_report::words::significant;
use bioexpl_report::{TableWriter, read_table, write_atomically, write_table};
use serde::{Deserialize, Serialize};

use super::claim::{Claim, Verdict};
use super::scores::{Scores, mark};
use super::{markdown, multiomics};
use crate::workspace;

/// As many as the paper gives.
const DIGITS: usize = 4;

const RESULTS: &str = "results.tsv";
const VERDICTS: &str = "verdicts.tsv";
const MARKDOWN: &str = "report.md";
/// What a reproduction writes beside its studies and figures.
pub const FILES: [&str; 4] = [RESULTS, VERDICTS, MARKDOWN, Page::FILE];

/// A row of `fixtures/published/bioexpl.tsv`.
#[derive(Debug, Deserialize)]
pub struct Published {
    item: String,
    cell: String,
    pub value: f64,
    pub se: Option<f64>,
    mark: String,
}

/// A row of `results.tsv`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    pub item: String,
    pub cell: String,
    pub paper: Option<f64>,
    pub ours: f64,
    pub se: Option<f64>,
    pub p: Option<f64>,
    pub patients: Option<usize>,
    pub genes: Option<usize>,
}

/// One of our results.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub se: Option<f64>,
    /// From the test that the paper applies to this cell.
    pub p: Option<f64>,
    /// The cohort's patients and genes.
    pub size: Option<(usize, usize)>,
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self { value, se: None, p: None, size: None }
    }
}

impl From<&Scores> for Estimate {
    fn from(scores: &Scores) -> Self {
        Self { se: scores.se(), ..scores.mean().into() }
    }
}

pub struct Comparison {
    published: Vec<Published>,
    pub rows: Vec<Row>,
    pub claims: Vec<Claim>,
    pub sections: Vec<Section>,
    /// What each part ran, in a few words.
    pub scope: Vec<String>,
}

impl Comparison {
    pub fn new() -> Result<Self> {
        let published = read_table(&workspace::root().join("fixtures/published/bioexpl.tsv"))?;
        Ok(Self { published, rows: Vec::new(), claims: Vec::new(), sections: Vec::new(), scope: Vec::new() })
    }

    pub fn published(&self, item: &str, cell: &str) -> Option<&Published> {
        self.published.iter().find(|row| row.item == item && row.cell == cell)
    }

    /// A value that the paper is known to print.
    pub fn paper(&self, item: &str, cell: &str) -> Result<f64> {
        let row =
            self.published(item, cell).with_context(|| format!("fixtures/published lacks {item} {cell}"))?;
        Ok(row.value)
    }

    /// Adds a value that follows from the published ones, such as their mean over the cohorts that we have.
    pub fn derive(&mut self, item: &str, cell: &str, value: f64) {
        let (item, cell) = (item.into(), cell.into());
        self.published.push(Published {
            item,
            cell,
            value: significant(value, DIGITS),
            se: None,
            mark: String::new(),
        });
    }

    /// Records a result, and returns it as a table's cell, with the paper's value under it.
    pub fn record(&mut self, item: &str, cell: &str, ours: impl Into<Estimate>, decimals: usize) -> String {
        let Estimate { value, se, p, size } = ours.into();
        let show = |value: f64, se: Option<f64>, mark: &str| {
            let se = se.map(|se| format!(" ± {se:.decimals$}")).unwrap_or_default();
            // A value that rounds to zero has no sign.
            let value = if value.abs() * 10_f64.powi(decimals as i32) < 0.5 { 0.0 } else { value };
            format!("{value:.decimals$}{se}{mark}").replace('-', "−")
        };
        let published = self.published(item, cell);
        let below = published.map(|row| format!("\npaper {}", show(row.value, row.se, &row.mark)));
        self.rows.push(Row {
            item: item.into(),
            cell: cell.into(),
            paper: published.map(|row| row.value),
            ours: significant(value, DIGITS),
            se: se.map(|se| significant(se, DIGITS)),
            p: p.map(|p| significant(p, DIGITS)),
            patients: size.map(|size| size.0),
            genes: size.map(|size| size.1),
        });
        show(value, se, p.map_or("", mark)) + &below.unwrap_or_default()
    }

    pub fn write(&self, out: &Path) -> Result<()> {
        write_table(&out.join(RESULTS), &self.rows)?;
        let mut verdicts = TableWriter::new(Vec::new(), ["claim", "verdict", "statement", "evidence"])?;
        for claim in &self.claims {
            verdicts.serialize(&(&claim.id, claim.verdict.name(), &claim.statement, &claim.evidence))?;
        }
        write_atomically(out.join(VERDICTS), verdicts.finish()?)?;
        let page = self.page();
        write_atomically(out.join(MARKDOWN), markdown::render(&page))?;
        Ok(page.write(out)?)
    }

    /// Prints the results on standard output, and the verdicts on standard error.
    pub fn print(&self) -> Result<()> {
        let mut table = TableWriter::new(std::io::stdout().lock(), ["item", "cell", "paper", "ours", "se"])?;
        for row in &self.rows {
            table.serialize(&(&row.item, &row.cell, row.paper, row.ours, row.se))?;
        }
        drop(table.finish()?);
        eprintln!();
        for claim in &self.claims {
            eprintln!("{:<16}{}", claim.verdict.name(), claim.statement);
        }
        Ok(())
    }

    fn page(&self) -> Page {
        let counts = [Verdict::Reproduced, Verdict::NotReproduced, Verdict::NotComparable].map(|verdict| {
            format!(
                "{} {}",
                self.claims.iter().filter(|claim| claim.verdict == verdict).count(),
                verdict.name()
            )
        });
        let statistics = Block::Text(
            "Standard errors and Wilcoxon tests are computed as in the paper, over the means of repeated \
             cross-validations; * is p < 0.05 and ** is p < 0.01. Repeats reshuffle the same patients, so they \
             are not independent, and enough of them make any difference significant. The corrected resampled t \
             (Nadeau and Bengio 2003), which bioexpl study uses, allows for that."
                .into(),
        );
        let source = Block::Text(
            "Published values are from Baek, Jang, Kim, Parsa and Kang, Knowledge-guided learning with curated \
             prior genetic biomarkers for robust model interpretation, Bioinformatics."
                .into(),
        );
        let is_omics = |row: &Row| row.item.starts_with(multiomics::ITEM);
        let (any_omics, any_other) = (self.rows.iter().any(is_omics), !self.rows.iter().all(is_omics));
        let (title, closing) = match (any_omics, any_other) {
            (true, false) => ("BioGraphAI: the paper's experiments, repeated", None),
            (true, true) => (
                "BioExPL and BioGraphAI: our results beside the papers'",
                Some("BioExPL: statistics and source"),
            ),
            (false, _) => ("BioExPL: our results beside the paper's", Some("Statistics and source")),
        };
        Page {
            title: title.into(),
            subtitle: format!("{} · Claims: {}", self.scope.join(" · "), counts.join(", ")),
            findings: self.claims.iter().map(Claim::finding).collect(),
            sections: (self.sections.iter().cloned())
                .chain(closing.map(|title| Section::new(title, [statistics, source])))
                .collect(),
        }
    }
}

#[cfg(test)]
impl Comparison {
    pub fn row(&self, item: &str, cell: &str) -> &Row {
        self.rows.iter().find(|row| row.item == item && row.cell == cell).expect("the cell is recorded")
    }

    /// The claims that have this verdict, in order.
    pub fn with_verdict(&self, verdict: Verdict) -> Vec<&str> {
        self.claims.iter().filter(|claim| claim.verdict == verdict).map(|claim| claim.id.as_str()).collect()
    }
}
