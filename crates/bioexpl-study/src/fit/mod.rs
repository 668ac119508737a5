//! From training rows to a tuned model. Nothing here sees a test row's outcome.

mod candidate;
mod clinical;
mod committee;
mod confounding;
mod dense;
mod ensemble;
mod fold;
mod graphs;
mod omics;
mod readout;
mod standardise;
mod strategy;

pub(crate) use candidate::{Candidate, fit_together};
pub(crate) use clinical::{Clinical, check_covariates};
pub(crate) use committee::{Committee, Member};
pub(crate) use confounding::{check_batches, explained_by_batches};
pub(crate) use dense::weights_per_input;
pub(crate) use ensemble::Ensemble;
pub(crate) use fold::{Fold, Scores};
pub(crate) use graphs::Graphs;
pub(crate) use omics::check_priors;
pub(crate) use readout::{Decision, Readout};
pub(crate) use standardise::{Rows, filled, sum_blocks};
