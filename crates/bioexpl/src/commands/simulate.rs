use std::path::PathBuf;

use anyhow::Result;
use bioexpl_data::simulate::{PaperForm, Planting, expression, paper_cohort, pathway_cohort};
use bioexpl_data::{Cohort, GeneList, Seed};
use bioexpl_io::{FeatureRequest, read_features};
use clap::{Args, Subcommand, ValueEnum};

use super::pathway_files::pathway_files;
use crate::formats::{feature_table, lines, outcome_table};
use crate::output::{tell, write_files};

/// Write a cohort whose truth is known: features.tsv, outcome.tsv and genes.txt
#[derive(Args)]
#[command(after_help = "Examples:
  bioexpl simulate survival --out demo
  bioexpl simulate multiomics --out omics")]
pub struct Options {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(Subcommand)]
enum Kind {
    /// Survival that depends on some genes of a list. uninformative.txt is a list that holds none of them
    #[command(after_help = "Examples:
  bioexpl simulate survival --samples 500 --out demo
  bioexpl simulate survival --features rna.tsv.gz --risk-sd 0 --out no-signal")]
    Survival {
        #[command(flatten)]
        common: Common,
        /// Plant the outcome on this real table in place of simulated expression
        #[arg(long, value_name = "FILE", conflicts_with_all = ["samples", "genes"])]
        features: Option<PathBuf>,
        /// The number of patients
        #[arg(long, default_value_t = 300, value_name = "N")]
        samples: usize,
        /// The number of genes
        #[arg(long, default_value_t = 2000, value_name = "N")]
        genes: usize,
        /// The length of the list
        #[arg(long, default_value_t = Planting::default().listed, value_name = "N")]
        listed: usize,
        /// How many of the listed genes act on survival
        #[arg(long, default_value_t = Planting::default().causal, value_name = "N")]
        causal: usize,
        /// The standard deviation of the true log risk; 0 for no signal
        #[arg(long, default_value_t = Planting::default().risk_sd, value_name = "SD")]
        risk_sd: f64,
    },
    /// The regression problem of the BioExPL paper: 1,000 samples, 100 features, and a list of three
    #[command(after_help = "Example:\n  bioexpl simulate paper --out paper")]
    Paper {
        #[command(flatten)]
        common: Common,
        /// Which description of the data to follow
        #[arg(long, value_enum, default_value_t = Form::Code)]
        form: Form,
    },
    /// Three classes that differ in six planted pathways, measured in three modalities, with every kind of prior
    #[command(after_help = "Example:\n  bioexpl simulate multiomics --samples 200 --out omics")]
    Multiomics {
        #[command(flatten)]
        common: Common,
        /// The number of patients
        #[arg(long, default_value_t = 300, value_name = "N")]
        samples: usize,
        /// The number of genes
        #[arg(long, default_value_t = 1000, value_name = "N")]
        genes: usize,
    },
}

#[derive(Args)]
struct Common {
    /// The folder to write in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace files that are there
    #[arg(long)]
    force: bool,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// The authors' code, which gave the published figures
    Code,
    /// The paper's text
    Text,
}

impl Options {
    pub fn run(self) -> Result<()> {
        match self.kind {
            Kind::Paper { common, form } => {
                let form = if matches!(form, Form::Code) { PaperForm::Code } else { PaperForm::Text };
                let (cohort, list) = paper_cohort(form, Seed(common.seed))?;
                common.write(&cohort, &[("genes.txt", list)])
            }
            Kind::Multiomics { common, samples, genes } => {
                common.write_files(pathway_files(&pathway_cohort(samples, genes, Seed(common.seed))?)?)
            }
            Kind::Survival { common, features, samples, genes, listed, causal, risk_sd } => {
                let (samples, block) = match features {
                    None => expression(samples, genes, Seed(common.seed))?,
                    Some(path) => {
                        let request =
                            FeatureRequest { features: vec![path.into()], ..FeatureRequest::default() };
                        let mut loaded = read_features(&request, &[])?;
                        tell(&loaded.notes);
                        (loaded.samples, loaded.blocks.swap_remove(0))
                    }
                };
                let planted =
                    Planting { listed, causal, risk_sd }.plant(samples, block, Seed(common.seed))?;
                common.write(
                    &planted.cohort,
                    &[("genes.txt", planted.informative), ("uninformative.txt", planted.uninformative)],
                )
            }
        }
    }
}

impl Common {
    fn write(&self, cohort: &Cohort, lists: &[(&str, GeneList)]) -> Result<()> {
        let mut files = vec![
            ("features.tsv", feature_table(cohort.samples(), &cohort.blocks()[0])?),
            ("outcome.tsv", outcome_table(cohort.samples(), cohort.outcome())?),
        ];
        files.extend(lists.iter().map(|(name, list)| (*name, lines(&list.genes))));
        self.write_files(files)
    }

    fn write_files(&self, files: Vec<(impl AsRef<std::path::Path>, Vec<u8>)>) -> Result<()> {
        write_files(&self.out, files, self.force)
    }
}
