//! Genes known to matter.

use std::collections::HashSet;

use crate::cohort::Cohort;
use crate::error::DataError;

/// A named list of genes, spelled as the cohort's features spell them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GeneList {
    /// The name under which results are reported.
    pub name: String,
    /// The genes.
    pub genes: Vec<String>,
}

impl GeneList {
    /// The columns of [`Cohort::features`] that stand for a listed gene, in ascending order.
    pub fn columns(&self, cohort: &Cohort) -> Result<Vec<usize>, DataError> {
        let listed: HashSet<&String> = self.genes.iter().collect();
        let columns: Vec<usize> = (cohort.features().enumerate())
            .filter(|(_, feature)| feature.genes.iter().any(|gene| listed.contains(gene)))
            .map(|(column, _)| column)
            .collect();
        if columns.is_empty() {
            return Err(DataError::NoMatchingGenes { list: self.name.clone(), genes: listed.len() });
        }
        Ok(columns)
    }
}
