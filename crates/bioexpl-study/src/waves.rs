//! Scheduling: units run in waves, whose folds are in memory together.
//!
//! On the CPU a wave is one unit, and waves run side by side. On a device it is as many units as memory holds, so
//! that their networks can train in stacks.

use std::sync::atomic::AtomicBool;

use bioexpl_linear::Inputs;
use bioexpl_nn::{Descent, Engine};
use rayon::prelude::*;

use crate::error::Result;
use crate::fit::{Candidate, Ensemble, Fold, fit_together};
use crate::machine::{FOLD_MEMORY, Meter, in_order, map_bounded};
use crate::unit::{Finished, Unit};
use crate::{Machine, ModelKind, Progress, Study, StudyError};

/// About how many numbers BioGraphAI holds for each feature while it trains.
const BIOGRAPHAI_VALUES: usize = 4000;
/// At most about this many weights of a dense candidate's networks belong to each input.
const WEIGHTS_PER_INPUT: usize = 4000;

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
        let costs = units.iter().flat_map(|&unit| self.jobs(unit)).map(|(arm, _)| arm.cost());
        let meter = Meter::new(costs.sum(), watch);
        meter.advance(0)?;
        let (waves, bytes) = match engine {
            Engine::Fused => (units.chunks(1).collect(), self.fold_bytes()),
            Engine::Tensors(_) => (self.device_waves(units), FOLD_MEMORY),
        };
        let run = |wave: &&[Unit]| self.run_wave(wave, engine, &meter, &keep);
        Ok(map_bounded(&machine.pool()?, &waves, bytes, run)?.into_iter().flatten().collect())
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

    /// A dense candidate's basis and networks.
    fn candidate_bytes(&self) -> usize {
        let (rows, features) = (self.cohort.samples().len(), self.cohort.features().count());
        let on_genes = self.settings.fitting.network.optimiser == Some(Descent::Adam);
        let inputs = if on_genes || rows > Inputs::MOST_ROTATED_ROWS { features } else { features.min(rows) };
        size_of::<f32>() * inputs * (rows + WEIGHTS_PER_INPUT)
    }

    fn device_waves<'u>(&self, mut units: &'u [Unit]) -> Vec<&'u [Unit]> {
        let mut waves = Vec::new();
        while !units.is_empty() {
            let mut bytes = 0;
            let fits = |&&unit: &&Unit| {
                let dense = self.jobs(unit).into_iter().filter(|(arm, _)| arm.model.is_dense());
                let candidates: usize = dense.map(|(arm, _)| arm.candidates()).sum();
                bytes += self.fold_bytes() + candidates * self.candidate_bytes();
                bytes <= FOLD_MEMORY
            };
            waves.extend(units.split_off(..units.iter().take_while(fits).count().max(1)));
        }
        waves
    }

    fn run_wave(
        &self,
        units: &[Unit],
        engine: Engine,
        meter: &Meter<'_>,
        keep: &(impl Fn(Unit, &Finished) -> Result<()> + Sync),
    ) -> Result<Vec<Finished>> {
        let jobs: Vec<_> = units.iter().map(|&unit| self.jobs(unit)).collect();
        let folds = in_order(units.par_iter().zip(&jobs).map(|(&unit, jobs)| {
            let models = Vec::from_iter(jobs.iter().map(|(arm, _)| arm.model));
            self.fold(unit.split(), &models, engine, &meter.stopped).map_err(|error| self.locate(error, unit))
        }))?;

        // Ahead of the arms come the candidates that they share and, on a device, all that can be stacked.
        let mut room = if engine == Engine::Fused { 0 } else { FOLD_MEMORY / self.candidate_bytes().max(1) };
        let mut ahead: Vec<Vec<Candidate<'_>>> = vec![Vec::new(); units.len()];
        for ((fold, jobs), ahead) in folds.iter().zip(&jobs).zip(&mut ahead) {
            for (_, candidate) in
                jobs.iter().flat_map(|(arm, listed)| fold.candidates(arm.model, arm.strategy, listed))
            {
                let wanted = candidate.is_unguided() || (candidate.model.is_dense() && room > 0);
                if wanted && !ahead.contains(&candidate) {
                    ahead.push(candidate);
                    room = room.saturating_sub(1);
                }
            }
        }
        let fitted = fit_ahead(&folds, ahead, &meter.stopped);

        in_order((units, &jobs, folds, fitted).into_par_iter().map(|(&unit, jobs, fold, fitted)| {
            let finished = self.run_unit(unit, jobs, &fold, &fitted, meter);
            let finished = finished.map_err(|error| self.locate(error, unit))?;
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

/// Fits each fold's candidates. One that fails is left out, for the arm that needs it to fail under its own name.
fn fit_ahead<'a>(
    folds: &[Fold<'_>],
    ahead: Vec<Vec<Candidate<'a>>>,
    stop: &AtomicBool,
) -> Vec<Vec<(Candidate<'a>, Ensemble)>> {
    let wanted = folds.iter().zip(&ahead).flat_map(|(fold, own)| own.iter().map(move |&own| (fold, own)));
    let mut fits = fit_together(&wanted.collect::<Vec<_>>(), stop).into_iter();
    let succeeded = |(candidate, fit): (_, Result<_>)| Some((candidate, fit.ok()?));
    ahead.into_iter().map(|own| own.into_iter().zip(&mut fits).filter_map(succeeded).collect()).collect()
}
