//! The `bioexpl` binary, and the folder in which its studies are kept.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bioexpl_report::Results;
use wait4::{ResourceUsage, Wait4};

/// Where the studies are, within the output folder.
pub const FOLDER: &str = "studies";

/// The paper's 60/20/20 split of five folds.
const PROTOCOL: &str = "--folds 5 --seed 0 --validation single";

/// The files of one cohort.
#[derive(Debug, Clone, PartialEq)]
pub struct Inputs {
    /// Names the folder of its studies.
    pub name: String,
    pub features: PathBuf,
    pub outcome: PathBuf,
    pub genes: PathBuf,
}

pub struct Studies {
    program: PathBuf,
    folder: PathBuf,
    threads: Option<NonZeroUsize>,
}

impl Studies {
    /// Each build of the `program` gets a folder of its own within `out`, since other code may give other results.
    pub fn new(program: PathBuf, out: &Path, threads: Option<NonZeroUsize>) -> Result<Self> {
        let mut build = DefaultHasher::new();
        build.write(&fs::read(&program).with_context(|| format!("cannot read {}", program.display()))?);
        Ok(Self { program, folder: out.join(FOLDER).join(format!("{:016x}", build.finish())), threads })
    }

    /// The place of something kept for a cohort.
    pub fn path(&self, inputs: &Inputs, name: &str) -> PathBuf {
        self.folder.join(&inputs.name).join(name)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn thread_flags(&self) -> Vec<OsString> {
        self.threads.iter().map(|threads| format!("--threads={threads}").into()).collect()
    }

    /// Runs any command of the binary, and keeps what it prints in the file `printed`.
    pub fn call(&self, arguments: &[OsString], printed: &Path) -> Result<()> {
        let mut command = Command::new(&self.program);
        execute_into(command.args(arguments), create(printed)?.into(), &log_of(printed)).map(drop)
    }

    /// Simulates one data set of the paper.
    pub fn simulate(&self, form: &str, seed: usize) -> Result<Inputs> {
        let name = format!("simulation-{form}-{seed}");
        let data = self.folder.join(&name).join("data");
        let mut command = Command::new(&self.program);
        command.args(["simulate", "paper", "--force", "--form", form, "--seed", &seed.to_string()]);
        execute(command.arg("--out").arg(&data), &log_of(&data))?;
        let [features, outcome, genes] =
            ["features.tsv", "outcome.tsv", "genes.txt"].map(|file| data.join(file));
        Ok(Inputs { name, features, outcome, genes })
    }

    /// Runs a study, or what is left of it, and reads its tables. The binary refuses a folder that holds
    /// other settings or inputs, so nothing stale is reused.
    pub fn run(&self, inputs: &Inputs, name: &str, repeats: usize, flags: &str) -> Result<Results> {
        let out = self.path(inputs, &format!("{name}-x{repeats}"));
        eprintln!("{}: {name}", inputs.name);
        let mut command = self.study(inputs, repeats, flags, &out);
        command.args(self.thread_flags());
        execute(&mut command, &log_of(&out))?;
        Ok(Results::read(&out)?)
    }

    /// Runs one repeat of a study afresh, on one thread, and returns what it cost.
    pub fn time(&self, inputs: &Inputs, flags: &str) -> Result<ResourceUsage> {
        let scratch = tempfile::tempdir()?;
        let out = scratch.path().join("study");
        execute(self.study(inputs, 1, flags, &out).args(["--threads", "1"]), &log_of(&out))
    }

    fn study(&self, inputs: &Inputs, repeats: usize, flags: &str, out: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("study").arg("--features").arg(&inputs.features);
        command.arg("--outcome").arg(&inputs.outcome).arg("--genes").arg(&inputs.genes).arg("--out").arg(out);
        command.args(format!("{PROTOCOL} --repeats {repeats} {flags}").split_whitespace());
        command
    }
}

/// Numbers as the value of a flag.
pub fn comma_list(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
}

fn log_of(folder: &Path) -> PathBuf {
    folder.with_added_extension("log")
}

fn create(path: &Path) -> Result<File> {
    let file = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| File::create(path));
    file.with_context(|| format!("cannot write {}", path.display()))
}

fn execute(command: &mut Command, log: &Path) -> Result<ResourceUsage> {
    execute_into(command, Stdio::null(), log)
}

fn execute_into(command: &mut Command, output: Stdio, log: &Path) -> Result<ResourceUsage> {
    let child = command.stdout(output).stderr(create(log)?).spawn();
    let end = child.with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    ensure!(
        end.status.success(),
        "{command:?} failed ({}):\n{}",
        end.status,
        fs::read_to_string(log)?.trim_end()
    );
    Ok(end.rusage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_build_does_not_reuse_the_studies() -> Result<()> {
        let out = tempfile::tempdir()?;
        let folder = |build: &str| {
            fs::write(out.path().join("bioexpl"), build)?;
            Studies::new(out.path().join("bioexpl"), out.path(), None).map(|studies| studies.folder)
        };
        assert_eq!(folder("one")?, folder("one")?);
        assert_ne!(folder("one")?, folder("two")?);
        Ok(())
    }
}
