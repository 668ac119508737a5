//! An axis's ends and ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::Span;
use crate::words::{round_number, shorten};

const MOST_TICKS: usize = 9;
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
        let fitted = |least: f64| {
            let margin = (0.07 * (high - low)).max((least.min(1e150) - (high - low)) / 2.0);
            low - margin..high + margin
        };
        match *span {
            Span::Named(ref names) => {
                let (start, end) = (-0.6, names.len() as f64 - 0.4);
                let ticks = (0..).zip(names).map(|(at, name)| (f64::from(at), shorten(name, LONGEST_NAME)));
                Self { range: if upright { end..start } else { start..end }, ticks: ticks.collect() }
            }
            Span::Fixed(start, end) if (end - start).is_normal() && start < end => {
                Self::numeric(start..end, false)
            }
            Span::Counts => Self::numeric(0.0..high.max(1.0) * 1.05, true),
            Span::Whole => Self::numeric(fitted(0.0), true),
            Span::Fitted(least) => Self::numeric(fitted(least), false),
            Span::Fixed(..) => Self::numeric(fitted(0.0), false),
        }
    }

    fn numeric(range: Range<f64>, whole: bool) -> Self {
        let residue = (range.end - range.start) * 1e-9;
        let mut places = RangedCoordf64::from(range.clone()).key_points(MOST_TICKS);
        places.retain(|place| !whole || (place - place.round()).abs() < residue);
        let label = |place: f64| round_number(if place.abs() < residue { 0.0 } else { place });
        let mut ticks: Vec<_> = places.into_iter().map(|place| (place, label(place))).collect();
        if !ticks.iter().any(|(_, label)| label.contains('e')) {
            let decimals = |label: &str| label.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            let most = ticks.iter().map(|(_, label)| decimals(label)).max().unwrap_or(0);
            for (_, label) in ticks.iter_mut().filter(|(_, label)| label != "0" && decimals(label) < most) {
                *label += &format!(
                    "{}{}",
                    if label.contains('.') { "" } else { "." },
                    "0".repeat(most - decimals(label))
                );
            }
        }
        Self { ticks, range }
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
