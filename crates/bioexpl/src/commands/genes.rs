use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bioexpl_io::{Ctd, Disease, Resource};
use bioexpl_report::words::counted;
use bioexpl_report::{TableWriter, write_atomically};

use super::fetch::Cache;
use crate::formats::lines;
use crate::output::{refuse_to_replace, say};

/// List the genes that the Comparative Toxicogenomics Database links to diseases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  bioexpl fetch ctd
  bioexpl genes --search 'lung cancer'
  bioexpl genes 'lung adenocarcinoma' --out luad.txt
  bioexpl genes Glioblastoma D001254 --out glioma.txt")]
pub struct Options {
    /// MeSH names or ids. The list has the genes of any of them
    #[arg(required = true, value_name = "DISEASE")]
    diseases: Vec<String>,
    /// Show the diseases whose names have these words, in place of genes
    #[arg(long, conflicts_with = "out")]
    search: bool,
    /// CTD_curated_genes_diseases, as CSV or TSV [default: the copy from `bioexpl fetch ctd`]
    #[arg(long, value_name = "FILE")]
    ctd: Option<PathBuf>,
    /// The file to write, with one gene on each line [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace a file that is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    cache: Cache,
}

impl Options {
    pub fn run(self) -> Result<()> {
        refuse_to_replace(self.out.as_slice(), self.force)?;
        let path = match self.ctd {
            Some(path) => path,
            None => (self.cache.fetcher()?.cached(&Resource::Ctd)?)
                .context("CTD's file is not in the cache; run `bioexpl fetch ctd`, or give it with --ctd")?,
        };
        let ctd = Ctd::read(&path)?;
        if self.search {
            search(&ctd, &self.diseases.join(" "))?;
        } else {
            let diseases = self.diseases.iter().map(|name| ctd.find(name)).collect::<Result<Vec<_>, _>>()?;
            for Disease { id, name, genes } in &diseases {
                let page = format!("https://ctdbase.org/detail.go?type=disease&acc={id}");
                say(format_args!("{name}: {}, {page}", counted(genes.len(), "gene")));
            }
            let genes: BTreeSet<&String> = diseases.iter().flat_map(|disease| &disease.genes).collect();
            let list = lines(&genes);
            match &self.out {
                None => io::stdout().write_all(&list)?,
                Some(out) => {
                    write_atomically(out, list)?;
                    say(format_args!("Wrote {} to {}", counted(genes.len(), "gene"), out.display()));
                }
            }
        }
        let created = ctd.created.map(|date| format!(" This file is of {date}.")).unwrap_or_default();
        say(format_args!("{}{created}", Ctd::CITATION));
        Ok(())
    }
}

fn search(ctd: &Ctd, words: &str) -> Result<()> {
    let found = ctd.search(words);
    ensure!(!found.is_empty(), "no disease with curated genes has the words {words:?}; try fewer");
    let mut table = TableWriter::new(io::stdout().lock(), ["id", "disease", "genes"])?;
    for disease in found {
        table.serialize(&(&disease.id, &disease.name, disease.genes.len()))?;
    }
    Ok(table.finish().map(drop)?)
}
