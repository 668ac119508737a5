//! Figure 3a: BioExPL's gain against the number of curated genes.

use anyhow::Result;
use bioexpl_metrics::{Correlation, pearson, standard_deviation};
use bioexpl_report::chart::{Axis, Chart, Colour, Mark, Point};
use bioexpl_report::page::{Block, Section};
use bioexpl_report::words::{model_name, number, p_value};

use super::{Cohort, Measured, NETWORKS, average};
use crate::reproduce::comparison::{Comparison, Estimate};
use crate::reproduce::scores::{BASELINE, BIOEXPL};

/// The paper leaves these out of its line, for their large gains.
pub const OUTLIERS: [&str; 2] = ["LUSC", "COAD"];

pub struct Trend {
    pub correlation: Correlation,
    /// The ends of the least-squares line.
    line: Vec<Point>,
}

/// The trend of the network at `place`, if enough cohorts vary to have one.
pub fn fit(measured: &Measured, place: usize) -> Option<Trend> {
    let kept = measured.cohorts.iter().filter(|cohort| !OUTLIERS.contains(&cohort.name));
    let (x, y): (Vec<f64>, Vec<f64>) = kept.map(|cohort| point(cohort, place)).unzip();
    let correlation = pearson(&x, &y).ok()?;
    let slope = correlation.r * standard_deviation(&y).ok()? / standard_deviation(&x).ok()?;
    let ends = [x.iter().copied().reduce(f64::min)?, x.iter().copied().reduce(f64::max)?];
    let (x_mean, y_mean) = (average(x), average(y));
    Some(Trend { correlation, line: ends.map(|x| (x, y_mean + slope * (x - x_mean))).into() })
}

fn point(cohort: &Cohort, place: usize) -> Point {
    (cohort.curated as f64, cohort.networks[place].gain())
}

pub fn section(measured: &Measured, comparison: &mut Comparison) -> Result<Section> {
    let mut blocks = Vec::new();
    let mut rows = Vec::new();
    for cohort in &measured.cohorts {
        let curated = cohort.estimate(cohort.curated as f64);
        let mut row = vec![cohort.name.into(), comparison.record("curated_genes", cohort.name, curated, 0)];
        for network in &cohort.networks {
            let cell = format!("{}/{}", cohort.name, network.name);
            let paper = |strategy| comparison.paper("table1", &format!("{cell}/{strategy}"));
            let gain = 100.0 * (paper(BIOEXPL)? / paper(BASELINE)? - 1.0);
            comparison.derive("figure3a", &cell, gain);
            row.push(comparison.record("figure3a", &cell, cohort.estimate(network.gain()), 2));
        }
        rows.push(row);
    }
    let mut correlations = vec!["Pearson's r".into(), String::new()];
    for (place, network) in NETWORKS.into_iter().enumerate() {
        let mut chart = chart(measured, place);
        let mut caption = format!("Figure 3a, {}.", model_name(network));
        correlations.push(fit(measured, place).map_or("NA".into(), |Trend { correlation, line }| {
            chart.mark(Colour::RED, Mark::Dashed(line));
            caption += &format!(" r = {}, {}.", number(correlation.r), p_value(correlation.p));
            let estimate = Estimate { p: Some(correlation.p), ..correlation.r.into() };
            comparison.record("figure3a", &format!("{network}/r"), estimate, 2)
        }));
        blocks.push(Block::figure(&format!("figure3a_{network}"), &chart, caption)?);
    }
    rows.push(correlations);
    let text = format!(
        "BioExPL's gain, in percent of the baseline's C-index. As in the paper, the correlation leaves out {}.",
        OUTLIERS.join(" and ")
    );
    let header = ["Cohort".into(), "Curated genes".into()].into_iter().chain(NETWORKS.map(model_name));
    blocks.extend([Block::Text(text), Block::table(header, rows)]);
    Ok(Section::new("Figure 3a: gain and list size", blocks))
}

fn chart(measured: &Measured, place: usize) -> Chart {
    let mut chart = Chart::new(Axis::new("Curated genes measured"), Axis::new("Gain in C-index (%)"));
    chart.mark(Colour::GREY, Mark::Horizontal(0.0));
    for cohort in &measured.cohorts {
        let point = point(cohort, place);
        if cohort.is_whole() {
            chart.series("whole transcriptome", Colour::BLUE, Mark::Dots(vec![point]));
        } else {
            chart.series("panel", Colour::BLUE, Mark::Rings(vec![point]));
        }
        chart.mark(Colour::INK, Mark::Label(point, cohort.name.into()));
    }
    chart
}
