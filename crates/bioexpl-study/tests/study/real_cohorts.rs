use std::path::Path;

use bioexpl_data::{Cohort, Seed};
use bioexpl_io::{CohortRequest, Loaded, read_cohort};
use rand::seq::SliceRandom;

use crate::{mean_of, run};

fn read(features: &str, outcome: &str, genes: Option<&str>, split: Option<&str>) -> Loaded {
    let path = |name: &str| Path::new(&std::env::var_os("BIOEXPL_DATA").unwrap()).join(name);
    let mut request = CohortRequest::default();
    request.features.features = vec![path(features).into()];
    (request.outcome.outcome, request.outcome.split) = (Some(path(outcome)), split.map(str::to_owned));
    request.genes.extend(genes.map(|genes| path(genes).into()));
    read_cohort(&request).unwrap()
}

fn luad() -> Loaded {
    read("tcga/LUAD/expression.tsv.gz", "tcga/LUAD/survival.tsv", Some("biomarkers/LUAD.txt"), None)
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn luad_is_predicted_as_well_as_by_ridge_cox() {
    let Loaded { cohort, lists, .. } = luad();
    let results = run(&cohort, &lists, "--strategies baseline,bioexpl --repeats 5");
    for (model, strategy) in [("cox-nnet", "baseline"), ("cox-nnet", "bioexpl"), ("ridge", "baseline")] {
        assert!(mean_of(&results, model, strategy, "c_index") >= 0.615, "{:?}", results.summary);
    }
    // 147 genes of 19,452 put 0.76 in the top 100 by chance, and more than 4 once in a thousand.
    assert!(results.importance.iter().take(100).filter(|row| row.curated).count() <= 4);
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn shuffled_outcomes_are_not_predicted() {
    let Loaded { cohort, lists, .. } = luad();
    let mut sums = [0.0; 2];
    for shuffle in 0..6 {
        let mut rows: Vec<usize> = (0..cohort.samples().len()).collect();
        rows.shuffle(&mut Seed(shuffle).rng());
        let shuffled =
            Cohort::new(cohort.samples().to_vec(), cohort.blocks().to_vec(), cohort.outcome().select(&rows))
                .unwrap();
        let results = run(&shuffled, &lists, "--strategies focus --validation single");
        sums[0] += mean_of(&results, "cox-nnet", "focus", "c_index");
        sums[1] += mean_of(&results, "ridge", "focus", "c_index");
    }
    assert!(sums.iter().all(|sum| (sum / 6.0 - 0.5).abs() < 0.03), "{sums:?}");
}

#[test]
#[ignore = "needs BIOEXPL_DATA"]
fn deepsurv_is_level_with_its_published_figures() {
    for (set, features, published) in [("METABRIC", 9, 0.643), ("GBSG", 7, 0.668), ("SUPPORT", 14, 0.618)] {
        let file = format!("clinical/{set}.tsv");
        let results = run(&read(&file, &file, None, Some("split")).cohort, &[], "--models deepsurv");
        assert_eq!(results.description.features, features);
        assert!(
            mean_of(&results, "deepsurv", "baseline", "c_index") > published - 0.015,
            "{set}: {:?}",
            results.summary[0]
        );
    }
}
