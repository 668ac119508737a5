//! The constants are those of fixtures/oracles/multiomics.py.

use std::collections::BTreeMap;

use bioexpl_attribution::IntegratedGradients;
use bioexpl_data::{Block, Classes, Feature, GeneList, Link, Outcome, Seed, Split};
use bioexpl_linear::{Problem, Task, Ties};
use bioexpl_multiomics::{Ackr, BioGraph, Design, GeneGraph, Job, Part, Recipe, Structure, Supervision};
use bioexpl_nn::{Restore, Schedule};
use ndarray::{Array1, Array2, Axis};
use serde::Deserialize;

use crate::{ENGINES, assert_close};

const BETA: f32 = 0.7;

#[derive(Deserialize)]
struct Table {
    shape: (usize, usize),
    values: Vec<Option<f32>>,
}

impl Table {
    fn array(&self) -> Array2<f32> {
        Array2::from_shape_vec(
            self.shape,
            self.values.iter().map(|value| value.unwrap_or(f32::NAN)).collect(),
        )
        .unwrap()
    }
}

#[derive(Deserialize)]
struct Case {
    /// Each letter is a gene.
    features: Vec<Vec<String>>,
    pathways: Vec<String>,
    edges: Vec<(String, String, f32)>,
    groups: Vec<i64>,
    weights: BTreeMap<String, Table>,
    tables: BTreeMap<String, Table>,
}

impl Case {
    fn load() -> Self {
        serde_json::from_str(include_str!("../../../../fixtures/oracles/multiomics.json")).unwrap()
    }

    fn table(&self, name: &str) -> Array2<f32> {
        self.tables[name].array()
    }

    fn graph(&self) -> GeneGraph {
        let letters = |genes: &String| genes.chars().map(String::from).collect();
        let block = |(modality, own): (usize, &Vec<String>)| {
            let feature = |(at, genes): (usize, _)| Feature { name: at.to_string(), genes: letters(genes) };
            let features = own.iter().enumerate().map(feature).collect();
            Block::new(modality.to_string(), features, Array2::zeros((0, own.len()))).unwrap()
        };
        let blocks: Vec<Block> = self.features.iter().enumerate().map(block).collect();
        let pathways = self.pathways.iter().map(|own| GeneList { name: own.clone(), genes: letters(own) });
        let network =
            self.edges.iter().map(|(a, b, weight)| Link { genes: [a.clone(), b.clone()], weight: *weight });
        GeneGraph::new(
            &blocks,
            &Vec::from_iter(pathways),
            &Vec::from_iter(network),
            2,
            self.table("inputs").view(),
        )
    }

    /// `fits` copies of the oracle's network.
    fn model(&self, sampling: bool, fits: usize) -> BioGraph {
        let without = if sampling { Vec::new() } else { vec![Part::Sampling] };
        let design = Design { without, width: 3, graph_layers: 2, diffusion: BETA };
        let kept = self.weights.iter().filter(|(name, _)| sampling || !name.starts_with("spread"));
        let stacked =
            |own: &Table| own.array().broadcast((fits, own.shape.0, own.shape.1)).unwrap().to_owned();
        let weights = kept.map(|(name, own)| (name.clone(), stacked(own))).collect();
        BioGraph::new(Structure::new(design, self.graph(), 3), weights).unwrap()
    }
}

#[test]
fn diffusion_is_the_matrix_exponential() {
    let case = Case::load();
    let mut inputs = case.table("inputs");
    case.graph().diffuse(BETA, inputs.view_mut()).unwrap();
    assert!(case.graph().diffuse(f32::INFINITY, inputs.view_mut()).is_err());
    assert_close(inputs.view(), case.table("smoothed").view(), 1e-5);
}

