//! Where a cohort's files are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::SIMULATED;
use crate::reproduce::studies::Studies;

const MODALITIES: [&str; 7] = ["mrna", "mirna", "methylation", "cnv", "mutation", "protein", "rppa"];

pub struct Cohort {
    pub name: String,
    pub folder: PathBuf,
    /// Each modality's name and file, mRNA first.
    pub tables: Vec<(&'static str, PathBuf)>,
    pub pathways: PathBuf,
    pub network: PathBuf,
    pub gene_table: Option<PathBuf>,
}

fn tables(folder: &Path, extension: &str) -> Vec<(&'static str, PathBuf)> {
    let all = MODALITIES.map(|name| (name, folder.join(format!("{name}.{extension}"))));
    all.into_iter().filter(|(_, path)| path.is_file()).collect()
}

/// The folders of `data/multiomics` that hold labels; none if there is no such folder.
pub fn find_cohorts(data: &Path) -> Result<Vec<Cohort>> {
    let (root, priors) = (data.join("multiomics"), data.join("priors"));
    if !root.is_dir() {
        return Ok(Vec::new());
    }
    let mut cohorts = Vec::new();
    for entry in root.read_dir().with_context(|| format!("cannot list {}", root.display()))? {
        let entry = entry?;
        if entry.path().join("labels.tsv").is_file() {
            cohorts.push(Cohort {
                name: entry.file_name().to_string_lossy().into(),
                tables: tables(&entry.path(), "tsv.gz"),
                folder: entry.path(),
                pathways: priors.join("reactome.gmt.gz"),
                network: priors.join("string_edges.tsv.gz"),
                gene_table: Some(priors.join("genes.tsv.gz")).filter(|path| path.is_file()),
            });
        }
    }
    cohorts.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(cohorts)
}

impl Cohort {
    /// Each seed draws a cohort of its own.
    pub fn simulate(studies: &Studies, seed: u64) -> Result<Self> {
        let folder = place(studies, SIMULATED, seed).join("data");
        let mut arguments = words(&format!("simulate multiomics --force --samples 600 --seed {seed} --out"));
        arguments.push(folder.clone().into());
        studies.call(&arguments, &folder.with_added_extension("txt"))?;
        Ok(Self {
            name: SIMULATED.into(),
            tables: tables(&folder, "tsv"),
            pathways: folder.join("pathways.gmt"),
            network: folder.join("network.tsv"),
            gene_table: None,
            folder,
        })
    }

    /// The options that name these tables of features.
    pub fn features(&self, tables: &[(&str, PathBuf)]) -> Vec<OsString> {
        let named = tables.iter().map(|(name, path)| option(&format!("features={name}"), path));
        named.chain(self.gene_table.iter().map(|path| option("gene-table", path))).collect()
    }

    pub fn priors(&self) -> Vec<OsString> {
        vec![option("pathways", &self.pathways), option("network", &self.network)]
    }
}

/// The folder of everything about one seed of one cohort.
pub fn place(studies: &Studies, cohort: &str, seed: u64) -> PathBuf {
    studies.folder().join(format!("multiomics-{cohort}-{seed}"))
}

pub fn words(text: &str) -> Vec<OsString> {
    text.split_whitespace().map(OsString::from).collect()
}

/// `--name=path`.
pub fn option(name: &str, path: &Path) -> OsString {
    [format!("--{name}=").as_ref(), path.as_os_str()].into_iter().collect()
}
