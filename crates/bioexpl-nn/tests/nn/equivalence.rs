//! The fast paths give the same networks as the plain ones.

use approx::assert_relative_eq;
use bioexpl_linear::{Emphasis, Inputs, Problem};
use bioexpl_nn::{
    Activation, Architecture, DenseJob, Descent, Geometry, Guidance, Layer, Recipe, Schedule, Start,
};
use ndarray::{Array1, s};

use crate::{ENGINES, Example, architectures, assert_close, normal};

#[test]
fn fused_kernels_equal_tensor_operations() {
    let settings = [
        (Descent::Momentum, Start::Mirrored, None, Geometry::Euclidean),
        (Descent::Whitened, Start::Mirrored, Some(11), Geometry::Cosine),
        // A mirrored start gives some biases a gradient of zero, whose rounding error Adam would magnify.
        (Descent::Adam, Start::Pytorch, Some(16), Geometry::Euclidean),
    ];
    for example in Example::of_each_task(50, 21) {
        for (architecture, (descent, start, batch_size, geometry)) in
            architectures().iter().flat_map(|architecture| settings.map(|settings| (architecture, settings)))
        {
            println!("{:?} {architecture:?} {descent:?}", example.task);
            let [fused, tensors] = ENGINES.map(|engine| {
                let job = example.job(architecture, descent, 4);
                let schedule = Schedule { batch_size, ..job.schedule };
                let guidance = example
                    .guidance(0.02, geometry)
                    .map(|guidance| Guidance { in_validation: true, ..guidance });
                let (recipe, penalty_after) = (Recipe { start, ..job.recipe }, Some((3, 0.1)));
                DenseJob { engine, schedule, guidance, recipe, penalty_after, ..job }.run().unwrap()
            });
            assert_relative_eq!(
                fused.1.validation_losses[..],
                tensors.1.validation_losses,
                max_relative = 1e-4
            );
            for (fused, tensors) in fused.0.iter().zip(&tensors.0) {
                for (fused, tensors) in fused.layers().iter().zip(tensors.layers()) {
                    assert_close(&fused.weights, &tensors.weights, 1e-3);
                }
            }
        }
    }
}

/// Random layers for one fit, in the order of [`DenseJob::run_from`].
fn start(architecture: &Architecture, inputs: usize, outputs: usize) -> Vec<Layer> {
    let widths: Vec<usize> =
        [inputs].into_iter().chain(architecture.hidden.iter().map(|layer| layer.units)).collect();
    let encoder = widths.windows(2).map(|pair| (pair[0], pair[1]));
    let decoder = encoder.clone().rev().map(|(from, to)| (to, from)).filter(|_| architecture.decoder);
    let shapes = encoder.chain([(widths[widths.len() - 1], outputs)]).chain(decoder);
    let layer = |(seed, (from, to))| Layer {
        weights: normal(from, to, seed) * (0.5 / (from as f32).sqrt()),
        bias: Array1::zeros(to),
        activation: Activation::Identity,
    };
    (10..).zip(shapes).map(layer).collect()
}

#[test]
fn row_space_training_equals_gene_space_training() {
    let unseen = normal(10, 150, 7);
    for example in Example::of_each_task(40, 150) {
        let inputs = Inputs::new(example.inputs.clone(), unseen.clone()).unwrap();
        let basis = inputs.compact_basis(Emphasis::Even).unwrap();
        assert!(basis.is_rotated());
        for (architecture, batch_size) in
            architectures().iter().flat_map(|architecture| [(architecture, None), (architecture, Some(8))])
        {
            println!("{:?} {architecture:?} {batch_size:?}", example.task);
            let in_rows = start(architecture, basis.train.ncols(), example.task.outputs());
            let mut in_genes = in_rows.clone();
            in_genes[0].weights = inputs.to_genes(&basis, in_rows[0].weights.t()).unwrap().reversed_axes();
            if let Some(last) = in_genes.last_mut().filter(|_| architecture.decoder) {
                last.weights = inputs.to_genes(&basis, last.weights.view()).unwrap();
                last.bias = Array1::zeros(150);
            }
            let job = example.job(architecture, Descent::Momentum, 15);
            let schedule = Schedule { batch_size, ..job.schedule };
            let on_genes =
                DenseJob { schedule, guidance: example.guidance(0.01, Geometry::Euclidean), ..job };
            let on_rows =
                DenseJob { problem: Problem { inputs: basis.train.view(), ..job.problem }, ..on_genes };
            let (by_genes, _) = on_genes.run_from(&vec![in_genes.clone(); 3]).unwrap();
            let (by_rows, _) = on_rows.run_from(&vec![in_rows; 3]).unwrap();

            for (by_genes, by_rows) in by_genes.iter().zip(by_rows) {
                let weights = by_genes.input_weights().to_owned();
                let mapped = inputs.to_genes(&basis, by_rows.input_weights().t()).unwrap().reversed_axes();
                assert_close(&mapped, &weights, 1e-4);
                // The change alone must agree too, or steps that are too small would pass for agreement.
                let change = weights - &in_genes[0].weights;
                assert!(change.iter().any(|&change| change != 0.0));
                assert_close(&(mapped - &in_genes[0].weights), &change, 1e-2);
                let expected = by_genes.predict(unseen.view()).unwrap();
                assert_close(&by_rows.predict(basis.test.view()).unwrap(), &expected, 1e-4);
            }
        }
    }
}

#[test]
fn a_fit_does_not_depend_on_its_stack_or_its_held_out_outcomes() {
    let [example, ..] = Example::of_each_task(50, 21);
    let architecture = &architectures()[1];
    let job = DenseJob {
        guidance: example.guidance(0.01, Geometry::Euclidean),
        ..example.job(architecture, Descent::Momentum, 10)
    };
    let mut alone = example.splits[..1].to_vec();
    alone[0].test.truncate(3);
    let outputs =
        |job: DenseJob<'_>| job.run().unwrap().0[0].predict(example.inputs.slice(s![..9, ..])).unwrap();
    assert_close(&outputs(DenseJob { splits: &alone, ..job }), &outputs(job), 1e-4);
    assert_eq!(outputs(job), outputs(job));
}
