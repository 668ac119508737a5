//! A study's design: its arms, folds and controls.

use std::sync::atomic::AtomicBool;

use bioexpl_attribution::GeneMap;
use bioexpl_data::{Cohort, GeneList, ListMatcher, Outcome, Preprocessor, Seed, Split, stratified_folds};
use bioexpl_nn::Engine;
use bioexpl_report::Results;

use crate::arm::{Arm, Guide, check_model, check_strategy, usual_model};
use crate::error::{Result, require};
use crate::fit::{Fold, check_batches, check_covariates, check_priors};
use crate::score::usual_times;
use crate::settings::ascending;
use crate::{Machine, ModelKind, Progress, Settings, Strategy, TrainedModel, tables};

const MOST_LISTS: usize = 500;
const MOST_REPEATS: usize = 1000;
const MOST_RANDOM_LISTS: usize = 9999;
/// The name under which `--with-random-list` reports its arms.
pub(crate) const RANDOM: &str = "random";

/// Models and strategies, to be compared on the same folds of one cohort.
pub struct Study<'a> {
    pub(crate) cohort: &'a Cohort,
    /// With every default filled in.
    pub(crate) settings: Settings,
    /// Each list's name and columns.
    pub(crate) lists: Vec<(String, Vec<usize>)>,
    pub(crate) arms: Vec<Arm>,
    /// The index of the arm that the study is about.
    pub(crate) primary: usize,
    /// Repeat after repeat.
    pub(crate) splits: Vec<Split>,
    pub(crate) genes: GeneMap,
    matcher: Option<ListMatcher>,
}

impl<'a> Study<'a> {
    /// Checks the settings against the cohort and draws the folds. Nothing is fitted yet.
    pub fn new(cohort: &'a Cohort, lists: &[GeneList], settings: &Settings) -> Result<Self> {
        let within = |flag, value: usize, from: usize, to: usize| {
            require(
                (from..=to).contains(&value),
                flag,
                format!("there are {value}; the limits are {from} and {to}"),
            )
        };
        within("--genes", lists.len(), 0, MOST_LISTS)?;
        within("--repeats", settings.repeats, 1, MOST_REPEATS)?;
        within("--random-lists", settings.random_lists, 0, MOST_RANDOM_LISTS)?;
        let clash = settings.with_random_list && lists.iter().any(|list| list.name == RANDOM);
        require(
            !clash,
            "--genes",
            "--with-random-list takes the name \"random\"; give your list as NAME=FILE",
        )?;

        let mut settings = settings.clone();
        let splits = outer_splits(cohort, &mut settings)?;
        settings.fitting = settings.fitting.resolved(cohort, splits[0].train.len())?;
        let rows = cohort.modelled_rows();
        check_batches(cohort, &rows)?;
        check_covariates(cohort)?;
        settings.times = resolve_times(cohort, &settings.times)?;
        let arms = arms(cohort, lists.len(), &mut settings)?;
        let of_first = |arm: &Arm| arm.model == settings.models[0] && arm.guide == Guide::Curated(0);
        let primary = arms.iter().rposition(of_first).unwrap_or(0);
        if arms[primary].guide == Guide::None {
            settings.random_lists = 0;
        }

        let needs_matcher = settings.random_lists > 0 || arms.iter().any(|arm| arm.guide == Guide::Random);
        let matcher = needs_matcher.then(|| {
            // A random list must be the same in every fold, so it is matched on all rows. No outcome is involved.
            Preprocessor::fit(cohort.blocks(), &rows, |block| settings.fitting.transform_of(block))
        });
        let lists =
            lists.iter().map(|list| Ok((list.name.clone(), list.columns(cohort)?))).collect::<Result<_>>()?;
        let matcher = matcher.transpose()?.map(|preprocessor| ListMatcher::new(&preprocessor));
        Ok(Self {
            cohort,
            settings,
            lists,
            arms,
            primary,
            splits,
            genes: GeneMap::new(cohort.features()),
            matcher,
        })
    }

    /// Runs the study in memory. `watch` hears of progress, and stops the run by returning false.
    pub fn run(&self, machine: &Machine, watch: &(dyn Fn(Progress) -> bool + Sync)) -> Result<Results> {
        let finished = self.run_units(&self.units(), machine, watch, |_, _| Ok(()))?;
        machine.pool()?.install(|| tables::assemble(self, finished))
    }

    /// The training and test rows of each fold, repeat after repeat.
    pub fn splits(&self) -> &[Split] {
        &self.splits
    }

    /// The model that the study tests on one of its [`splits`](Self::splits), guided by the first list.
    pub fn fold_model(
        &self,
        split: usize,
        model: ModelKind,
        strategy: Strategy,
        machine: &Machine,
    ) -> Result<TrainedModel> {
        require(split < self.splits.len(), "the split", format!("the study has {}", self.splits.len()))?;
        let engine = machine.engine()?;
        machine.pool()?.install(|| {
            let never = AtomicBool::new(false);
            let fold = self.fold(split, &[model], engine, &never)?;
            TrainedModel::fit(self.cohort, &fold, model, strategy, self.lists.first())
        })
    }

