use std::io;
use std::path::PathBuf;

use anyhow::Result;
use bioexpl_io::{CohortRequest, PriorRequest};
use bioexpl_report::page::Page;
use bioexpl_report::words::{counted, p_value, signed, significant};
use bioexpl_report::{FEWEST_DECISIVE_LISTS, Results, SummaryRow, Verdict, write_rows};
use bioexpl_study::{Destination, Machine, Settings, Shard, Study};

use crate::output::{say, tell};
use crate::{progress, read_inputs};

/// Cross-validate models with and without a gene list, and say whether it helped
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bioexpl study --features rna.tsv.gz --outcome survival.tsv --genes known.txt --out results
  bioexpl study --features rna.tsv.gz --outcome clinical.tsv --label subtype --covariates age,stage --out subtypes
  bioexpl study --features rna=rna.tsv cnv=cnv.tsv --outcome labels.tsv --pathways reactome.gmt --out omics")]
pub struct Options {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten, next_help_heading = "Inputs")]
    inputs: CohortRequest,
    #[command(flatten, next_help_heading = "Priors")]
    priors: PriorRequest,
    #[command(flatten, next_help_heading = "Design")]
    settings: Settings,
    #[command(flatten)]
    machine: Machine,
    /// Run only this part of the work, for `bioexpl merge` to join. Parts count from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        self.run_or_merge(&[])
    }

    /// With `shards`, their stored work stands in for the run.
    pub fn run_or_merge(self, shards: &[PathBuf]) -> Result<()> {
        let (loaded, provenance) = read_inputs(&self.inputs, &self.priors, &self.settings.models)?;
        tell(&loaded.notes);
        let cohort = &loaded.cohort;
        let study = Study::new(cohort, &loaded.lists, &self.settings)?;
        let (samples, features) =
            (counted(cohort.samples().len(), "sample"), counted(cohort.features().count(), "feature"));
        say(format_args!("{samples}, {features}, {}", counted(study.splits().len(), "test fold")));

        let progress = progress::Display::new()?;
        let watch = |now| {
            progress.show(now);
            true
        };
        let (destination, machine) = (&self.destination, &self.machine);
        let results = match self.shard {
            _ if !shards.is_empty() => study.merge(shards, destination, &provenance, machine)?,
            Some(shard) => return Ok(study.run_shard(shard, destination, &provenance, machine, &watch)?),
            None => study.run_in(destination, &provenance, machine, &watch)?,
        };
        drop(progress);
        print(&results)?;
        say(format_args!("Report: {}", self.destination.out.join(Page::FILE).display()));
        Ok(())
    }
}

fn print(results: &Results) -> Result<()> {
    let main = results.summary.iter().filter(|row| row.metric == results.description.main_metric);
    let shown = |value| significant(value, 3);
    let rounded = |row: &SummaryRow| SummaryRow {
        mean: shown(row.mean),
        low: row.low.map(shown),
        high: row.high.map(shown),
        ..row.clone()
    };
    write_rows(io::stdout().lock(), &main.map(rounded).collect::<Vec<_>>()).map(drop)?;
    for note in results.notes.iter().filter(|note| matches!(note.subject.as_str(), "folds" | "models")) {
        say(format_args!("note: {}: {}", note.subject, note.note));
    }
    let draws = results.random_lists.iter().filter(|list| list.draw > 0).count();
    for row in results.comparisons.iter().filter(|row| row.primary || row.against == "random") {
        let verdict = match row.verdict {
            Verdict::Helped => "better",
            Verdict::Hurt => "worse",
            Verdict::Unclear if row.against == "random" && draws < FEWEST_DECISIVE_LISTS => {
                "too few lists to tell"
            }
            Verdict::Unclear => "no clear difference",
        };
        let p = row.p.map(|p| format!(", {}", p_value(p))).unwrap_or_default();
        let (arm, difference) = (format!("{}/{}", row.model, row.strategy), signed(row.difference));
        say(format_args!("{arm} against {}: {verdict} ({} {difference}{p})", row.against, row.metric));
    }
    Ok(())
}
