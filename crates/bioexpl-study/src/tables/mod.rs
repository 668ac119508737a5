//! From finished units to the result tables.

mod comparisons;
mod control;
mod entry;
mod notes;
mod omics;

use std::collections::BTreeSet;

use bioexpl_attribution::rank;
use bioexpl_data::{Outcome, Split, Transform};
use bioexpl_report::{
    Description, HazardRatioRow, ImportanceRow, PathRow, PredictionRow, Results, ScoreRow, SummaryRow,
};

use self::entry::Entry;
use crate::arm::{Guide, name};
use crate::error::Result;
use crate::fit::Clinical;
use crate::score::{HazardRatio, class_names, main_metric, observed, standardised};
use crate::unit::Finished;
use crate::{Forecast, Study, StudyError};

/// `finished` is in the order of [`Study::units`].
pub(crate) fn assemble(study: &Study<'_>, mut finished: Vec<Finished>) -> Result<Results> {
    let draws = finished.split_off(study.splits.len());
    let entries = Entry::all(study, finished)?;
    let outcome = study.cohort.outcome();
    let (random_lists, against_random) = control::random_lists(study, &entries[study.primary], draws)?;
    let mut comparisons = comparisons::compare(study, &entries)?;
    if let Some(row) = against_random {
        comparisons.insert(usize::from(comparisons.first().is_some_and(|first| first.primary)), row);
    }
    let settings = toml::Value::try_from(&study.settings).map_err(StudyError::encoding)?;
    let mut results = Results {
        description: describe(study, &entries[study.primary]),
        settings: [("settings".to_owned(), settings)].into_iter().collect(),
        samples: study.cohort.samples().to_vec(),
        observed: observed(outcome),
        summary: Vec::new(),
        scores: Vec::new(),
        path: Vec::new(),
        detail_columns: Forecast::detail_columns(class_names(outcome), &study.settings.times),
        predictions: Vec::new(),
        importance: Vec::new(),
        comparisons,
        random_lists,
        hazard_ratios: hazard_ratios(study, &entries)?,
        notes: [notes::notes(study, &entries), omics::notes(study, &entries)].concat(),
        omics: omics::tables(study, &entries)?,
    };
    for entry in &entries {
        add_scores(&mut results, study, entry);
        add_predictions(&mut results, study, entry);
        add_importance(&mut results, study, entry);
    }
    Ok(results)
}

fn describe(study: &Study<'_>, primary: &Entry) -> Description {
    let (cohort, fitting) = (study.cohort, &study.settings.fitting);
    let transform = |block: &bioexpl_data::Block| {
        let detected = || Transform::detect(block.values(), &study.splits[0].train);
        let used: BTreeSet<Transform> =
            fitting.transform_of(block).map_or_else(detected, |chosen| vec![chosen]).into_iter().collect();
        (
            block.name().to_owned(),
            used.into_iter().map(Transform::description).collect::<Vec<_>>().join(", or "),
        )
    };
    Description {
        version: env!("CARGO_PKG_VERSION").into(),
        main_metric: main_metric(cohort.outcome()).into(),
        features: cohort.features().count(),
        lists: study.lists.iter().map(|(name, columns)| (name.clone(), columns.len())).collect(),
        transforms: cohort.blocks().iter().map(transform).collect(),
        covariates: cohort.covariates().iter().map(|covariate| covariate.name.clone()).collect(),
        folds: study.folds(),
        repeats: study.settings.repeats,
        validation: name(fitting.validation),
        seed: fitting.seed,
        time_unit: cohort.time_unit().map(|unit| unit.name().into()),
        positive: fitting.positive.clone(),
        primary: primary.names(),
    }
}

