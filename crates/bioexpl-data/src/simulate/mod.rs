//! Cohorts whose truth is known.

mod paper;
mod pathways;
mod planted;

pub use paper::{PaperForm, paper_cohort};
pub use pathways::{PlantedPathways, pathway_cohort};
pub use planted::{Planted, Planting, expression};

use ndarray::Array2;

use crate::{Block, DataError, Feature};

/// `prefix1`, `prefix2` and so on, padded so that they sort in order.
fn numbered(prefix: &str, count: usize) -> Vec<String> {
    let digits = count.to_string().len();
    (1..=count).map(|number| format!("{prefix}{number:0digits$}")).collect()
}

fn block_of(names: Vec<String>, values: Array2<f32>) -> Result<Block, DataError> {
    Block::new("features", names.into_iter().map(Feature::gene).collect(), values)
}
