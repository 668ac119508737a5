//! One study on many machines: each runs a share of the units, and a merge writes the results.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use bioexpl_report::words::listed;
use bioexpl_report::{Results, write_atomically};
use serde::{Deserialize, Serialize};

use crate::arm::name;
use crate::error::Result;
use crate::folder::Folder;
use crate::stored::load;
use crate::unit::Unit;
use crate::{Destination, Machine, Progress, Provenance, Settings, Study, StudyError};

const MOST_SHARDS: usize = 100_000;

/// One of several parts of a study, written `I/N` and counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        parsed
            .filter(Self::is_valid)
            .ok_or_else(|| format!("write I/N, with I from 1 to N and N at most {MOST_SHARDS}, such as 2/8"))
    }
}

/// A finished shard's record. It is also a `--config` file for the whole study.
#[derive(Serialize)]
struct Record<'a> {
    device: String,
    part: Part,
    inputs: &'a toml::Table,
    settings: &'a Settings,
}

#[derive(Serialize, Deserialize)]
struct Part {
    shard: Shard,
    fingerprint: String,
    /// What relative input paths start from.
    ran_in: PathBuf,
    /// The input files, by which a merge says what is gone or has changed.
    sha256: toml::Table,
}

impl Part {
    fn read(folder: &Path) -> Result<Self> {
        let table = fs::read_to_string(folder.join(Shard::RECORD))
            .ok()
            .and_then(|text| text.parse::<toml::Table>().ok());
        let part = table.and_then(|mut table| table.remove("part")?.try_into::<Self>().ok());
        let unfinished = || {
            format!(
                "{} is not a finished shard; run its `bioexpl study --shard` to the end",
                folder.display()
            )
        };
        part.filter(|part| part.shard.is_valid()).ok_or_else(|| StudyError::Merge(unfinished()))
    }

    /// Why a study that was read as `now` says is not this part's.
    fn difference(&self, now: &Provenance) -> Result<String> {
        let mut files = now.checksums()?;
        files.retain(|_, checksum| self.sha256.values().all(|known| known != checksum));
        Ok(if files.is_empty() {
            "the options, the names of the tables or lists, or the version of bioexpl differ from the shards'; \
             give a renamed file as OLD_NAME=PATH"
                .into()
        } else {
            format!(
                "these inputs have changed since the shards ran: {}; restore them, or run the shards again",
                listed(files.keys())
            )
        })
    }

    /// The parts of `folders`, if they are each shard of one study exactly once.
    fn read_set(folders: &[PathBuf]) -> Result<Vec<Self>> {
        let refuse = |cause| Err(StudyError::Merge(cause));
        let parts = folders.iter().map(|folder| Self::read(folder)).collect::<Result<Vec<_>>>()?;
        let Some(first) = parts.first() else { return refuse("no shard was given".into()) };
        let count = first.shard.count;
        let mut seen: Vec<Option<&PathBuf>> = vec![None; count];
        for (part, folder) in parts.iter().zip(folders) {
            let both = |other: &Path| format!("{} and {}", other.display(), folder.display());
            if (&part.fingerprint, part.shard.count) != (&first.fingerprint, count) {
                return refuse(format!(
                    "{} differ in their inputs, settings or number of shards",
                    both(&folders[0])
                ));
            }
            if let Some(other) = seen[part.shard.index - 1].replace(folder) {
                return refuse(format!(
                    "{} both hold shard {}/{count}; give it once",
                    both(other),
                    part.shard.index
                ));
            }
        }
        let missing: Vec<String> = (1..=count)
            .filter(|index| seen[index - 1].is_none())
            .map(|index| format!("{index}/{count}"))
            .collect();
        if missing.is_empty() {
            Ok(parts)
        } else {
            refuse(format!("these shards are missing: {}", listed(missing)))
        }
    }
}

impl Shard {
    /// The file that marks a finished shard, and holds the study's options.
    pub const RECORD: &str = "shard.toml";

    fn is_valid(&self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= MOST_SHARDS
    }

    fn holds(self, unit: usize) -> bool {
        unit % self.count + 1 == self.index
    }

    /// Refuses missing, repeated and mismatched shards. Returns the working directory that the first ran in, if
    /// the paths of its input files still hold from there.
    pub fn check_set(folders: &[PathBuf]) -> Result<Option<PathBuf>> {
        let Part { ran_in, sha256, .. } = Part::read_set(folders)?.swap_remove(0);
        let holds = ran_in.is_dir() && sha256.keys().all(|file| ran_in.join(file).is_file());
        Ok(holds.then_some(ran_in))
    }
}

impl Study<'_> {
    /// Runs one shard's units into a folder of its own, carrying on from any that are stored there.
    pub fn run_shard(
        &self,
        shard: Shard,
        destination: &Destination,
        provenance: &Provenance,
        machine: &Machine,
        watch: &(dyn Fn(Progress) -> bool + Sync),
    ) -> Result<()> {
        let (fingerprint, folder) = (self.fingerprint(machine), Folder::lock(&destination.out)?);
        folder.claim(
            &format!("{fingerprint} {}/{}", shard.index, shard.count),
            destination.force,
            provenance,
        )?;
        let sha256 = provenance.checksums()?;
        let own: Vec<Unit> = self
            .units()
            .into_iter()
            .enumerate()
            .filter(|(at, _)| shard.holds(*at))
            .map(|(_, unit)| unit)
            .collect();
        self.complete(&folder, &own, machine, watch)?;
        folder.remove_results()?;
        let part = Part {
            shard,
            fingerprint,
            sha256,
            ran_in: std::env::current_dir().map_err(StudyError::file(Path::new(".")))?,
        };
        let record = Record {
            device: name(machine.device),
            part,
            inputs: &provenance.inputs,
            settings: &self.settings,
        };
        Ok(write_atomically(
            destination.out.join(Shard::RECORD),
            toml::to_string(&record).map_err(StudyError::encoding)?,
        )?)
    }

    /// Writes the results that a single run would, from the folders of all this study's shards.
    pub fn merge(
        &self,
        shards: &[PathBuf],
        destination: &Destination,
        provenance: &Provenance,
        machine: &Machine,
    ) -> Result<Results> {
        let parts = Part::read_set(shards)?;
        if parts[0].fingerprint != self.fingerprint(machine) {
            return Err(StudyError::Merge(parts[0].difference(provenance)?));
        }
        let mut finished = Vec::new();
        for (index, unit) in self.units().into_iter().enumerate() {
            for (_, folder) in parts.iter().zip(shards).filter(|(part, _)| part.shard.holds(index)) {
                let damaged =
                    || format!("{} is damaged; run its `bioexpl study --shard` again", folder.display());
                finished.push(load(folder, unit).ok_or_else(|| StudyError::Merge(damaged()))?);
            }
        }
        self.publish(destination, provenance, machine, |_| Ok(finished))
    }
}
