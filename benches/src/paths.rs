//! Penalised Cox paths on a cohort. The peer gets the same matrix and penalties, and checks our objective.

use std::fs;

use anyhow::{Result, bail};
use bioexpl_data::{Outcome, Preprocessor};
use bioexpl_io::{CohortRequest, read_cohort};
use bioexpl_linear::algebra::mean_squares;
use bioexpl_linear::{ElasticNet, Emphasis, Inputs, Problem, Ridge, Task, Ties};
use ndarray::{Array1, Array2, ArrayView2};
use serde_json::json;

use crate::jobs::Times;
use crate::timing::best_time;
use crate::{Options, peers};

/// Coxnet's own number of penalties.
const PENALTIES: usize = 100;
/// Coxnet has no other rule for ties.
const TASK: Task = Task::Survival { ties: Ties::Breslow };

/// From a nearly null model down by a factor of 10,000. Finding the row space and mapping back both count.
pub fn ridge(cohort: &str, options: &Options) -> Times {
    let (inputs, outcome) = load(cohort, options)?;
    let penalties = descending(f64::from(mean_squares(inputs.view()).sum()), 1e-4);
    let mut weights = Array2::zeros((0, 0));
    let ours = best_time(|| {
        let genes = Inputs::new(inputs.clone(), Array2::zeros((0, inputs.ncols())))?;
        let basis = genes.compact_basis(Emphasis::Even)?;
        let problem = Problem { inputs: basis.train.view(), outcome: &outcome, task: &TASK };
        let mut ridge = Ridge::new(&problem, &Vec::from_iter(0..outcome.len()))?;
        let mut on_basis = Array2::zeros((0, basis.train.ncols()));
        for &penalty in &penalties {
            on_basis.push_row(ridge.fit(penalty)?.weights.column(0))?;
        }
        weights = genes.to_genes(&basis, on_basis.view())?;
        Ok(())
    })?;
    Ok((ours, coxnet([inputs.view(), weights.view()], &outcome, &penalties, 0.0, options)?))
}

/// Coxnet's default path: an even mix of the penalties, from the null model down by a factor of 100.
pub fn elastic_net(cohort: &str, options: &Options) -> Times {
    const SHARE: f64 = 0.5;
    let (inputs, outcome) = load(cohort, options)?;
    let problem = Problem { inputs: inputs.view(), outcome: &outcome, task: &TASK };
    let (mut penalties, mut weights) = (Vec::new(), Array2::zeros((PENALTIES, inputs.ncols())));
    let ours = best_time(|| {
        let mut net = ElasticNet::new(&problem, &Vec::from_iter(0..outcome.len()), SHARE)?;
        penalties = descending(net.largest_penalty(), 1e-2);
        for (mut weights, &penalty) in weights.rows_mut().into_iter().zip(&penalties) {
            weights.assign(&net.fit(penalty)?.weights.column(0));
        }
        Ok(())
    })?;
    Ok((ours, coxnet([inputs.view(), weights.view()], &outcome, &penalties, SHARE, options)?))
}

fn descending(largest: f64, smallest_share: f64) -> Vec<f64> {
    (Array1::logspace(smallest_share, 0.0, 1.0, PENALTIES) * largest).to_vec()
}

/// The standardised features and the outcome of a folder in the data folder.
fn load(cohort: &str, options: &Options) -> Result<(Array2<f32>, Outcome)> {
    let mut request = CohortRequest::default();
    request.features.features = vec![options.data_file(&format!("{cohort}/expression.tsv.gz"))?.into()];
    request.outcome.outcome = Some(options.data_file(&format!("{cohort}/survival.tsv"))?);
    let cohort = read_cohort(&request)?.cohort;
    let rows = Vec::from_iter(0..cohort.samples().len());
    let inputs = Preprocessor::fit(cohort.blocks(), &rows, |_| None)?.apply(cohort.blocks(), &rows)?;
    Ok((inputs, cohort.outcome().clone()))
}

fn coxnet(
    inputs_and_weights: [ArrayView2<'_, f32>; 2],
    outcome: &Outcome,
    penalties: &[f64],
    share: f64,
    options: &Options,
) -> Result<peers::Peer> {
    let Outcome::Survival(survival) = outcome else { bail!("this job needs a survival outcome") };
    let folder = tempfile::tempdir()?;
    for (name, values) in ["inputs", "weights"].into_iter().zip(inputs_and_weights) {
        fs::write(
            folder.path().join(name),
            Vec::from_iter(values.iter().flat_map(|value| value.to_ne_bytes())),
        )?;
    }
    let path = json!({ "times": survival.times(), "events": survival.events(), "penalties": penalties, "share": share });
    fs::write(folder.path().join("path.json"), path.to_string())?;
    peers::fastest("cox-path", &folder.path().to_string_lossy(), options)
}
