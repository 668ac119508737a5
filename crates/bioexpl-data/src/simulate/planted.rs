//! A survival outcome planted on expression, with a gene list that holds its causes.

use bioexpl_metrics::Survival;
use ndarray::{Array1, Array2, Axis};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::{Exp1, StandardNormal};
use rand::Rng;
use rand::seq::SliceRandom;

use super::{block_of, numbered};
use crate::{Block, Cohort, DataError, GeneList, Outcome, Preprocessor, Seed, TimeUnit};

const PROGRAMMES: usize = 10;
const MEAN_SURVIVAL_DAYS: f64 = 1500.0;
const MOST_CELLS: usize = 2_000_000_000;

/// Log-scale expression with its sample names. Ten shared programmes give about a third of each gene's variance.
pub fn expression(samples: usize, genes: usize, seed: Seed) -> Result<(Vec<String>, Block), DataError> {
    if samples > 100_000 || genes > 1_000_000 || samples * genes > MOST_CELLS {
        return Err(DataError::Simulation(
            "the limits are 100,000 samples, 1,000,000 genes and 2 billion cells".into(),
        ));
    }
    let mut rng = seed.child("expression", 0).rng();
    let loadings: Array2<f32> = Array2::random_using((PROGRAMMES, genes), StandardNormal, &mut rng);
    let means = Array1::from_shape_simple_fn(genes, || rng.random_range(4.0..12.0_f32));
    let spreads = Array1::from_shape_simple_fn(genes, || rng.random_range(0.3..1.2_f32));
    let activity: Array2<f32> = Array2::random_using((samples, PROGRAMMES), StandardNormal, &mut rng);
    let mut values = activity.dot(&loadings) * (0.5 / PROGRAMMES as f32).sqrt();
    values.mapv_inplace(|shared| shared + rng.sample::<f32, _>(StandardNormal));
    Ok((numbered("patient", samples), block_of(numbered("gene", genes), values * spreads + means)?))
}

/// How an outcome is planted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Planting {
    /// Length of the gene list, which is drawn from the more variable half of the genes.
    pub listed: usize,
    /// How many of the listed genes act on the outcome.
    pub causal: usize,
    /// Standard deviation of the true log risk; 0 for no signal.
    pub risk_sd: f64,
}

impl Default for Planting {
    fn default() -> Self {
        Self { listed: 100, causal: 20, risk_sd: 1.2 }
    }
}

/// A cohort with a planted outcome.
#[derive(Debug, Clone)]
pub struct Planted {
    /// The features as given, and survival in days with about half of the samples censored.
    pub cohort: Cohort,
    /// The list that holds the causal genes.
    pub informative: GeneList,
    /// A list drawn in the same way that holds none of them.
    pub uninformative: GeneList,
    /// Each sample's true log risk.
    pub risk: Vec<f64>,
}

impl Planting {
    /// Draws the lists and an exponential survival time for each sample of `block`.
    pub fn plant(&self, samples: Vec<String>, block: Block, seed: Seed) -> Result<Planted, DataError> {
        let genes = block.features().len();
        if self.causal == 0 || self.causal > self.listed || self.listed > genes / 4 {
            return Err(DataError::Simulation(format!(
                "{} causal genes in a list of {}, out of {genes}; the list must hold the causal genes, at least \
                 one, and at most a quarter of all genes",
                self.causal, self.listed
            )));
        }
        if !(0.0..=10.0).contains(&self.risk_sd) {
            return Err(DataError::Simulation(format!(
                "the SD of the log risk is {}, not 0 to 10",
                self.risk_sd
            )));
        }
        let blocks = vec![block];
        let rows: Vec<usize> = (0..blocks[0].values().nrows()).collect();
        let preprocessor = Preprocessor::fit(&blocks, &rows, |_| None)?;
        let inverse_sds = preprocessor.scalers[0].inverse_sds();
        let mut pool: Vec<usize> = (0..genes).collect();
        pool.sort_by_key(|&column| (inverse_sds[column] == 0.0, inverse_sds[column].to_bits()));
        pool.truncate(genes / 2);
        let mut rng = seed.child("planting", 0).rng();
        pool.shuffle(&mut rng);

        let causes =
            preprocessor.apply(&blocks, &rows)?.select(Axis(1), &pool[..self.causal]).mapv(f64::from);
        let effects: Array1<f64> = Array1::random_using(self.causal, StandardNormal, &mut rng);
        let risk = causes.dot(&effects);
        let risk = &risk * (self.risk_sd / risk.std(0.0).max(f64::MIN_POSITIVE));
        let (times, events) = (risk.iter())
            .map(|risk| {
                let death = rng.sample::<f64, _>(Exp1) * (-risk).exp();
                let censoring: f64 = rng.sample(Exp1);
                ((death.min(censoring) * MEAN_SURVIVAL_DAYS).ceil(), death <= censoring)
            })
            .unzip();
        let survival =
            Survival::new(times, events).map_err(|error| DataError::Simulation(error.to_string()))?;

        let list = |name: &str, columns: &[usize]| {
            let mut genes: Vec<String> =
                columns.iter().map(|&at| blocks[0].features()[at].name.clone()).collect();
            genes.sort_unstable();
            GeneList { name: name.to_owned(), genes }
        };
        let informative = list("informative", &pool[..self.listed]);
        let uninformative = list("uninformative", &pool[self.listed..2 * self.listed]);
        let cohort =
            Cohort::new(samples, blocks, Outcome::Survival(survival))?.with_time_unit(Some(TimeUnit::Days));
        Ok(Planted { cohort, informative, uninformative, risk: risk.to_vec() })
    }
}
