//! Cohorts and gene lists in memory.

mod block;
mod cohort;
mod error;
mod gene_list;
mod outcome;

pub use block::{Block, Feature};
pub use cohort::{Cohort, Covariate, CovariateValues};
pub use error::DataError;
pub use gene_list::GeneList;
pub use outcome::{Classes, Outcome, TimeUnit};
