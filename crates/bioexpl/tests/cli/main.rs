//! The binary, run as a user runs it.

mod docs;
mod inputs;
mod multiomics;
mod real_cohorts;
mod refusals;
mod scoring;
mod stored;
mod studies;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

const INPUTS: &str = "--features features.tsv --outcome outcome.tsv --genes genes.txt";

/// A working directory.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the files of [`INPUTS`].
    fn with_cohort() -> Self {
        let desk = Self::new();
        desk.run("simulate survival --samples 80 --genes 120 --listed 12 --causal 6 --out .");
        desk
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bioexpl"));
        command.current_dir(self.path()).args(arguments.split_whitespace());
        command
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The command must fail with a message that holds `cause`, and print no result.
    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        let message = stderr.split_once("error: ").map_or("", |(_, message)| message);
        assert!(
            matches!(status.code(), Some(1 | 2)) && stdout.is_empty() && message.contains(cause),
            "{arguments}: {stderr}"
        );
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), text).unwrap();
    }

    /// Writes `to` as the table `from` with its rows of cells changed.
    fn edit(&self, from: &str, to: &str, change: impl FnOnce(&mut Vec<Vec<String>>)) {
        let mut rows =
            self.read(from).lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect();
        change(&mut rows);
        self.write(to, rows.iter().map(|cells| cells.join("\t") + "\n").collect::<String>());
    }
}
