//! A study through the crates, on a cohort in memory and a device that has started, as the peer's fits are.

use bioexpl_io::{CohortRequest, read_cohort};
use bioexpl_study::{Settings, Study};
use clap::Parser;

use crate::command::{FITS, LUAD, guided_fits, luad};
use crate::jobs::{Times, dimensions};
use crate::timing::best_time;
use crate::{Options, peers};

pub use crate::fits::MODELS;

/// The study that the job named `model` runs by the command. Preprocessing, attributions and scores count.
pub fn study(model: &str, options: &Options) -> Times {
    let ([features, outcome, genes], mut request) = (luad(options)?, CohortRequest::default());
    request.features.features = vec![features.into()];
    request.outcome.outcome = Some(outcome);
    request.genes = vec![genes.into()];
    let loaded = read_cohort(&request)?;
    let flags = guided_fits(model, dimensions::<4>(LUAD)?[3]);
    let settings = Settings::try_parse_from(["study"].into_iter().chain(flags.split_whitespace()))?;
    let ours = best_time(|| {
        Ok(Study::new(&loaded.cohort, &loaded.lists, &settings)?.run(&options.machine(), &|_| true)?)
    })?;
    Ok((ours, peers::fastest(model, LUAD, options)?.times(FITS)))
}
