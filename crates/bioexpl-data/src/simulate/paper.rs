//! The simulation of the BioExPL paper (Baek et al., equation 6).

use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;

use super::{block_of, numbered};
use crate::{Cohort, DataError, GeneList, Outcome, Seed};

const SAMPLES: usize = 1000;
const FEATURES: usize = 100;

/// The paper's text and its authors' code describe slightly different data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PaperForm {
    /// As behind the published figures: the product term has twice the standard deviation of the others,
    /// the noise a tenth of the signal's, and y is standardised.
    Code,
    /// As written: four terms of unit variance, and noise with a tenth of the signal's variance.
    Text,
}

/// 1,000 samples of 100 standard normal features, with y = x1² + ln(|x2| + 1) + x3 x4 + sin(x5) + noise.
///
/// The list names x1, x2 and x3.
pub fn paper_cohort(form: PaperForm, seed: Seed) -> Result<(Cohort, GeneList), DataError> {
    let mut rng = seed.child("paper", 0).rng();
    let values: Array2<f32> = Array2::random_using((SAMPLES, FEATURES), StandardNormal, &mut rng);
    let x = |number: usize| values.column(number - 1).mapv(f64::from);
    let (product_sd, noise_share) = match form {
        PaperForm::Code => (2.0, 0.1),
        PaperForm::Text => (1.0, 0.1_f64.sqrt()),
    };
    let signal = standardised(x(1).powi(2))
        + standardised((x(2).abs() + 1.0).ln())
        + standardised(x(3) * x(4)) * product_sd
        + standardised(x(5).mapv(f64::sin));
    let noise: Array1<f64> = Array1::random_using(SAMPLES, StandardNormal, &mut rng);
    let target = noise * (noise_share * signal.std(0.0)) + signal;
    let target = if form == PaperForm::Code { standardised(target) } else { target };

    let names: Vec<String> = (1..=FEATURES).map(|number| format!("x{number}")).collect();
    let list = GeneList { name: "known".to_owned(), genes: names[..3].to_vec() };
    let outcome = Outcome::Continuous(target.to_vec());
    Ok((Cohort::new(numbered("sample", SAMPLES), vec![block_of(names, values)?], outcome)?, list))
}

fn standardised(values: Array1<f64>) -> Array1<f64> {
    (&values - values.mean().unwrap_or(0.0)) / values.std(0.0)
}
