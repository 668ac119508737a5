//! `--download`: the paper's cohorts and gene lists, from cBioPortal and CTD, in the layout of `--data`.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bioexpl_report::write_atomically;
use flate2::{Compression, write::GzEncoder};
use xshell::{Shell, cmd};

/// Each cohort, its PanCancer Atlas studies, and its diseases in MeSH. The paper names neither: the diseases
/// are those whose numbers of genes come closest to its Table 1.
const COHORTS: [(&str, &str, &str); 10] = [
    ("LIHC", "lihc", "D006528"),
    ("BRCA", "brca", "D001943"),
    ("COAD", "coadread", "D015179"),
    ("LUSC", "lusc", "D008175"),
    ("SKCM", "skcm", "D008545"),
    ("LUAD", "luad", "D000077192"),
    ("LAML", "laml", "D015470"),
    ("KIRC", "kirc", "D002292"),
    ("KIRP", "kirp", "D002292"),
    ("GBMLGG", "gbm lgg", "D005909 D001254"),
];

/// Tells rectal cancers, which share a study with those of the colon, from the rest.
const CANCER_TYPE: &str = "CANCER_TYPE_ACRONYM";

/// Adds what `data` lacks. A cohort or a list that is there stays as it is.
pub fn complete(shell: &Shell, bioexpl: &Path, data: &Path) -> Result<()> {
    for (cohort, studies, diseases) in COHORTS {
        let list = data.join(format!("biomarkers/{cohort}.txt"));
        if !list.exists() {
            let diseases = diseases.split(' ');
            cmd!(shell, "{bioexpl} fetch ctd").quiet().ignore_stdout().run()?;
            cmd!(shell, "{bioexpl} genes {diseases...} --out {list}").quiet().run()?;
        }
        let folder = data.join("tcga_full").join(cohort);
        if !folder.exists() {
            eprintln!("{cohort}: download");
            let scratch = tempfile::Builder::new().prefix(".partial-").tempdir_in(data)?;
            let prepare = |study| prepare(shell, bioexpl, study, scratch.path());
            let parts = studies.split(' ').map(prepare).collect::<Result<Vec<_>>>()?;
            combine(&parts, &scratch.path().join(cohort))?;
            fs::create_dir_all(data.join("tcga_full"))?;
            fs::rename(scratch.path().join(cohort), folder)?;
        }
    }
    Ok(())
}

/// Fetches a study, and has its expression and overall survival written as plain tables.
fn prepare(shell: &Shell, bioexpl: &Path, study: &str, scratch: &Path) -> Result<PathBuf> {
    let (id, out) = (format!("{study}_tcga_pan_can_atlas_2018"), scratch.join(format!("study-{study}")));
    let folder = cmd!(shell, "{bioexpl} fetch study {id}").read()?;
    let inspect =
        cmd!(shell, "{bioexpl} inspect --features mrna={folder} --covariates {CANCER_TYPE} --write {out}");
    inspect.quiet().ignore_stdout().run()?;
    Ok(out)
}

/// Stacks the patients of several studies, on the genes that all of them have.
fn combine(parts: &[PathBuf], out: &Path) -> Result<()> {
    let read =
        |name| parts.iter().map(|part| fs::read_to_string(part.join(name))).collect::<Result<Vec<_>, _>>();
    let (features, outcomes) = (read("features.tsv")?, read("outcome.tsv")?);
    fn header(table: &str) -> impl Iterator<Item = &str> {
        table.lines().take(1).flat_map(|line| line.split('\t'))
    }
    let positions: Vec<HashMap<&str, usize>> =
        features.iter().map(|table| header(table).zip(0..).collect()).collect();
    let mut shared: Vec<&str> = header(features.first().context("a cohort needs a study")?).collect();
    shared.retain(|name| positions.iter().all(|known| known.contains_key(name)));

    let mut expression = GzEncoder::new(Vec::new(), Compression::fast());
    writeln!(expression, "{}", shared.join("\t"))?;
    let mut survival = String::from("sample\ttime_months\tevent\n");
    for ((features, outcomes), positions) in features.iter().zip(&outcomes).zip(&positions) {
        // `inspect` writes both tables in one order.
        for (values, outcome) in features.lines().zip(outcomes.lines()).skip(1) {
            if !outcome.ends_with("\tREAD") {
                let values: Vec<&str> = values.split('\t').collect();
                let kept: Vec<&str> = shared.iter().map(|name| values[positions[name]]).collect();
                writeln!(expression, "{}", kept.join("\t"))?;
                survival += &(outcome.split('\t').take(3).collect::<Vec<_>>().join("\t") + "\n");
            }
        }
    }
    write_atomically(out.join("expression.tsv.gz"), expression.finish()?)?;
    Ok(write_atomically(out.join("survival.tsv"), survival)?)
}

