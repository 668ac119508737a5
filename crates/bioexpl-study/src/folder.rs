//! A study's folder: finished work is kept there, and nothing else is ever mixed in or overwritten.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bioexpl_report::page::Page;
use bioexpl_report::{Results, write_atomically, write_report};

use crate::error::Result;
use crate::stored::{WORK, load, store, unit_path};
use crate::unit::{Finished, Unit};
use crate::{Machine, Progress, Provenance, Shard, Study, StudyError, tables};

const FINGERPRINT: &str = "fingerprint";

/// Where a study's results go.
#[derive(Debug, Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Destination {
    /// The folder for the results. If a study stopped there, the same command carries on
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,

    /// Replace any other study in that folder
    #[arg(long)]
    pub force: bool,
}

impl Study<'_> {
    /// Runs what the folder lacks, and writes the tables and the report. A finished study is read back.
    ///
    /// `watch` hears of progress, and stops the run by returning false.
    pub fn run_in(
        &self,
        destination: &Destination,
        provenance: &Provenance,
        machine: &Machine,
        watch: &(dyn Fn(Progress) -> bool + Sync),
    ) -> Result<Results> {
        self.publish(destination, provenance, machine, |folder| {
            self.complete(folder, &self.units(), machine, watch)
        })
    }

    /// Claims the folder, and writes the results of the units that `finish` gives, unless they are there.
    pub(crate) fn publish(
        &self,
        destination: &Destination,
        provenance: &Provenance,
        machine: &Machine,
        finish: impl FnOnce(&Folder<'_>) -> Result<Vec<Finished>>,
    ) -> Result<Results> {
        let fingerprint = self.fingerprint(machine);
        let mut record = provenance.record()?;
        record.insert(FINGERPRINT.into(), fingerprint.clone().into());
        let folder = Folder::lock(&destination.out)?;
        if folder.claim(&fingerprint, destination.force, provenance)? {
            if folder.started().is_none_or(|started| started == fingerprint) {
                folder.remove_work()?;
            }
            return Ok(Results::read(&destination.out)?);
        }
        let finished = finish(&folder)?;
        let mut results = machine.pool()?.install(|| tables::assemble(self, finished))?;
        results.settings.extend(record);
        provenance.add_notes(&mut results);
        folder.remove_results()?;
        write_report(&results, &destination.out)?;
        results.write(&destination.out)?;
        folder.remove_work()?;
        Ok(results)
    }

    /// Loads those of `units` that are stored, and runs and stores the others.
    pub(crate) fn complete(
        &self,
        folder: &Folder<'_>,
        units: &[Unit],
        machine: &Machine,
        watch: &(dyn Fn(Progress) -> bool + Sync),
    ) -> Result<Vec<Finished>> {
        let stored: Vec<Option<Finished>> = units.iter().map(|&unit| load(folder.path, unit)).collect();
        let lacking = units.iter().zip(&stored).filter(|(_, stored)| stored.is_none());
        let lacking: Vec<Unit> = lacking.map(|(unit, _)| *unit).collect();
        let fresh =
            self.run_units(&lacking, machine, watch, |unit, finished| store(folder.path, unit, finished));
        if fresh.is_err() && units.iter().all(|&unit| !unit_path(folder.path, unit).exists()) {
            // With nothing to keep, a corrected command should not be refused as another study.
            folder.remove_work()?;
        }
        let mut fresh = fresh?.into_iter();
        Ok(stored.into_iter().filter_map(|stored| stored.or_else(|| fresh.next())).collect())
    }
}

pub(crate) struct Folder<'a> {
    path: &'a Path,
    /// The system releases it when the process ends, however that happens.
    _lock: File,
}

