//! Marks that several figures share.

use bioexpl_report::chart::{Chart, Colour, Mark, Point};

use super::scores::Scores;

/// Values at the places of a named axis.
pub fn placed(values: impl IntoIterator<Item = f64>) -> Vec<Point> {
    values.into_iter().enumerate().map(|(place, value)| (place as f64, value)).collect()
}

/// A line through mean scores, with their standard errors.
pub fn curve(chart: &mut Chart, name: &str, colour: Colour, scores: &[Scores]) {
    let points = placed(scores.iter().map(Scores::mean));
    for (&(x, y), scores) in points.iter().zip(scores) {
        if let Some(se) = scores.se() {
            chart.mark(colour, Mark::Segment([(x, y - se), (x, y + se)]));
        }
    }
    chart.mark(colour, Mark::Line(points.clone()));
    chart.series(name, colour, Mark::Dots(points));
}
