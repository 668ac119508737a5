mod facts;
mod write;

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use anyhow::Result;
use bioexpl_data::{Block, Cohort, GeneList};
use bioexpl_io::{Cause, CohortRequest, IoError, PriorRequest, read_features, read_gene_lists};
use bioexpl_report::{Cell, TableWriter};

use self::facts::{Facts, block_facts, design_facts, fact, outcome_facts, prior_facts};
use crate::output::{say, tell};
use crate::read_inputs;

/// Show what is understood of your files, and all that is dropped or merged
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bioexpl inspect --features rna.tsv.gz --outcome survival.tsv --genes known.txt
  bioexpl inspect --features luad_tcga.tar.gz --write clean
  bioexpl inspect --features rna.tsv cnv.tsv --outcome labels.tsv --pathways reactome.gmt --network string.tsv")]
pub struct Options {
    /// Save it in this folder, untransformed, as features.tsv, outcome.tsv and genes.txt
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
    /// Replace files that are there
    #[arg(long)]
    force: bool,
    #[command(flatten, next_help_heading = "Inputs")]
    inputs: CohortRequest,
    #[command(flatten, next_help_heading = "Priors")]
    priors: PriorRequest,
}

/// What was read.
struct Found<'a> {
    samples: &'a [String],
    blocks: &'a [Block],
    /// `None` without an outcome.
    cohort: Option<&'a Cohort>,
    lists: &'a [GeneList],
}

impl Options {
    pub fn run(self) -> Result<()> {
        let lacks_outcome =
            |error: &IoError| matches!(error.cause(), Cause::NoOutcome { .. } | Cause::NoOutcomeFile(_));
        let needs_none = self.inputs.outcome == Default::default() && self.priors == Default::default();
        match read_inputs(&self.inputs, &self.priors, &[]) {
            Ok((loaded, _)) => {
                tell(&loaded.notes);
                let (cohort, lists) = (&loaded.cohort, &loaded.lists);
                self.show(&Found {
                    samples: cohort.samples(),
                    blocks: cohort.blocks(),
                    cohort: Some(cohort),
                    lists,
                })
            }
            Err(error) if needs_none && error.downcast_ref().is_some_and(lacks_outcome) => {
                let mut loaded = read_features(&self.inputs.features, &[])?;
                let lists = &read_gene_lists(&self.inputs, &mut loaded)?;
                tell(&loaded.notes);
                say(format_args!("note: {error}"));
                self.show(&Found { samples: &loaded.samples, blocks: &loaded.blocks, cohort: None, lists })
            }
            Err(error) => Err(error),
        }
    }

    fn show(&self, found: &Found<'_>) -> Result<()> {
        if let Some(folder) = &self.write {
            found.write(folder, self.force)?;
        }
        let mut table = TableWriter::new(io::stdout().lock(), ["subject", "item", "value"])?;
        let mut facts = |subject: &str, facts: Facts| {
            facts.iter().try_for_each(|(item, value)| table.row([subject, item, value].map(Cell::Text)))
        };
        facts("cohort", vec![fact("samples", found.samples.len())])?;
        if let Some(cohort) = found.cohort {
            facts("cohort", design_facts(cohort))?;
            facts("outcome", outcome_facts(cohort))?;
            facts("priors", prior_facts(cohort.priors()))?;
        }
        for block in found.blocks {
            facts(block.name(), block_facts(block))?;
        }
        for list in found.lists {
            let listed: BTreeSet<&String> = list.genes.iter().collect();
            let features = found.blocks.iter().flat_map(Block::features);
            let covered = features.filter(|feature| feature.genes.iter().any(|gene| listed.contains(gene)));
            let matches =
                vec![fact("matched genes", listed.len()), fact("matched features", covered.count())];
            facts(&format!("gene list {}", list.name), matches)?;
        }
        Ok(table.finish().map(drop)?)
    }
}