fn add_scores(results: &mut Results, study: &Study<'_>, entry: &Entry) {
    for (metric, sampled) in &entry.metrics {
        for (split, &value) in sampled.folds.iter().enumerate() {
            let ((model, strategy, list), (repeat, fold)) = (entry.names(), study.place(split));
            results.scores.push(ScoreRow {
                model,
                strategy,
                repeat,
                fold,
                metric: metric.clone(),
                value,
                list,
            });
        }
        let Some(estimate) = study.estimate(sampled) else { continue };
        let (lowest, highest) = match metric.as_str() {
            "mse" | "log_loss" => (0.0, f64::INFINITY),
            "r_squared" => (f64::NEG_INFINITY, 1.0),
            _ => (0.0, 1.0),
        };
        let [low, high] = [estimate.low, estimate.high].map(|end| end.map(|end| end.clamp(lowest, highest)));
        let ((model, strategy, list), mean, folds) = (entry.names(), estimate.mean, estimate.folds);
        results.summary.push(SummaryRow {
            model,
            strategy,
            metric: metric.clone(),
            mean,
            low,
            high,
            list,
            folds,
        });
    }
    for (split, tested) in entry.folds.iter().enumerate() {
        for &(lambda, value) in &tested.path {
            let ((model, strategy, list), (repeat, fold)) = (entry.names(), study.place(split));
            let metric = results.description.main_metric.clone();
            results.path.push(PathRow { model, strategy, lambda, repeat, fold, metric, value, list });
        }
    }
}

fn add_predictions(results: &mut Results, study: &Study<'_>, entry: &Entry) {
    for (split, tested) in entry.folds.iter().enumerate() {
        for (index, &row) in study.splits[split].test.iter().enumerate() {
            let ((model, strategy, list), (repeat, fold)) = (entry.names(), study.place(split));
            let sample = study.cohort.samples()[row].clone();
            let prediction = tested.forecast.prediction(index, class_names(study.cohort.outcome()));
            let details = tested.forecast.details_of(index);
            results.predictions.push(PredictionRow {
                model,
                strategy,
                repeat,
                fold,
                sample,
                prediction,
                list,
                details,
            });
        }
    }
}

fn add_importance(results: &mut Results, study: &Study<'_>, entry: &Entry) {
    // An arm with random lists has another in each repeat, so it is marked by the list that they imitate.
    let list = if let Some(Guide::Curated(list)) = entry.arm.map(|arm| arm.guide) { list } else { 0 };
    let curated = study.genes.measured_by(study.lists.get(list).map_or(&[], |(_, columns)| columns));
    // Among three classes or more, each sample is explained for its own, so the signs are of different things.
    let has_direction = class_names(study.cohort.outcome()).len() <= 2;
    for ranked in rank(entry.folds.iter().filter_map(|tested| tested.importance.as_ref())) {
        let (model, strategy, list) = entry.names();
        results.importance.push(ImportanceRow {
            model,
            strategy,
            gene: study.genes.genes()[ranked.gene].clone(),
            importance: to_places(ranked.importance),
            curated: curated[ranked.gene],
            direction: if has_direction { to_places(ranked.direction) } else { 0.0 },
            stability: to_places(ranked.stability),
            list,
        });
    }
}

/// Attributions are sums in single precision, and further digits would only lengthen the largest table.
fn to_places(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

/// Of the first repeat's out-of-fold scores, standardised within each fold since each has a model of its own.
fn hazard_ratios(study: &Study<'_>, entries: &[Entry]) -> Result<Vec<HazardRatioRow>> {
    let rows: Vec<usize> =
        study.splits[..study.folds()].iter().flat_map(|split| &split.test).copied().collect();
    let Outcome::Survival(survival) = study.cohort.outcome().select(&rows) else { return Ok(Vec::new()) };
    let covariates = match study.cohort.covariates() {
        [] => None,
        _ => Clinical::inputs(study.cohort, &Split { train: rows, test: Vec::new() }).ok(),
    };
    let mut ratios = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.with_clinical) {
        let score: Vec<f64> = entry.folds[..study.folds()]
            .iter()
            .flat_map(|tested| standardised(&tested.forecast.values))
            .collect();
        for covariates in [None].into_iter().chain(covariates.as_ref().map(|inputs| Some(inputs.train()))) {
            let Some(HazardRatio { ratio, low, high, p }) = HazardRatio::of(&score, covariates, &survival)
            else {
                continue;
            };
            let ((model, strategy, list), adjusted) = (entry.names(), covariates.is_some());
            ratios.push(HazardRatioRow {
                model,
                strategy,
                adjusted,
                hazard_ratio: ratio,
                low,
                high,
                p,
                list,
            });
        }
    }
    Ok(ratios)
}
