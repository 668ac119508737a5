//! Tables 1 and 2, and the notes.

use anyhow::Result;
use bioexpl_report::page::{Block, Emphasis, Section, Table};
use bioexpl_report::words::{capitalised, listed, model_name, strategy_name};

use super::{COHORTS, Cohort, Measured, NETWORKS, STRATEGIES, average};
use crate::reproduce::comparison::{Comparison, Estimate};
use crate::reproduce::geometry::{self, Contest};
use crate::reproduce::overhead;
use crate::reproduce::scores::{BASELINE, BIOEXPL, RANDOM, Scores};

/// Table 1, one network at a time.
pub fn strategies(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let mut text = String::from(
        "Test C-index ± standard error. The best strategy is bold and marked by the signed-rank test against the \
         second best, which is underlined. Ridge Cox, on the same folds, is our addition. A panel has only some of \
         the genes, so its row is not like the paper's.",
    );
    let absent: Vec<_> = COHORTS.into_iter().filter(|name| measured.cohort(name).is_none()).collect();
    if !absent.is_empty() {
        text += &format!(" The data lack {}.", listed(absent));
    }
    let mut ridge: Vec<String> = (measured.cohorts.iter())
        .map(|cohort| {
            comparison.record(
                "table1",
                &format!("{}/ridge/{BASELINE}", cohort.name),
                cohort.estimate(&cohort.ridge),
                4,
            )
        })
        .collect();
    let ridge_mean = average(measured.cohorts.iter().map(|cohort| cohort.ridge.mean()));
    ridge.push(comparison.record("table1_mean", &format!("ridge/{BASELINE}"), ridge_mean, 4));

    let mut blocks = vec![Block::Text(text)];
    for (place, network) in NETWORKS.into_iter().enumerate() {
        let names = STRATEGIES.map(|strategy| capitalised(strategy_name(strategy)));
        let mut table =
            Table::new([model_name(network)].into_iter().chain(names).chain(["Ridge Cox".into()]), []);
        for cohort in &measured.cohorts {
            table.rows.push(vec![cohort.label()]);
            let rivals: Vec<_> = STRATEGIES.into_iter().zip(&cohort.networks[place].strategies).collect();
            contest(&mut table, "table1", cohort, network, &rivals, comparison)?;
        }
        let mut means = vec!["Mean".into()];
        for (column, strategy) in STRATEGIES.into_iter().enumerate() {
            let ours = average(
                measured.cohorts.iter().map(|cohort| cohort.networks[place].strategies[column].mean()),
            );
            let paper = (measured.cohorts.iter())
                .map(|cohort| comparison.paper("table1", &format!("{}/{network}/{strategy}", cohort.name)));
            let paper = average(paper.collect::<Result<Vec<_>>>()?);
            let cell = format!("{network}/{strategy}");
            comparison.derive("table1_mean", &cell, paper);
            means.push(comparison.record("table1_mean", &cell, ours, 4));
        }
        table.rows.push(means);
        table.rows.iter_mut().zip(&ridge).for_each(|(row, ridge)| row.push(ridge.clone()));
        blocks.push(Block::Table(table));
    }
    Ok(Section::new("Table 1: strategies", blocks))
}

/// Table 2.
pub fn random_lists(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let header =
        NETWORKS.map(|network| ["random", "curated"].map(|list| format!("{}, {list}", model_name(network))));
    let mut table = Table::new(["Cohort".into()].into_iter().chain(header.concat()), []);
    for cohort in &measured.cohorts {
        table.rows.push(vec![cohort.name.into()]);
        for network in &cohort.networks {
            let rivals = [(RANDOM, &network.random), (BIOEXPL, network.bioexpl())];
            contest(&mut table, "table2", cohort, network.name, &rivals, comparison)?;
        }
    }
    table.emphasis.retain(|_, emphasis| *emphasis == Emphasis::Bold);
    let text = "BioExPL's test C-index with each list. The higher is bold, and marked by the signed-rank test. A \
                random list matches the curated one in size, mean and variance, and is drawn anew in each repeat.";
    Ok(Section::new("Table 2: random lists", [Block::Text(text.into()), Block::Table(table)]))
}

pub fn notes(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let contests = measured.cohorts.iter().flat_map(|cohort| {
        cohort.networks.iter().map(|network| Contest {
            cell: format!("{}/{}", cohort.name, network.name),
            label: format!("{}, {}", cohort.name, model_name(network.name)),
            euclidean: network.bioexpl(),
            cosine: &network.cosine,
            euclidean_wins: network.bioexpl().mean() > network.cosine.mean(),
            size: Some((cohort.patients, cohort.genes)),
        })
    });
    let text = "Note S2: BioExPL's test C-index under each geometry, marked by the signed-rank test.";
    let mut blocks =
        vec![Block::Text(text.into()), geometry::table("Cohort and network", contests, comparison)?];
    blocks.extend(overhead::blocks(measured.overhead.0, &measured.overhead.1, comparison));
    Ok(Section::new("TCGA: geometry and cost", blocks))
}

/// Adds a cell for each rival to the table's last row, with the best tested against the second best.
fn contest(
    table: &mut Table,
    item: &str,
    cohort: &Cohort,
    network: &str,
    rivals: &[(&str, &Scores)],
    comparison: &mut Comparison,
) -> Result<()> {
    let mut order: Vec<usize> = (0..rivals.len()).collect();
    order.sort_by(|&a, &b| rivals[b].1.mean().total_cmp(&rivals[a].1.mean()));
    let (best, second) = (order[0], order[1]);
    let p = rivals[best].1.signed_rank_p(rivals[second].1)?;
    let row = table.rows.len() - 1;
    let start = table.rows[row].len();
    table
        .emphasis
        .extend([((row, start + best), Emphasis::Bold), ((row, start + second), Emphasis::Underlined)]);
    for (place, (name, scores)) in rivals.iter().enumerate() {
        let estimate = Estimate { p: (place == best).then_some(p), ..cohort.estimate(*scores) };
        table.rows[row].push(comparison.record(
            item,
            &format!("{}/{network}/{name}", cohort.name),
            estimate,
            4,
        ));
    }
    Ok(())
}
