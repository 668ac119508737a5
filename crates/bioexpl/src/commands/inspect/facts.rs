//! What `inspect` says about each part of a cohort.

use std::collections::{BTreeMap, BTreeSet};

use bioexpl_data::{Block, Cohort, CovariateValues, Outcome, Transform};
use bioexpl_report::words::counted;

pub type Facts = Vec<(String, String)>;

pub fn fact(item: impl ToString, value: impl ToString) -> (String, String) {
    (item.to_string(), value.to_string())
}

fn range<T: Copy + PartialOrd + std::fmt::Display>(values: impl Iterator<Item = T>) -> String {
    let ends = values.map(|value| (value, value)).reduce(|(low, high), (value, _)| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    });
    ends.map_or("none".into(), |(low, high)| format!("from {low} to {high}"))
}

pub fn design_facts(cohort: &Cohort) -> Facts {
    let groups = cohort.groups().map(|groups| fact("groups", BTreeSet::from_iter(groups).len()));
    let test =
        cohort.fixed_test().map(|sides| fact("test samples", sides.iter().filter(|&&test| test).count()));
    let covariates = cohort.covariates().iter().map(|covariate| {
        let values = match &covariate.values {
            CovariateValues::Numbers(numbers) => range(numbers.iter().filter(|number| !number.is_nan())),
            CovariateValues::Levels(levels) => {
                counted(BTreeSet::from_iter(levels.iter().flatten()).len(), "level")
            }
        };
        fact(format_args!("covariate {}", covariate.name), values)
    });
    groups.into_iter().chain(test).chain(covariates).collect()
}

pub fn outcome_facts(cohort: &Cohort) -> Facts {
    match cohort.outcome() {
        Outcome::Survival(survival) => {
            let unit = cohort.time_unit().map_or(String::new(), |unit| format!(" {}", unit.name()));
            let follow_up = range(survival.times().iter().map(|&time| time as f32)) + &unit;
            vec![
                fact("kind", "survival"),
                fact("events", survival.event_count()),
                fact("follow-up", follow_up),
            ]
        }
        Outcome::Classes(classes) => {
            let sizes = classes.names().iter().zip(classes.counts());
            let sizes = sizes.map(|(name, count)| fact(format_args!("class {name}"), count));
            [fact("kind", "classification")].into_iter().chain(sizes).collect()
        }
        Outcome::Continuous(values) => vec![fact("kind", "regression"), fact("values", range(values.iter()))],
    }
}

pub fn block_facts(block: &Block) -> Facts {
    let values = block.values();
    let genes: BTreeSet<&String> = block.features().iter().flat_map(|feature| &feature.genes).collect();
    let missing = values.iter().filter(|value| value.is_nan()).count();
    let mut transforms = BTreeMap::new();
    for transform in Transform::detect(values, &Vec::from_iter(0..values.nrows())) {
        *transforms.entry(transform).or_insert(0) += 1;
    }
    let scales = transforms.into_iter().map(|(transform, count)| {
        let (name, features) = (transform.name(), counted(count, "feature"));
        fact("scale", format_args!("{name} for {features}: {}", transform.description()))
    });
    let facts = [
        fact("features", block.features().len()),
        fact("genes", genes.len()),
        fact(
            "missing values",
            format_args!("{missing} ({:.1}%)", 100.0 * missing as f64 / values.len() as f64),
        ),
        fact("values", range(values.iter().filter(|value| !value.is_nan()))),
    ];
    facts.into_iter().chain(scales).collect()
}
