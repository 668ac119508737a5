//! `inspect --write`.

use std::path::Path;

use anyhow::Result;
use bioexpl_data::{Cohort, CovariateValues};
use bioexpl_report::{Cell, named_table};
use bioexpl_study::observed;

use super::Found;
use crate::formats::{feature_table, gmt, lines};
use crate::output::write_files;

impl Found<'_> {
    pub fn write(&self, folder: &Path, force: bool) -> Result<()> {
        let mut files = Vec::new();
        for block in self.blocks {
            let suffix = format!("_{}", block.name().replace(['/', '\\'], "_"));
            let name = format!("features{}.tsv", if self.blocks.len() > 1 { &suffix } else { "" });
            files.push((name, feature_table(self.samples, block)?));
        }
        if let Some(cohort) = self.cohort {
            files.push(("outcome.tsv".into(), clinical_table(cohort)?));
        }
        match self.lists {
            [] => {}
            [list] => files.push(("genes.txt".into(), lines(&list.genes))),
            lists => files.push(("genes.gmt".into(), gmt(lists, "na"))),
        }
        write_files(folder, files, force)
    }
}

/// The outcome, then `time_unit`, `patient` for the groups, `split`, `batch`, `subgroup` and the covariates, where there are any.
fn clinical_table(cohort: &Cohort) -> Result<Vec<u8>> {
    let side = |&test: &bool| Cell::Text(if test { "test" } else { "train" });
    let observed = observed(cohort.outcome());
    let mut columns = observed.columns();
    let unit = cohort.time_unit().map(|unit| Cell::Text(unit.name()));
    columns.extend(unit.map(|unit| ("time_unit", vec![unit; cohort.samples().len()])));
    // Under this name, the groups are found again without --group.
    columns.extend(
        cohort.groups().map(|groups| ("patient", groups.iter().map(|name| Cell::Text(name)).collect())),
    );
    columns.extend(cohort.fixed_test().map(|sides| ("split", sides.iter().map(side).collect())));
    for (name, levels) in [("batch", &cohort.priors().batches), ("subgroup", &cohort.priors().subgroups)] {
        let level = |sample| levels.get(sample).map_or(Cell::Missing, |level| Cell::Text(level));
        if !levels.is_empty() && cohort.covariates().iter().all(|covariate| covariate.name != name) {
            columns.push((name, cohort.samples().iter().map(level).collect()));
        }
    }
    for covariate in cohort.covariates() {
        let cells = match &covariate.values {
            CovariateValues::Numbers(numbers) => numbers.iter().copied().map(Cell::Number).collect(),
            CovariateValues::Levels(levels) => {
                levels.iter().map(|level| level.as_deref().map_or(Cell::Missing, Cell::Text)).collect()
            }
        };
        columns.push((&covariate.name, cells));
    }
    Ok(named_table(cohort.samples(), &columns)?)
}
