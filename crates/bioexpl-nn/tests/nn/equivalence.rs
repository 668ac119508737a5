//! The fast paths give the same networks as the plain ones.

use std::collections::BTreeSet;

use approx::assert_relative_eq;
use bioexpl_data::Seed;
use bioexpl_linear::{Emphasis, Inputs, Problem};
use bioexpl_nn::{
    Activation, Architecture, DenseJob, Descent, Geometry, Guidance, Layer, NnError, Recipe, Restore,
    Schedule, Start,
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

#[test]
fn jobs_in_one_stack_train_and_stop_as_they_do_alone() {
    let (small, large) = (Example::of_each_task(50, 21), Example::of_each_task(53, 27));
    let settings = [(Restore::Best, None), (Restore::Last, Some(8))];
    for ((small, large), architecture) in small.iter().zip(&large).zip(&architectures()[1..]) {
        for (restore, batch_size) in settings {
            let schedule = Schedule { epochs: 70, patience: 2, batch_size, restore };
            let choices = [(small, 0.1, 0.0), (large, 0.3, 0.002), (small, 1e6, 0.01), (large, 0.05, 0.01)];
            let jobs: Vec<_> = (0..)
                .zip(choices)
                .map(|(seed, (example, rate, lambda))| {
                    let job = example.job(architecture, Descent::Momentum, 0);
                    let recipe = Recipe { learning_rate: Some(rate), ..job.recipe };
                    let guidance = example.guidance(lambda, Geometry::Euclidean);
                    DenseJob { schedule, recipe, guidance, seed: Seed(seed), ..job }
                })
                .collect();
            let on_tensors = Vec::from_iter(jobs.iter().map(|&job| DenseJob { engine: ENGINES[1], ..job }));
            let mut lengths = BTreeSet::new();
            for (job, stacked) in jobs.iter().zip(DenseJob::run_all(&on_tensors, &false.into())) {
                let Ok((networks, history)) = job.run() else {
                    assert!(matches!(stacked, Err(NnError::Diverged { .. })));
                    continue;
                };
                let stacked = stacked.unwrap();
                assert_relative_eq!(
                    history.validation_losses[..],
                    stacked.1.validation_losses,
                    max_relative = 1e-3
                );
                lengths.insert(history.validation_losses.len());
                for (alone, stacked) in networks.iter().zip(&stacked.0) {
                    assert_close(&stacked.layers()[0].weights, &alone.layers()[0].weights, 1e-3);
                }
            }
            assert!(lengths.len() > 1, "the jobs should stop at different epochs");
        }
    }
}

#[test]
fn a_faulty_job_fails_by_itself() {
    let ([example, ..], architecture) = (Example::of_each_task(50, 21), Architecture::mlp());
    let job = DenseJob { engine: ENGINES[1], ..example.job(&architecture, Descent::Momentum, 2) };
    let faulty = DenseJob { recipe: Recipe { weight_decay: -1.0, ..job.recipe }, ..job };
    let results = DenseJob::run_all(&[job, job, faulty, job, job], &false.into());
    assert_eq!(Vec::from_iter(results.iter().map(Result::is_ok)), [true, true, false, true, true]);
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
            let by_rows = [None, basis.dual()]
                .map(|dual| DenseJob { dual, ..on_rows }.run_from(&vec![in_rows.clone(); 3]).unwrap().0);

            for (by_genes, by_rows) in by_genes.iter().cycle().zip(by_rows.concat()) {
                let weights = by_genes.input_weights().to_owned();
                let mapped = inputs.to_genes(&basis, by_rows.input_weights().t()).unwrap().reversed_axes();
                assert_close(&mapped, &weights, 1e-4);
                // The change alone must agree too, or steps that are too small would pass for agreement.
                let change = weights - &in_genes[0].weights;
                assert!(change.iter().any(|&change| change != 0.0));
                assert_close(&(mapped - &in_genes[0].weights), &change, 1e-2);
                let expected = by_genes.predict(unseen.view()).unwrap();
                assert_close(&by_rows.predict(inputs.test_in(&basis)).unwrap(), &expected, 1e-4);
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
