//! A row space must give the same models as the genes.

use bioexpl_data::Outcome;
use bioexpl_linear::algebra::{gram, product, top_variance};
use bioexpl_linear::{Emphasis, Inputs, LinearError, Problem, Ridge, RowSpace, Task, Ties};
use ndarray::{Array1, Array2, Axis, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_close, normal};

const FEW: [usize; 3] = [2, 17, 40];

fn inputs(rows: usize, test_rows: usize, genes: usize) -> Inputs {
    let train = normal(rows, genes, 0);
    Inputs::new(&train - train.mean_axis(Axis(0)).unwrap(), normal(test_rows, genes, 1)).unwrap()
}

fn emphases(many: &[usize]) -> [Emphasis<'_>; 6] {
    use Emphasis::{Apart, Even, Only, Scaled};
    [Even, Only(&FEW), Only(many), Scaled(&FEW, 6.0), Apart(&FEW), Apart(many)]
}

#[test]
fn weights_mapped_to_genes_give_the_same_outputs() {
    let many = Vec::from_iter((0..90).step_by(3));
    for inputs in [inputs(20, 7, 90), inputs(20, 0, 90), inputs(100, 7, 90)] {
        for emphasis in emphases(&many) {
            for basis in [inputs.compact_basis(emphasis).unwrap(), inputs.gene_basis(emphasis).unwrap()] {
                println!("{emphasis:?}, rotated: {}", basis.is_rotated());
                let weights = normal(4, basis.train.ncols(), 2);
                let on_genes = inputs.to_genes(&basis, weights.view()).unwrap();
                assert_close(&inputs.train().dot(&on_genes.t()), &basis.train.dot(&weights.t()), 1e-4);
                assert_close(
                    &inputs.test().dot(&on_genes.t()),
                    &inputs.test_in(&basis).dot(&weights.t()),
                    1e-4,
                );
            }
        }
    }
}

#[test]
fn ridge_is_the_same_model_in_either_basis() {
    let (inputs, many) = (inputs(20, 7, 90), Vec::from_iter((0..90).step_by(3)));
    let outcome =
        Outcome::Continuous(inputs.train().column(2).iter().map(|&value| f64::from(value)).collect());
    let task = Task::new(&outcome, Ties::Efron, false).unwrap();
    for emphasis in emphases(&many) {
        let [compact, genes] = [inputs.compact_basis(emphasis), inputs.gene_basis(emphasis)].map(|basis| {
            let basis = basis.unwrap();
            let problem = Problem { inputs: basis.train.view(), outcome: &outcome, task: &task };
            let model = Ridge::new(&problem, &Vec::from_iter(0..20)).unwrap().fit(2.0).unwrap();
            inputs.to_genes(&basis, model.weights.t()).unwrap()
        });
        assert_close(&compact, &genes, 2e-3);
    }
}

#[test]
fn test_rows_have_no_part_in_a_basis() {
    let [some, none] = [7, 0].map(|rows| inputs(20, rows, 90).compact_basis(Emphasis::Even).unwrap());
    assert_eq!(some.train, none.train);
    assert_eq!(some.train.ncols(), 19, "centring takes one dimension");
}

#[test]
fn the_span_is_orthonormal_and_holds_the_training_rows() {
    let basis = inputs(20, 7, 90).compact_basis(Emphasis::Apart(&FEW)).unwrap();
    let span = basis.span.unwrap();
    assert_close(&span.t().dot(&span), &Array2::eye(19), 1e-4);
    assert_close(&basis.train.dot(&span).dot(&span.t()), &basis.train, 1e-4);
}

#[test]
fn a_scaled_list_holds_the_share_asked_for() {
    let inputs = inputs(20, 0, 90);
    let scale = inputs.scale_for_share(&FEW, 0.9).unwrap();
    let squares = inputs.gene_basis(Emphasis::Scaled(&FEW, scale)).unwrap().train.pow2();
    assert!((squares.select(Axis(1), &FEW).sum() / squares.sum() - 0.9).abs() < 1e-5);
    assert_eq!(inputs.scale_for_share(&FEW, 0.01), None);
    assert_eq!(inputs.scale_for_share(&[], 0.5), None);
}

#[test]
fn unusable_inputs_are_refused() {
    let constant = Inputs::new(Array2::zeros((5, 9)), Array2::zeros((0, 9))).unwrap();
    assert_eq!(constant.compact_basis(Emphasis::Even).unwrap_err(), LinearError::NoVariation);
    assert_eq!(inputs(5, 0, 9).compact_basis(Emphasis::Only(&[])).unwrap_err(), LinearError::NoVariation);
    let error = inputs(5, 0, 9).compact_basis(Emphasis::Only(&[9])).unwrap_err();
    assert_eq!(error.to_string(), "the gene list holds the index 9, but there are only 9");
    let broken = Array2::from_elem((3, 3), f32::NAN);
    assert_eq!(RowSpace::from_gram(broken.view()).unwrap_err(), LinearError::NotFinite);
}

#[test]
fn the_top_variance_is_the_largest_eigenvalue() {
    let values = normal(40, 15, 0) + normal(40, 1, 1);
    let strongest = RowSpace::from_gram(gram(values.view()).view()).unwrap().coordinates;
    let expected = strongest.column(0).pow2().mean().unwrap();
    assert!((top_variance(values.view(), &Array1::from_elem(15, 2.0)) / expected - 4.0).abs() < 1e-3);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn products_match_ndarray_in_every_layout(rows in 0..70_usize, depth in 0..40_usize, columns in 0..90_usize) {
        let (a, b) = (normal(rows, depth, 0), normal(depth, columns, 1));
        let (a_columns, b_columns, spaced) = (normal(depth, rows, 2), normal(columns, depth, 3), normal(rows, 2 * depth, 4));
        for a in [a.view(), a_columns.t(), spaced.slice(s![..;-1, ..;2])] {
            assert_close(&gram(a), &a.dot(&a.t()), 1e-5);
            for b in [b.view(), b_columns.t()] {
                assert_close(&product(a, b), &a.dot(&b), 1e-5);
            }
        }
    }
}
