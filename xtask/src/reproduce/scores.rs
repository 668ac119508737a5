//! One arm's test scores, with the paper's statistics: the unit is a repeat's mean over its folds.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bioexpl_metrics::{RankMethod, corrected_resampled_t, mean, rank_sum, signed_rank, standard_error};
use bioexpl_report::Results;

pub const BASELINE: &str = "baseline";
pub const BIOEXPL: &str = "bioexpl";
/// The gene list that `--with-random-list` adds.
pub const RANDOM: &str = "random";

/// Test rows over training rows, under the 60/20/20 split.
const TEST_TO_TRAIN: f64 = 1.0 / 3.0;

/// A model with a strategy, under the study's own gene list or a random one.
#[derive(Debug, Clone, Copy)]
pub struct Arm<'a> {
    model: &'a str,
    strategy: &'a str,
    random: bool,
}

impl<'a> Arm<'a> {
    pub fn new(model: &'a str, strategy: &'a str) -> Self {
        Self { model, strategy, random: false }
    }

    pub fn with_random_list(self) -> Self {
        Self { random: true, ..self }
    }

    pub fn is(self, model: &str, strategy: &str, list: &str) -> bool {
        (self.model, self.strategy, self.random) == (model, strategy, list == RANDOM)
    }

    /// The main metric, at the settings that the study chose.
    pub fn scores(self, results: &Results) -> Result<Scores> {
        let rows = results.scores.iter().filter(|row| {
            self.is(&row.model, &row.strategy, &row.list) && row.metric == results.description.main_metric
        });
        self.collect(rows.map(|row| (row.repeat, row.value)))
    }

    /// The main metric at each lambda.
    pub fn path(self, results: &Results, lambdas: &[f64]) -> Result<Vec<Scores>> {
        let at = |lambda: &f64| {
            let rows = results.path.iter().filter(|row| self.is(&row.model, &row.strategy, &row.list));
            self.collect(rows.filter(|row| row.lambda == *lambda).map(|row| (row.repeat, row.value)))
        };
        lambdas.iter().map(at).collect()
    }