#[cfg(test)]
#[path = "../../../crates/bioexpl-io/tests/io/server.rs"]
#[allow(dead_code, reason = "its faulty answers serve the tests of downloading itself")]
mod server;

#[cfg(test)]
mod tests {
    use super::server::{Answer, Server};
    use super::*;
    use crate::reproduce::tcga::find_cohorts;

    /// Two patients, of whom the second has a rectal cancer in the colorectal study. Each study has its own gene.
    fn archive(study: &str) -> Result<Vec<u8>> {
        let second = if study == "coadread" { "READ" } else { "OTHER" };
        let patients = format!(
            "PATIENT_ID\t{CANCER_TYPE}\tOS_STATUS\tOS_MONTHS\n{study}1\tANY\t1:DECEASED\t5\n{study}2\t{second}\t0:LIVING\t8\n"
        );
        let rna = format!("Hugo_Symbol\t{study}2\t{study}1\nTP53\t2\t1\nA{study}\t4\t3\n");
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (name, text) in [("data_clinical_patient.txt", patients), ("data_mrna_seq_v2_rsem.txt", rna)] {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            archive.append_data(
                &mut header,
                format!("{study}_tcga_pan_can_atlas_2018/{name}"),
                text.as_bytes(),
            )?;
        }
        Ok(archive.into_inner()?.finish()?)
    }

    #[test]
    fn the_ten_cohorts_are_downloaded_once() -> Result<()> {
        let diseases = COHORTS.iter().flat_map(|cohort| cohort.2.split(' '));
        let ctd = diseases
            .fold("GeneSymbol,DiseaseName,DiseaseID,DirectEvidence\n".to_owned(), |text, id| {
                text + &format!("G{id},Disease {id},MESH:{id},therapeutic\n")
            });
        let mut answers = vec![Answer::Body(ctd.into())];
        for study in COHORTS.iter().flat_map(|cohort| cohort.1.split(' ')) {
            answers.push(Answer::Body(archive(study)?));
        }
        let (server, folder, shell) = (Server::start(answers), tempfile::tempdir()?, Shell::new()?);
        shell.set_var("BIOEXPL_MIRROR", &server.address);
        shell.set_var("BIOEXPL_CACHE", folder.path().join("cache"));
        // Testing the whole workspace has already built it.
        let built = std::env::current_exe()?.with_file_name("../bioexpl");
        let bioexpl = if built.is_file() { built } else { crate::setup::build_cli()? };
        let data = folder.path().join("data");

        complete(&shell, &bioexpl, &data)?;
        assert_eq!(server.requests().last().map(String::as_str), Some("/lgg_tcga_pan_can_atlas_2018.tar.gz"));
        let cohorts: HashMap<_, _> = find_cohorts(&data)?.into_iter().collect();
        assert_eq!(cohorts.len(), 10);
        assert_eq!(
            fs::read_to_string(&cohorts["COAD"].outcome)?,
            "sample\ttime_months\tevent\ncoadread1\t5\t1\n"
        );
        assert_eq!(fs::read_to_string(&cohorts["GBMLGG"].genes)?, "GD001254\nGD005909\n");
        let glioma = flate2::read::GzDecoder::new(fs::File::open(&cohorts["GBMLGG"].features)?);
        assert_eq!(std::io::read_to_string(glioma)?, "sample\tTP53\ngbm1\t1\ngbm2\t2\nlgg1\t1\nlgg2\t2\n");

        fs::write(&cohorts["COAD"].genes, "MINE\n")?;
        complete(&shell, &bioexpl, &data)?;
        assert_eq!(
            (server.requests().len(), fs::read_to_string(&cohorts["COAD"].genes)?),
            (0, "MINE\n".into())
        );
        Ok(())
    }
}
