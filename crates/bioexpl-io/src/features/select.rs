//! `--keep` and `--drop`.

use std::collections::HashMap;
use std::path::Path;

use super::{Column, Label};
use crate::error::{Cause, Result};
use crate::genes::{gene_key, read_names};
use crate::notes::Log;
use crate::request::FeatureRequest;

/// The values of one option, and which of them have matched a feature.
struct Choice {
    option: &'static str,
    values: Vec<(String, bool)>,
    /// From a name's key to the values that give it.
    names: HashMap<String, Vec<usize>>,
    patterns: Vec<(String, usize)>,
}

impl Choice {
    fn new(option: &'static str, values: &[String], log: &mut Log) -> Result<Self> {
        let (mut names, mut patterns) = (HashMap::<String, Vec<usize>>::new(), Vec::new());
        for (index, value) in values.iter().enumerate() {
            let listed =
                if Path::new(value).is_file() { read_names(Path::new(value), log)? } else { Vec::new() };
            for name in listed.iter().chain([value]) {
                names.entry(gene_key(name.trim())).or_default().push(index);
            }
            if value.contains('*') {
                patterns.push((gene_key(value.trim()), index));
            }
        }
        Ok(Self {
            option,
            values: values.iter().map(|value| (value.clone(), false)).collect(),
            names,
            patterns,
        })
    }

    fn matches(&mut self, label: &Label) -> bool {
        let mut matched = false;
        for name in [&label.name].into_iter().chain(&label.id).chain(label.genes.iter().flatten()) {
            let key = gene_key(name);
            let by_pattern =
                self.patterns.iter().filter(|(pattern, _)| fits(pattern, &key)).map(|(_, index)| index);
            for &index in self.names.get(&key).into_iter().flatten().chain(by_pattern) {
                (self.values[index].1, matched) = (true, true);
            }
        }
        matched
    }
}

/// Whether a name fits a pattern in which `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let inner =
        name.strip_prefix(parts.next().unwrap_or("")).and_then(|rest| rest.strip_suffix(parts.next_back()?));
    inner.is_some_and(|inner| parts.try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)).is_some())
}

/// Which features the user wants.
pub(crate) struct Selection {
    keep: Choice,
    drop: Choice,
}

impl Selection {
    pub fn new(request: &FeatureRequest, log: &mut Log) -> Result<Self> {
        Ok(Self {
            keep: Choice::new("--keep", &request.keep, log)?,
            drop: Choice::new("--drop", &request.drop, log)?,
        })
    }

    pub fn apply(&mut self, columns: &mut Vec<Column>, file: &str, log: &mut Log) {
        for (choice, wanted, note) in [
            (&mut self.drop, false, "features dropped by --drop"),
            (&mut self.keep, true, "features outside --keep dropped"),
        ] {
            if !choice.values.is_empty() {
                let dropped = columns.extract_if(.., |column| choice.matches(&column.label) != wanted);
                log.named(file, &dropped.map(|column| column.label.name).collect::<Vec<_>>(), note);
            }
        }
    }

    /// Whether `--keep` has this very name, and not just a pattern that it fits.
    pub fn names(&self, label: &Label) -> bool {
        !self.keep.names.is_empty() && self.keep.names.contains_key(&gene_key(&label.name))
    }

    /// Refuses a name that matched nothing: a mistyped `--drop` would leave the column in.
    pub fn check_used(&self) -> Result<()> {
        for Choice { option, values, .. } in [&self.keep, &self.drop] {
            if let Some((value, _)) = values.iter().find(|(_, used)| !used) {
                let message =
                    format!("{value:?} is neither a feature nor a file that lists any; check its spelling");
                return Err(Cause::Request(message).at(option));
            }
        }
        Ok(())
    }
}
