//! Jobs that time one library call.

use anyhow::Result;
use bioexpl_attribution::{IntegratedGradients, Target};
use bioexpl_distance::{AlignmentTarget, Geometry, Metric, Reduction, Scratch, Threads, condensed};
use bioexpl_io::{FeatureRequest, read_features};
use bioexpl_linear::algebra::product_into;
use bioexpl_linear::{CoxLoss, Ties};
use bioexpl_metrics::{Survival, concordance};
use ndarray::Array2;
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tch::{Device, Kind, Tensor, nn};

use crate::jobs::{Times, dimensions};
use crate::timing::best_time;
use crate::{Options, peers};

pub fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    Array2::random_using((rows, columns), StandardNormal, &mut ChaCha8Rng::seed_from_u64(seed))
}

/// Times, event flags and risks.
pub fn outcomes(rows: usize) -> (Vec<f64>, Vec<bool>, Vec<f64>) {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut row =
        || (f64::from(rng.random_range(1..3650)), rng.random_bool(0.4), rng.sample::<f64, _>(StandardNormal));
    (0..rows).map(|_| row()).collect()
}

/// Multiplications per second in a matrix product that fits the cache, on one thread.
fn product_peak() -> Result<f64> {
    const SIDE: usize = 576;
    let (factor, mut out) = (normal(SIDE, SIDE, 0), Array2::zeros((SIDE, SIDE)));
    let seconds = best_time(|| {
        product_into(out.view_mut(), factor.view(), factor.view(), false);
        Ok(())
    })?;
    Ok(SIDE.pow(3) as f64 / seconds)
}

/// Each pair once, in a new array, as `pdist` does.
pub fn distance(size: &str, options: &Options) -> Times {
    let [rows, columns] = dimensions(size)?;
    let values = normal(rows, columns, 0);
    let ours = best_time(|| Ok(condensed(values.view(), Metric::Euclidean, Threads::Pool)?))?;
    let rate = (rows * rows.saturating_sub(1) / 2 * columns) as f64 / ours / options.threads as f64;
    eprintln!("distance {size}: {:.0}% of the matrix-product peak", 100.0 * rate / product_peak()?);
    Ok((ours, peers::fastest("distance", size, options)?))
}

/// Like the peers, this returns a new gradient each time.
pub fn kal(size: &str, options: &Options) -> Times {
    let [rows, curated, width] = dimensions(size)?;
    let target = AlignmentTarget::new(normal(rows, curated, 0).view(), Geometry::Euclidean)?;
    let (latent, scratch) = (normal(rows, width, 1), &mut Scratch::default());
    let ours = best_time(|| {
        let mut gradient = Array2::zeros(latent.dim());
        let out = gradient.view_mut();
        Ok((target.add_gradient(latent.view(), Reduction::Sum, 1.0, out, Threads::Pool, scratch)?, gradient))
    })?;
    Ok((ours, peers::fastest("kal", size, options)?))
}

/// From plain arrays, so that checking and sorting count on both sides.
pub fn cindex(size: &str, options: &Options) -> Times {
    let [rows] = dimensions(size)?;
    let (times, events, risk) = outcomes(rows);
    let ours = best_time(|| Ok(concordance(&Survival::new(times.clone(), events.clone())?, &risk)?))?;
    Ok((ours, peers::fastest("cindex", size, options)?))
}

/// From plain arrays too.
pub fn cox(size: &str, options: &Options) -> Times {
    let [rows] = dimensions(size)?;
    let (times, events, risk) = outcomes(rows);
    let ours = best_time(|| {
        let (survival, mut gradient) = (Survival::new(times.clone(), events.clone())?, vec![0.0; rows]);
        Ok((CoxLoss::new(&survival, Ties::Efron).evaluate(&risk, &mut gradient)?, gradient))
    })?;
    Ok((ours, peers::fastest("cox", size, options)?))
}

/// An untrained Cox-nnet against a baseline of zero.
pub fn ig(size: &str, options: &Options) -> Times {
    let [rows, genes] = dimensions(size)?.map(|length| length as i64);
    let (weights, units) = (nn::VarStore::new(Device::Cpu), (genes as f64).sqrt().ceil() as i64);
    let layer = |inputs, units| nn::linear(weights.root(), inputs, units, Default::default());
    let (first, rest) = (layer(genes, units), nn::seq().add_fn(Tensor::tanh).add(layer(units, 1)));
    let inputs = Tensor::randn([rows, genes], (Kind::Float, Device::Cpu));
    let (method, baseline) = (IntegratedGradients::default(), inputs.get(0).zeros_like());
    let ours = best_time(|| {
        Ok(method.attribute_after_linear(&first, &rest, &inputs, &baseline, Target::Output(0))?)
    })?;
    Ok((ours, peers::fastest("ig", size, options)?))
}

/// `size` names a table in the data folder.
pub fn read(size: &str, options: &Options) -> Times {
    let file = options.data_file(size)?;
    let request = FeatureRequest { features: vec![file.clone().into()], ..Default::default() };
    let ours = best_time(|| Ok(read_features(&request, &[])?))?;
    Ok((ours, peers::fastest("read", &file.to_string_lossy(), options)?))
}
