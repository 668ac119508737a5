//! Cohorts, gene lists, matched lists and covariates.

use std::collections::HashSet;

use bioexpl_data::{
    Block, Cohort, Covariate, CovariateValues, Feature, GeneList, ListMatcher, Outcome, Preprocessor, Seed,
    encode_covariates, simulate,
};
use ndarray::{Array2, array};

use crate::{block, normal};

fn cohort(samples: &[&str], blocks: Vec<Block>) -> Result<Cohort, String> {
    let samples = samples.iter().map(|&name| name.to_owned()).collect();
    Cohort::new(samples, blocks, Outcome::Continuous(vec![1.0, 2.0])).map_err(|error| error.to_string())
}

#[test]
fn parts_that_disagree_are_refused() {
    let table = |rows, columns| vec![block(normal(rows, columns, 0))];
    assert_eq!(cohort(&["a", "a"], table(2, 3)).unwrap_err(), "the sample \"a\" appears more than once");
    assert_eq!(cohort(&["a", "b"], table(3, 3)).unwrap_err(), "mrna has 3 entries where 2 are needed");
    assert_eq!(cohort(&["a", "b"], table(2, 0)).unwrap_err(), "the cohort has no features");
    assert!(Block::new("mrna", vec![Feature::gene("A")], array![[f32::INFINITY]]).is_err());
}

#[test]
fn a_list_names_columns_across_blocks() {
    let probe = Feature { name: "probe".into(), genes: vec!["other".into(), "g1".into()] };
    let blocks = vec![block(normal(2, 3, 0)), Block::new("cnv", vec![probe], Array2::zeros((2, 1))).unwrap()];
    let cohort = cohort(&["a", "b"], blocks).unwrap();
    let columns = |gene: &str| GeneList { name: "list".into(), genes: vec![gene.into()] }.columns(&cohort);
    assert_eq!(columns("g1"), Ok(vec![1, 3]));
    assert!(columns("absent").unwrap_err().to_string().contains("none of the 1 genes"));
}

#[test]
fn random_lists_match_in_size_block_mean_and_variance() {
    let blocks = [simulate::expression(60, 3000, Seed(0)).unwrap().1, block(normal(60, 200, 0))];
    let preprocessor = Preprocessor::fit(&blocks, &Vec::from_iter(0..60), |_| None).unwrap();
    let (means, inverse_sds) = (preprocessor.scalers[0].means(), preprocessor.scalers[0].inverse_sds());
    let high = |&gene: &usize| means[gene] > 10.4 && inverse_sds[gene] < 0.9;
    let listed: Vec<usize> = (0..3000).filter(high).take(40).chain([3005, 3100]).collect();
    let average =
        |values: &[f32], list: &[usize]| list[..40].iter().map(|&at| values[at]).sum::<f32>() / 40.0;

    let matcher = ListMatcher::new(&preprocessor);
    let lists: HashSet<Vec<usize>> = (0..20).map(|seed| matcher.draw(&listed, Seed(seed))).collect();
    assert_eq!(lists.len(), 20);
    assert!(lists.contains(&matcher.draw(&listed, Seed(3))));
    for list in lists {
        assert!(list.len() == 42 && list.is_sorted_by(|a, b| a < b) && list[39] < 3000 && list[40] >= 3000);
        assert!(list.iter().filter(|gene| listed.contains(gene)).count() < 20);
        assert!((average(means, &list) - average(means, &listed)).abs() < 0.4);
        assert!((average(inverse_sds, &list) - average(inverse_sds, &listed)).abs() < 0.1);
    }
}

#[test]
fn covariate_columns_are_chosen_on_training_rows() {
    let runs =
        [(Some("I"), 10), (Some("II"), 6), (Some("III"), 3), (Some("IV"), 2), (None, 5), (Some("new"), 6)];
    let stages = runs.iter().flat_map(|&(level, count)| vec![level.map(String::from); count]).collect();
    let ages = (0..32).map(|row| if row == 0 { f64::NAN } else { f64::from(row) }).collect();
    let covariates = [
        Covariate { name: "age".into(), values: CovariateValues::Numbers(ages) },
        Covariate { name: "stage".into(), values: CovariateValues::Levels(stages) },
    ];
    let encoded = encode_covariates(&covariates, &Vec::from_iter(0..26)).unwrap();
    let names: Vec<&str> = encoded.features().iter().map(|feature| feature.name.as_str()).collect();
    assert_eq!(names, ["age", "stage=II", "stage (rare levels)", "stage (missing)"]);
    let row = |row: usize| format!("{}", encoded.values().row(row));
    assert_eq!(
        [0, 10, 21, 31].map(row),
        ["[NaN, 0, 0, 0]", "[10, 1, 0, 0]", "[21, NaN, NaN, 1]", "[31, 0, 1, 0]"]
    );
}
