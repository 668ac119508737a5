//! From attributions to a ranking of genes.

use std::collections::BTreeMap;

use bioexpl_data::Feature;
use bioexpl_metrics::top_size;
use ndarray::{Array1, Array2, ArrayView2};
use pulp::Arch;
use serde::{Deserialize, Serialize};

/// Which genes each feature stands for. A feature that stands for none is ranked under its own name.
#[derive(Debug, Clone)]
pub struct GeneMap {
    genes: Vec<String>,
    links: Vec<Link>,
}

/// Consecutive features that each give `share` of themselves to consecutive genes. Most cohorts need only one.
#[derive(Debug, Clone, Copy)]
struct Link {
    column: usize,
    gene: usize,
    length: usize,
    share: f32,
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
        let mut links: Vec<Link> = Vec::new();
        for (gene, features) in by_gene.values().enumerate() {
            for &(column, share) in features {
                match links.last_mut() {
                    Some(last)
                        if (last.column + last.length, last.gene + last.length, last.share)
                            == (column, gene, share) =>
                    {
                        last.length += 1
                    }
                    _ => links.push(Link { column, gene, length: 1, share }),
                }
            }
        }
        Self { genes: by_gene.into_keys().cloned().collect(), links }
    }

    /// The gene names, sorted.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Whether each gene is measured by one of `columns`, which are in ascending order.
    pub fn measured_by(&self, columns: &[usize]) -> Vec<bool> {
        let mut measured = vec![false; self.genes.len()];
        for link in &self.links {
            for offset in 0..link.length {
                measured[link.gene + offset] |= columns.binary_search(&(link.column + offset)).is_ok();
            }
        }
        measured
    }

    /// Turns samples by features into samples by genes. A feature is shared equally among its genes, so sums are kept.
    ///
    /// # Panics
    /// If there are fewer columns than features.
    pub fn sum(&self, values: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut sums = Array2::zeros((values.nrows(), self.genes.len()));
        for (mut sums, values) in sums.rows_mut().into_iter().zip(values.rows()) {
            let values = values.as_standard_layout();
            self.add_row(values.as_slice().unwrap_or_default(), sums.as_slice_mut().unwrap_or_default());
        }
        sums
    }

    fn add_row(&self, values: &[f32], sums: &mut [f32]) {
        for &Link { column, gene, length, share } in &self.links {
            let cells = sums[gene..][..length].iter_mut().zip(&values[column..][..length]);
            cells.for_each(|(sum, value)| *sum += share * value);
        }
    }

    /// One row of [`Self::sum`], which is the row itself where each feature is one gene.
    fn summed<'a>(&self, values: &'a [f32], room: &'a mut Vec<f32>) -> &'a [f32] {
        if let [Link { column: 0, length, share: 1.0, .. }] = self.links[..] {
            return &values[..length];
        }
        room.clear();
        room.resize(self.genes.len(), 0.0);
        self.add_row(values, room);
        room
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
        assert_eq!(attributions.dim(), inputs.dim());
        let [mut size, mut agreement, mut squares, mut input_squares] =
            std::array::from_fn(|_| vec![0.0_f32; map.genes.len()]);
        let (attributions, inputs) = (attributions.as_standard_layout(), inputs.as_standard_layout());
        let (mut attribution_room, mut input_room) = (Vec::new(), Vec::new());
        for (attributions, inputs) in attributions.rows().into_iter().zip(inputs.rows()) {
            let attributions = map.summed(attributions.to_slice().unwrap_or_default(), &mut attribution_room);
            let inputs = map.summed(inputs.to_slice().unwrap_or_default(), &mut input_room);
            let sums = size.iter_mut().zip(&mut agreement).zip(squares.iter_mut().zip(&mut input_squares));
            let cells = attributions.iter().zip(inputs).zip(sums);
            Arch::new().dispatch(
                #[inline(always)]
                move || {
                    for ((&attribution, &input), ((size, agreement), (square, input_square))) in cells {
                        *size += attribution.abs();
                        *agreement += attribution * input;
                        *square += attribution * attribution;
                        *input_square += input * input;
                    }
                },
            );
        }
        let [size, agreement, squares, input_squares] =
            [size, agreement, squares, input_squares].map(Array1::from);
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

/// Combines folds into one ranking, most important first. A fold whose model uses no gene does not count.
pub fn rank<'a>(folds: impl IntoIterator<Item = &'a FoldImportance>) -> Vec<Ranked> {
    let (mut ranking, mut count) = (Vec::new(), 0.0_f64);
    for FoldImportance { importance, direction } in folds {
        count += f64::from(importance.iter().any(|&importance| importance > 0.0));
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
        ranked.importance /= count.max(1.0);
        ranked.stability /= count.max(1.0);
    }
    ranking.sort_by(|a, b| b.importance.total_cmp(&a.importance));
    ranking
}
