//! Integrated Gradients for any tch model, and gene rankings from its attributions.

mod integrated_gradients;
mod quadrature;
mod ranking;

pub use integrated_gradients::{Attribution, AttributionError, IntegratedGradients, PathAverage, Target};
pub use quadrature::Quadrature;
pub use ranking::{FoldImportance, GeneMap, Ranked, rank};
