//! Scheduling: units run in waves, whose folds are in memory together.
//!
//! On the CPU a wave is one unit, and waves run side by side. On a device it is as many units as memory holds, so
//! that their networks can train in stacks.

use bioexpl_linear::Inputs;
use bioexpl_nn::{Descent, Engine};
use rayon::prelude::*;

use crate::arm::Arm;
use crate::error::Result;
use crate::fit::{Candidate, Ensemble, Fold, fit_together, weights_per_input};
use crate::parallel::{Meter, in_order, map_bounded};
use crate::unit::{Finished, Unit};
use crate::{Machine, ModelKind, Progress, Study, StudyError};

/// The bytes of host memory that the folds and candidates under way may take. One fold and one arm always run.
const MEMORY: usize = 3 << 30;
/// About how many numbers BioGraphAI holds for each feature while it trains.
const BIOGRAPHAI_VALUES: usize = 4000;
/// On their way to a device, weights are on the host this many times over.
const WEIGHT_COPIES: usize = 3;

/// An arm on one of a wave's folds, with its listed columns.
type Job = (usize, Arm, Vec<usize>);

impl Study<'_> {
    /// Runs `units`, and hands each to `keep` as it finishes.
    pub(crate) fn run_units(
        &self,
        units: &[Unit],
        machine: &Machine,
        watch: &(dyn Fn(Progress) -> bool + Sync),
        keep: impl Fn(Unit, &Finished) -> Result<()> + Sync,
    ) -> Result<Vec<Finished>> {
        let engine = machine.engine()?;
        let arms = |&unit: &Unit| self.jobs(unit).into_iter().map(|(arm, _)| arm);
        let meter =
            Meter::new(units.iter().flat_map(arms).map(|arm| arm.cost(&self.settings.fitting)).sum(), watch);
        meter.advance(0)?;
        let unit_bytes = |unit: &Unit| {
            arms(unit).map(|arm| self.stacked_bytes(arm)).fold(self.fold_bytes(), usize::saturating_add)
        };
        let (waves, at_once) = match engine {
            Engine::Fused => (units.chunks(1).collect(), MEMORY / self.fold_bytes().max(1)),
            Engine::Tensors(_) => (within_memory(units, unit_bytes), 1),
        };
        let run = |wave: &&[Unit]| self.run_wave(wave, engine, &meter, &keep);
        let pool = machine.pool()?;
        Ok(meter.during(|| map_bounded(&pool, &waves, at_once, run))?.into_iter().flatten().collect())
    }

    fn fold_bytes(&self) -> usize {
        // The standardised rows, a basis of genes and the trainer's copies.
        let mut per_feature = 3 * self.cohort.samples().len();
        if self.settings.models.contains(&ModelKind::Biographai) {
            // Masked copies too, and each network's weights, moments and batches.
            per_feature = 2 * per_feature + BIOGRAPHAI_VALUES;
        }
        size_of::<f32>() * per_feature * self.cohort.features().count()
    }

    /// The bases and networks of an arm's candidates, if they go into stacks.
    fn stacked_bytes(&self, arm: Arm) -> usize {
        let (rows, features) = (self.cohort.samples().len(), self.cohort.features().count());
        let fitting = &self.settings.fitting;
        let on_genes = fitting.network.optimiser == Some(Descent::Adam) || rows > Inputs::MOST_ROTATED_ROWS;
        let inputs = if on_genes { features } else { features.min(rows) };
        let per_input = weights_per_input(arm.model, features, fitting).saturating_mul(WEIGHT_COPIES);
        let candidates = if arm.model.is_dense() { arm.candidates(fitting) } else { 0 };
        per_input.saturating_add(rows).saturating_mul(size_of::<f32>() * inputs * candidates)
    }

    fn run_wave(
        &self,
        units: &[Unit],
        engine: Engine,
        meter: &Meter<'_>,
        keep: &(impl Fn(Unit, &Finished) -> Result<()> + Sync),
    ) -> Result<Vec<Finished>> {
        let of_unit =
            |(at, &unit): (usize, &Unit)| self.jobs(unit).into_iter().map(move |job| (at, job.0, job.1));
        let jobs: Vec<Job> = units.iter().enumerate().flat_map(of_unit).collect();
        let folds = in_order(units.par_iter().enumerate().map(|(at, &unit)| {
            let models = Vec::from_iter(jobs.iter().filter(|job| job.0 == at).map(|job| job.1.model));
            self.fold(unit.split(), &models, engine, &meter.stopped).map_err(|error| self.locate(error, unit))
        }))?;

        let stacked = |model: ModelKind| engine != Engine::Fused && model.is_dense();
        let (mut fitted, mut arms) = (vec![Vec::new(); units.len()], vec![Vec::new(); units.len()]);
        for jobs in
            within_memory(&jobs, |job| if stacked(job.1.model) { self.stacked_bytes(job.1) } else { 0 })
        {
            // Ahead of the arms come the candidates that they share, and all that can be stacked.
            fit_ahead(&folds, jobs, |own| own.is_unguided() || stacked(own.model), &mut fitted);
            let tested = in_order(jobs.par_iter().map(|&(at, arm, ref listed)| {
                let tested = self.test_arm(&folds[at], units[at].split(), arm, listed, &fitted[at]);
                let tested = tested.map_err(|error| self.locate(error.at(arm.to_string()), units[at]))?;
                meter.advance(arm.cost(&self.settings.fitting))?;
                Ok(tested)
            }))?;
            jobs.iter().zip(tested).for_each(|(job, tested)| arms[job.0].push(tested));
            fitted.iter_mut().for_each(|own| own.retain(|(candidate, _)| candidate.is_unguided()));
        }

        in_order((units, folds, arms).into_par_iter().map(|(&unit, fold, arms)| {
            let finished = self.finish_unit(unit, &fold, arms).map_err(|error| self.locate(error, unit))?;
            keep(unit, &finished)?;
            Ok(finished)
        }))
    }

    fn locate(&self, error: StudyError, unit: Unit) -> StudyError {
        let (repeat, fold) = self.place(unit.split());
        error.at(match self.cohort.fixed_test() {
            Some(_) => "on the training rows".to_owned(),
            None => format!("repeat {repeat}, fold {fold}"),
        })
    }
}

