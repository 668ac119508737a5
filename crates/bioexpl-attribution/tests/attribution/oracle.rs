//! The answers of `fixtures/oracles/attribution.py`.

use bioexpl_attribution::{IntegratedGradients, Quadrature, Target};
use serde::Deserialize;
use tch::nn::{self, Linear};
use tch::{Kind, Tensor};

use crate::assert_close;

type Matrix = Vec<Vec<f64>>;

#[derive(Deserialize)]
struct Answers {
    steps: usize,
    layers: [(Matrix, Vec<f64>); 3],
    inputs: Matrix,
    cases: [Case; 3],
}

#[derive(Deserialize)]
struct Case {
    method: String,
    baseline: Matrix,
    output: i64,
    values: Matrix,
    gap: Vec<f64>,
}

#[test]
fn every_route_and_memory_bound_matches_captum() {
    let answers: Answers =
        serde_json::from_str(include_str!("../../../../fixtures/oracles/attribution.json")).unwrap();
    for kind in [Kind::Double, Kind::Float] {
        let matrix = |rows: &Matrix| Tensor::from_slice2(rows).to_kind(kind);
        let vector = |values: &[f64]| Tensor::from_slice(values).to_kind(kind);
        let layer =
            |at: usize| Linear { ws: matrix(&answers.layers[at].0), bs: Some(vector(&answers.layers[at].1)) };
        let rest = || nn::seq().add_fn(Tensor::tanh).add(layer(1)).add_fn(Tensor::relu).add(layer(2));
        let (whole, inputs) = (nn::seq().add(layer(0)).add(rest()), matrix(&answers.inputs));
        for case in &answers.cases {
            let quadrature =
                if case.method == "gausslegendre" { Quadrature::GaussLegendre } else { Quadrature::Midpoint };
            let (baseline, chosen) =
                (matrix(&case.baseline), Tensor::from_slice(&[case.output; 5]).one_hot(2));
            // Room for less than a row, for some nodes, for two samples, and for everything.
            for batch_values in [0, 30, 130, 1 << 20] {
                let method = IntegratedGradients { quadrature, steps: answers.steps, batch_values };
                for target in [Target::Output(case.output), Target::Weighted(&chosen)] {
                    for result in [
                        method.attribute(&whole, &inputs, &baseline, target).unwrap(),
                        method
                            .attribute_after_linear(&layer(0), &rest(), &inputs, &baseline, target)
                            .unwrap(),
                    ] {
                        assert_close(&result.values, &matrix(&case.values), 1e-6);
                        assert_close(&result.gap, &vector(&case.gap), 1e-6);
                    }
                }
            }
        }
    }
}
