//! Decides which of a table's columns are features.

use std::collections::{HashMap, HashSet};

use crate::error::{At, Cause, Result};
use crate::features::{self, Column, Content, Identity, Known, Measurements, Origin, Recipe, Selection};
use crate::formats::Owners;
use crate::hidden_patients::hidden_patients;
use crate::limits::{FEATURES, SAMPLES};
use crate::notes::{Log, excerpt};
use crate::outcome::{Records, Reserved};
use crate::request::FeatureRequest;
use crate::samples::counts_rows;

/// In fewer rows, a real feature could run 1, 2, 3 by chance.
const FEWEST_COUNTED_ROWS: usize = 10;
const SEARCHED_TEXTS: usize = 100;

/// What decides a table's features.
pub(crate) struct Context<'a> {
    pub identity: &'a Identity,
    pub known: Option<&'a Known<'a>>,
    pub reserved: &'a Reserved,
    pub owners: Owners,
}

/// A block whose features are settled but whose values are not yet copied.
pub(crate) struct Draft {
    pub name: String,
    pub data: Measurements,
    pub recipes: Vec<Recipe>,
    /// From the name of each sample in use to its row of the values.
    pub rows: HashMap<String, usize>,
    /// Whether the table has clinical columns besides its features.
    is_clinical: bool,
    /// Its columns of text, by name, until they have been searched for patients.
    texts: Vec<(String, Vec<String>)>,
}

impl Draft {
    pub fn new(
        name: String,
        mut data: Measurements,
        context: &Context<'_>,
        selection: &mut Selection,
        log: &mut Log,
    ) -> Result<Self> {
        let file = data.file.clone();
        SAMPLES.check(data.samples.len()).and(FEATURES.check(data.columns.len())).at(&file)?;
        let mut seen = HashSet::new();
        if let Some((sample, _)) = data.samples.iter().find(|(sample, _)| !seen.insert(sample)) {
            return Err(Cause::RepeatedSample(excerpt(sample)).at(file));
        }
        if !context.owners.is_empty() {
            data.patients = vec![None; data.values.nrows()];
            data.samples
                .iter()
                .for_each(|(name, row)| data.patients[*row] = context.owners.get(name).cloned());
        }
        context.identity.name(&mut data.columns, &file, log);
        if data.columns.is_empty() && !data.absent_is_zero {
            return Err(
                Cause::Format("no feature has a name; add a column or a header of names".into()).at(file)
            );
        }
        selection.apply(&mut data.columns, &file, log);
        if let Some(known) = context.known {
            known.restore_text(&mut data);
        }
        let is_known = |name: &str| context.known.is_some_and(|known| known.has_column(name));
        if data.samples.len() >= FEWEST_COUNTED_ROWS {
            let counters = data.columns.extract_if(.., |column| {
                let Content::Numbers(slot) = column.content else { return false };
                counts_rows(data.samples.iter().map(|(_, row)| data.values[[*row, slot]]))
                    && !is_known(&column.label.name)
                    && !selection.names(&column.label)
            });
            let counters: Vec<String> = counters.map(|column| column.label.name).collect();
            log.named(&file, &counters, "columns that count the rows are not features");
        }
        let names: Vec<&str> = data.columns.iter().map(|column| column.label.name.as_str()).collect();
        let mut is_reserved = context.reserved.among(&names).into_iter();
        let reserved = data.columns.extract_if(.., |column| {
            let name = &column.label.name;
            let is_wanted =
                || is_known(name) || selection.names(&column.label) && !context.reserved.is_used(name);
            is_reserved.next() == Some(true) && !is_wanted()
        });
        let reserved: Vec<String> = reserved.map(|column| column.label.name).collect();
        if data.columns.is_empty() && !reserved.is_empty() {
            let message =
                "it holds outcomes but no features; give it as --outcome, beside a table of measurements";
            return Err(Cause::Format(message.into()).at(file));
        }
        log.named(&file, &reserved, "columns of outcomes, splits, groups or covariates are not features");
        let text = |column: &Column| match &column.content {
            Content::Text { cells, .. } => Some((column.label.name.clone(), cells.clone())),
            Content::Numbers(_) => None,
        };
        let texts = data.columns.iter().filter_map(text).take(SEARCHED_TEXTS).collect();
        let mut recipes = features::recipes(std::mem::take(&mut data.columns), context.known, &file, log)?;
        if let Some(known) = context.known {
            recipes = known.respell(recipes, &data, log)?;
        }
        Ok(Self { name, data, recipes, rows: HashMap::new(), is_clinical: !reserved.is_empty(), texts })
    }

    /// Takes a column of text that behaves as patients do for the patients, and not for a feature.
    ///
    /// `entries` pairs each entry of `records` with its row here.
    pub fn find_patients(&mut self, records: &Records<'_>, entries: &[(usize, usize)], log: &mut Log) {
        let codings = records.codings();
        let outcome = |&(entry, _): &(usize, usize)| {
            Vec::from_iter(codings.iter().map(|(codes, _)| codes[entry].to_bits()))
        };
        let outcomes = Vec::from_iter(entries.iter().map(outcome));
        for (name, cells) in std::mem::take(&mut self.texts) {
            let cells = Vec::from_iter(entries.iter().map(|&(_, row)| cells[row].as_str()));
            if self.data.patients.is_empty()
                && let Some(patients) = hidden_patients(&name, &cells, &outcomes, log)
            {
                self.data.patients = vec![None; self.data.values.nrows()];
                entries
                    .iter()
                    .zip(patients)
                    .for_each(|(&(_, row), patient)| self.data.patients[row] = patient);
                self.recipes.retain(|recipe| !recipe.feature.name.starts_with(&format!("{name}=")));
            }
        }
    }

    /// Sets aside the features that restate the outcome.
    ///
    /// In a table of measurements alone, a number that follows the outcome exactly is taken for a real marker.
    pub fn drop_recodings(
        &mut self,
        records: &Records<'_>,
        entries: &[(usize, usize)],
        has_outcome: bool,
        log: &mut Log,
    ) {
        let is_clinical = has_outcome || self.is_clinical;
        let suspect = |recipe: &Recipe| is_clinical || matches!(recipe.from, Origin::Values(_));
        for (codes, ordered) in records.codings() {
            let outcome = entries.iter().map(|&(entry, row)| (codes[entry], row)).collect();
            let dropped =
                features::drop_recodings(&mut self.recipes, &self.data.values, outcome, ordered, suspect);
            log.named(&self.data.file, &dropped, "columns that only recode the outcome are not features");
        }
    }

    pub fn drop_missing(&mut self, request: &FeatureRequest, log: &mut Log) -> Result<()> {
        let mut rows: Vec<usize> = self.rows.values().copied().collect();
        rows.sort_unstable();
        features::drop_missing(
            &mut self.recipes,
            &self.data.values,
            &rows,
            request.max_missing,
            &self.data.file,
            log,
        );
        if self.recipes.is_empty() { Err(Cause::NoFeatures.at(&self.data.file)) } else { Ok(()) }
    }
}
