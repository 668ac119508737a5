//! Guessed probabilities of the classes.

use std::collections::BTreeMap;
use std::path::Path;

use bioexpl_data::{Cohort, Outcome};

use crate::clinical::clinical_rows;
use crate::error::{Cause, Result};
use crate::formats;
use crate::notes::{Log, excerpt, first_of};
use crate::source::Source;
use crate::text::{Table, cell};

pub(super) fn classes<'a>(cohort: &'a Cohort, path: &Path) -> Result<&'a [String]> {
    match cohort.outcome() {
        Outcome::Classes(classes) => Ok(classes.names()),
        _ => Err(Cause::Request("soft labels need an outcome of classes".into()).at(path.display())),
    }
}

/// The place of the name that is `class`'s, with or without the `probability_` of a table of predictions.
pub(super) fn place_of_class<'a>(
    class: &str,
    names: impl Iterator<Item = &'a String> + Clone,
    file: &Source,
) -> Result<usize> {
    let bare = names.clone().map(|name| name.strip_prefix("probability_").unwrap_or(name));
    let same = |name: &str| cell::level_key(name) == cell::level_key(class);
    bare.clone().position(|name| name == class).or(bare.clone().position(same)).ok_or_else(|| {
        let message = format!(
            "nothing is named after the class {:?}; there are {}",
            excerpt(class),
            first_of(names, 10)
        );
        Cause::Format(message).at(file)
    })
}

pub(super) fn soft_labels(
    path: &Path,
    classes: &[String],
    samples: &[String],
    log: &mut Log,
) -> Result<BTreeMap<String, Vec<f32>>> {
    let source = Source::new(path);
    let table = Table::read(formats::rows(&source, log)?, |_, _| true)?;
    let columns = classes.iter().map(|class| place_of_class(class, table.header.iter(), &source));
    let columns = columns.collect::<Result<Vec<usize>>>()?;
    let names: Vec<String> = columns.iter().map(|&column| table.header[column].clone()).collect();
    let found = samples.iter().zip(clinical_rows(&table, samples, &names, "the features")?);
    let (found, rows): (Vec<&String>, Vec<usize>) =
        found.filter_map(|(sample, row)| Some((sample, row?))).unzip();
    let numbers = columns.iter().map(|&column| table.numbers(column, &rows)).collect::<Result<Vec<_>>>()?;
    let mut labels = BTreeMap::new();
    for (at, sample) in found.into_iter().enumerate() {
        let shares: Vec<f64> = numbers.iter().map(|column| column[at]).collect();
        if shares.iter().all(|share| share.is_nan()) {
            continue;
        }
        let total: f64 = shares.iter().sum();
        if !(total > 0.0 && total.is_finite()) || shares.iter().any(|&share| share < 0.0) {
            let message = "a soft label needs a number of 0 or more for every class, and one above 0";
            return Err(Cause::Format(message.into()).at_line(&source, table.lines[rows[at]]));
        }
        labels.insert(sample.clone(), shares.iter().map(|share| (share / total) as f32).collect());
    }
    log.decided(&source, format!("{} of {} samples have a soft label", labels.len(), samples.len()));
    Ok(labels)
}
