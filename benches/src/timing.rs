use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

/// Until it has freed a large block, glibc hands memory back after every run, and the next run faults it in again.
/// `harness.py` does the same for the peers. Without this, a job's time would depend on the jobs before it.
pub fn settle_allocator() {
    drop(black_box(Vec::<u8>::with_capacity(16 << 20)));
}

/// The least seconds of two runs and half a second, or of one run of half a minute, as in `harness.py`.
pub fn best_time<T>(mut run: impl FnMut() -> Result<T>) -> Result<f64> {
    let (start, mut runs, mut best) = (Instant::now(), 0, Duration::MAX);
    while start.elapsed().as_secs_f64() < if runs < 2 { 30.0 } else { 0.5 } {
        let before = Instant::now();
        drop(black_box(run()?));
        best = best.min(before.elapsed());
        runs += 1;
    }
    Ok(best.as_secs_f64())
}
