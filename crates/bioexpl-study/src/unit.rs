//! The units of a study's work. Each depends on the settings alone, so they run in any order and on any machine.

use bioexpl_attribution::{FoldImportance, IntegratedGradients};
use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use crate::arm::{Arm, Guide};
use crate::error::Result;
use crate::fit::{Candidate, Clinical, Ensemble, Fold, Readout, Scores};
use crate::omics_tested::OmicsTested;
use crate::score::main_score;
use crate::{Forecast, ModelKind, Study};

/// Random lists run in groups of this many, which share the fold's preparation.
const DRAWS_PER_UNIT: usize = 13;
/// Genes are ranked for this many lists, since each ranking is as long as the genome.
const RANKED_LISTS: usize = 10;
/// Trained networks are nearly linear, and the study reports the gap that this leaves.
const PATH_STEPS: usize = 12;
/// BioGraphAI's activations are smooth, so fewer do.
const SMOOTH_PATH_STEPS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    /// Every arm on one split.
    Arms { split: usize },
    /// The primary arm with some random lists, on a split of the first repeat.
    Draws { split: usize, group: usize },
}

/// What one model did on one split's test rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tested {
    pub forecast: Forecast,
    /// Each candidate's setting and main metric.
    pub path: Vec<(f64, Option<f64>)>,
    pub importance: Option<FoldImportance>,
    /// The summed completeness gaps, over the summed sizes of the explained scores.
    pub gap: f64,
    /// For BioGraphAI.
    pub omics: Option<OmicsTested>,
}

/// A unit's models, in order: the arms, then with covariates the clinical model and each arm with it; or the draws.
pub(crate) type Finished = Vec<Tested>;

impl Unit {
    pub fn split(self) -> usize {
        match self {
            Self::Arms { split } | Self::Draws { split, .. } => split,
        }
    }
}

impl Study<'_> {
    /// The arms of every split, and then the random lists.
    pub(crate) fn units(&self) -> Vec<Unit> {
        let groups = self.settings.random_lists.div_ceil(DRAWS_PER_UNIT);
        let draws =
            (0..self.folds()).flat_map(|split| (0..groups).map(move |group| Unit::Draws { split, group }));
        (0..self.splits.len()).map(|split| Unit::Arms { split }).chain(draws).collect()
    }

    /// Each arm of a unit, with its listed columns.
    pub(crate) fn jobs(&self, unit: Unit) -> Vec<(Arm, Vec<usize>)> {
        match unit {
            Unit::Arms { split } => {
                self.arms.iter().map(|&arm| (arm, self.listed(arm.guide, self.place(split).0))).collect()
            }
            Unit::Draws { group, .. } => {
                let draws =
                    (1..=self.settings.random_lists).skip(group * DRAWS_PER_UNIT).take(DRAWS_PER_UNIT);
                draws.map(|draw| (self.arms[self.primary], self.random_list("control", draw))).collect()
            }
        }
    }

    /// Joins what [`Self::test_arm`] gave for each of a unit's jobs.
    pub(crate) fn finish_unit(
        &self,
        unit: Unit,
        fold: &Fold<'_>,
        arms: Vec<(Tested, Scores)>,
    ) -> Result<Finished> {
        let (mut finished, scores): (Finished, Vec<Scores>) = arms.into_iter().unzip();
        if matches!(unit, Unit::Arms { .. }) && !self.cohort.covariates().is_empty() {
            let clinical = Clinical::fit(fold, self.cohort, &self.splits[unit.split()]);
            let clinical = clinical.map_err(|error| error.at("the clinical model".into()))?;
            finished.push(self.test(fold, &clinical.scores)?.1);
            for scores in &scores {
                finished.push(self.test(fold, &clinical.combine(fold, scores)?)?.1);
            }
        }
        Ok(finished)
    }

    fn test(&self, fold: &Fold<'_>, scores: &Scores) -> Result<(Readout, Tested)> {
        let readout = Readout::fit(fold, scores.held_out.view())?;
        let forecast = readout.forecast(scores.test.view(), &self.settings.times);
        Ok((readout, Tested { forecast, path: Vec::new(), importance: None, gap: 0.0, omics: None }))
    }

    /// Fits and tests one arm. Candidates among the `fitted` are not fitted again.
    pub(crate) fn test_arm(
        &self,
        fold: &Fold<'_>,
        split: usize,
        arm: Arm,
        listed: &[usize],
        fitted: &[(Candidate<'_>, Ensemble)],
    ) -> Result<(Tested, Scores)> {
        let tuned = fold.fit(arm.model, arm.strategy, listed, fitted)?;
        let (readout, mut tested) = self.test(fold, &tuned.ensemble.scores)?;
        let outcome = self.cohort.outcome().select(&self.splits[split].test);
        let score = |(setting, outputs): &(f64, Array2<f32>)| {
            Ok((*setting, main_score(&outcome, &readout.forecast(outputs.view(), &[]))?))
        };
        tested.path = tuned.path.iter().map(score).collect::<Result<_>>()?;

        if !matches!(arm.guide, Guide::Curated(RANKED_LISTS..)) {
            let steps = if arm.model == ModelKind::Biographai { SMOOTH_PATH_STEPS } else { PATH_STEPS };
            let method = IntegratedGradients { steps, ..IntegratedGradients::default() };
            let contrast = readout.contrast(&tested.forecast);
            let (attributions, gaps) = tuned.ensemble.attribute(fold, contrast.view(), method)?;
            tested.omics =
                OmicsTested::new(self, split, fold, &tuned.ensemble, contrast.view(), attributions.view())?;
            let explained: f32 =
                (0..gaps.len()).map(|row| (attributions.slice(s![row, ..]).sum() - gaps[row]).abs()).sum();
            tested.gap = f64::from(gaps.abs().sum() / explained.max(f32::MIN_POSITIVE));
            tested.importance =
                Some(FoldImportance::new(&self.genes, attributions.view(), fold.inputs.test()));
        }
        Ok((tested, tuned.ensemble.scores))
    }
}
