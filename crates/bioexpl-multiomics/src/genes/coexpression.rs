//! The network of a cohort that comes without one.

use bioexpl_linear::algebra::product;
use ndarray::{ArrayView2, Axis};

const NEIGHBOURS: usize = 3;
/// This many genes of a pathway are compared with the rest at once, which bounds memory.
const BLOCK: usize = 256;

/// Links each gene to those that correlate with it most, among the genes with which it shares a pathway.
///
/// `signals` is genes by samples, centred.
pub(super) fn edges(signals: ArrayView2<'_, f32>, pathways: &[Vec<usize>]) -> Vec<(usize, usize, f32)> {
    let mut unit = signals.to_owned();
    for mut row in unit.rows_mut() {
        row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
    }
    let mut best: Vec<Vec<(usize, f32)>> = vec![Vec::new(); unit.nrows()];
    for members in pathways {
        let own = unit.select(Axis(0), members);
        for (genes, block) in members.chunks(BLOCK).zip(own.axis_chunks_iter(Axis(0), BLOCK)) {
            for (&gene, correlations) in genes.iter().zip(product(block, own.t()).rows()) {
                let best = &mut best[gene];
                for (&other, &correlation) in members.iter().zip(correlations) {
                    let to_beat = best.get(NEIGHBOURS - 1).map_or(0.0, |weakest| weakest.1);
                    if correlation > to_beat && other != gene && best.iter().all(|known| known.0 != other) {
                        best.insert(
                            best.partition_point(|known| known.1 >= correlation),
                            (other, correlation),
                        );
                        best.truncate(NEIGHBOURS);
                    }
                }
            }
        }
    }
    let of_gene = |(gene, best): (usize, Vec<(usize, f32)>)| {
        best.into_iter().map(move |(other, correlation)| (gene, other, correlation))
    };
    best.into_iter().enumerate().flat_map(of_gene).collect()
}
