//! One model's results over all folds.

use rayon::prelude::*;

use crate::arm::{Arm, Guide};
use crate::error::Result;
use crate::score::{Estimate, Sampled, Scorecard, resamples};
use crate::study::RANDOM;
use crate::unit::{Finished, Tested};
use crate::{Strategy, Study};

pub(super) const CLINICAL: &str = "clinical";

pub(super) struct Entry {
    /// `None` for the clinical model alone.
    pub arm: Option<Arm>,
    pub with_clinical: bool,
    /// Model, strategy and list.
    names: (String, String, String),
    pub folds: Vec<Tested>,
    /// The main metric first.
    pub metrics: Vec<(String, Sampled)>,
}

impl Entry {
    /// The arms, then with covariates the clinical model and each arm with it.
    pub fn all(study: &Study<'_>, finished: Vec<Finished>) -> Result<Vec<Self>> {
        let mut kinds: Vec<(Option<Arm>, bool)> = study.arms.iter().map(|&arm| (Some(arm), false)).collect();
        if !study.cohort.covariates().is_empty() {
            kinds.extend(
                [None].into_iter().chain(study.arms.iter().copied().map(Some)).map(|arm| (arm, true)),
            );
        }
        let mut folds: Vec<Vec<Tested>> = vec![Vec::new(); kinds.len()];
        for unit in finished {
            folds.iter_mut().zip(unit).for_each(|(folds, tested)| folds.push(tested));
        }
        let entry = |((arm, with_clinical), folds): (_, Vec<Tested>)| {
            let metrics = metrics(study, &folds)?;
            Ok(Self { arm, with_clinical, names: names(study, arm, with_clinical), folds, metrics })
        };
        kinds.into_par_iter().zip(folds).map(entry).collect()
    }

    pub fn names(&self) -> (String, String, String) {
        self.names.clone()
    }

    pub fn main(&self) -> &Sampled {
        &self.metrics[0].1
    }
}

fn names(study: &Study<'_>, arm: Option<Arm>, with_clinical: bool) -> (String, String, String) {
    let Some(Arm { model, strategy, guide }) = arm else {
        return (CLINICAL.into(), Strategy::Baseline.to_string(), String::new());
    };
    let list = match guide {
        Guide::None => "",
        Guide::Curated(list) => &study.lists[list].0,
        Guide::Random => RANDOM,
    };
    let model = if with_clinical { format!("{model}+{CLINICAL}") } else { model.to_string() };
    (model, strategy.to_string(), list.into())
}

fn metrics(study: &Study<'_>, folds: &[Tested]) -> Result<Vec<(String, Sampled)>> {
    let (cohort, settings) = (study.cohort, &study.settings);
    let scorecard = Scorecard { times: &settings.times, positive: settings.fitting.positive.as_deref() };
    let (mut on_folds, mut on_resamples) = (Vec::new(), Vec::new());
    for (split, tested) in study.splits.iter().zip(folds) {
        let (training, outcome) =
            (cohort.outcome().select(&split.train), cohort.outcome().select(&split.test));
        on_folds.push(scorecard.score(&outcome, &tested.forecast, &training)?);
        if cohort.fixed_test().is_some() {
            let groups = cohort.groups().map(|groups| split.test.iter().map(|&row| &groups[row]).collect());
            let score = |rows: Vec<usize>| {
                scorecard.score(&outcome.select(&rows), &tested.forecast.select(&rows), &training)
            };
            on_resamples =
                resamples(split.test.len(), groups, study.seed()).map(score).collect::<Result<_>>()?;
        }
    }
    let metric = |(index, (name, _)): (usize, &(String, _))| {
        let [folds, resamples] =
            [&on_folds, &on_resamples].map(|sets| sets.iter().map(|values| values[index].1).collect());
        (name.clone(), Sampled { folds, resamples })
    };
    Ok(on_folds[0].iter().enumerate().map(metric).collect())
}

impl Study<'_> {
    pub(super) fn estimate(&self, sampled: &Sampled) -> Option<Estimate> {
        sampled.estimate(1.0 / (self.folds().max(2) - 1) as f64)
    }
}
