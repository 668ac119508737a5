//! Models whose attributions are known.

use bioexpl_attribution::{Attribution, IntegratedGradients, Quadrature, Target};
use tch::nn::{self, ModuleT};
use tch::{Device, Kind, Tensor};

use crate::assert_close;

fn row(values: &[f64]) -> Tensor {
    Tensor::from_slice(values).unsqueeze(0)
}

fn explain(
    method: IntegratedGradients,
    model: &impl ModuleT,
    input: &[f64],
    baseline: &[f64],
) -> Attribution {
    method.attribute(model, &row(input), &row(baseline), Target::Output(0)).unwrap()
}

#[test]
fn i1_the_gap_is_reported_and_need_not_shrink() {
    let model = nn::func(|x| (x.sum_dim_intlist(1, true, None) - 1.0).relu() * 2.0);
    for (steps, gap) in [(50, -0.081725), (51, -0.012141), (300, 0.014594)] {
        let result =
            explain(IntegratedGradients { steps, ..Default::default() }, &model, &[2.0, 1.0], &[0.0; 2]);
        assert_close(&result.gap, &Tensor::from_slice(&[gap]), 1e-5);
        assert_close(&result.values, &(row(&[2.0, 1.0]) * (4.0 + gap) / 3.0), 1e-5);
    }
}

#[test]
fn i2_the_baseline_matters() {
    let model = nn::func(|x| x.narrow(1, 0, 1) * x.narrow(1, 1, 1) + x.narrow(1, 2, 1) * 3.0);
    for quadrature in [Quadrature::GaussLegendre, Quadrature::Midpoint, Quadrature::Trapezoid] {
        // The gradient is linear along the path, so every rule is exact.
        for steps in [1, 2, 50, 1001] {
            let method = IntegratedGradients { quadrature, steps, ..Default::default() };
            for (baseline, expected) in [([0.0; 3], [4.0, 4.0, 0.0]), ([1.0; 3], [2.5, 4.5, -3.0])] {
                assert_close(
                    &explain(method, &model, &[2.0, 4.0, 0.0], &baseline).values,
                    &row(&expected),
                    1e-9,
                );
            }
        }
    }
}

#[test]
fn i3_models_are_explained_in_evaluation_mode_and_left_alone() {
    let (means, variances) = (Tensor::from_slice(&[1.0, 2.0]), Tensor::from_slice(&[4.0, 16.0]));
    let weights = row(&[1.0, -2.0]).set_requires_grad(true);
    let shared = weights.shallow_clone();
    let model = nn::func_t(move |x, training| {
        let normal = x.batch_norm(None, None, Some(&means), Some(&variances), training, 0.1, 1e-5, false);
        normal.dropout(0.5, training).matmul(&shared.tr())
    });
    let values = || explain(IntegratedGradients::default(), &model, &[3.0, 6.0], &[0.0; 2]).values;
    for values in [values(), values(), tch::no_grad(values)] {
        assert_close(&values, &row(&[1.499998, -2.999999]), 1e-5);
    }
    assert!(!weights.grad().defined());
}

#[test]
fn wrong_shapes_and_settings_are_refused() {
    let zeros = |shape: &[i64]| Tensor::zeros(shape, (Kind::Float, Device::Cpu));
    let attempt = |steps, inputs: &[i64], baseline: &[i64], output| {
        let method = IntegratedGradients { steps, ..Default::default() };
        method.attribute(&nn::func(Tensor::tanh), &zeros(inputs), &zeros(baseline), Target::Output(output))
    };
    assert_eq!(attempt(5, &[0, 3], &[1, 3], 0).unwrap().values.size(), [0, 3]);
    for (result, cause) in [
        (attempt(0, &[2, 3], &[1, 3], 0), "steps"),
        (attempt(5, &[3], &[3], 0), "the input"),
        (attempt(5, &[2, 3], &[1, 4], 0), "the baseline"),
        (attempt(5, &[2, 3], &[1, 3], 3), "out of range"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
