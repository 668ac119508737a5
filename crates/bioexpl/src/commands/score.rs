use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bioexpl_io::{OutcomeRequest, read_scored};
use bioexpl_report::page::Page;
use bioexpl_report::{write_rows, write_validation};
use bioexpl_study::{Machine, validate};

use crate::inputs::note_rows;
use crate::output::{refuse_to_replace, say, tell};

/// Score any table of predictions against what happened
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bioexpl score --predictions predictions.tsv --outcome survival.tsv --report validation"
)]
pub struct Options {
    /// A table of `sample` and `prediction` (log risk, class or number), and perhaps `survival_T`,
    /// `probability_CLASS` and `risk_group`
    #[arg(long, value_name = "FILE")]
    predictions: PathBuf,
    /// Survival: the times at which to score [default: those of the `survival_T` columns]
    #[arg(long, value_delimiter = ',', value_name = "T,...")]
    times: Vec<f64>,
    /// Two classes: the one to detect, and whose probability a bare `prediction` is [default: as the names say,
    /// or else the rarer if classes are predicted]
    #[arg(long, value_name = "CLASS")]
    positive: Option<String>,
    /// Also write the page of an external validation in this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// Replace a page that is there
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Inputs")]
    outcome: OutcomeRequest,
    /// The most threads to compute on [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    threads: Option<NonZeroUsize>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.outcome.covariates.is_empty(),
            "--covariates: `score` does not adjust for covariates; `study` does"
        );
        if let Some(dir) = &self.report {
            refuse_to_replace(&[dir.join(Page::FILE), dir.join(Page::FIGURES)], self.force)?;
        }
        let scored = read_scored(&self.predictions, &self.outcome)?;
        tell(&scored.notes);
        let outcome = (&scored.outcome, scored.time_unit);
        let validation = validate(
            (&scored.samples, scored.groups.as_deref()),
            outcome,
            &scored.columns,
            &self.times,
            self.positive.as_deref(),
            &Machine { threads: self.threads, ..Machine::default() },
        );
        let mut validation = validation.with_context(|| self.predictions.display().to_string())?;
        validation.notes.iter().for_each(|note| say(format_args!("note: {}", note.note)));
        validation.notes.splice(..0, note_rows(&scored.notes));
        if let Some(dir) = &self.report {
            write_validation(&validation, dir)?;
            say(format_args!("Report: {}", dir.join(Page::FILE).display()));
        }
        Ok(write_rows(io::stdout().lock(), &validation.metrics).map(drop)?)
    }
}
