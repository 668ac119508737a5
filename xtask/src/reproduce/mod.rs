//! `cargo xtask reproduce`: runs the `bioexpl` binary as a user would, and sets its results beside the paper's.
//!
//! Each part has a `measure`, which runs studies and knows nothing of the published figures, and a `compare`,
//! which runs nothing.

mod claim;
mod comparison;
mod download;
mod geometry;
mod markdown;
mod multiomics;
mod overhead;
mod plot;
mod scores;
mod simulation;
mod studies;
mod tcga;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::comparison::Comparison;
use self::studies::Studies;
use crate::{setup, workspace};

const PAPER_REPEATS: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// Figure 2; needs no outside data
    Simulation,
    /// Tables 1 and 2 and Figure 3; needs --data or --download
    Tcga,
    /// The BioGraphAI paper's experiments, on a simulated cohort and on those in --data's multiomics folder
    Multiomics,
}

#[derive(clap::Args)]
pub struct Options {
    /// One part alone [default: every part whose data are at hand]
    part: Option<Part>,
    /// A folder with biomarkers/COHORT.txt, and expression.tsv.gz and survival.tsv in tcga/COHORT or
    /// tcga_full/COHORT
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Get the cohorts and gene lists that --data lacks from cBioPortal and CTD (several gigabytes)
    /// [default folder: target/reproduce-data]
    #[arg(long)]
    download: bool,
    /// Use the paper's 30 repeats. With --repeats, only the simulation does
    #[arg(long)]
    full: bool,
    /// Repeats of five-fold cross-validation [default: 5 for the simulation, 2 for TCGA]
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroUsize>,
    /// Threads for each study [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where results go. Studies that the same build left there are reused [default: target/reproduce]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Options {
    fn wants(&self, part: Part) -> bool {
        self.part.is_none_or(|only| only == part)
    }

    fn repeats(&self, few: usize) -> usize {
        self.repeats.map_or(if self.full { PAPER_REPEATS } else { few }, NonZeroUsize::get)
    }
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.data.is_some() || options.download || options.part != Some(Part::Tcga),
        "the TCGA part needs the cohorts; add --download, or name their folder with --data (docs/reproduction.md has its layout)"
    );
    let downloads = || options.download.then(|| workspace::root().join("target/reproduce-data"));
    let data = options.data.clone().or_else(downloads).filter(|_| options.wants(Part::Tcga));
    if let Some(data) = data.as_deref().filter(|_| options.download) {
        download::complete(&xshell::Shell::new()?, &setup::build_cli()?, data)?;
    }
    let cohorts = data.as_deref().map(tcga::find_cohorts).transpose()?;
    let out = options.out.clone().unwrap_or_else(|| workspace::root().join("target/reproduce"));
    check_destination(&out)?;
    let studies = Studies::new(setup::build_cli()?, &out, options.threads)?;

    let mut comparison = Comparison::new()?;
    if options.wants(Part::Simulation) {
        let repeats = if options.full { PAPER_REPEATS } else { options.repeats(simulation::FEW_REPEATS) };
        let measured = simulation::measure(&studies, repeats)?;
        simulation::compare(&measured, &mut comparison)?;
    }
    if let Some(cohorts) = &cohorts {
        let measured = tcga::measure(&studies, cohorts, options.repeats(tcga::FEW_REPEATS))?;
        tcga::compare(&measured, &mut comparison)?;
    }
    if options.wants(Part::Multiomics) {
        let cohorts = options.data.as_deref().map(multiomics::find_cohorts).transpose()?.unwrap_or_default();
        if cohorts.is_empty() {
            eprintln!(
                "BioGraphAI runs on simulated data alone; docs/multiomics.md has the layout of --data."
            );
        }
        multiomics::compare(&multiomics::measure(&studies, &cohorts)?, &mut comparison)?;
    }
    comparison.write(&out)?;
    comparison.print()?;

    eprintln!("\nReport: {}", out.join("report.html").display());
    if options.part == Some(Part::Multiomics) {
        return Ok(());
    }
    if options.data.is_none() && !options.download {
        eprintln!(
            "For Tables 1 and 2 and Figure 3, add --download or --data DIR; docs/reproduction.md has its layout."
        );
    }
    if !options.full && options.repeats(0) < PAPER_REPEATS {
        eprintln!("For the paper's {PAPER_REPEATS} repeats, use --full.");
    }
    Ok(())
}

/// Refuses to replace files that an earlier reproduction did not write.
fn check_destination(out: &Path) -> Result<()> {
    let foreign = comparison::FILES.iter().find(|file| out.join(file).exists());
    ensure!(
        foreign.is_none() || out.join(studies::FOLDER).is_dir(),
        "{} holds a {} that is not from a reproduction; choose another --out",
        out.display(),
        foreign.unwrap_or(&"")
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_reproduction_is_overwritten() -> Result<()> {
        let out = tempfile::tempdir()?;
        check_destination(out.path())?;
        std::fs::write(out.path().join("report.html"), "a study's page")?;
        assert!(check_destination(out.path()).unwrap_err().to_string().contains("another --out"));
        std::fs::create_dir(out.path().join(studies::FOLDER))?;
        check_destination(out.path())
    }
}
