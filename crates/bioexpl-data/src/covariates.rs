//! Clinical variables as numeric columns.

use std::collections::BTreeMap;

use ndarray::Array2;

use crate::error::{expect_length, expect_rows};
use crate::{Block, Covariate, CovariateValues, DataError, Feature};

/// A level, or being missing, needs this many training samples to get a column.
const COMMON: usize = 5;

/// Encodes every sample's covariates, with the columns chosen from `training_rows` alone.
///
/// A category gets a column for each common level but its commonest; rare and unseen levels share one.
/// Missing values stay NaN, and get a column of their own where they are common.
pub fn encode_covariates(covariates: &[Covariate], training_rows: &[usize]) -> Result<Block, DataError> {
    let rows = covariates.first().map_or(0, |covariate| covariate.values.len());
    let mut columns: Vec<(String, Vec<f32>)> = Vec::new();
    for Covariate { name, values } in covariates {
        expect_length(name, values.len(), rows)?;
        expect_rows(training_rows, rows)?;
        let missing: Vec<bool> = match values {
            CovariateValues::Numbers(numbers) => {
                columns.push((name.clone(), numbers.iter().map(|&number| number as f32).collect()));
                numbers.iter().map(|number| number.is_nan()).collect()
            }
            CovariateValues::Levels(levels) => {
                let encoded = indicators(levels, training_rows).into_iter();
                columns.extend(encoded.map(|(level, column)| (format!("{name}{level}"), column)));
                levels.iter().map(Option::is_none).collect()
            }
        };
        if training_rows.iter().filter(|&&row| missing[row]).count() >= COMMON {
            columns.push((format!("{name} (missing)"), missing.into_iter().map(f32::from).collect()));
        }
    }
    let values = Array2::from_shape_fn((rows, columns.len()), |(row, column)| columns[column].1[row]);
    let features = columns.into_iter().map(|(name, _)| Feature { name, genes: Vec::new() }).collect();
    Block::new("covariates", features, values)
}

fn indicators(levels: &[Option<String>], training_rows: &[usize]) -> Vec<(String, Vec<f32>)> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for level in training_rows.iter().filter_map(|&row| levels[row].as_deref()) {
        *counts.entry(level).or_default() += 1;
    }
    let rare: usize = counts.values().filter(|&&count| count < COMMON).sum();
    counts.retain(|_, count| *count >= COMMON);
    let commonest = counts.iter().max_by_key(|&(_, count)| count).map(|(&level, _)| level);
    let indicator = |holds: &dyn Fn(&str) -> bool| -> Vec<f32> {
        levels
            .iter()
            .map(|level| level.as_deref().map_or(f32::NAN, |level| f32::from(holds(level))))
            .collect()
    };
    let mut columns: Vec<_> = (counts.keys().filter(|&&level| Some(level) != commonest))
        .map(|&level| (format!("={level}"), indicator(&|other| other == level)))
        .collect();
    if rare >= COMMON {
        columns.push((" (rare levels)".to_owned(), indicator(&|level| !counts.contains_key(level))));
    }
    columns
}
