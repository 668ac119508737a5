//! Cohorts and gene lists in memory: preprocessing, folds and simulators.
//!
//! Nothing here reads a file, and everything that learns from data takes the rows that it may see.
//!
//! ```
//! use bioexpl_data::simulate::{Planting, expression};
//! use bioexpl_data::{Preprocessor, Seed, stratified_folds};
//!
//! let (samples, block) = expression(100, 400, Seed(0))?;
//! let cohort = Planting::default().plant(samples, block, Seed(0))?.cohort;
//! let split = &stratified_folds(cohort.outcome(), cohort.groups(), 5, Seed(0))?[0];
//! // z = (transformed value − training mean) / training standard deviation
//! let preprocessor = Preprocessor::fit(cohort.blocks(), &split.train, |_| None)?;
//! assert_eq!(preprocessor.apply(cohort.blocks(), &split.test)?.dim(), (20, 400));
//! # Ok::<(), bioexpl_data::DataError>(())
//! ```

mod block;
mod cohort;
mod combat;
mod covariates;
mod error;
mod folds;
mod gene_list;
mod matched_lists;
mod outcome;
mod preprocess;
mod priors;
mod seed;
pub mod simulate;
mod transform;

pub use block::{Block, Feature};
pub use cohort::{Cohort, Covariate, CovariateValues};
pub use combat::ComBat;
pub use covariates::encode_covariates;
pub use error::DataError;
pub use folds::{Split, stratified_folds};
pub use gene_list::GeneList;
pub use matched_lists::ListMatcher;
pub use outcome::{Classes, Outcome, TimeUnit};
pub use preprocess::{CLIP, Preprocessor, Scaler};
pub use priors::{Link, Priors, Unlabelled};
pub use seed::Seed;
pub use transform::Transform;
