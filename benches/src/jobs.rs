//! Our side of each job. Names, sizes and the inputs' distributions are those of `time_peers.py`.

use anyhow::{Context, Result};
use bioexpl_distance::{AlignmentTarget, Geometry, Metric, Reduction, Scratch, Threads, condensed};
use bioexpl_metrics::{Survival, concordance};
use ndarray::Array2;
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::timing::best_time;
use crate::{Options, command};

pub struct Job {
    pub name: &'static str,
    pub sizes: &'static [&'static str],
    /// Our seconds for a size.
    pub ours: fn(&str, &Options) -> Result<f64>,
    /// What `time_peers.py` is given for a size.
    pub peer_size: fn(&str, &Options) -> Result<String>,
    /// How many of the peer's runs do the work of one of ours.
    pub peer_runs: u32,
    pub needs_data: bool,
}

const fn job(name: &'static str, sizes: &'static [&str], ours: fn(&str, &Options) -> Result<f64>) -> Job {
    Job { name, sizes, ours, peer_size: |size, _| Ok(size.to_owned()), peer_runs: 1, needs_data: false }
}

pub const JOBS: &[Job] = &[
    job("distance", &["32x100", "400x142", "1000x478", "4000x16", "4000x478", "500x20000"], distance),
    job("kal", &["32x3x100", "300x147x140", "1000x147x140", "4000x147x140"], kal),
    job("cindex", &["400", "10000", "100000"], cindex),
    Job {
        peer_runs: command::FITS,
        needs_data: true,
        ..job("cox-nnet", &[command::LUAD], command::cox_nnet)
    },
];

/// Reads a size such as `400x142`.
fn dimensions<const N: usize>(size: &str) -> Result<[usize; N]> {
    let numbers: Option<Vec<usize>> = size.split('x').map(|number| number.parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.with_context(|| format!("the size is {size:?}; give {N} whole numbers joined by x"))
}

fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::random_using((rows, columns), StandardNormal, &mut ChaCha8Rng::seed_from_u64(seed))
}

/// Times, event flags and risks.
fn outcomes(rows: usize) -> (Vec<f64>, Vec<bool>, Vec<f64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut row =
        || (f64::from(rng.random_range(1..3650)), rng.random_bool(0.4), rng.sample::<f64, _>(StandardNormal));
    (0..rows).map(|_| row()).collect()
}

/// Each pair once, in a new array, as `pdist` does.
fn distance(size: &str, _: &Options) -> Result<f64> {
    let [rows, columns] = dimensions(size)?;
    let values = normal(rows, columns, 0);
    best_time(|| Ok(condensed(values.view(), Metric::Euclidean, Threads::Pool)?))
}

/// Like the peers, this returns a new gradient each time.
fn kal(size: &str, _: &Options) -> Result<f64> {
    let [rows, curated, width] = dimensions(size)?;
    let target = AlignmentTarget::new(normal(rows, curated, 0).view(), Geometry::Euclidean)?;
    let (latent, mut scratch) = (normal(rows, width, 1), Scratch::default());
    best_time(|| {
        let mut gradient = Array2::zeros(latent.dim());
        let alignment = target.add_gradient(
            latent.view(),
            Reduction::Sum,
            1.0,
            gradient.view_mut(),
            Threads::Pool,
            &mut scratch,
        )?;
        Ok((alignment, gradient))
    })
}

/// From plain arrays, so that checking and sorting count on both sides.
fn cindex(size: &str, _: &Options) -> Result<f64> {
    let [rows] = dimensions(size)?;
    let (times, events, risk) = outcomes(rows);
    best_time(|| Ok(concordance(&Survival::new(times.clone(), events.clone())?, &risk)?))
}
