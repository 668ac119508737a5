//! Trains BioGraphAI on three simulated modalities, and ranks the pathways that it leans on.

use bioexpl_data::simulate::{PlantedPathways, pathway_cohort};
use bioexpl_data::{Preprocessor, Seed, Split};
use bioexpl_linear::{Problem, Task, Ties};
use bioexpl_multiomics::{Design, GeneGraph, Job, Recipe, Structure, Supervision};
use bioexpl_nn::{Engine, Restore, Schedule};
use ndarray::{Array2, Axis};

const SAMPLES: usize = 300;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let PlantedPathways { cohort, planted } = pathway_cohort(SAMPLES, 600, Seed(0))?;
    let (blocks, priors, rows) = (cohort.blocks(), cohort.priors(), Vec::from_iter(0..SAMPLES));
    let split = Split::from_mask(rows.iter().map(|row| row % 4 == 0));
    let inputs = Preprocessor::fit(blocks, &split.train, |_| None)?.apply_masked(blocks, &rows)?;
    let training = inputs.select(Axis(0), &split.train);
    let graph = GeneGraph::new(blocks, &priors.pathways, &priors.network, 5, training.view());
    let task = Task::new(cohort.outcome(), Ties::Efron, true)?;
    let job = Job {
        structure: &Structure::new(Design::default(), graph, task.outputs()),
        problem: Problem { inputs: inputs.view(), outcome: cohort.outcome(), task: &task },
        splits: &[split],
        supervision: &Supervision::default(),
        guidance: None,
        recipe: Recipe::default(),
        schedule: Schedule { epochs: 30, patience: 0, batch_size: Some(45), restore: Restore::Best },
        seed: Seed(0),
        engine: Engine::Fused,
    };
    let (model, _) = job.run()?;

    // Each class's logit against the mean of all, by the size of each pathway's part in it.
    let (pathways, classes) = (model.structure().pathways(), task.outputs());
    let mut sizes = ndarray::Array1::<f32>::zeros(pathways.len());
    for class in 0..classes {
        let weight = |(_, output)| f32::from(output == class) - 1.0 / classes as f32;
        let contrast = Array2::from_shape_fn((SAMPLES, classes), weight);
        sizes += &model
            .pathway_attribution(inputs.view(), contrast.view(), Engine::Fused)?
            .abs()
            .sum_axis(Axis(0));
    }
    let mut ranked = Vec::from_iter(pathways.iter().zip(sizes));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (pathway, size) in ranked.iter().take(10) {
        println!("{pathway}\t{size:.1}\t{}", if planted.contains(pathway) { "planted" } else { "" });
    }
    Ok(())
}
