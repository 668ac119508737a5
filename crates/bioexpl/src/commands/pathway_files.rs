//! The files of `simulate multiomics`.

use anyhow::Result;
use bioexpl_data::Block;
use bioexpl_data::simulate::PlantedPathways;
use bioexpl_report::{Cell, TableWriter};
use ndarray::Axis;

use crate::formats::{feature_table, gmt, lines, outcome_table};

/// Each file's name and contents. A patient who lacks a modality has no row in its table.
pub fn pathway_files(
    PlantedPathways { cohort, planted }: &PlantedPathways,
) -> Result<Vec<(String, Vec<u8>)>> {
    let (samples, priors) = (cohort.samples(), cohort.priors());
    let table = |block: &Block| {
        let rows = Vec::from_iter((0..samples.len()).filter(|&row| !block.values()[[row, 0]].is_nan()));
        let measured =
            Block::new(block.name(), block.features().to_vec(), block.values().select(Axis(0), &rows))?;
        let names = Vec::from_iter(rows.iter().map(|&row| samples[row].clone()));
        Ok((format!("{}.tsv", block.name()), feature_table(&names, &measured)?))
    };
    let mut files = cohort.blocks().iter().map(table).collect::<Result<Vec<_>>>()?;
    let edges: String = priors.network.iter().map(|link| link.genes.join("\t") + "\n").collect();
    let classes = priors.markers.iter().map(|set| set.name.as_str());
    let mut soft_labels = TableWriter::new(Vec::new(), ["sample"].into_iter().chain(classes))?;
    for (sample, label) in &priors.soft_labels {
        soft_labels.row([Cell::Text(sample)].into_iter().chain(label.iter().copied().map(Cell::Single)))?;
    }
    let others = [
        ("labels.tsv", outcome_table(samples, cohort.outcome())?),
        ("pathways.gmt", gmt(&priors.pathways, "simulated")),
        ("network.tsv", format!("gene1\tgene2\n{edges}").into()),
        ("markers.gmt", gmt(&priors.markers, "simulated")),
        ("soft_labels.tsv", soft_labels.finish()?),
        ("planted.txt", lines(planted)),
    ];
    files.extend(others.map(|(name, bytes)| (name.to_owned(), bytes)));
    Ok(files)
}
