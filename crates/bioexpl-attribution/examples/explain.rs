//! Attributes a product and a sum to their inputs.

use bioexpl_attribution::{AttributionError, IntegratedGradients, Target};
use tch::Tensor;

fn main() -> Result<(), AttributionError> {
    let model = tch::nn::func(|x| x.narrow(1, 0, 1) * x.narrow(1, 1, 1) + 3 * x.narrow(1, 2, 1));
    let inputs = Tensor::from_slice2(&[[2.0, 4.0, 1.0]]);
    let result =
        IntegratedGradients::default().attribute(&model, &inputs, &inputs.zeros_like(), Target::Output(0))?;
    println!("{}\nmissing the change in output by {:.1e}", result.values, result.gap.double_value(&[0]));
    Ok(())
}
