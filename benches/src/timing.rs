use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

/// The least seconds of at least two runs and half a second, which is the rule in `time_peers.py`.
pub fn best_time<T>(mut run: impl FnMut() -> Result<T>) -> Result<f64> {
    let (start, mut runs, mut best) = (Instant::now(), 0, Duration::MAX);
    while runs < 2 || start.elapsed() < Duration::from_millis(500) {
        let before = Instant::now();
        drop(black_box(run()?));
        best = best.min(before.elapsed());
        runs += 1;
    }
    Ok(best.as_secs_f64())
}
