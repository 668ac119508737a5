use bioexpl_data::simulate::pathway_cohort;
use bioexpl_data::{Block, Cohort, Feature, GeneList, Link, Preprocessor, Seed, Split};
use bioexpl_linear::{Problem, Task, Ties};
use bioexpl_multiomics::{
    BioGraph, Design, GeneGraph, Job, Part, Recipe, Structure, Supervision, ackr, marker_labels,
};
use bioexpl_nn::{Restore, Schedule};
use ndarray::{Array2, array};
use tch::Tensor;

use crate::{ENGINES, assert_close};

fn cohort() -> (Cohort, Array2<f32>) {
    let (cohort, rows) = (pathway_cohort(48, 200, Seed(1)).unwrap().cohort, Vec::from_iter(0..48));
    let preprocessor = Preprocessor::fit(cohort.blocks(), &rows, |_| None).unwrap();
    let inputs = preprocessor.apply_masked(cohort.blocks(), &rows).unwrap();
    (cohort, inputs)
}

fn fit(without: &[Part], scale: fn(usize) -> f32, engine: usize) -> (BioGraph, Array2<f32>) {
    let (cohort, inputs) = cohort();
    let (priors, task) = (cohort.priors(), Task::new(cohort.outcome(), Ties::Efron, true).unwrap());
    let graph = GeneGraph::new(cohort.blocks(), &priors.pathways, &priors.network, 5, inputs.view());
    let design = Design { without: without.to_vec(), diffusion: 0.3, ..Design::default() };
    let job = Job {
        structure: &Structure::new(design, graph, 3).scaled(scale),
        problem: Problem { inputs: inputs.view(), outcome: cohort.outcome(), task: &task },
        splits: &[Split::from_mask((0..48).map(|row| row >= 36))],
        supervision: &Supervision { soft_labels: Array2::from_elem((48, 3), 1.0 / 3.0), groups: Vec::new() },
        guidance: None,
        recipe: Recipe::default(),
        schedule: Schedule { epochs: 3, patience: 0, batch_size: Some(18), restore: Restore::Last },
        seed: Seed(0),
        engine: ENGINES[engine],
    };
    (job.run().unwrap().0, inputs)
}

#[test]
fn each_part_can_be_left_out_alone_and_makes_a_difference_on_both_engines() {
    use Part::*;
    let outputs = |without: &[Part], engine| {
        let (model, inputs) = fit(without, |_| 1.0, engine);
        model.predict(inputs.view(), ENGINES[engine]).unwrap()
    };
    let mut seen = vec![outputs(&[], 0)];
    let fusion = [Fusion, TensorFusion, CrossAttention, Gating];
    let pathways = [Pathways, GraphConvolution, EdgeAttention, PathwayAttention];
    for part in fusion.into_iter().chain(pathways).chain([Sampling, WeakSupervision, Ackr]) {
        let own = outputs(&[part], 0);
        assert_close(outputs(&[part], 1).view(), own.view(), 1e-3);
        assert!(!seen.contains(&own), "leaving out {part:?} changes nothing");
        seen.push(own);
    }
}

#[test]
fn values_under_a_mask_cannot_change_a_prediction() {
    let (model, inputs) = fit(&[], |feature| f32::from(feature % 3 > 0), 0);
    let changed = |hidden: bool| {
        let mut inputs = inputs.clone();
        inputs
            .indexed_iter_mut()
            .for_each(|((_, feature), value)| *value += f32::from((feature % 3 == 0) == hidden));
        model.predict(inputs.view(), ENGINES[0]).unwrap()
    };
    let before = model.predict(inputs.view(), ENGINES[0]).unwrap();
    assert_eq!(changed(true), before);
    assert_ne!(changed(false), before);
    // Nor is a missing value a measured zero.
    let zeros = inputs.mapv(|value| if value.is_nan() { 0.0 } else { value });
    assert_ne!(model.predict(zeros.view(), ENGINES[0]).unwrap(), before);
}

#[test]
fn small_pathways_are_dropped_and_a_network_stands_in_for_absent_ones() {
    let genes = |names: &str| names.chars().map(String::from).collect::<Vec<_>>();
    let features = genes("abcde").into_iter().map(Feature::gene).collect();
    let blocks = [Block::new("mrna", features, Array2::zeros((0, 5))).unwrap()];
    let set = |name: &str, members| GeneList { name: name.into(), genes: genes(members) };
    let kept = GeneGraph::kept_pathways(&blocks, &[set("thin", "axy"), set("full", "cbz")], &[], 2);
    assert_eq!(kept, [set("full", "bc")]);
    let network =
        ["ab", "bc", "cz", "de"].map(|ends| Link { genes: genes(ends).try_into().unwrap(), weight: 1.0 });
    assert_eq!(GeneGraph::kept_pathways(&blocks, &[], &network, 3), [set("around b", "abc")]);
}

#[test]
fn without_a_network_genes_are_linked_by_coexpression() {
    let features = ["a", "b", "c"].map(Feature::gene).to_vec();
    let blocks = [Block::new("mrna", features, Array2::zeros((0, 3))).unwrap()];
    let pathway = GeneList { name: "all".into(), genes: ["a", "b", "c"].map(String::from).to_vec() };
    let training = array![[1.0, 1.0, -1.0], [-1.0, -0.9, 1.0], [0.0, -0.1, 0.0]];
    let mut impulse = array![[1.0, 0.0, 0.0]];
    GeneGraph::new(&blocks, &[pathway], &[], 1, training.view()).diffuse(1.0, impulse.view_mut()).unwrap();
    let kept = 0.5 + 0.5 * (-1.0_f32).exp();
    assert_close(impulse.view(), array![[kept, 1.0 - kept, 0.0]].view(), 1e-5);
}

#[test]
fn consistency_is_the_mean_squared_distance_of_the_rows_that_count() {
    let tensor = |rows: [[f32; 2]; 3]| Tensor::from_slice2(&rows).unsqueeze(0);
    let (whole, thinned) =
        (tensor([[1.0, 0.0], [0.5, 0.5], [9.0, 9.0]]), tensor([[0.0, 1.0], [0.5, 0.0], [0.0, 0.0]]));
    let loss = ackr::consistency(&whole, &thinned, &Tensor::from_slice2(&[[1.0_f32, 1.0, 0.0]])).unwrap();
    assert_eq!(loss.double_value(&[]), (2.0 + 0.25) / 2.0);
}

#[test]
fn marker_labels_are_a_softmax_of_standardised_scores_times_the_prior() {
    let inputs = array![[3.0, f32::NAN, -2.0], [-1.0, -1.0, 2.0], [f32::NAN, f32::NAN, f32::NAN]];
    let labels = marker_labels(inputs.view(), &[vec![0, 1], vec![2]], &[1.0, 2.0]);
    let [first, second] = [3.0_f32, -3.0].map(|lead| lead.exp() / (lead.exp() + 2.0));
    assert_close(
        labels.view(),
        array![[first, 1.0 - first], [second, 1.0 - second], [f32::NAN, f32::NAN]].view(),
        1e-6,
    );
}

#[test]
fn weights_of_another_shape_are_refused() {
    let (model, inputs) = fit(&[], |_| 1.0, 0);
    let mut weights = model.weights().clone();
    weights.insert("links".into(), ndarray::Array3::zeros((1, 3, 4)));
    assert!(BioGraph::new(model.structure().clone(), weights).unwrap_err().to_string().contains("links"));
    assert!(model.predict(inputs.slice(ndarray::s![.., 1..]), ENGINES[0]).is_err());
}
