//! Figures as plain data, drawn to SVG by plotters.

mod draw;
mod labels;
mod scale;

/// A place in a chart, in the units of its axes.
pub type Point = (f64, f64);

/// Red, green and blue. The named ones are Okabe and Ito's, which colour-blind readers can tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub u8, pub u8, pub u8);

#[allow(missing_docs, reason = "the names are the colours")]
impl Colour {
    pub const BLUE: Self = Self(0, 114, 178);
    pub const RED: Self = Self(213, 94, 0);
    pub const GREEN: Self = Self(0, 158, 115);
    const PURPLE: Self = Self(204, 121, 167);
    pub const AMBER: Self = Self(230, 159, 0);
    const SKY: Self = Self(86, 180, 233);
    pub const INK: Self = Self(31, 41, 55);
    pub const GREY: Self = Self(140, 149, 162);

    /// One colour for each series of a chart.
    pub const SERIES: [Self; 7] =
        [Self::BLUE, Self::RED, Self::GREEN, Self::PURPLE, Self::AMBER, Self::SKY, Self::INK];
}

/// Something to draw. Points that are not finite are left out.
#[derive(Debug, Clone, PartialEq)]
pub enum Mark {
    /// A solid line through the points.
    Line(Vec<Point>),
    /// A dashed line through the points.
    Dashed(Vec<Point>),
    /// A pale polygon, such as a confidence band.
    Band(Vec<Point>),
    /// Filled circles.
    Dots(Vec<Point>),
    /// Open circles.
    Rings(Vec<Point>),
    /// Small, translucent circles, for many points.
    Cloud(Vec<Point>),
    /// Short upright strokes, such as censoring marks.
    Notches(Vec<Point>),
    /// A thin line from one point to another, such as an interval.
    Segment([Point; 2]),
    /// A rectangle, given by opposite corners.
    Bar([Point; 2]),
    /// Text beside a point, wherever there is room.
    Label(Point, String),
    /// A dashed line across the chart.
    Horizontal(f64),
    /// A dashed line up the chart.
    Vertical(f64),
}

/// One axis. By default it spans the marks, with round ticks.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    label: String,
    span: Span,
}

#[derive(Debug, Clone, PartialEq)]
enum Span {
    /// With its least length.
    Fitted(f64),
    Whole,
    Counts,
    Fixed(f64, f64),
    Named(Vec<String>),
}

impl Axis {
    /// A numeric axis that spans the marks.
    pub fn new(label: impl Into<String>) -> Self {
        Self::at_least(label, 0.0)
    }

    /// A numeric axis that spans the marks and is at least this long, so that noise does not look like a trend.
    pub(crate) fn at_least(label: impl Into<String>, length: f64) -> Self {
        Self { label: label.into(), span: Span::Fitted(length) }
    }

    /// An axis that spans the marks, with whole ticks.
    pub fn whole(label: impl Into<String>) -> Self {
        Self { label: label.into(), span: Span::Whole }
    }

    /// An axis that starts at zero, with whole ticks.
    pub fn counts(label: impl Into<String>) -> Self {
        Self { label: label.into(), span: Span::Counts }
    }

    /// A numeric axis with the given ends.
    pub fn between(label: impl Into<String>, low: f64, high: f64) -> Self {
        Self { label: label.into(), span: Span::Fixed(low, high) }
    }

    /// Names at 0, 1, 2 and so on, from the left or from the top.
    pub fn named(label: impl Into<String>, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { label: label.into(), span: Span::Named(names.into_iter().map(Into::into).collect()) }
    }
}

/// A figure: two axes, marks and a legend.
///
/// ```
/// use bioexpl_report::chart::{Axis, Chart, Colour, Mark};
///
/// let mut chart = Chart::new(Axis::new("Epoch"), Axis::new("Loss"));
/// chart.series("training", Colour::BLUE, Mark::Line(vec![(1.0, 0.9), (2.0, 0.4)]));
/// assert!(chart.to_svg()?.contains("training"));
/// # Ok::<(), bioexpl_report::ReportError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Chart {
    x: Axis,
    y: Axis,
    marks: Vec<(Colour, Mark)>,
    /// Each entry's name, and the index of the mark that it stands for.
    legend: Vec<(String, usize)>,
    footer: Option<Footer>,
}

/// Rows of numbers under the ticks of the x axis.
#[derive(Debug, Clone, PartialEq)]
struct Footer {
    heading: String,
    rows: Vec<(String, Colour, Vec<usize>)>,
}

impl Chart {
    /// An empty chart.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: Vec::new(), legend: Vec::new(), footer: None }
    }

    /// Draws a mark over the earlier ones.
    pub fn mark(&mut self, colour: Colour, mark: Mark) {
        self.marks.push((colour, mark));
    }

    /// Draws a mark, and names it in the legend unless that name is there already.
    pub fn series(&mut self, name: &str, colour: Colour, mark: Mark) {
        if self.legend.iter().all(|(known, _)| known != name) {
            self.legend.push((name.into(), self.marks.len()));
        }
        self.mark(colour, mark);
    }

    /// Adds a row of counts under the x axis, one for each tick. Call it once the axis's span is settled.
    pub(crate) fn footer_row(
        &mut self,
        heading: &str,
        name: &str,
        colour: Colour,
        count: impl Fn(f64) -> usize,
    ) {
        let counts = self.scales().0.ticks.iter().map(|(place, _)| count(*place)).collect();
        let footer = self.footer.get_or_insert_with(|| Footer { heading: heading.into(), rows: Vec::new() });
        footer.rows.push((name.into(), colour, counts));
    }

    /// Whether the chart needs the page's full width, because it has a named row for each mark.
    pub(crate) fn is_wide(&self) -> bool {
        matches!(self.y.span, Span::Named(_))
    }

    fn scales(&self) -> (scale::Scale, scale::Scale) {
        let points = || self.marks.iter().flat_map(|(_, mark)| mark.points());
        let x = scale::Scale::new(&self.x.span, points().map(|point| point.0), false);
        (x, scale::Scale::new(&self.y.span, points().map(|point| point.1), true))
    }
}

impl Mark {
    /// The points that the axes must reach; NaN where a mark has no opinion.
    fn points(&self) -> Vec<Point> {
        match self {
            Self::Line(points)
            | Self::Dashed(points)
            | Self::Band(points)
            | Self::Dots(points)
            | Self::Rings(points)
            | Self::Cloud(points)
            | Self::Notches(points) => points.clone(),
            Self::Segment(ends) | Self::Bar(ends) => ends.to_vec(),
            Self::Label(point, _) => vec![*point],
            Self::Horizontal(y) => vec![(f64::NAN, *y)],
            Self::Vertical(x) => vec![(*x, f64::NAN)],
        }
    }
}
