//! What the gene list did: against random lists, and at each strength.

use bioexpl_metrics::{mean, median};

use super::{Arm, BASELINE, group_by};
use crate::chart::{Axis, Chart, Colour, Mark, Point};
use crate::page::{Block, Section};
use crate::performance::lower_is_better;
use crate::words::{capitalised, counted, metric_name, number, setting, strategy_name};
use crate::{PathRow, RandomListRow, ReportError, Results};

const HISTOGRAM_BINS: usize = 20;

pub(super) fn section(results: &Results) -> Result<Section, ReportError> {
    let mut blocks = random_lists(results)?;
    let list = results.primary().list;
    let rows =
        results.path.iter().filter(|row| row.list == list && row.metric == results.description.main_metric);
    for (strategy, rows) in group_by(rows, |row| row.strategy.as_str()) {
        blocks.extend(path(results, strategy, &rows)?);
    }
    Ok(Section::new("The gene list", blocks))
}

fn random_lists(results: &Results) -> Result<Vec<Block>, ReportError> {
    let (curated, random): (Vec<&RandomListRow>, Vec<_>) =
        results.random_lists.iter().partition(|row| row.draw == 0);
    let (Some(curated), false) = (curated.first(), random.is_empty()) else { return Ok(Vec::new()) };
    let scores: Vec<f64> = random.iter().map(|row| row.value).collect();
    let metric = metric_name(&curated.metric);
    let score_caption = format!(
        "With the curated list, the {metric} in the first repeat is {}. Of {}, tuned alike on the same patients, {} \
         did at least as well.",
        number(curated.value),
        counted(random.len(), "random list"),
        results.random_lists_as_good()
    );
    let counts: Vec<f64> = random.iter().map(|row| row.listed_in_top as f64).collect();
    let top = results.top_genes();
    let count_caption = format!(
        "In the first repeat, the curated list has {} of its genes in its model's top {top}; the median random \
         list has {}. Guidance can lift any list's genes, so only the excess over random lists counts.",
        curated.listed_in_top,
        median(&counts).map_or("NA".into(), setting)
    );
    let count_label = format!("The list's own genes in the top {top}");
    Ok(vec![
        Block::figure(
            "random_lists",
            &histogram(&capitalised(&metric), &scores, curated.value, false),
            score_caption,
        )?,
        Block::figure(
            "listed_in_top",
            &histogram(&count_label, &counts, curated.listed_in_top as f64, true),
            count_caption,
        )?,
    ])
}

/// With `whole`, the values are counts, and bins hold whole numbers of them.
fn histogram(label: &str, random: &[f64], curated: f64, whole: bool) -> Chart {
    let low = random.iter().copied().fold(curated, f64::min);
    let spread = random.iter().copied().fold(curated, f64::max) - low;
    let width = match spread / (HISTOGRAM_BINS - 1) as f64 {
        width if whole => width.ceil().max(1.0),
        width if width > 0.0 => width,
        _ => 0.01,
    };
    let start = low - if whole { 0.5 } else { width / 2.0 };
    let mut counts = [0.0; HISTOGRAM_BINS];
    for value in random {
        counts[(((value - start) / width) as usize).min(HISTOGRAM_BINS - 1)] += 1.0;
    }
    let axis = if whole { Axis::whole(label) } else { Axis::new(label) };
    let mut chart = Chart::new(axis, Axis::counts("Random lists"));
    for (bin, count) in (0..).zip(counts).filter(|&(_, count)| count > 0.0) {
        let edge = |share: f64| start + (f64::from(bin) + share) * width;
        chart.series("random lists", Colour::GREY, Mark::Bar([(edge(0.04), 0.0), (edge(0.96), count)]));
    }
    chart.series("curated list", Colour::RED, Mark::Vertical(curated));
    chart
}

/// Each model's mean test score at each setting of a strategy, if it has several.
fn path(results: &Results, strategy: &str, rows: &[&PathRow]) -> Result<Option<Block>, ReportError> {
    let mut settings: Vec<f64> = rows.iter().map(|row| row.lambda).collect();
    settings.sort_by(f64::total_cmp);
    settings.dedup();
    if settings.len() < 2 {
        return Ok(None);
    }
    let label = match strategy {
        "focus" => "The list's share of the input variance",
        "weighting" => "Penalty on unlisted genes, on each model's own scale",
        _ => "Lambda",
    };
    let names = settings
        .iter()
        .map(|&value| if strategy == "focus" && value == 0.0 { "natural".into() } else { setting(value) });
    let metric = &results.description.main_metric;
    let margin = results.score(results.primary()).and_then(|row| Some((row.high? - row.low?) / 2.0));
    let scores = Axis::at_least(capitalised(&metric_name(metric)), margin.unwrap_or(0.0));
    let mut chart = Chart::new(Axis::named(label, names), scores);
    for ((model, rows), colour) in group_by(rows, |row| row.model.as_str()).into_iter().zip(Colour::SERIES) {
        let point = |(place, lambda): (usize, &f64)| {
            let values: Vec<f64> =
                rows.iter().filter(|row| row.lambda == *lambda).filter_map(|row| row.value).collect();
            Some((place as f64, mean(&values).ok()?))
        };
        let points: Vec<Point> = settings.iter().enumerate().filter_map(point).collect();
        let unguided = Arm { model, strategy: BASELINE, list: "" };
        if let Some(row) = results.score(unguided) {
            chart.mark(colour, Mark::Horizontal(row.mean));
        }
        chart.mark(colour, Mark::Line(points.clone()));
        chart.series(&results.model_name(model), colour, Mark::Dots(points));
    }
    let caption = format!(
        "Mean test score of {} at each setting; a dashed line is that model without a list. The study chose its \
         settings without the test patients: picking the best point here would overstate the result.",
        strategy_name(strategy)
    );
    Block::figure(&format!("path_{strategy}"), &chart, caption).map(Some)
}

impl Results {
    /// How many random lists scored at least as well as the curated one.
    pub(super) fn random_lists_as_good(&self) -> usize {
        let Some(curated) = self.random_lists.iter().find(|row| row.draw == 0) else { return 0 };
        let sign = if lower_is_better(&curated.metric) { -1.0 } else { 1.0 };
        self.random_lists
            .iter()
            .filter(|row| row.draw > 0 && sign * row.value >= sign * curated.value)
            .count()
    }
}
