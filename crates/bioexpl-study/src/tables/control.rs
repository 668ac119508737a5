//! The curated list beside matched random ones.

use bioexpl_attribution::rank;
use bioexpl_metrics::{mean, quantile, top_size};
use bioexpl_report::{ComparisonRow, RandomListRow, Verdict};

use super::comparisons::{SIGNIFICANT, direction};
use super::entry::Entry;
use crate::Study;
use crate::error::Result;
use crate::score::{main_metric, main_score};
use crate::study::RANDOM;
use crate::unit::{Finished, Tested};

/// `units` are the units of draws, fold after fold.
pub(super) fn random_lists(
    study: &Study<'_>,
    primary: &Entry,
    units: Vec<Finished>,
) -> Result<(Vec<RandomListRow>, Option<ComparisonRow>)> {
    let (draws, outcome) = (study.settings.random_lists, study.cohort.outcome());
    if draws == 0 {
        return Ok((Vec::new(), None));
    }
    let tested: Vec<Tested> = units.into_iter().flatten().collect();
    let (model, strategy, list) = primary.names();
    let metric = main_metric(outcome).to_owned();
    let mut rows = Vec::new();
    for draw in 0..=draws {
        let (listed, folds): (_, Vec<&Tested>) = match draw {
            0 => (study.lists[0].1.clone(), primary.folds[..study.folds()].iter().collect()),
            _ => (study.random_list("control", draw), tested.iter().skip(draw - 1).step_by(draws).collect()),
        };
        let mut scores = Vec::new();
        for (tested, split) in folds.iter().zip(&study.splits) {
            scores.extend(main_score(&outcome.select(&split.test), &tested.forecast)?);
        }
        // Whether a score is defined depends on the fold alone, so this holds for all draws or none.
        let Ok(value) = mean(&scores) else { return Ok((Vec::new(), None)) };
        let on_list = study.genes.measured_by(&listed);
        let ranking = rank(folds.iter().filter_map(|tested| tested.importance.as_ref()));
        let top = ranking.iter().take(top_size(ranking.len()));
        let listed_in_top = top.filter(|ranked| ranked.importance > 0.0 && on_list[ranked.gene]).count();
        let (model, strategy, metric) = (model.clone(), strategy.clone(), metric.clone());
        rows.push(RandomListRow { model, strategy, draw, metric, value, listed_in_top });
    }

    let differences: Vec<f64> = rows[1..].iter().map(|random| rows[0].value - random.value).collect();
    let as_good = differences.iter().filter(|&&difference| difference * direction(outcome) <= 0.0).count();
    let p = (1 + as_good) as f64 / (1 + draws) as f64;
    let comparison = ComparisonRow {
        model,
        strategy,
        against: RANDOM.into(),
        metric,
        difference: mean(&differences)?,
        low: Some(quantile(&differences, 0.025)?),
        high: Some(quantile(&differences, 0.975)?),
        p: Some(p),
        p_adjusted: Some(p),
        primary: false,
        verdict: if p <= SIGNIFICANT { Verdict::Helped } else { Verdict::Unclear },
        list,
    };
    Ok((rows, Some(comparison)))
}
