//! The metrics against reference libraries, worked cases and brute force.

mod cases;
mod oracles;
mod properties;
mod refusals;

use bioexpl_metrics::Survival;

fn outcome(times: &[f64], events: &[u8]) -> Survival {
    Survival::new(times.to_vec(), events.iter().map(|&event| event == 1).collect()).unwrap()
}