impl<'a> Folder<'a> {
    pub fn lock(path: &'a Path) -> Result<Self> {
        let handle =
            fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(StudyError::file(path))?;
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) => Err(StudyError::Busy(path.to_owned())),
            // Some cluster file systems have no locks. Two runs there write the same files, each whole.
            _ => Ok(Self { path, _lock: handle }),
        }
    }

    /// Makes the folder this study's, and says whether the study is finished.
    ///
    /// The results of a study that is replaced stay until there are new ones, in case there never are.
    pub fn claim(&self, fingerprint: &str, replace: bool, provenance: &Provenance) -> Result<bool> {
        let record = fs::read_to_string(self.path.join(Results::RECORD))
            .ok()
            .and_then(|text| text.parse::<toml::Table>().ok());
        let finished = record.and_then(|record| Some(record.get(FINGERPRINT)?.as_str()?.to_owned()));
        let owners = [finished, self.started()];
        match owners.each_ref().map(Option::as_deref) {
            [Some(own), _] if own == fingerprint => return Ok(true),
            [_, Some(own)] if own == fingerprint => return Ok(false),
            [Some(_), _] | [_, Some(_)] if !replace => {
                return Err(StudyError::OtherStudy(self.path.to_owned()));
            }
            [Some(_), _] | [_, Some(_)] => {
                self.spare_inputs(provenance)?;
                let shard = self.path.join(Shard::RECORD);
                absent_is_fine(fs::remove_file(&shard), &shard)?;
                self.remove_work()?;
            }
            [None, None] => {
                // A run killed in its first moment leaves at most temporary files in the work folder.
                let is_temporary = |entry: std::io::Result<fs::DirEntry>| {
                    entry.is_ok_and(|entry| entry.file_name().as_encoded_bytes().starts_with(b".tmp"))
                };
                let is_occupied = |path: &PathBuf| {
                    fs::read_dir(path).map_or(path.exists(), |mut entries| entries.next().is_some())
                };
                let work = self.path.join(WORK);
                let foreign_work = fs::read_dir(&work).is_ok_and(|mut entries| !entries.all(is_temporary));
                if let Some(path) = self.outputs().find(is_occupied).or(foreign_work.then_some(work)) {
                    return Err(StudyError::InTheWay(path));
                }
            }
        }
        write_atomically(self.path.join(WORK).join(FINGERPRINT), fingerprint)?;
        Ok(false)
    }

    /// The fingerprint of the study whose unfinished work is here.
    fn started(&self) -> Option<String> {
        fs::read_to_string(self.path.join(WORK).join(FINGERPRINT)).ok()
    }

    /// The record comes first, so that a study that is partly removed does not pass for a finished one.
    fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        let others = [Results::RECORD, Shard::RECORD, Page::FILE, Page::FIGURES];
        others.map(|name| self.path.join(name)).into_iter().chain(Results::tables(self.path))
    }

    fn spare_inputs(&self, provenance: &Provenance) -> Result<()> {
        let inputs: Vec<PathBuf> =
            provenance.files.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let input = self.outputs().find(|path| path.canonicalize().is_ok_and(|path| inputs.contains(&path)));
        input.map_or(Ok(()), |input| Err(StudyError::InTheWay(input)))
    }

    /// Removes an earlier study's files. Its figures are those that its report links to; any others are the user's.
    pub fn remove_results(&self) -> Result<()> {
        let report = fs::read_to_string(self.path.join(Page::FILE)).unwrap_or_default();
        let figures = fs::read_dir(self.path.join(Page::FIGURES)).into_iter().flatten().flatten();
        let figures = figures.filter(|figure| {
            report.contains(&format!("href=\"{}/{}\"", Page::FIGURES, figure.file_name().display()))
        });
        for path in self.outputs().filter(|path| !path.is_dir()).chain(figures.map(|figure| figure.path())) {
            absent_is_fine(fs::remove_file(&path), &path)?;
        }
        Ok(())
    }

    fn remove_work(&self) -> Result<()> {
        let work = self.path.join(WORK);
        absent_is_fine(fs::remove_dir_all(&work), &work)
    }
}

fn absent_is_fine(removal: std::io::Result<()>, path: &Path) -> Result<()> {
    removal.or_else(|error| {
        if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(StudyError::file(path)(error)) }
    })
}
