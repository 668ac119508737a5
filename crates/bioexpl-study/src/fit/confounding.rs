//! Batches that go with the outcome. ComBat removes whatever sets batches apart, the outcome's signal included.

use std::collections::BTreeMap;

use bioexpl_data::{Cohort, Outcome};

use crate::error::{Result, require};

/// With two equal batches and two classes, this is about nine in ten of each class in a batch of its own.
const REFUSED_SHARE: f64 = 0.6;
/// With fewer samples beyond the first of each batch, the share is mostly noise.
const FEWEST_SPARE_SAMPLES: usize = 10;

/// Refuses batches that nearly determine the outcome of `rows`.
pub(crate) fn check_batches(cohort: &Cohort, rows: &[usize]) -> Result<()> {
    let share = explained_by_batches(cohort, rows);
    let cause = format!(
        "the batches explain {:.0}% of the outcome, so correcting for them would erase its signal; without --batch, \
         a model may learn the batch instead",
        100.0 * share
    );
    require(share < REFUSED_SHARE, "--batch", cause)
}

/// The largest adjusted R² of the batches for a part of the outcome: a class, the event, its time or the target.
pub(crate) fn explained_by_batches(cohort: &Cohort, rows: &[usize]) -> f64 {
    let share = |part: &dyn Fn(usize) -> Option<f64>| {
        let mut batches = BTreeMap::<&String, Vec<f64>>::new();
        for &row in rows {
            if let Some((batch, value)) = cohort.priors().batches.get(&cohort.samples()[row]).zip(part(row)) {
                batches.entry(batch).or_default().push(value);
            }
        }
        adjusted_r_squared(&Vec::from_iter(batches.into_values()))
    };
    match cohort.outcome() {
        Outcome::Classes(classes) => (0..classes.names().len())
            .map(|class| share(&|row| Some(f64::from(classes.labels()[row] == class))))
            .fold(0.0, f64::max),
        Outcome::Survival(survival) => {
            let (times, events) = (survival.times(), survival.events());
            share(&|row| Some(f64::from(events[row])))
                .max(share(&|row| events[row].then(|| times[row].ln_1p())))
        }
        Outcome::Continuous(values) => share(&|row| Some(values[row])),
    }
}

fn adjusted_r_squared(batches: &[Vec<f64>]) -> f64 {
    let squares = |values: &Vec<f64>| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let all = batches.concat();
    let spare = all.len() - batches.len();
    if spare < FEWEST_SPARE_SAMPLES || all.iter().all(|&value| value == all[0]) {
        return 0.0;
    }
    let within = batches.iter().map(squares).sum::<f64>() / spare as f64;
    1.0 - within / (squares(&all) / (all.len() - 1) as f64)
}
