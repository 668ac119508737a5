//! What `inspect` says about each part of a cohort.

use std::collections::{BTreeMap, BTreeSet};

use bioexpl_data::{Block, Cohort, CovariateValues, Outcome, Priors, Transform};
use bioexpl_report::words::counted;
use bioexpl_study::Fitting;

pub type Facts = Vec<(String, String)>;

pub fn fact(item: impl ToString, value: impl ToString) -> (String, String) {
    (item.to_string(), value.to_string())
}

fn distinct(values: impl IntoIterator<Item: Ord>) -> usize {
    BTreeSet::from_iter(values).len()
}

fn range<T: Copy + PartialOrd + std::fmt::Display>(values: impl Iterator<Item = T>) -> String {
    let ends = values.map(|value| (value, value)).reduce(|(low, high), (value, _)| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    });
    ends.map_or("none".into(), |(low, high)| format!("from {low} to {high}"))
}

pub fn design_facts(cohort: &Cohort) -> Facts {
    let groups = cohort.groups().map(|groups| fact("groups", distinct(groups)));
    let test =
        cohort.fixed_test().map(|sides| fact("test samples", sides.iter().filter(|&&test| test).count()));
    let covariates = cohort.covariates().iter().map(|covariate| {
        let values = match &covariate.values {
            CovariateValues::Numbers(numbers) => range(numbers.iter().filter(|number| !number.is_nan())),
            CovariateValues::Levels(levels) => counted(distinct(levels.iter().flatten()), "level"),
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

/// Only measured genes count.
pub fn prior_facts(priors: &Priors) -> Facts {
    let Priors { pathways, network, markers, soft_labels, subgroups, batches, unlabelled } = priors;
    let mut facts = Facts::new();
    if !pathways.is_empty() {
        let fewest = Fitting::default().omics.min_pathway_genes;
        let large = pathways.iter().filter(|set| set.genes.len() >= fewest);
        facts.extend([
            fact("pathways", pathways.len()),
            fact(format_args!("pathways of {fewest} or more measured genes"), large.count()),
            fact("genes in a pathway", distinct(pathways.iter().flat_map(|set| &set.genes))),
        ]);
    }
    let counts = [
        ("network edges", network.len()),
        ("genes in the network", distinct(network.iter().flat_map(|link| &link.genes))),
        ("soft labels", soft_labels.len()),
        ("subgroups", distinct(subgroups.values())),
        ("batches", distinct(batches.values())),
        ("unlabelled samples", unlabelled.samples.len()),
    ];
    facts.extend(counts.into_iter().filter(|(_, count)| *count > 0).map(|(item, count)| fact(item, count)));
    facts.extend(markers.iter().map(|set| fact(format_args!("markers of {}", set.name), set.genes.len())));
    facts
}

pub fn block_facts(block: &Block) -> Facts {
    let values = block.values();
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
        fact("genes", distinct(block.features().iter().flat_map(|feature| &feature.genes))),
        fact(
            "missing values",
            format_args!("{missing} ({:.1}%)", 100.0 * missing as f64 / values.len() as f64),
        ),
        fact("values", range(values.iter().filter(|value| !value.is_nan()))),
    ];
    facts.into_iter().chain(scales).collect()
}
