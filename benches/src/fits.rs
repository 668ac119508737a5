//! One fit in this process, on the genes or in the row space, to show what each of the two is worth.

use anyhow::{Result, bail};
use bioexpl_data::{Outcome, Seed, Split};
use bioexpl_linear::{Emphasis, Inputs, Problem, Task, Ties};
use bioexpl_metrics::Survival;
use bioexpl_nn::{Architecture, DenseJob, Descent, Engine, Geometry, Guidance, Recipe, Restore, Schedule};
use ndarray::{Array2, s};

use crate::command::LUAD;
use crate::jobs::{Times, dimensions};
use crate::kernels::{normal, outcomes};
use crate::peers::Peer;
use crate::timing::best_time;
use crate::{Options, peers};

pub const MODELS: &[&str] = &["cox-nnet", "deepsurv", "aesurv"];

/// The same arithmetic as PyTorch does, so the ratio is that of the kernels.
pub fn gene_space(model: &str, options: &Options) -> Times {
    Ok((fit(model, false)?, peers::fastest(model, LUAD, options)?))
}

/// The same kernels on both sides. Finding the row space counts.
pub fn row_space(model: &str, _: &Options) -> Times {
    Ok((fit(model, true)?, Peer { name: "gene-space".to_owned(), seconds: fit(model, false)? }))
}

fn fit(model: &str, in_row_space: bool) -> Result<f64> {
    let [rows, genes, curated, epochs] = dimensions(LUAD)?;
    let architecture = match model {
        "cox-nnet" => Architecture::cox_nnet(genes),
        "deepsurv" => Architecture::deepsurv(),
        "aesurv" => Architecture::aesurv(),
        _ => bail!("the size is {model:?}; give one of {MODELS:?}"),
    };
    let (values, (times, events, _)) = (normal(rows, genes, 0), outcomes(rows));
    let (outcome, task) =
        (Outcome::Survival(Survival::new(times, events)?), Task::Survival { ties: Ties::Efron });
    let splits = [Split::from_mask((0..rows).map(|row| row >= rows * 3 / 4))];
    let knowledge = values.slice(s![.., ..curated]);
    best_time(|| {
        let inputs = Inputs::new(values.clone(), Array2::zeros((0, genes)))?;
        let basis = in_row_space.then(|| inputs.compact_basis(Emphasis::Even)).transpose()?;
        let inputs = basis.as_ref().map_or(inputs.train(), |basis| basis.train.view());
        let job = DenseJob {
            problem: Problem { inputs, outcome: &outcome, task: &task },
            splits: &splits,
            architecture: &architecture,
            recipe: Recipe::new(Descent::Momentum),
            schedule: Schedule { epochs, patience: 0, batch_size: None, restore: Restore::Best },
            guidance: Some(Guidance {
                knowledge,
                lambda: 0.001,
                geometry: Geometry::Euclidean,
                in_validation: false,
            }),
            penalty_after: None,
            span: None,
            dual: basis.as_ref().and_then(|basis| basis.dual()),
            seed: Seed(0),
            engine: Engine::Fused,
        };
        Ok(job.run()?)
    })
}
