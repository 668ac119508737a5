//! Genes as the nodes of a graph, and pathways as sets of them.

mod coexpression;
mod diffusion;
pub(crate) mod fused;
mod sparse;
pub(crate) mod tensors;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bioexpl_data::{Block, GeneList, Link};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use self::sparse::Sparse;

/// The numbers that each gene, and so each pathway, holds.
pub(crate) const CHANNELS: usize = 2;
/// An edge's attention is in proportion to this plus a score between -1 and 1.
const ATTENTION_FLOOR: f32 = 1.1;

/// The pathways and network of the genes that a cohort measures. Its size grows with its edges and memberships.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GeneGraph {
    /// Each modality's number of features.
    pub(crate) modalities: Vec<usize>,
    /// Genes by features: one over the root of the gene's number of features.
    pub(crate) links: Sparse,
    /// Genes by genes: D^-1/2 (A + I) D^-1/2.
    adjacency: Sparse,
    /// Pathways by genes: one over the training standard deviation of the pathway's summed genes.
    pooling: Sparse,
    /// Its transpose.
    spreading: Sparse,
    pathways: Vec<String>,
}

impl GeneGraph {
    /// Each pathway's measured genes, for those with at least `fewest_genes`, sorted by name.
    ///
    /// Where only a network is given, each pathway is a well-connected gene with its neighbours.
    pub fn kept_pathways(
        blocks: &[Block],
        pathways: &[GeneList],
        network: &[Link],
        fewest_genes: usize,
    ) -> Vec<GeneList> {
        let measured: BTreeSet<&String> =
            blocks.iter().flat_map(Block::features).flat_map(|feature| &feature.genes).collect();
        let mut sets = BTreeMap::<String, BTreeSet<&String>>::new();
        for GeneList { name, genes } in pathways {
            sets.entry(name.clone()).or_default().extend(genes.iter().filter(|gene| measured.contains(gene)));
        }
        if pathways.is_empty() {
            let mut around = BTreeMap::<&String, BTreeSet<&String>>::new();
            for link in network.iter().filter(|link| link.genes.iter().all(|gene| measured.contains(gene))) {
                link.genes.iter().for_each(|gene| around.entry(gene).or_default().extend(&link.genes));
            }
            let (mut hubs, mut covered) = (Vec::from_iter(around), BTreeSet::new());
            hubs.sort_by_key(|(_, genes)| std::cmp::Reverse(genes.len()));
            for (hub, genes) in hubs {
                if !covered.contains(hub) {
                    covered.extend(genes.iter().copied());
                    sets.insert(format!("around {hub}"), genes);
                }
            }
        }
        sets.retain(|_, genes| genes.len() >= fewest_genes.max(1));
        sets.into_iter()
            .map(|(name, genes)| GeneList { name, genes: genes.into_iter().cloned().collect() })
            .collect()
    }