/// Cuts `items` into runs that fit in [`MEMORY`], or else have one item.
fn within_memory<T>(mut items: &[T], bytes: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut runs = Vec::new();
    while !items.is_empty() {
        let totals = items.iter().scan(0_usize, |total, item| {
            *total = total.saturating_add(bytes(item));
            Some(*total)
        });
        runs.extend(items.split_off(..totals.take_while(|&total| total <= MEMORY).count().max(1)));
    }
    runs
}

/// Adds the `wanted` candidates of the `jobs` to each fold's `fitted` ones.
///
/// One that fails is left out, for the arm that needs it to fail under its own name.
fn fit_ahead<'a>(
    folds: &[Fold<'_>],
    jobs: &'a [Job],
    wanted: impl Fn(&Candidate<'_>) -> bool,
    fitted: &mut [Vec<(Candidate<'a>, Ensemble)>],
) {
    let mut new = Vec::new();
    for &(at, arm, ref listed) in jobs {
        for (_, candidate) in folds[at].candidates(arm.model, arm.strategy, listed) {
            let known = fitted[at].iter().any(|own| own.0 == candidate) || new.contains(&(at, candidate));
            new.extend((wanted(&candidate) && !known).then_some((at, candidate)));
        }
    }
    let fits = fit_together(&Vec::from_iter(new.iter().map(|&(at, candidate)| (&folds[at], candidate))));
    for ((at, candidate), fit) in new.into_iter().zip(fits) {
        fitted[at].extend(fit.map(|ensemble| (candidate, ensemble)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_fit_in_memory_and_leave_nothing_out() {
        let sizes = [MEMORY / 2, MEMORY / 2, 1, usize::MAX, 0, 5];
        assert_eq!(
            within_memory(&sizes, |&size| size),
            [&sizes[..2], &sizes[2..3], &sizes[3..4], &sizes[4..]]
        );
    }
}
