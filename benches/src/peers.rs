use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::Options;

/// What our time is set against.
#[derive(Debug, PartialEq)]
pub struct Peer {
    pub name: String,
    pub seconds: f64,
}

impl Peer {
    /// The time of `runs` such runs, one after another.
    pub fn times(self, runs: u32) -> Self {
        Self { seconds: self.seconds * f64::from(runs), ..self }
    }
}

/// Runs `time_peers.py` on one size, and returns the fastest peer.
pub fn fastest(job: &str, size: &str, options: &Options) -> Result<Peer> {
    let output = Command::new(&options.python)
        .arg(&options.peer_script)
        .args(["--threads", &options.threads.to_string(), "--device", options.device_name(), job, size])
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {}; check BIOEXPL_PEER_PYTHON", options.python.display()))?;
    ensure!(output.status.success(), "the peers failed; they need the packages of benches/requirements.txt");
    fastest_row(&String::from_utf8(output.stdout)?)
}

fn fastest_row(table: &str) -> Result<Peer> {
    let row = |line: &str| {
        let mut cells = line.rsplit('\t');
        let seconds: f64 = cells.next()?.parse().ok()?;
        Some(Peer { name: cells.next()?.to_owned(), seconds })
    };
    let rows = table.lines().map(|line| row(line).with_context(|| format!("the peers printed {line:?}")));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    rows.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("the peers printed no times")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_peer_is_chosen_and_none_is_passed_over() {
        let table = "kal\t32x3x100\tslow\t0.002\nkal\t32x3x100\tfast\t9e-05\n";
        assert_eq!(fastest_row(table).unwrap(), Peer { name: "fast".to_owned(), seconds: 9e-5 });
        assert!(fastest_row(&format!("{table}kal\t32x3x100\tgarbled\n")).is_err());
        assert!(fastest_row("").is_err());
    }
}
