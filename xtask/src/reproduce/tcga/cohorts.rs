//! The paper's cohorts in a data folder.

use std::path::Path;

use anyhow::{Result, ensure};

use super::COHORTS;
use crate::reproduce::studies::Inputs;

/// In order of preference.
const SOURCES: [&str; 2] = ["tcga_full", "tcga"];

/// Those of the paper's cohorts that the folder has. One that is there must be complete.
pub fn find_cohorts(data: &Path) -> Result<Vec<(&'static str, Inputs)>> {
    let mut cohorts = Vec::new();
    for name in COHORTS {
        let Some(source) = SOURCES.iter().find(|source| data.join(source).join(name).is_dir()) else {
            continue;
        };
        let folder = data.join(source).join(name);
        let inputs = Inputs {
            name: format!("{source}-{name}"),
            features: folder.join("expression.tsv.gz"),
            outcome: folder.join("survival.tsv"),
            genes: data.join(format!("biomarkers/{name}.txt")),
        };
        for file in [&inputs.features, &inputs.outcome, &inputs.genes] {
            ensure!(file.is_file(), "{} is missing; add it, or remove {}", file.display(), folder.display());
        }
        cohorts.push((name, inputs));
    }
    ensure!(
        !cohorts.is_empty(),
        "{} has no folder tcga/COHORT or tcga_full/COHORT for any of {}; check --data",
        data.display(),
        COHORTS.join(", ")
    );
    Ok(cohorts)
}

#[cfg(test)]
mod tests {
    use bioexpl_report::write_atomically;

    use super::*;

    #[test]
    fn a_whole_transcriptome_is_preferred_and_an_incomplete_cohort_is_refused() -> Result<()> {
        let data = tempfile::tempdir()?;
        let refusal = || find_cohorts(data.path()).unwrap_err().to_string();
        assert!(refusal().contains("check --data"));
        for folder in ["tcga/KIRP", "tcga/BRCA", "tcga_full/BRCA", "tcga/GBM"] {
            for file in ["expression.tsv.gz", "survival.tsv"] {
                write_atomically(data.path().join(folder).join(file), "")?;
            }
        }
        write_atomically(data.path().join("biomarkers/BRCA.txt"), "")?;
        assert!(refusal().contains("KIRP.txt is missing"));
        write_atomically(data.path().join("biomarkers/KIRP.txt"), "")?;
        let found: Vec<_> = find_cohorts(data.path())?.into_iter().map(|(_, inputs)| inputs.name).collect();
        assert_eq!(found, ["tcga_full-BRCA", "tcga-KIRP"]);
        Ok(())
    }
}
