//! Where a study's inputs came from, and a digest of everything that decides its results.

use std::fs::File;
use std::path::PathBuf;

use bioexpl_data::Priors;
use bioexpl_report::{NoteRow, Results};
use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::{Machine, Study, StudyError};

/// What a study folder records about the reading of its inputs.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// The options that named and interpreted the files.
    pub inputs: toml::Table,
    /// The files, whose checksums are recorded.
    pub files: Vec<PathBuf>,
    /// What was dropped, merged or decided on reading.
    pub notes: Vec<NoteRow>,
}

impl Provenance {
    /// The entries that this adds to `study.toml`.
    pub(crate) fn record(&self) -> Result<toml::Table> {
        Ok([
            ("inputs".to_owned(), self.inputs.clone().into()),
            ("sha256".to_owned(), self.checksums()?.into()),
        ]
        .into_iter()
        .collect())
    }

    /// Each file's path and SHA-256.
    pub fn checksums(&self) -> Result<toml::Table> {
        let mut checksums = toml::Table::new();
        for path in self.files.iter().filter(|path| path.is_file()) {
            let mut digest = Sha256::new();
            File::open(path)
                .and_then(|mut file| std::io::copy(&mut file, &mut digest))
                .map_err(StudyError::file(path))?;
            checksums.insert(path.display().to_string(), format!("{:x}", digest.finalize()).into());
        }
        Ok(checksums)
    }

    pub(crate) fn add_notes(&self, results: &mut Results) {
        results.notes.splice(..0, self.notes.iter().cloned());
    }
}

impl Study<'_> {
    /// Covers the cohort as read, not its files, so a study carries on after they are moved or saved another way.
    pub(crate) fn fingerprint(&self, machine: &Machine) -> String {
        let cohort = self.cohort;
        let mut digest = Sha256::new();
        let design = (env!("CARGO_PKG_VERSION"), machine.device, &self.settings, &self.lists);
        let samples = (
            cohort.samples(),
            cohort.outcome(),
            cohort.time_unit(),
            cohort.covariates(),
            cohort.groups(),
            cohort.fixed_test(),
        );
        digest.update(format!("{design:?}{samples:?}"));
        let Priors { pathways, network, markers, soft_labels, subgroups, batches, unlabelled } =
            cohort.priors();
        let priors = (pathways, network, markers, soft_labels, subgroups, batches, &unlabelled.samples);
        digest.update(format!("{priors:?}"));
        for block in cohort.blocks().iter().chain(&unlabelled.blocks) {
            digest.update(format!("{:?}", (block.name(), block.features())));
            digest.update(bytemuck::cast_slice(block.values().to_slice().unwrap_or_default()));
        }
        format!("{:x}", digest.finalize())
    }
}
