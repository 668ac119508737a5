//! From predictions and outcomes to metrics with intervals.

mod columns;
mod estimate;
mod hazard_ratio;
mod scorecard;
mod validation;

pub(crate) use estimate::{Estimate, Sampled, resamples};
pub(crate) use hazard_ratio::{HazardRatio, standardised};
pub use scorecard::observed;
pub(crate) use scorecard::{Scorecard, class_names, main_metric, main_score, usual_times};
pub use validation::validate;