    /// Keeps the pathways of [`Self::kept_pathways`] and the edges between measured genes.
    ///
    /// `training` holds the training samples' inputs. They set each pathway's scale and, where there is no
    /// network, link each gene to the members of its pathways that it is most correlated with.
    ///
    /// # Panics
    /// If `training` has fewer columns than the blocks have features.
    pub fn new(
        blocks: &[Block],
        pathways: &[GeneList],
        network: &[Link],
        fewest_genes: usize,
        training: ArrayView2<'_, f32>,
    ) -> Self {
        let pathways = Self::kept_pathways(blocks, pathways, network, fewest_genes);
        let mut columns = HashMap::<&String, Vec<usize>>::new();
        for (column, feature) in blocks.iter().flat_map(Block::features).enumerate() {
            feature.genes.iter().for_each(|gene| columns.entry(gene).or_default().push(column));
        }
        let usable = |link: &&Link| {
            let [a, b] = &link.genes;
            a != b && link.weight.is_normal() && columns.contains_key(a) && columns.contains_key(b)
        };
        let linked = network.iter().filter(usable).flat_map(|link| &link.genes);
        let genes: BTreeSet<&String> = pathways.iter().flat_map(|set| &set.genes).chain(linked).collect();
        let node: HashMap<&String, usize> = genes.iter().copied().zip(0..).collect();
        let links = genes.iter().map(|gene| &columns[gene]).enumerate().flat_map(|(gene, columns)| {
            columns.iter().map(move |&column| (gene, column, (columns.len() as f32).sqrt().recip()))
        });
        let links = Sparse::new(genes.len(), links);
        let members: Vec<Vec<usize>> =
            pathways.iter().map(|set| set.genes.iter().map(|gene| node[gene]).collect()).collect();

        let signals = gene_signals(&links, training);
        let edges = match network {
            [] => coexpression::edges(signals.view(), &members),
            _ => (network.iter().filter(usable))
                .map(|Link { genes: [a, b], weight }| (node[a], node[b], weight.abs()))
                .collect(),
        };
        let pooling = members.iter().enumerate().flat_map(|(pathway, genes)| {
            let sum =
                genes.iter().fold(Array1::zeros(training.nrows()), |sum, &gene| sum + signals.row(gene));
            // Members that cancel, or are mostly missing, must not be blown up.
            let sd = sum.pow2().mean().unwrap_or(0.0_f32).max(0.25 * genes.len() as f32).sqrt();
            genes.iter().map(move |&gene| (pathway, gene, sd.recip()))
        });
        let pooling = Sparse::new(members.len(), pooling);
        Self {
            modalities: blocks.iter().map(|block| block.features().len()).collect(),
            adjacency: normalised(genes.len(), edges),
            spreading: pooling.transpose(genes.len()),
            pathways: pathways.iter().map(|set| set.name.clone()).collect(),
            pooling,
            links,
        }
    }

    /// The names of the pathways.
    pub fn pathways(&self) -> &[String] {
        &self.pathways
    }

    /// The number of genes.
    pub(crate) fn genes(&self) -> usize {
        self.links.rows()
    }

    /// Samples by pathways: the standardised sum of each pathway's observed values.
    pub(crate) fn activations(&self, inputs: ArrayView2<'_, f32>) -> Array2<f32> {
        let signals = gene_signals(&self.links, inputs);
        let mut sums = Array2::zeros((self.pathways.len(), inputs.nrows()));
        for (pathway, gene, weight) in self.pooling.cells() {
            sums.row_mut(pathway).scaled_add(weight, &signals.row(gene));
        }
        sums.t().as_standard_layout().into_owned()
    }

    pub(crate) fn is_sound(&self, features: usize) -> bool {
        let (genes, pathways) = (self.genes(), self.pathways.len());
        self.links.has_shape(genes, features)
            && self.adjacency.has_shape(genes, genes)
            && self.pooling.has_shape(pathways, genes)
            && self.spreading.has_shape(genes, pathways)
    }
}

/// Genes by samples.
fn gene_signals(links: &Sparse, inputs: ArrayView2<'_, f32>) -> Array2<f32> {
    let mut signals = Array2::zeros((links.rows(), inputs.nrows()));
    for (gene, column, weight) in links.cells() {
        let add = |sum: &mut f32, value: &f32| *sum += if value.is_nan() { 0.0 } else { weight * value };
        signals.row_mut(gene).zip_mut_with(&inputs.index_axis(Axis(1), column), add);
    }
    signals
}

/// Of edges given twice, the stronger counts. A loop is as strong as the strongest edge.
fn normalised(genes: usize, edges: Vec<(usize, usize, f32)>) -> Sparse {
    let strongest = edges.iter().fold(f32::MIN_POSITIVE, |strongest, edge| strongest.max(edge.2));
    let both_ways =
        edges.iter().flat_map(|&(a, b, weight)| [(a, b, weight / strongest), (b, a, weight / strongest)]);
    let mut cells: Vec<_> = both_ways.chain((0..genes).map(|gene| (gene, gene, 1.0))).collect();
    cells.sort_unstable_by(|x, y| (x.0, x.1).cmp(&(y.0, y.1)).then(y.2.total_cmp(&x.2)));
    cells.dedup_by_key(|cell| (cell.0, cell.1));
    let mut degrees = vec![0.0_f32; genes];
    cells.iter().for_each(|&(gene, _, weight)| degrees[gene] += weight);
    Sparse::new(
        genes,
        cells.into_iter().map(|(a, b, weight)| (a, b, weight / (degrees[a] * degrees[b]).sqrt())),
    )
}
