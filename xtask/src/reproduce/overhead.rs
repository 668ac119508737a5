//! Note S3: what the alignment loss costs in time and memory.

use anyhow::Result;
use bioexpl_report::page::Block;
use bioexpl_report::words::{listed, model_name};
use bioexpl_report::{read_table, write_table};
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::comparison::Comparison;
use super::scores::{BASELINE, BIOEXPL};
use super::studies::{Inputs, Studies};

/// Tried in turn, until training outweighs the noise in the rest of the command.
const EPOCHS: [usize; 4] = [300, 1000, 3000, 10_000];
/// Training must take this many seconds, and longer than the rest.
const LEAST_TRAINING: f64 = 2.0;
/// A timed study has one network for each fold.
const FITS: usize = 5;
/// Other work on the machine only ever adds time, so the least of several runs counts.
const RUNS: usize = 2;
/// The paper gives no figure for "marginal"; this is our reading.
const MARGINAL: f64 = 0.25;

/// One model without and with the alignment loss.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Overhead {
    pub model: String,
    pub baseline_epoch_ms: f64,
    pub bioexpl_epoch_ms: f64,
    pub baseline_peak_mb: f64,
    pub bioexpl_peak_mb: f64,
}

impl Overhead {
    fn time(&self) -> f64 {
        self.bioexpl_epoch_ms / self.baseline_epoch_ms - 1.0
    }

    fn memory(&self) -> f64 {
        self.bioexpl_peak_mb / self.baseline_peak_mb - 1.0
    }
}

/// Times each model, unless an earlier run did.
pub fn measure(studies: &Studies, inputs: &Inputs, models: &[&str], flags: &str) -> Result<Vec<Overhead>> {
    let kept = studies.path(inputs, "overhead.tsv");
    if kept.exists() {
        return Ok(read_table(&kept)?);
    }
    let mut rows = Vec::new();
    for model in models {
        eprintln!("{}: timing {model}", inputs.name);
        let run = |strategy: &str, epochs: usize| {
            let arm = format!("--models {model} --strategies {strategy} --lambda 0.001 --random-lists 0");
            let usage = studies.time(inputs, &format!("{flags} {arm} --patience 0 --epochs {epochs}"))?;
            Ok(((usage.utime + usage.stime).as_secs_f64(), usage.maxrss as f64 / 1e6))
        };
        let epochs = enough_epochs(|epochs| run(BASELINE, epochs))?;
        let (baseline_epoch_ms, baseline_peak_mb) = cost(epochs, |epochs| run(BASELINE, epochs))?;
        let (bioexpl_epoch_ms, bioexpl_peak_mb) = cost(epochs, |epochs| run(BIOEXPL, epochs))?;
        let model = (*model).into();
        rows.push(Overhead { model, baseline_epoch_ms, bioexpl_epoch_ms, baseline_peak_mb, bioexpl_peak_mb });
    }
    write_table(&kept, &rows)?;
    Ok(rows)
}

/// `run` gives the seconds and peak megabytes of a study of so many epochs.
fn enough_epochs(run: impl Fn(usize) -> Result<(f64, f64)>) -> Result<usize> {
    let (fixed, _) = run(1)?;
    let [shorter @ .., longest] = EPOCHS;
    for epochs in shorter {
        if run(epochs)?.0 - fixed >= fixed.max(LEAST_TRAINING) {
            return Ok(epochs);
        }
    }
    Ok(longest)
}

/// Milliseconds per epoch and peak megabytes. Subtracting a study of one epoch leaves out reading and
/// scoring, which would dilute the overhead.
fn cost(epochs: usize, run: impl Fn(usize) -> Result<(f64, f64)>) -> Result<(f64, f64)> {
    let least = |epochs: usize| {
        (0..RUNS).try_fold((f64::INFINITY, f64::INFINITY), |least, _| {
            run(epochs).map(|(seconds, megabytes)| (seconds.min(least.0), megabytes.min(least.1)))
        })
    };
    let ((fixed, _), (seconds, megabytes)) = (least(1)?, least(epochs + 1)?);
    Ok(((seconds - fixed) * 1e3 / (epochs * FITS) as f64, megabytes))
}

pub fn blocks(cohort: &str, overheads: &[Overhead], comparison: &mut Comparison) -> [Block; 2] {
    let row = |overhead: &Overhead| {
        let cells = [
            ("baseline/epoch_ms", overhead.baseline_epoch_ms, 2),
            ("bioexpl/epoch_ms", overhead.bioexpl_epoch_ms, 2),
            ("time_overhead_percent", 100.0 * overhead.time(), 0),
            ("baseline/peak_mb", overhead.baseline_peak_mb, 0),
            ("bioexpl/peak_mb", overhead.bioexpl_peak_mb, 0),
            ("memory_overhead_percent", 100.0 * overhead.memory(), 1),
        ];
        let cells = cells.map(|(name, value, decimals)| {
            comparison.record("noteS3", &format!("{cohort}/{}/{name}", overhead.model), value, decimals)
        });
        [model_name(&overhead.model)].into_iter().chain(cells).collect()
    };
    let header =
        ["Network", "Epoch, ms", "With BioExPL", "Overhead, %", "Peak, MB", "With BioExPL", "Overhead, %"];
    let method = format!(
        "Note S3, on the {cohort} data: CPU time per epoch on one thread, over {FITS} fits of equal length, \
         and the whole command's peak memory. Each is the least of {RUNS} runs."
    );
    [Block::Text(method), Block::table(header, overheads.iter().map(row))]
}

pub fn claim(id: &str, statement: &str, overheads: &[Overhead]) -> Claim {
    let costs = overheads.iter().map(|overhead| {
        let [time, memory] = [overhead.time(), overhead.memory()]
            .map(|share| format!("{:+}%", (100.0 * share).round() as i64).replace('-', "−"));
        format!("{time} and {memory} for {}", model_name(&overhead.model))
    });
    let evidence = format!(
        "Time per epoch and peak memory change by {}. We take marginal to mean at most {:.0}%.",
        listed(costs),
        100.0 * MARGINAL
    );
    let marginal = overheads.iter().all(|overhead| overhead.time().max(overhead.memory()) <= MARGINAL);
    let untimed = overheads.iter().any(|row| row.baseline_epoch_ms.min(row.bioexpl_epoch_ms) <= 0.0);
    Claim::new(id, statement, marginal, evidence)
        .unless(untimed.then(|| "Training was too brief to time.".into()))
}

#[cfg(test)]
impl Overhead {
    /// A made-up model whose time and memory grow by these factors.
    pub fn of(time: f64, memory: f64) -> Self {
        Self {
            model: "mlp".into(),
            baseline_epoch_ms: 2.0,
            bioexpl_epoch_ms: 2.0 * time,
            baseline_peak_mb: 300.0,
            bioexpl_peak_mb: 300.0 * memory,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_model_is_timed_for_longer_and_start_up_is_left_out() -> Result<()> {
        let study =
            |epoch_ms: f64| move |epochs: usize| Ok((4.0 + (epochs * FITS) as f64 * epoch_ms / 1e3, 150.0));
        assert_eq!(enough_epochs(study(5.0))?, 300);
        assert_eq!(enough_epochs(study(0.5))?, 3000);
        assert_eq!(enough_epochs(study(0.001))?, 10_000);
        assert!((cost(300, study(0.5))?.0 - 0.5).abs() < 1e-9);
        Ok(())
    }
}
