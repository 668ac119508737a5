//! Stratified folds that keep groups together.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::{DataError, Outcome, Seed};

/// A numeric outcome is stratified by this many quantile bands.
const BANDS: usize = 4;

/// Rows to fit on and rows held out, each in ascending order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    /// Rows to fit on.
    pub train: Vec<usize>,
    /// Rows held out.
    pub test: Vec<usize>,
}

impl Split {
    /// Holds out the rows for which `is_test` is true.
    pub fn from_mask(is_test: impl IntoIterator<Item = bool>) -> Self {
        let mut split = Self { train: Vec::new(), test: Vec::new() };
        for (row, held_out) in is_test.into_iter().enumerate() {
            if held_out { &mut split.test } else { &mut split.train }.push(row);
        }
        split
    }
}

/// Splits the rows into `folds` parts, balanced in events, classes or quantile bands of the outcome.
///
/// Rows that share a group stay in one part. Every part gets an event, or a sample of every class;
/// where that cannot be, the error says so. Another seed gives another repeat.
pub fn stratified_folds(
    outcome: &Outcome,
    groups: Option<&[String]>,
    folds: usize,
    seed: Seed,
) -> Result<Vec<Split>, DataError> {
    if folds < 2 {
        return Err(DataError::TooFewFolds { folds });
    }
    let strata = strata(outcome)?;
    let mut units: Vec<Vec<usize>> = match groups {
        None => (0..outcome.len()).map(|row| vec![row]).collect(),
        Some(groups) => {
            crate::error::expect_length("the group column", groups.len(), outcome.len())?;
            let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
            groups.iter().enumerate().for_each(|(row, name)| by_name.entry(name).or_default().push(row));
            by_name.into_values().collect()
        }
    };
    let unit_name = if groups.is_some() { "groups" } else { "samples" };
    let enough = |what: String, found: usize| match found < folds {
        true => Err(DataError::TooFewForFolds { what, found, folds }),
        false => Ok(()),
    };
    enough(unit_name.to_owned(), units.len())?;
    let units_with =
        |stratum| units.iter().filter(|rows| rows.iter().any(|&row| strata[row] == stratum)).count();
    match outcome {
        Outcome::Survival(_) if groups.is_none() => enough("events".to_owned(), units_with(0))?,
        Outcome::Survival(_) => enough("groups with events".to_owned(), units_with(0))?,
        Outcome::Classes(classes) => (classes.names().iter().enumerate()).try_for_each(|(class, name)| {
            enough(format!("{unit_name} of class {name:?}"), units_with(class))
        })?,
        Outcome::Continuous(_) => {}
    }

    // A mixed group counts under its scarcest stratum, and events are the ones that no fold may lack.
    let stratum_count = strata.iter().max().map_or(0, |last| last + 1);
    let by_class = matches!(outcome, Outcome::Classes(_));
    let scarcity: Vec<usize> =
        (0..stratum_count).map(|stratum| if by_class { units_with(stratum) } else { 0 }).collect();
    let stratum_of = |rows: &[usize]| rows.iter().map(|&row| (scarcity[strata[row]], strata[row])).min();
    units.shuffle(&mut seed.rng());
    units.sort_by_cached_key(|rows| (stratum_of(rows), std::cmp::Reverse(rows.len())));
    let mut fold_of = vec![0; outcome.len()];
    let (mut sizes, mut counts) = (vec![0; folds], vec![vec![0; folds]; stratum_count]);
    for rows in &units {
        let (_, stratum) = stratum_of(rows).unwrap_or_default();
        let fold = (0..folds).min_by_key(|&fold| (counts[stratum][fold], sizes[fold])).unwrap_or(0);
        sizes[fold] += rows.len();
        for &row in rows {
            counts[strata[row]][fold] += 1;
            fold_of[row] = fold;
        }
    }
    if let Outcome::Classes(classes) = outcome {
        for (name, counts) in classes.names().iter().zip(&counts) {
            let found = counts.iter().filter(|&&count| count > 0).count();
            enough(format!("separable groups of class {name:?}"), found)?;
        }
    }
    Ok((0..folds).map(|fold| Split::from_mask(fold_of.iter().map(|&own| own == fold))).collect())
}

fn strata(outcome: &Outcome) -> Result<Vec<usize>, DataError> {
    match outcome {
        Outcome::Survival(survival) if survival.event_count() == 0 => {
            Err(DataError::NoEvents { samples: survival.len() })
        }
        Outcome::Survival(survival) => {
            Ok(survival.events().iter().map(|&event| usize::from(!event)).collect())
        }
        Outcome::Classes(classes) if classes.names().len() < 2 => Err(DataError::ConstantOutcome),
        Outcome::Classes(classes) => Ok(classes.labels().to_vec()),
        Outcome::Continuous(values) => {
            let mut sorted = values.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            if sorted.first() == sorted.last() {
                return Err(DataError::ConstantOutcome);
            }
            let band = |value: &f64| sorted.partition_point(|other| other < value) * BANDS / sorted.len();
            Ok(values.iter().map(band).collect())
        }
    }
}
