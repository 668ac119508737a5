//! BioGraphAI's epochs on a cohort, with Reactome and STRING. The peer gets the same inputs, graph and splits.

use std::fs;

use anyhow::bail;
use bioexpl_data::{Outcome, Preprocessor, Seed, stratified_folds};
use bioexpl_io::{CohortRequest, PriorRequest, read_cohort_with_priors};
use bioexpl_linear::{Problem, Task, Ties};
use bioexpl_multiomics::{Design, GeneGraph, Job, Recipe, Structure, Supervision};
use bioexpl_nn::{Restore, Schedule};
use serde_json::json;

use crate::jobs::Times;
use crate::timing::best_time;
use crate::{Options, peers};

const INNER_FITS: usize = 4;
const SCHEDULE: Schedule = Schedule { epochs: 1, patience: 0, batch_size: Some(32), restore: Restore::Best };

/// One epoch of the four inner fits, with validation. The peer's time is four times that of the first fit.
pub fn epoch(cohort: &str, options: &Options) -> Times {
    let mut request = CohortRequest::default();
    request.outcome.outcome = Some(options.data_file(&format!("{cohort}/labels.tsv"))?);
    let tables = ["mrna", "cnv", "mutation", "methylation", "rppa", "mirna", "protein"].into_iter();
    let tables = tables.filter_map(|name| options.data_file(&format!("{cohort}/{name}.tsv.gz")).ok());
    request.features.features = tables.map(Into::into).collect();
    let priors = PriorRequest {
        pathways: Some(options.data_file("priors/reactome.gmt.gz")?),
        network: Some(options.data_file("priors/string_edges.tsv.gz")?),
        ..PriorRequest::default()
    };
    let cohort = read_cohort_with_priors(&request, &priors, false)?.cohort;
    let (blocks, priors, outcome) = (cohort.blocks(), cohort.priors(), cohort.outcome());
    let Outcome::Classes(classes) = outcome else { bail!("this job needs classes") };
    let rows = Vec::from_iter(0..outcome.len());
    let inputs = Preprocessor::fit(blocks, &rows, |_| None)?.apply_masked(blocks, &rows)?;
    let graph = GeneGraph::new(blocks, &priors.pathways, &priors.network, 5, inputs.view());
    let splits = stratified_folds(outcome, None, INNER_FITS, Seed(0))?;

    let folder = tempfile::tempdir()?;
    fs::write(
        folder.path().join("inputs"),
        Vec::from_iter(inputs.iter().flat_map(|value| value.to_ne_bytes())),
    )?;
    let task = json!({ "graph": graph, "labels": classes.labels(), "train": splits[0].train, "test": splits[0].test });
    fs::write(folder.path().join("task.json"), task.to_string())?;
    let job = Job {
        structure: &Structure::new(Design::default(), graph, classes.names().len()),
        problem: Problem { inputs: inputs.view(), outcome, task: &Task::new(outcome, Ties::Efron, true)? },
        splits: &splits,
        supervision: &Supervision {
            groups: classes.labels().iter().copied().map(Some).collect(),
            ..Supervision::default()
        },
        guidance: None,
        recipe: Recipe::default(),
        schedule: SCHEDULE,
        seed: Seed(0),
        engine: options.engine()?,
    };
    let ours = best_time(|| Ok(job.run()?))?;
    Ok((
        ours,
        peers::fastest("biographai", &folder.path().to_string_lossy(), options)?.times(INNER_FITS as u32),
    ))
}
