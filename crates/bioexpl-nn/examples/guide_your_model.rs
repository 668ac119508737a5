//! Guides an ordinary tch model with the alignment loss, on the simulation of the BioExPL paper.
//!
//!     cargo run --release -p bioexpl-nn --example guide_your_model

use std::error::Error;

use bioexpl_data::simulate::{PaperForm, paper_cohort};
use bioexpl_data::{Outcome, Seed};
use bioexpl_nn::{AlignmentLoss, to_tensor};
use tch::nn::{self, OptimizerConfig};
use tch::{Device, Kind, Reduction, Tensor};

fn main() -> Result<(), Box<dyn Error>> {
    for lambda in [0.0, 0.1] {
        println!("lambda {lambda}: test MSE {:.3}", test_error(lambda)?);
    }
    Ok(())
}

fn test_error(lambda: f64) -> Result<f64, Box<dyn Error>> {
    let (cohort, _) = paper_cohort(PaperForm::Code, Seed(0))?;
    let Outcome::Continuous(targets) = cohort.outcome() else {
        return Err("expected a numeric outcome".into());
    };
    let x = to_tensor(cohort.blocks()[0].values(), Device::Cpu)?.split(800, 0);
    let y = Tensor::from_slice(targets).to_kind(Kind::Float).unsqueeze(1).split(800, 0);

    tch::set_num_threads(1);
    tch::manual_seed(0);
    let weights = nn::VarStore::new(Device::Cpu);
    let layer = |inputs, units| nn::linear(weights.root(), inputs, units, Default::default());
    let encoder = nn::seq().add(layer(100, 100)).add_fn(Tensor::relu);
    let head = nn::seq().add(layer(100, 10)).add_fn(Tensor::relu).add(layer(10, 1));
    let mut optimiser = nn::Adam::default().build(&weights, 0.01)?;

    for _ in 0..100 {
        for (x, y) in tch::data::Iter2::new(&x[0], &y[0], 32).shuffle() {
            let latent = x.apply(&encoder);
            let task = latent.apply(&head).mse_loss(&y, Reduction::Mean);

            // All that guidance takes. The first three columns are the ones known to matter.
            let alignment = AlignmentLoss::new(&x.narrow(1, 0, 3))?.forward(&latent)?;
            optimiser.backward_step(&(task + lambda * alignment));
        }
    }
    Ok(x[1].apply(&encoder).apply(&head).mse_loss(&y[1], Reduction::Mean).double_value(&[]))
}

#[test]
fn guidance_lowers_the_test_error() {
    let [unguided, guided] = [0.0, 0.1].map(|lambda| test_error(lambda).unwrap());
    assert!(guided < 0.8 * unguided, "{guided} against {unguided}");
}