#[test]
fn outputs_and_attributions_match_pytorch_and_captum() {
    let case = Case::load();
    let (model, inputs, contrast) = (case.model(true, 2), case.table("inputs"), case.table("contrast"));
    for engine in ENGINES {
        for outputs in model.predict(inputs.view(), engine).unwrap().outer_iter() {
            assert_close(outputs, case.table("outputs").view(), 1e-5);
        }
        let method = IntegratedGradients { steps: 3, ..IntegratedGradients::default() };
        let path = model.path_gradient(inputs.view(), contrast.view(), method, engine).unwrap();
        let values = inputs.mapv(|value| if value.is_nan() { 0.0 } else { value });
        assert_close((path.gradient * values).view(), case.table("attributions").view(), 1e-5);
        assert_close(path.gaps.view(), case.table("gaps").column(0), 1e-5);
        let by_pathway = model.pathway_attribution(inputs.view(), contrast.view(), engine).unwrap();
        assert_close(by_pathway.view(), case.table("pathway_attributions").view(), 1e-5);
    }
}

#[test]
fn draws_have_the_mean_and_spread_of_the_latent_gaussian() {
    let case = Case::load();
    let draws = case.model(true, 100).draws(case.table("inputs").view(), ENGINES[0]).unwrap();
    assert_close(draws.mean_axis(Axis(0)).unwrap().view(), case.table("outputs").view(), 1e-4);
    let ratios = draws.std_axis(Axis(0), 0.0) / case.table("output_sds");
    assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.1), "{ratios}");
}

#[test]
fn training_with_ackr_and_adamw_follows_pytorch() {
    let case = Case::load();
    let (start, inputs) = (case.model(false, 2), case.table("inputs"));
    let outcome = Outcome::Classes(Classes::new(&Vec::from_iter((0..36).map(|row| (row % 3).to_string()))));
    let ackr = Ackr {
        soft_labels: 0.7,
        entropy: 0.3,
        context: 0.4,
        consistency: 1.0,
        compactness: 0.6,
        separation: 0.9,
        margin: -0.2,
    };
    let oracle_split = Split::from_mask((0..36).map(|row| row >= 19));
    let job = Job {
        structure: start.structure(),
        problem: Problem {
            inputs: inputs.view(),
            outcome: &outcome,
            task: &Task::new(&outcome, Ties::Efron, true).unwrap(),
        },
        splits: &[oracle_split.clone(), oracle_split.clone()],
        supervision: &Supervision {
            soft_labels: case.table("soft_labels"),
            groups: case.groups.iter().map(|&group| group.try_into().ok()).collect(),
        },
        guidance: None,
        recipe: Recipe {
            learning_rate: 0.05,
            weight_decay: 0.5,
            feature_dropout: 0.0,
            modality_dropout: 0.0,
            ackr,
            tempering: false,
        },
        schedule: Schedule { epochs: 20, patience: 0, batch_size: None, restore: Restore::Last },
        seed: Seed(0),
        engine: ENGINES[0],
    };
    // A longer neighbour pads the oracle's fit, and must not reach it.
    let uneven = [oracle_split, Split::from_mask((0..36).map(|row| row < 6))];
    for engine in ENGINES {
        let (_, history) = Job { engine, ..job }.run_from(&start).unwrap();
        let losses = Array1::from_iter(history.validation_losses.iter().map(|&loss| loss as f32));
        assert_close(losses.view(), case.table("validation_losses").row(0), 1e-4);
        let (model, _) = Job { engine, splits: &uneven, ..job }.run_from(&start).unwrap();
        let outputs = model.predict(inputs.view(), engine).unwrap();
        assert_close(outputs.index_axis(Axis(0), 0), case.table("trained_outputs").view(), 5e-4);
    }

    // Tempering changes no step. It scales the outputs by the factor that gives the reported loss.
    let (model, history) =
        Job { recipe: Recipe { tempering: true, ..job.recipe }, ..job }.run_from(&start).unwrap();
    let outputs = model.predict(inputs.view(), ENGINES[0]).unwrap().index_axis_move(Axis(0), 0);
    let factor = outputs[[0, 0]] / case.table("trained_outputs")[[0, 0]];
    assert_close(outputs.view(), (case.table("trained_outputs") * factor).view(), 5e-4);
    let held_out = Vec::from_iter(outputs.iter().take(36 * 3).skip(19 * 3).map(|&output| f64::from(output)));
    let loss =
        job.problem.task.loss(&outcome.select(&job.splits[0].test)).unwrap().sum(&held_out).unwrap() / 17.0;
    assert!((loss - history.validation_losses[19]).abs() < 1e-5);
    assert!(factor < 0.9 && loss < f64::from(case.table("validation_losses")[[0, 19]]));
}
