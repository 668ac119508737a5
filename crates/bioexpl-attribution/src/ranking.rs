//! From attributions to a ranking of genes.

use std::collections::BTreeMap;

use bioexpl_data::Feature;
use ndarray::{Array1, Array2, ArrayView2, Zip};
use serde::{Deserialize, Serialize};

/// How many genes count as the top of a ranking: 100, or a tenth of fewer than 1,000.
pub fn top_size(genes: usize) -> usize {
    genes.div_ceil(10).min(100)
}

/// Which genes each feature stands for. A feature that stands for none is ranked under its own name.
#[derive(Debug, Clone)]
pub struct GeneMap {
    genes: Vec<String>,
    /// (feature, gene, the gene's share of the feature).
    links: Vec<(usize, usize, f32)>,
}

impl GeneMap {
    /// From the features in column order.
    pub fn new<'a>(features: impl IntoIterator<Item = &'a Feature>) -> Self {
        let mut by_gene: BTreeMap<&String, Vec<(usize, f32)>> = BTreeMap::new();
        for (column, feature) in features.into_iter().enumerate() {
            let genes =
                if feature.genes.is_empty() { std::slice::from_ref(&feature.name) } else { &feature.genes };
            genes
                .iter()
                .for_each(|gene| by_gene.entry(gene).or_default().push((column, 1.0 / genes.len() as f32)));
        }
        let links = (by_gene.values().enumerate())
            .flat_map(|(gene, features)| features.iter().map(move |&(column, share)| (column, gene, share)))
            .collect();
        Self { genes: by_gene.into_keys().cloned().collect(), links }
    }

    /// The gene names, sorted.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Whether each gene is measured by one of `columns`, which are in ascending order.
    pub fn measured_by(&self, columns: &[usize]) -> Vec<bool> {
        let mut measured = vec![false; self.genes.len()];
        self.links
            .iter()
            .for_each(|(column, gene, _)| measured[*gene] |= columns.binary_search(column).is_ok());
        measured
    }

    /// Turns samples by features into samples by genes. A feature is shared equally among its genes, so sums are kept.
    ///
    /// # Panics
    /// If there are fewer columns than features.
    pub fn sum(&self, values: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut sums = Array2::zeros((values.nrows(), self.genes.len()));
        for (mut sums, values) in sums.rows_mut().into_iter().zip(values.rows()) {
            self.links.iter().for_each(|&(column, gene, share)| sums[gene] += share * values[column]);
        }
        sums
    }
}

/// What one test fold says of each gene.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FoldImportance {
    /// Mean absolute attribution, scaled to a mean of 1 over genes.
    importance: Vec<f32>,
    /// The correlation, about zero, of a gene's value with its attribution.
    direction: Vec<f32>,
}

impl FoldImportance {
    /// From the attributions of standardised `inputs` against a baseline of zero. Both are samples by features.
    ///
    /// # Panics
    /// If their shapes differ.
    pub fn new(map: &GeneMap, attributions: ArrayView2<'_, f32>, inputs: ArrayView2<'_, f32>) -> Self {
        let (attributions, inputs) = (map.sum(attributions), map.sum(inputs));
        let [mut size, mut agreement, mut squares, mut input_squares] =
            std::array::from_fn(|_| Array1::<f32>::zeros(map.genes.len()));
        for (attributions, inputs) in attributions.rows().into_iter().zip(inputs.rows()) {
            let sums = Zip::from(&mut size).and(&mut agreement).and(&mut squares).and(&mut input_squares);
            sums.and(attributions).and(inputs).for_each(
                |size, agreement, square, input_square, attribution, input| {
                    *size += attribution.abs();
                    *agreement += attribution * input;
                    *square += attribution * attribution;
                    *input_square += input * input;
                },
            );
        }
        let mean = size.mean().unwrap_or(0.0).max(f32::MIN_POSITIVE);
        let direction = agreement / squares.sqrt() / input_squares.sqrt();
        let direction =
            direction.iter().map(|&cosine| if cosine.is_finite() { cosine.clamp(-1.0, 1.0) } else { 0.0 });
        Self { importance: (size / mean).to_vec(), direction: direction.collect() }
    }
}

/// A gene's place in a ranking.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ranked {
    /// Index into [`GeneMap::genes`].
    pub gene: usize,
    /// The mean over folds; 1 is an average gene.
    pub importance: f64,
    /// From -1 to 1; positive when higher values raise the prediction.
    pub direction: f64,
    /// The share of folds in which the gene is among the [`top_size`] first.
    pub stability: f64,
}

/// Combines folds into one ranking, most important first.
pub fn rank<'a>(folds: impl IntoIterator<Item = &'a FoldImportance>) -> Vec<Ranked> {
    let (mut ranking, mut count) = (Vec::new(), 0.0);
    for FoldImportance { importance, direction } in folds {
        count += 1.0;
        ranking.extend((ranking.len()..importance.len()).map(|gene| Ranked {
            gene,
            importance: 0.0,
            direction: 0.0,
            stability: 0.0,
        }));
        for ((ranked, &importance), &direction) in ranking.iter_mut().zip(importance).zip(direction) {
            ranked.importance += f64::from(importance);
            ranked.direction += f64::from(importance * direction);
        }
        let mut used: Vec<usize> = (0..importance.len()).filter(|&gene| importance[gene] > 0.0).collect();
        let top = top_size(importance.len());
        if top < used.len() {
            used.select_nth_unstable_by(top, |&a, &b| {
                importance[b].total_cmp(&importance[a]).then(a.cmp(&b))
            });
        }
        used.iter().take(top).for_each(|&gene| ranking[gene].stability += 1.0);
    }
    for ranked in &mut ranking {
        ranked.direction /= ranked.importance.max(f64::MIN_POSITIVE);
        ranked.importance /= count;
        ranked.stability /= count;
    }
    ranking.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    ranking
}
