//! Figures 3b and 3c.

use anyhow::Result;
use bioexpl_report::chart::{Axis, Chart, Colour, Mark};
use bioexpl_report::page::{Block, Section};
use bioexpl_report::words::{model_name, setting};

use super::{Cohort, LAMBDAS, Measured, NETWORKS, SHOWCASE, Showcase, TOP};
use crate::reproduce::comparison::Comparison;
use crate::reproduce::plot;
use crate::reproduce::scores::{BASELINE, BIOEXPL, RANDOM};

pub fn showcase(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let title = format!("Figures 3b and 3c: {SHOWCASE}");
    let Some(cohort) = measured.cohort(SHOWCASE) else {
        return Ok(Section::new(title, [Block::Text(format!("The data lack {SHOWCASE}."))]));
    };
    let caption = format!(
        "Figure 3b. Curated genes among the top {TOP}. Rings are the paper's counts, on a whole transcriptome."
    );
    let mut blocks = vec![Block::figure("figure3b", &top_chart(&measured.showcase, comparison)?, caption)?];
    for (showcase, network) in measured.showcase.iter().zip(&cohort.networks) {
        let mut chart = Chart::new(Axis::named("Lambda", LAMBDAS.map(setting)), Axis::new("Test C-index"));
        chart.series("baseline", Colour::GREY, Mark::Horizontal(network.baseline().mean()));
        plot::curve(&mut chart, "curated list", Colour::BLUE, &showcase.curated_path);
        plot::curve(&mut chart, "random lists", Colour::RED, &showcase.random_path);
        let caption = format!("Figure 3c, {}. Bars are standard errors.", model_name(network.name));
        blocks.push(Block::figure(&format!("figure3c_{}", network.name), &chart, caption)?);
    }
    blocks.extend(top_table(cohort, &measured.showcase, comparison));
    blocks.extend(path_table(cohort, &measured.showcase, comparison));
    Ok(Section::new(title, blocks))
}

fn top_chart(showcases: &[Showcase], comparison: &Comparison) -> Result<Chart> {
    let label = format!("Listed genes in the top {TOP}");
    let mut chart = Chart::new(Axis::named("", NETWORKS.map(model_name)), Axis::counts(label));
    for (place, showcase) in showcases.iter().enumerate() {
        let bars = [
            ("baseline", Some(BASELINE), Colour::GREY, showcase.baseline_top as f64, -0.28),
            ("BioExPL", Some(BIOEXPL), Colour::BLUE, showcase.bioexpl_top as f64, 0.0),
            ("BioExPL, random list", None, Colour::RED, showcase.control_top.1, 0.28),
        ];
        for (name, strategy, colour, count, shift) in bars {
            let x = place as f64 + shift;
            chart.series(name, colour, Mark::Bar([(x - 0.12, 0.0), (x + 0.12, count)]));
            if let Some(strategy) = strategy {
                let paper =
                    comparison.paper("figure3b", &format!("{SHOWCASE}/{}/{strategy}", showcase.network))?;
                chart.mark(Colour::INK, Mark::Rings(vec![(x, paper)]));
            }
        }
    }
    Ok(chart)
}

fn top_table(cohort: &Cohort, showcases: &[Showcase], comparison: &mut Comparison) -> [Block; 2] {
    let row = |showcase: &Showcase| {
        let counts = [
            (BASELINE, showcase.baseline_top as f64),
            (BIOEXPL, showcase.bioexpl_top as f64),
            ("bioexpl_one_repeat", showcase.control_top.0 as f64),
            ("random_one_repeat", showcase.control_top.1),
        ];
        let cells = counts.map(|(name, count)| {
            let cell = format!("{SHOWCASE}/{}/{name}", showcase.network);
            comparison.record("figure3b", &cell, cohort.estimate(count), 0)
        });
        [model_name(showcase.network)].into_iter().chain(cells).collect()
    };
    let text = format!(
        "Listed genes among the {TOP} with the highest Integrated Gradients; chance gives {:.1}. Guidance lifts any \
         list's genes, so the last two columns set the curated list beside the median random one, on one repeat.",
        (TOP * cohort.curated) as f64 / cohort.genes as f64
    );
    let header = ["Network", "Baseline", "BioExPL", "One repeat, curated", "One repeat, random"];
    [Block::Text(text), Block::table(header, showcases.iter().map(row))]
}

fn path_table(cohort: &Cohort, showcases: &[Showcase], comparison: &mut Comparison) -> [Block; 2] {
    let mut rows = Vec::new();
    for showcase in showcases {
        for (list, path) in [("curated", &showcase.curated_path), (RANDOM, &showcase.random_path)] {
            let cells = LAMBDAS.iter().zip(path).map(|(lambda, scores)| {
                let cell = format!("{SHOWCASE}/{}/{list}/lambda={lambda}", showcase.network);
                comparison.record("figure3c", &cell, cohort.estimate(scores), 3)
            });
            rows.push(
                [format!("{}, {list}", model_name(showcase.network))].into_iter().chain(cells).collect(),
            );
        }
    }
    let header = ["Network and list".into()].into_iter().chain(LAMBDAS.map(|lambda| format!("λ = {lambda}")));
    [Block::Text("BioExPL's test C-index at each lambda.".into()), Block::table(header, rows)]
}
