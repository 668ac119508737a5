//! The arms' scores and the differences between them.

use super::{Arm, arm, group_by};
use crate::chart::{Axis, Chart, Colour, Mark};
use crate::page::{Block, Section};
use crate::performance::lower_is_better;
use crate::words::{capitalised, counted, interval, metric_name, model_name, number, signed};
use crate::{ComparisonRow, HazardRatioRow, ReportError, Results, SummaryRow, Verdict};

const MOST_FOREST_ROWS: usize = 30;

pub(super) fn differences(results: &Results) -> Result<Section, ReportError> {
    let metric = &results.description.main_metric;
    let mut rows: Vec<_> = results.comparisons.iter().filter(|row| row.metric == *metric).collect();
    rows.sort_by_key(|row| (!row.primary, arm!(row) != results.primary()));
    if rows.is_empty() {
        return Ok(Section::new("Comparisons", []));
    }
    let name = |row: &ComparisonRow| {
        let star = if row.primary { "★ " } else { "" };
        format!("{star}{} vs {}", capitalised(&results.arm_name(arm!(row))), results.rival_name(row))
    };
    let drawn = &rows[..rows.len().min(MOST_FOREST_ROWS)];
    let side = if lower_is_better(metric) { "left" } else { "right" };
    let label = format!("Difference in {} ({side} is better)", metric_name(metric));
    let mut chart = Chart::new(Axis::new(label), Axis::named("", drawn.iter().map(|row| name(row))));
    chart.mark(Colour::INK, Mark::Vertical(0.0));
    for (place, row) in drawn.iter().enumerate() {
        let (verdict, colour) = verdict(row);
        let dot = forest_row(&mut chart, colour, place, row.difference, row.low.zip(row.high));
        chart.series(verdict, colour, dot);
    }
    let mut caption = String::from(
        "Paired differences with 95% intervals. ★ marks the primary comparison. The other verdicts allow for the \
         number of comparisons and the intervals do not, so an interval can miss zero while its verdict is unclear.",
    );
    if drawn.iter().any(|row| row.against == "random") {
        caption += " Against random lists, the bar spans the middle 95% of the lists.";
    }
    let cells = |row: &&ComparisonRow| {
        let range = interval(row.low, row.high, signed).unwrap_or_default();
        vec![
            name(row),
            signed(row.difference),
            range,
            p_cell(row.p),
            p_cell(row.p_adjusted),
            verdict(row).0.into(),
        ]
    };
    let header = ["Comparison", "Difference", "95% interval", "p", "Corrected p", "Verdict"];
    let figure = Block::figure("differences", &chart, caption + &left_out(rows.len()))?;
    Ok(Section::new("Comparisons", [figure, Block::table(header, rows.iter().map(cells))]))
}

pub(super) fn scores(results: &Results) -> Result<Section, ReportError> {
    let metric = &results.description.main_metric;
    let mut rows: Vec<_> = results.summary.iter().filter(|row| row.metric == *metric).collect();
    if rows.is_empty() {
        return Ok(Section::new("Scores", []));
    }
    rows.sort_by_key(|row| arm!(row) != results.primary());
    let name = |arm: Arm<'_>| capitalised(&results.arm_name(arm));
    let drawn = &rows[..rows.len().min(MOST_FOREST_ROWS)];
    let names = drawn.iter().map(|row| name(arm!(row)));
    let mut chart = Chart::new(Axis::new(capitalised(&metric_name(metric))), Axis::named("", names));
    for (place, row) in drawn.iter().enumerate() {
        let colour = if arm!(row) == results.primary() { Colour::BLUE } else { Colour::GREY };
        let dot = forest_row(&mut chart, colour, place, row.mean, row.low.zip(row.high));
        chart.mark(colour, dot);
    }
    let caption = "Test scores with 95% intervals; the primary model is blue. Every model is tested on the same \
                   patients, so judge differences by the paired comparisons, not by the overlap here.";

    let metrics: Vec<&str> =
        group_by(&results.summary, |row| row.metric.as_str()).iter().map(|group| group.0).collect();
    let all_folds = results.summary.iter().map(|row| row.folds).max().unwrap_or(0);
    let cell = |row: &SummaryRow| {
        let folds = (row.folds < all_folds).then(|| counted(row.folds, "fold"));
        let notes: Vec<_> = interval(row.low, row.high, number).into_iter().chain(folds).collect();
        format!("{}\n{}", number(row.mean), notes.join(", "))
    };
    let table = group_by(&results.summary, |&row| arm!(row)).into_iter().map(|(arm, rows)| {
        let find = |metric: &&str| {
            rows.iter().find(|row| row.metric == *metric).map_or("NA".into(), |row| cell(row))
        };
        std::iter::once(name(arm)).chain(metrics.iter().map(find)).collect()
    });
    let header = ["model"].iter().chain(&metrics).map(|metric| capitalised(&metric_name(metric)));
    let figure = Block::figure("scores", &chart, format!("{caption}{}", left_out(rows.len())))?;
    Ok(Section::new("Scores", [figure, Block::table(header, table)]))
}

pub(super) fn hazard_ratios(results: &Results) -> Option<Block> {
    let cells = |row: &HazardRatioRow| {
        vec![
            capitalised(&results.arm_name(arm!(row))),
            if row.adjusted { "clinical variables" } else { "nothing" }.into(),
            number(row.hazard_ratio),
            interval(Some(row.low), Some(row.high), number).unwrap_or_default(),
            p_cell(Some(row.p)),
        ]
    };
    let header = ["Score of", "Adjusted for", "Hazard ratio per standard deviation", "95% interval", "p"];
    (!results.hazard_ratios.is_empty()).then(|| Block::table(header, results.hazard_ratios.iter().map(cells)))
}

/// Draws the interval, and returns the estimate's dot.
fn forest_row(
    chart: &mut Chart,
    colour: Colour,
    place: usize,
    value: f64,
    range: Option<(f64, f64)>,
) -> Mark {
    let y = place as f64;
    if let Some((low, high)) = range {
        chart.mark(colour, Mark::Segment([(low, y), (high, y)]));
    }
    Mark::Dots(vec![(value, y)])
}

fn left_out(rows: usize) -> String {
    if rows > MOST_FOREST_ROWS { format!(" The table has all {rows} rows.") } else { String::new() }
}

fn verdict(row: &ComparisonRow) -> (&'static str, Colour) {
    match row.verdict {
        Verdict::Helped => ("helped", Colour::GREEN),
        Verdict::Hurt => ("hurt", Colour::RED),
        Verdict::Unclear => ("unclear", Colour::GREY),
    }
}

fn p_cell(p: Option<f64>) -> String {
    p.map_or("NA".into(), |p| if p < 0.001 { "< 0.001".into() } else { format!("{p:.3}") })
}

impl Results {
    pub(super) fn rival_name(&self, row: &ComparisonRow) -> String {
        match row.against.split_once('/') {
            Some((model, strategy)) => self.arm_name(Arm { model, strategy, list: "" }),
            None if row.against == "random" => "random lists".into(),
            None => model_name(&row.against),
        }
    }
}
