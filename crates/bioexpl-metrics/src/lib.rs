//! Metrics and statistical tests on plain slices.

mod survival;

pub use survival::{RiskSets, Survival, SurvivalError, TiedTime};