    pub(crate) fn fold<'f>(
        &'f self,
        split: usize,
        models: &[ModelKind],
        engine: Engine,
        stop: &'f AtomicBool,
    ) -> Result<Fold<'f>> {
        let (repeat, fold) = self.place(split);
        let seed = self.seed().child("repeat", repeat).child("fold", fold);
        Fold::new(self.cohort, &self.splits[split], &self.settings.fitting, models, seed, engine, stop)
    }

    pub(crate) fn seed(&self) -> Seed {
        Seed(self.settings.fitting.seed)
    }

    /// The number of splits in a repeat.
    pub(crate) fn folds(&self) -> usize {
        self.splits.len() / self.settings.repeats
    }

    /// A split's repeat and fold, counting from 1.
    pub(crate) fn place(&self, split: usize) -> (usize, usize) {
        (split / self.folds() + 1, split % self.folds() + 1)
    }

    /// The columns that guide an arm in a repeat.
    pub(crate) fn listed(&self, guide: Guide, repeat: usize) -> Vec<usize> {
        match guide {
            Guide::None => Vec::new(),
            Guide::Curated(list) => self.lists[list].1.clone(),
            Guide::Random => self.random_list("arm", repeat),
        }
    }

    /// Columns that resemble the first list.
    pub(crate) fn random_list(&self, purpose: &str, draw: usize) -> Vec<usize> {
        let seed = self.seed().child("random list", 0).child(purpose, draw);
        self.matcher.as_ref().map(|matcher| matcher.draw(&self.lists[0].1, seed)).unwrap_or_default()
    }
}

fn outer_splits(cohort: &Cohort, settings: &mut Settings) -> Result<Vec<Split>> {
    if let Some(is_test) = cohort.fixed_test() {
        settings.repeats = 1;
        let split = Split::from_mask(is_test.iter().copied());
        require(
            !split.train.is_empty() && !split.test.is_empty(),
            "--split",
            "it needs both train and test rows",
        )?;
        return Ok(vec![split]);
    }
    let mut splits = Vec::new();
    for repeat in 1..=settings.repeats {
        let seed = Seed(settings.fitting.seed).child("folds", repeat);
        splits.extend(stratified_folds(cohort.outcome(), cohort.groups(), settings.fitting.folds, seed)?);
    }
    Ok(splits)
}

fn resolve_times(cohort: &Cohort, chosen: &[f64]) -> Result<Vec<f64>> {
    let Outcome::Survival(survival) = cohort.outcome() else {
        return require(chosen.is_empty(), "--times", "it needs a survival outcome").map(|()| Vec::new());
    };
    let last = survival.times().iter().copied().fold(0.0, f64::max);
    for &time in chosen {
        require(
            time > 0.0 && time < last,
            "--times",
            format!("{time} is outside the follow-up, which ends at {last}"),
        )?;
    }
    Ok(if chosen.is_empty() { usual_times(survival, cohort.time_unit()) } else { ascending(chosen) })
}

fn distinct<T: PartialEq + Copy>(chosen: &[T], default: &[T]) -> Vec<T> {
    let all = if chosen.is_empty() { default } else { chosen };
    all.iter()
        .enumerate()
        .filter(|(index, item)| !all[..*index].contains(item))
        .map(|(_, item)| *item)
        .collect()
}

fn arms(cohort: &Cohort, lists: usize, settings: &mut Settings) -> Result<Vec<Arm>> {
    settings.models = distinct(&settings.models, &[usual_model(cohort), ModelKind::Ridge]);
    check_priors(cohort, &settings.fitting, &settings.models)?;
    let mut usual = vec![Strategy::Baseline, Strategy::Bioexpl, Strategy::Focus];
    usual.retain(|&strategy| check_strategy(strategy, &settings.models, lists > 0).is_ok());
    settings.strategies = distinct(&settings.strategies, &usual);
    settings
        .strategies
        .iter()
        .try_for_each(|&strategy| check_strategy(strategy, &settings.models, lists > 0))?;

    let guides = (0..lists).map(Guide::Curated).chain(settings.with_random_list.then_some(Guide::Random));
    let mut arms = Vec::new();
    for &model in &settings.models {
        check_model(model, cohort.outcome())?;
        let before = arms.len();
        for &strategy in settings.strategies.iter().filter(|strategy| strategy.suits(model)) {
            match strategy {
                Strategy::Baseline => arms.push(Arm::baseline(model)),
                _ => arms.extend(guides.clone().map(|guide| Arm { model, strategy, guide })),
            }
        }
        if arms.len() == before {
            arms.push(Arm::baseline(model));
        }
    }
    Ok(arms)
}
