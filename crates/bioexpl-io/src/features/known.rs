//! Spells a new file's features as a model does.

use std::collections::{HashMap, HashSet};

use bioexpl_data::Feature;

use super::identity::merge;
use super::{Content, Identity, Measurements, Origin, Recipe};
use crate::error::{Cause, Result};
use crate::genes::gene_key;
use crate::names::unambiguous;
use crate::notes::{Log, first_of};

/// The features of a model.
pub(crate) struct Known<'a> {
    features: &'a [Feature],
    identity: &'a Identity,
    exact: HashMap<&'a str, &'a Feature>,
    loose: HashMap<String, &'a str>,
    /// Features that measure one whole gene, by that gene.
    by_gene: HashMap<String, &'a str>,
    /// For each text column, its indicators' names and categories.
    levels: HashMap<String, Vec<(String, String)>>,
}

/// Whether a feature measures just one gene, and is no antibody.
fn sole_gene(feature: &Feature) -> Option<&String> {
    let antibody = feature.name.split_once('|').is_some_and(|(_, rest)| !crate::genes::is_gene_id(rest));
    feature.genes.first().filter(|_| feature.genes.len() == 1 && !antibody)
}

impl<'a> Known<'a> {
    pub fn new(features: &'a [Feature], identity: &'a Identity) -> Self {
        let exact: HashMap<&str, &Feature> =
            features.iter().map(|feature| (feature.name.as_str(), feature)).collect();
        let mut levels = HashMap::<String, Vec<_>>::new();
        for feature in exact.values().filter(|feature| feature.genes.is_empty()) {
            if let Some((column, level)) = feature.name.split_once('=') {
                levels.entry(gene_key(column)).or_default().push((feature.name.clone(), level.to_owned()));
            }
        }
        let by_gene = unambiguous(features.iter().filter_map(|feature| {
            let gene = identity.genes_of(sole_gene(feature)?).pop()?;
            Some((gene_key(&gene), feature.name.as_str()))
        }));
        let loose = unambiguous(exact.keys().map(|&name| (gene_key(name), name)));
        Self { features, identity, exact, loose, by_gene, levels }
    }

    /// Whether the model has a feature of numbers by this name.
    pub fn has_number(&self, name: &str) -> bool {
        self.exact.contains_key(name) || self.loose.contains_key(&gene_key(name))
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.has_number(name) || self.levels.contains_key(&gene_key(name))
    }

    /// The indicators that the model made of a text column, with their categories.
    pub fn levels(&self, column: &str) -> Vec<(String, String)> {
        self.levels.get(&gene_key(column)).cloned().unwrap_or_default()
    }

    /// How many of the names the model knows, directly or by their genes.
    pub fn count(&self, names: &[String]) -> usize {
        let by_gene = |name: &str| {
            self.identity.genes_of(name).iter().any(|gene| self.by_gene.contains_key(&gene_key(gene)))
        };
        names.iter().filter(|name| self.has_column(name) || by_gene(name)).count()
    }

    /// A column of categories stays one, even if this file's cells are all numbers or all missing.
    pub fn restore_text(&self, data: &mut Measurements) {
        for column in &mut data.columns {
            let name = &column.label.name;
            if let Content::Numbers(slot) = column.content
                && self.levels.contains_key(&gene_key(name))
                && !self.has_number(name)
            {
                let show = |value: &f32| if value.is_nan() { String::new() } else { value.to_string() };
                let cells = data.values.column(slot).iter().map(show).collect();
                column.content = Content::Text { cells, refusal: Cause::NoFeatures.at(&data.file) };
            }
        }
    }

    /// Renames features to the model's: by name, by name in another spelling, or by gene.
    pub fn respell(
        &self,
        mut recipes: Vec<Recipe>,
        data: &Measurements,
        log: &mut Log,
    ) -> Result<Vec<Recipe>> {
        let mut found: Vec<Option<&str>> = recipes
            .iter()
            .map(|recipe| Some(self.exact.get(recipe.feature.name.as_str())?.name.as_str()))
            .collect();
        let by_name = |feature: &Feature| self.loose.get(&gene_key(&feature.name)).copied();
        let by_gene = |feature: &Feature| self.by_gene.get(&gene_key(sole_gene(feature)?)).copied();
        for rule in [&by_name as &dyn Fn(&Feature) -> Option<&'a str>, &by_gene] {
            let taken: HashSet<&str> = found.iter().flatten().copied().collect();
            for (name, recipe) in found.iter_mut().zip(&recipes).filter(|(name, _)| name.is_none()) {
                *name = rule(&recipe.feature).filter(|name| !taken.contains(name));
            }
        }
        let taken: HashSet<&str> = found.iter().flatten().copied().collect();
        if taken.is_empty() && !data.absent_is_zero {
            let known = first_of(self.features.iter().map(|feature| &feature.name), 5);
            let found = first_of(recipes.iter().map(|recipe| &recipe.feature.name), 5);
            return Err(Cause::NoKnownFeatures { known, found }.at(&data.file));
        }
        let mut renamed = Vec::new();
        for (recipe, name) in recipes.iter_mut().zip(found) {
            let Some(name) = name else { continue };
            if name != recipe.feature.name {
                renamed.push(format!("{} as {name}", recipe.feature.name));
            }
            recipe.feature = self.exact[name].clone();
        }
        if !renamed.is_empty() {
            log.decided(
                &data.file,
                format!("features matched to the model's names: {}", first_of(&renamed, 5)),
            );
        }
        if data.absent_is_zero {
            let absent = self.exact.values().filter(|feature| !taken.contains(feature.name.as_str()));
            recipes.extend(
                absent.map(|&feature| Recipe { feature: feature.clone(), from: Origin::Mean(Vec::new()) }),
            );
        }
        merge(recipes, &data.file, log)
    }
}
