//! Priors that name genes.

use bioexpl_data::{Cohort, Feature, GeneList, Link, Priors};

use super::soft_labels::{classes, place_of_class};
use crate::error::{Cause, Result};
use crate::genes::{GeneIndex, GeneTable, named_sets};
use crate::notes::{Log, excerpt, first_of};
use crate::source::Source;
use crate::{CohortRequest, PriorRequest, read_network};

/// Reads the pathways, markers and network, spelled as the features spell their genes.
pub(super) fn read_genes(
    request: &CohortRequest,
    wanted: &PriorRequest,
    cohort: &Cohort,
    priors: &mut Priors,
    log: &mut Log,
) -> Result<()> {
    if [&wanted.pathways, &wanted.markers, &wanted.network].iter().all(|path| path.is_none()) {
        return Ok(());
    }
    let table = request.features.gene_table.as_deref().map(GeneTable::read).transpose()?;
    let features: Vec<&Feature> = cohort.features().collect();
    let index = GeneIndex::new(&features, table.as_ref());
    let respell =
        |GeneList { name, genes }: &GeneList| GeneList { name: name.clone(), genes: index.spell(genes) };
    let unmatched = |genes: &[String]| {
        format!(
            "the file has {}, and the features are {}; --gene-table or --feature-map may match them",
            first_of(genes, 3),
            first_of(features.iter().map(|feature| &feature.name), 3)
        )
    };
    if let Some(source) = wanted.pathways.as_deref().map(Source::new) {
        let sets = named_sets(&source, log)?;
        priors.pathways = sets.iter().map(respell).collect();
        if priors.pathways.iter().all(|set| set.genes.is_empty()) {
            let message = format!("no gene of any pathway is measured: {}", unmatched(&sets[0].genes));
            return Err(Cause::Format(message).at(&source));
        }
    }
    if let Some(path) = &wanted.markers {
        let source = Source::new(path);
        let sets = named_sets(&source, log)?;
        for class in classes(cohort, path)? {
            let set = &sets[place_of_class(class, sets.iter().map(|set| &set.name), &source)?];
            priors.markers.push(respell(set));
            if priors.markers.last().is_some_and(|markers| markers.genes.is_empty()) {
                let message =
                    format!("no marker of {:?} is measured: {}", excerpt(class), unmatched(&set.genes));
                return Err(Cause::Format(message).at(&source));
            }
        }
    }
    if let Some(path) = &wanted.network {
        let mut network = read_network(path, wanted.min_edge_weight)?;
        log.notes.append(&mut network.notes);
        log.files.append(&mut network.files);
        let spelled: Vec<Option<&String>> = network
            .genes
            .iter()
            .map(|gene| index.find(gene).and_then(|genes| genes.first().copied()))
            .collect();
        for edge in &network.edges {
            if let [Some(a), Some(b)] = edge.ends.map(|end| spelled[end]) {
                priors.network.push(Link { genes: [a.clone(), b.clone()], weight: edge.weight });
            }
        }
        let dropped = network.edges.len() - priors.network.len();
        log.counted(path.display(), dropped, "edges to genes that are not among the features dropped");
        if priors.network.is_empty() {
            let message = format!("no edge joins measured genes: {}", unmatched(&network.genes));
            return Err(Cause::Format(message).at(path.display()));
        }
    }
    Ok(())
}
