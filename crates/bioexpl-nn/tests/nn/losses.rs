//! The alignment and task losses on tensors.

use approx::assert_abs_diff_eq;
use bioexpl_data::Outcome;
use bioexpl_linear::{Task, Ties};
use bioexpl_metrics::Survival;
use bioexpl_nn::{AlignmentLoss, Engine, Geometry, Reduction, task_loss, to_array, to_tensor};
use ndarray::{Array2, array};
use tch::{Device, Tensor};

use crate::{ENGINES, Example, assert_close, normal};

fn tensor(values: &Array2<f32>) -> Tensor {
    to_tensor(values.view(), Device::Cpu).unwrap()
}

fn differentiate(point: &Array2<f32>, loss: impl Fn(&Tensor) -> Tensor) -> (f64, Array2<f32>) {
    let leaf = tensor(point).set_requires_grad(true);
    let value = loss(&leaf);
    value.backward();
    (value.double_value(&[]), to_array(&leaf.grad()).unwrap())
}

fn euclidean(knowledge: &Array2<f32>, latent: &Array2<f32>, engine: Engine) -> (f64, Array2<f32>) {
    let loss = AlignmentLoss::with(&tensor(knowledge), Geometry::Euclidean, Reduction::Sum, engine).unwrap();
    differentiate(latent, |latent| loss.forward(latent).unwrap())
}

#[test]
fn d1_duplicate_rows_and_a_collapsed_layer() {
    let knowledge = array![[0.0], [1.0], [3.0]];
    for engine in ENGINES {
        let (loss, gradient) = euclidean(&knowledge, &array![[1.0, 2.0], [1.0, 2.0], [4.0, 6.0]], engine);
        assert_abs_diff_eq!(loss, 0.222222, epsilon = 1e-5);
        assert_close(&gradient, &array![[0.04, 0.053333], [-0.04, -0.053333], [0.0, 0.0]], 1e-4);

        let (loss, gradient) = euclidean(&knowledge, &Array2::ones((3, 2)), engine);
        assert_abs_diff_eq!(loss, 1.555556, epsilon = 1e-5);
        assert_eq!(gradient, Array2::<f32>::zeros((3, 2)));
        assert_eq!(euclidean(&array![[1.0]], &array![[1.0, 2.0]], engine), (0.0, Array2::zeros((1, 2))));
    }
}

#[test]
fn the_fused_gradient_agrees_with_autograd_and_finite_differences() {
    for (rows, width) in [(3, 2), (32, 100), (75, 7), (300, 20)] {
        let (knowledge, latent) = (tensor(&normal(rows, 3, 0)), normal(rows, width, 1));
        for (geometry, reduction) in [Geometry::Euclidean, Geometry::Cosine]
            .into_iter()
            .flat_map(|geometry| [(geometry, Reduction::Sum), (geometry, Reduction::Mean)])
        {
            let losses =
                ENGINES.map(|engine| AlignmentLoss::with(&knowledge, geometry, reduction, engine).unwrap());
            // Squaring shows that the gradient is chained, and not only handed on.
            let [fused, autograd] = [0, 1]
                .map(|form| differentiate(&latent, |latent| losses[form].forward(latent).unwrap().square()));
            assert!((fused.0 / autograd.0 - 1.0).abs() < 1e-4);
            assert_close(&fused.1, &autograd.1, 1e-4);

            let length = fused.1.pow2().sum().sqrt();
            let moved = |by: f32| {
                let latent = tensor(&(&latent + &fused.1 * (by / length)));
                losses[0].forward(&latent).unwrap().double_value(&[]).powi(2)
            };
            let slope = (moved(4e-3) - moved(-4e-3)) / 8e-3;
            assert!((slope / f64::from(length) - 1.0).abs() < 1e-2, "{slope} for {length}");
        }
    }
}

#[test]
fn wrong_shapes_are_refused() {
    let loss = AlignmentLoss::new(&tensor(&normal(4, 2, 0))).unwrap();
    let error = loss.forward(&tensor(&normal(5, 2, 0))).unwrap_err();
    assert_eq!(error.to_string(), "the latent layer has shape [5, 2]; it must be 4 samples by hidden units");
    assert!(AlignmentLoss::new(&Tensor::from_slice(&[1.0_f32, 2.0])).is_err());
}

#[track_caller]
fn check_task_loss(task: &Task, outcome: &Outcome, outputs: &Array2<f32>) {
    let (loss, gradient) = differentiate(outputs, |outputs| task_loss(task, outcome, outputs).unwrap());
    let (precise, mut slopes) = (outputs.mapv(f64::from), outputs.mapv(f64::from));
    let expected =
        task.loss(outcome).unwrap().mean(precise.as_slice().unwrap(), slopes.as_slice_mut().unwrap());
    assert_abs_diff_eq!(loss, expected.unwrap(), epsilon = 1e-5);
    assert!((gradient.mapv(f64::from) - slopes).iter().all(|difference| difference.abs() < 1e-6));
}

#[test]
fn task_losses_on_tensors_equal_those_on_slices() {
    for Example { outcome, .. } in Example::of_each_task(40, 3) {
        for (ties, balance) in [(Ties::Efron, false), (Ties::Breslow, true)] {
            let task = Task::new(&outcome, ties, balance).unwrap();
            check_task_loss(&task, &outcome, &normal(40, task.outputs(), 5));
        }
    }
}

#[test]
fn l2_and_l3_hold_on_tensors() {
    let check = |events: &[bool], risk: Array2<f32>| {
        let survival = Survival::new([1.0, 2.0, 3.0][..events.len()].to_vec(), events.to_vec()).unwrap();
        check_task_loss(&Task::Survival { ties: Ties::Efron }, &Outcome::Survival(survival), &risk);
    };
    check(&[true; 3], array![[800.0], [0.0], [-1.0]]);
    check(&[false; 3], array![[0.1], [0.2], [0.3]]);
    check(&[true], array![[0.7]]);
}
