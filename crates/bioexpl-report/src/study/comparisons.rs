//! The arms' scores and the differences between them.

use super::{Arm, arm, group_by};
use crate::chart::{Axis, Chart, Colour, Mark};
use crate::page::{Block, Section};
use crate::performance::{lower_is_better, metric_guide};
use crate::words::{
    capitalised, counted, estimate, interval, metric_heading, metric_name, model_name, number, p_value,
    signed,
};
use crate::{ComparisonRow, HazardRatioRow, ReportError, Results, SummaryRow, Verdict};

const MOST_FOREST_ROWS: usize = 30;

pub(super) fn differences(results: &Results) -> Result<Section, ReportError> {
    let metric = &results.description.main_metric;
    // The spread of random lists is no confidence interval, and would be read as one among these.
    let mut rows: Vec<_> =
        results.comparisons.iter().filter(|row| row.metric == *metric && row.against != "random").collect();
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
    let corrected = if rows[0].primary { "★ marks the primary comparison. The other" } else { "The" };
    let caption = format!(
        "Paired differences with 95% intervals. {corrected} verdicts allow for the number of comparisons and the \
         intervals do not, so an interval can miss zero while its verdict is unclear.",
    );
    let cells = |row: &&ComparisonRow| {
        let range = if is_identical(row) {
            Some("the same in every test".into())
        } else {
            interval(row.low, row.high, signed)
        };
        vec![
            name(row),
            signed(row.difference),
            range.unwrap_or_default(),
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
    let header = ["model"]
        .iter()
        .chain(&metrics)
        .map(|metric| metric_heading(metric, results.description.time_unit.as_deref()));
    let figure = Block::figure("scores", &chart, format!("{caption}{}", left_out(rows.len())))?;
    let guide = metric_guide(metrics.iter().copied());
    Ok(Section::new("Scores", [figure].into_iter().chain(guide).chain([Block::table(header, table)])))
}

pub(super) fn hazard_ratios(results: &Results) -> Vec<Block> {
    let kinds = [(false, "Hazard ratio"), (true, "Adjusted for the clinical variables")];
    let kinds: Vec<_> = kinds
        .iter()
        .filter(|(adjusted, _)| results.hazard_ratios.iter().any(|row| row.adjusted == *adjusted))
        .collect();
    if kinds.is_empty() {
        return Vec::new();
    }
    let cell = |row: &&HazardRatioRow| {
        format!("{}, {}", estimate(row.hazard_ratio, Some(row.low), Some(row.high)), p_value(row.p))
    };
    let rows = group_by(&results.hazard_ratios, |&row| arm!(row)).into_iter().map(|(arm, rows)| {
        let cells = (kinds.iter())
            .map(|(adjusted, _)| rows.iter().find(|row| row.adjusted == *adjusted).map_or("NA".into(), cell));
        [capitalised(&results.arm_name(arm))].into_iter().chain(cells).collect()
    });
    let text = "Each model's hazard ratio per standard deviation of its score. Above 1, patients with higher \
                scores have events sooner.";
    let header = ["Model"].into_iter().chain(kinds.iter().map(|(_, name)| *name));
    vec![Block::Text(text.into()), Block::table(header, rows)]
}

/// Whether two arms never differed, as when focus finds no support for the list.
pub(super) fn is_identical(row: &ComparisonRow) -> bool {
    (row.low, row.high) == (Some(0.0), Some(0.0))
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
        Verdict::Helped => ("better", Colour::GREEN),
        Verdict::Hurt => ("worse", Colour::RED),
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
            None => model_name(&row.against),
        }
    }
}
