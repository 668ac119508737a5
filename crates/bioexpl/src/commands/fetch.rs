use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bioexpl_io::{Fetcher, Progress, Resource};
use clap::{Args, Subcommand};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::say;

/// Download public data into a cache, unless it is there, and print its path
#[derive(Args)]
#[command(after_help = "Examples:
  bioexpl study --features \"$(bioexpl fetch study luad_tcga)\" --out luad
  bioexpl inspect --features rna.tsv --gene-table \"$(bioexpl fetch gene-table)\"")]
pub struct Options {
    #[command(subcommand)]
    what: What,
    /// Download it again, and replace the copy in the cache
    #[arg(long, global = true)]
    refresh: bool,
    /// An address that serves the files under their usual names [default: BIOEXPL_MIRROR, or their own hosts]
    #[arg(long, global = true, value_name = "URL")]
    mirror: Option<String>,
    /// The longest wait for a connection or for more bytes
    #[arg(long, global = true, default_value_t = 60, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    cache: Cache,
}

#[derive(Subcommand)]
enum What {
    /// A cBioPortal study, for --features
    #[command(alias = "cbioportal")]
    #[command(
        after_help = "Example:\n  bioexpl study --features \"$(bioexpl fetch study luad_tcga)\" --out luad"
    )]
    Study {
        /// The id in the address of the study's page, such as luad_tcga_pan_can_atlas_2018
        id: String,
    },
    /// CTD's curated genes of each disease, for `bioexpl genes`. It is not openly licensed
    #[command(after_help = "Example:\n  bioexpl fetch ctd && bioexpl genes --search lung cancer")]
    Ctd,
    /// HGNC's table of human genes, for --gene-table
    #[command(
        after_help = "Example:\n  bioexpl inspect --features rna.tsv --gene-table \"$(bioexpl fetch gene-table)\""
    )]
    GeneTable,
    /// Reactome's pathways, for --pathways or --genes
    #[command(
        after_help = "Example:\n  bioexpl inspect --features rna.tsv --outcome labels.tsv --pathways \"$(bioexpl fetch reactome)\""
    )]
    Reactome,
    /// STRING's human network, for --network
    #[command(
        after_help = "Example:\n  bioexpl inspect --features rna.tsv --outcome labels.tsv --network \"$(bioexpl fetch string)\""
    )]
    String,
}

#[derive(Args)]
pub struct Cache {
    /// Where downloads are kept [default: BIOEXPL_CACHE, or ~/.cache/bioexpl/data]
    #[arg(long, global = true, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl Cache {
    pub fn fetcher(self) -> Result<Fetcher> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let users = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache =
            self.cache.or_else(|| variable("BIOEXPL_CACHE")).or_else(|| Some(users()?.join("bioexpl/data")));
        Ok(Fetcher::new(cache.context("there is no home folder; name a folder for downloads with --cache")?))
    }
}

impl Options {
    pub fn run(self) -> Result<()> {
        let resource = match self.what {
            What::Study { id } => Resource::Study(id),
            What::Ctd => Resource::Ctd,
            What::GeneTable => Resource::GeneTable,
            What::Reactome => Resource::Reactome,
            What::String => Resource::String,
        };
        let fetcher = Fetcher {
            mirror: self.mirror.or_else(|| env::var("BIOEXPL_MIRROR").ok()).filter(|url| !url.is_empty()),
            timeout: Duration::from_secs(self.timeout),
            refresh: self.refresh,
            ..self.cache.fetcher()?
        };
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        let path = fetcher.fetch(&resource, &mut |progress| match progress {
            Progress::Started { url, size } => {
                let stated = size.map(|size| format!(" ({})", HumanBytes(size))).unwrap_or_default();
                bar.suspend(|| say(format_args!("Downloading {url}{stated}")));
                bar.reset();
                bar.set_length(size.unwrap_or(0));
            }
            Progress::Received(bytes) => bar.inc(bytes),
            Progress::Retrying(reason) => bar.suspend(|| say(format_args!("note: {reason}; trying again"))),
        })?;
        drop(bar);
        say(resource.credit());
        Ok(writeln!(io::stdout(), "{}", path.display())?)
    }
}
