//! Training one model as a study would, on all the samples.

use std::sync::atomic::AtomicBool;

use bioexpl_data::{Block, Cohort, GeneList, Outcome, Seed, Split};

use super::{About, KnownBlock, TrainedModel, UsualScale};
use crate::arm::{check_model, check_strategy, usual_model};
use crate::error::{Result, require};
use crate::fit::{Fold, Readout, check_batches, check_priors};
use crate::score::usual_times;
use crate::{Fitting, Machine, ModelKind, Strategy};

/// Trains on every sample, or on the training rows of a fixed split.
///
/// By default the model is BioGraphAI with pathways or a network, and else Cox-nnet for survival or the MLP. The
/// default strategy is `focus` if there is a list. Training ends with [`Stopped`](crate::StudyError::Stopped) within a
/// step of `stop` being set.
pub fn train(
    cohort: &Cohort,
    list: Option<&GeneList>,
    model: Option<ModelKind>,
    strategy: Option<Strategy>,
    fitting: &Fitting,
    machine: &Machine,
    stop: &AtomicBool,
) -> Result<TrainedModel> {
    require(
        cohort.covariates().is_empty(),
        "--covariates",
        "a saved model uses features only; give them as another --features table",
    )?;
    let model = model.unwrap_or(usual_model(cohort));
    check_priors(cohort, fitting, &[model])?;
    let strategy = strategy.unwrap_or(if list.is_some() { Strategy::Focus } else { Strategy::Baseline });
    let split = Split { train: cohort.modelled_rows(), test: Vec::new() };
    check_batches(cohort, &split.train)?;
    let fitting = fitting.resolved(cohort, split.train.len())?;
    let list =
        list.map(|list| list.columns(cohort).map(|columns| (list.name.clone(), columns))).transpose()?;
    let engine = machine.engine()?;
    machine.pool()?.install(|| {
        let fold = Fold::new(cohort, &split, &fitting, &[model], Seed(fitting.seed), engine, stop)?;
        TrainedModel::fit(cohort, &fold, model, strategy, list.as_ref())
    })
}

impl TrainedModel {
    pub(crate) fn fit(
        cohort: &Cohort,
        fold: &Fold<'_>,
        model: ModelKind,
        strategy: Strategy,
        list: Option<&(String, Vec<usize>)>,
    ) -> Result<Self> {
        check_model(model, cohort.outcome())?;
        check_strategy(strategy, &[model], list.is_some())?;
        let list = list.filter(|_| strategy != Strategy::Baseline);
        let ensemble = fold.fit(model, strategy, list.map_or(&[], |(_, columns)| columns), &[])?.ensemble;
        let known = |(block, scaler): (&Block, _)| KnownBlock {
            name: block.name().to_owned(),
            features: block.features().to_vec(),
            scale: UsualScale::of(block, &fold.rows, scaler),
        };
        let readout = Readout::fit(fold, ensemble.scores.held_out.view())?;
        let about = About {
            model,
            strategy,
            list: list.map(|(name, _)| name.clone()),
            blocks: cohort.blocks().iter().zip(&fold.preprocessor.scalers).map(known).collect(),
            missing_is_zero: cohort.missing_is_zero(),
            preprocessor: fold.preprocessor.clone(),
            combat: fold.combat.clone(),
            readout,
            time_unit: cohort.time_unit(),
            endpoint: cohort.endpoint().map(str::to_owned),
            times: Vec::new(),
        };
        let mut trained = Self { about, committee: ensemble.on_features(fold)?, graphs: ensemble.graphs };
        if let (Outcome::Survival(survival), Some(last)) = (&fold.outcome, trained.last_follow_up()) {
            trained.about.times =
                usual_times(survival, cohort.time_unit()).into_iter().filter(|&time| time <= last).collect();
        }
        Ok(trained)
    }
}