    fn collect(self, folds: impl Iterator<Item = (usize, Option<f64>)>) -> Result<Scores> {
        let mut repeats = BTreeMap::<usize, Vec<f64>>::new();
        for (repeat, value) in folds.filter_map(|(repeat, value)| Some((repeat, value?))) {
            repeats.entry(repeat).or_default().push(value);
        }
        ensure!(!repeats.is_empty(), "the study has no scores for {self:?}");
        Scores::new(repeats.into_values().collect())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Scores {
    folds: Vec<Vec<f64>>,
    repeats: Vec<f64>,
    mean: f64,
}

impl Scores {
    /// From the scores of each repeat's folds.
    pub fn new(folds: Vec<Vec<f64>>) -> Result<Self> {
        let repeats = folds.iter().map(|scores| mean(scores)).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { mean: mean(&repeats)?, folds, repeats })
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard error over repeats, if there are several.
    pub fn se(&self) -> Option<f64> {
        standard_error(&self.repeats).ok()
    }

    pub fn repeats(&self) -> usize {
        self.repeats.len()
    }

    /// The first repeats alone, which have the same folds as a shorter study.
    pub fn first(&self, repeats: usize) -> Result<Self> {
        Self::new(self.folds.iter().take(repeats).cloned().collect())
    }

    pub fn signed_rank_p(&self, other: &Self) -> Result<f64> {
        Ok(signed_rank(&differences(&self.repeats, &other.repeats)?, RankMethod::Auto)?.p)
    }

    pub fn rank_sum_p(&self, other: &Self) -> Result<f64> {
        Ok(rank_sum(&self.repeats, &other.repeats, RankMethod::Auto)?.p)
    }

    /// The p-value of a test that, unlike the paper's, allows for every repeat having the same patients.
    pub fn corrected_p(&self, other: &Self) -> Result<f64> {
        Ok(corrected_resampled_t(&differences(&self.folds.concat(), &other.folds.concat())?, TEST_TO_TRAIN)?
            .p)
    }
}

/// The mean, or NaN of nothing.
pub fn average(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(&values.into_iter().collect::<Vec<_>>()).unwrap_or(f64::NAN)
}

fn differences(first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
    ensure!(first.len() == second.len(), "two arms were not scored on the same folds");
    Ok(first.iter().zip(second).map(|(a, b)| a - b).collect())
}

/// One of the paper's tests.
pub type Test = fn(&Scores, &Scores) -> Result<f64>;

/// Why a test cannot reach `level` with this many repeats, whatever the scores; `None` if it can.
pub fn too_few_repeats(test: Test, level: f64, repeats: usize) -> Result<Option<String>> {
    let ladder = |start: usize, step: usize, count: usize| {
        Scores::new((0..count).map(|rung| vec![(start + step * rung) as f64]).collect())
    };
    let mut needed = 1;
    while test(&ladder(needed, 2, needed)?, &ladder(0, 1, needed)?)? >= level {
        needed += 1;
    }
    Ok((repeats < needed)
        .then(|| format!("The test needs {needed} repeats to reach p < {level}; use --full.")))
}

/// The paper's stars.
pub fn mark(p: f64) -> &'static str {
    match p {
        ..0.01 => "**",
        ..0.05 => "*",
        _ => "",
    }
}

#[cfg(test)]
impl Scores {
    /// Made-up scores whose repeats lie within 0.001 of `centre`.
    pub fn around(centre: f64, repeats: usize) -> Self {
        let repeat = |index: usize| centre + 0.002 * ((index as f64 + 0.5) / repeats as f64 - 0.5);
        Self::new((0..repeats).map(|index| vec![repeat(index) - 0.05, repeat(index) + 0.05]).collect())
            .unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_is_the_repeat_and_undefined_folds_are_left_out() -> Result<()> {
        let folds = [(1, Some(0.5)), (2, Some(0.8)), (1, Some(0.7)), (2, None)];
        let scores = Arm::new("mlp", BASELINE).collect(folds.into_iter())?;
        assert!((scores.mean() - 0.7).abs() < 1e-12);
        assert!((scores.se().unwrap() - 0.1).abs() < 1e-12);
        assert_eq!(scores.first(1)?.se(), None);
        assert!(Arm::new("mlp", BASELINE).collect([(1, None)].into_iter()).is_err());
        Ok(())
    }

    #[test]
    fn each_test_needs_its_own_number_of_repeats() -> Result<()> {
        // The least p is 2 / 2^n for the signed-rank test, and 2 / (2n choose n) for the rank-sum test.
        let cases: [(Test, f64, usize); 4] = [
            (Scores::signed_rank_p, 0.05, 6),
            (Scores::signed_rank_p, 0.01, 8),
            (Scores::rank_sum_p, 0.05, 4),
            (Scores::rank_sum_p, 0.01, 5),
        ];
        for (test, level, needed) in cases {
            assert_eq!(too_few_repeats(test, level, needed)?, None);
            assert!(too_few_repeats(test, level, needed - 1)?.unwrap().contains(&needed.to_string()));
        }
        Ok(())
    }

    #[test]
    fn repeats_make_the_papers_test_significant_but_not_the_corrected_one() -> Result<()> {
        let gains = |repeat: usize| vec![0.65 + 1e-4 * repeat as f64, 0.56, 0.64, 0.57, 0.6];
        let (guided, plain) =
            (Scores::new((0..30).map(gains).collect())?, Scores::new(vec![vec![0.6; 5]; 30])?);
        assert_eq!(mark(guided.signed_rank_p(&plain)?), "**");
        assert_eq!(mark(guided.corrected_p(&plain)?), "");
        assert!(guided.signed_rank_p(&plain.first(3)?).is_err());
        Ok(())
    }
}
