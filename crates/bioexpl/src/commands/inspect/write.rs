//! `inspect --write`.

use std::path::Path;

use anyhow::Result;
use bioexpl_data::{Cohort, CovariateValues, GeneList};
use bioexpl_report::{Cell, TableWriter};

use super::Found;
use crate::output::{feature_table, outcome_table, write_files};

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
        let set = |list: &GeneList| format!("{}\tna\t{}\n", list.name, list.genes.join("\t"));
        match self.lists {
            [] => {}
            [list] => files.push(("genes.txt".into(), (list.genes.join("\n") + "\n").into())),
            lists => files.push(("genes.gmt".into(), lists.iter().map(set).collect::<String>().into())),
        }
        write_files(folder, files, force)
    }
}

/// The outcome, then `patient` for the groups, `split`, `batch`, `subgroup` and the covariates, where there are any.
fn clinical_table(cohort: &Cohort) -> Result<Vec<u8>> {
    let side = |&test: &bool| Cell::Text(if test { "test" } else { "train" });
    let mut columns: Vec<(&str, Vec<Cell<'_>>)> = Vec::new();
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
    let mut table =
        TableWriter::new(Vec::new(), ["sample"].into_iter().chain(columns.iter().map(|column| column.0)))?;
    for (row, sample) in cohort.samples().iter().enumerate() {
        table.row([Cell::Text(sample)].into_iter().chain(columns.iter().map(|column| column.1[row])))?;
    }
    side_by_side(&outcome_table(cohort.samples(), cohort.outcome())?, &table.finish()?)
}

/// Two tables of the same samples as one, which names them once.
fn side_by_side(left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
    let rows = |table| {
        csv::ReaderBuilder::new().delimiter(b'\t').has_headers(false).from_reader(table).into_records()
    };
    let mut joined = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    for (left, right) in rows(left).zip(rows(right)) {
        joined.write_record(left?.iter().chain(right?.iter().skip(1)))?;
    }
    Ok(joined.into_inner()?)
}
