//! An axis's ends and ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::Span;
use crate::words::{round_number, shorten};

const MOST_TICKS: usize = 7;
const LONGEST_NAME: usize = 64;

#[derive(Debug, Clone)]
pub(super) struct Scale {
    pub range: Range<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// With `upright`, names run from the top down.
    pub fn new(span: &Span, values: impl Iterator<Item = f64>, upright: bool) -> Self {
        let (low, high) = extent(values);
        match *span {
            Span::Named(ref names) => {
                let (start, end) = (-0.6, names.len() as f64 - 0.4);
                let ticks = (0..).zip(names).map(|(at, name)| (f64::from(at), shorten(name, LONGEST_NAME)));
                Self { range: if upright { end..start } else { start..end }, ticks: ticks.collect() }
            }
            Span::Fixed(start, end) if (end - start).is_normal() && start < end => Self::numeric(start..end),
            Span::Counts => {
                let mut scale = Self::numeric(0.0..high.max(1.0) * 1.05);
                scale.ticks.retain(|(place, _)| place.fract() == 0.0);
                scale
            }
            Span::Fitted | Span::Fixed(..) => {
                let margin = 0.07 * (high - low);
                Self::numeric(low - margin..high + margin)
            }
        }
    }

    fn numeric(range: Range<f64>) -> Self {
        let places = RangedCoordf64::from(range.clone()).key_points(MOST_TICKS);
        let residue = (range.end - range.start) * 1e-9;
        let label = |place: f64| round_number(if place.abs() < residue { 0.0 } else { place });
        Self { ticks: places.into_iter().map(|place| (place, label(place))).collect(), range }
    }
}

/// The least and greatest finite values, moved apart if they are too close for ticks to separate them.
fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let values = values.filter(|value| value.abs() < 1e150);
    let ends = values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let size = low.abs().max(high.abs());
    if high - low > (size * 1e-6).max(1e-12) {
        return (low, high);
    }
    let half = if size > 1e-9 { size * 0.05 } else { 0.5 };
    (low - half, high + half)
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        first + (share.clamp(0.0, 1.0) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|(place, _)| *place).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|(place, _)| place == value)
            .map(|(_, label)| label.clone())
            .unwrap_or_default()
    }
}
