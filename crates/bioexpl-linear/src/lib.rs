//! Likelihoods, row-space bases and penalised linear models.
//!
//! Everything runs on the calling thread.

pub mod algebra;
mod baseline_hazard;
mod basis;
mod cox;
mod cox_regression;
mod elastic_net;
mod error;
mod minimise;
mod path;
mod ridge;
mod row_space;
mod task;

pub use baseline_hazard::BaselineHazard;
pub use basis::{Basis, Emphasis, Inputs};
pub use cox::{CoxLoss, Ties};
pub use cox_regression::{Coefficient, cox_regression};
pub use elastic_net::{ElasticNet, tune_elastic_net};
pub use error::LinearError;
pub use path::{LinearModel, Problem, Tuned};
pub use ridge::{Ridge, tune_ridge};
pub use row_space::RowSpace;
pub use task::{Task, TaskLoss};
