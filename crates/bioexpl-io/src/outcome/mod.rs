//! From a table of clinical columns to outcomes, splits, groups and covariates.

mod columns;
mod covariates;
mod events;
mod records;
mod vocabulary;

pub(crate) use columns::Plan;
pub(crate) use covariates::covariate;
pub(crate) use records::Records;
#[cfg(feature = "clap")]
pub(crate) use vocabulary::time_unit;
pub(crate) use vocabulary::{Reserved, may_matter};
