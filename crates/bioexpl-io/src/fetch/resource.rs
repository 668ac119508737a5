//! What can be fetched, and from where.

use std::path::PathBuf;

use crate::error::{Cause, Result};

/// Public data that analyses often need.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    /// A cBioPortal study, by its id, such as `luad_tcga`.
    Study(String),
    /// CTD's curated genes of each disease.
    Ctd,
    /// HGNC's complete set of human genes.
    GeneTable,
    /// Reactome's human pathways.
    Reactome,
    /// STRING's human links, with the names of their proteins.
    String,
}

impl Resource {
    /// The addresses of its files. The first is the one to open.
    pub(crate) fn urls(&self) -> Vec<String> {
        let string = |kind| {
            format!(
                "https://stringdb-downloads.org/download/protein.{kind}.v12.0/9606.protein.{kind}.v12.0.txt.gz"
            )
        };
        vec![match self {
            Self::Study(id) => format!("https://datahub.assets.cbioportal.org/{id}.tar.gz"),
            Self::Ctd => "https://ctdbase.org/reports/CTD_curated_genes_diseases.csv.gz".into(),
            Self::GeneTable => {
                "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"
                    .into()
            }
            Self::Reactome => "https://reactome.org/download/current/ReactomePathways.gmt.zip".into(),
            Self::String => return vec![string("links"), string("info")],
        }]
    }

    /// Whom to credit, and on what terms.
    pub fn credit(&self) -> &'static str {
        match self {
            Self::Study(_) => {
                "From cBioPortal (ODbL, unless the study's LICENSE says otherwise). Cite the study."
            }
            Self::Ctd => crate::Ctd::CITATION,
            Self::GeneTable => "From the HUGO Gene Nomenclature Committee, https://www.genenames.org/.",
            Self::Reactome => "From Reactome, https://reactome.org/ (CC0).",
            Self::String => "From STRING, https://string-db.org/ (CC BY 4.0).",
        }
    }

    /// Its folder in the cache.
    pub(super) fn folder(&self) -> Result<PathBuf> {
        let is_plain =
            |id: &str| id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        Ok(match self {
            Self::Study(id) if id.is_empty() || !is_plain(id) => {
                let message = "a study's id has only letters, digits, _ and -, as in luad_tcga";
                return Err(Cause::Request(message.into()).at(format_args!("{id:?}")));
            }
            Self::Study(id) => ["cbioportal", id].iter().collect(),
            Self::Ctd => "ctd".into(),
            Self::GeneTable => "hgnc".into(),
            Self::Reactome => "reactome".into(),
            Self::String => "string".into(),
        })
    }

    /// What to give to a command, in the resource's folder.
    pub(super) fn entry(&self, folder: PathBuf) -> PathBuf {
        if matches!(self, Self::Study(_)) { folder } else { folder.join(file_name(&self.urls()[0])) }
    }
}

pub(super) fn file_name(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}
