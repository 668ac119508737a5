//! From a [`Chart`] to SVG. Lengths here are in CSS pixels.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Chart, Colour, Footer, Mark, Point, labels};
use crate::ReportError;
use crate::words::shorten;

/// plotters places everything on whole units, so each pixel is this many, to keep curves smooth.
const UNITS: i32 = 4;
const FONT: &str = "Helvetica, Arial, sans-serif";
const TEXT_SIZE: f64 = 12.0;
const LINE_HEIGHT: i32 = 18;
const KEY_WIDTH: i32 = 28;
const RIGHT_MARGIN: i32 = 22;
const BOTTOM_MARGIN: i32 = 48;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Unit = (i32, i32);

/// Where the parts of a chart go.
struct Frame {
    width: i32,
    height: i32,
    left: i32,
    top: i32,
    footer: i32,
    /// The corner of each legend entry.
    keys: Vec<(i32, i32)>,
}

impl Chart {
    /// The figure as an SVG file, in which text is still text.
    pub fn to_svg(&self) -> Result<String, ReportError> {
        let frame = self.frame();
        let mut svg = String::new();
        let size = ((frame.width * UNITS) as u32, (frame.height * UNITS) as u32);
        self.draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area(), &frame)
            .map_err(|error| ReportError::Inconsistent(format!("cannot draw a figure: {error}")))?;
        let dimensions =
            |scale| format!(r#"width="{}" height="{}""#, frame.width * scale, frame.height * scale);
        Ok(svg.replacen(&dimensions(UNITS), &dimensions(1), 1).replace(r#" opacity="1""#, ""))
    }

    fn frame(&self) -> Frame {
        let ticks = self.scales().1.ticks;
        let rows = self.footer.as_ref().map_or(&[][..], |footer| &footer.rows);
        let tick_width = ticks.iter().map(|(_, label)| text_width(label)).max().unwrap_or(0);
        let row_width = rows.iter().map(|(name, ..)| text_width(name) + 28).max().unwrap_or(0);
        let left = (tick_width + if self.y.label.is_empty() { 18 } else { 40 }).max(row_width);
        let (width, plot_height) =
            if self.is_wide() { ((left + 420).max(720), 22 * ticks.len() as i32 + 8) } else { (480, 290) };
        let (mut x, mut y) = (left, 14);
        let place = |(name, _): &(String, usize)| {
            let entry = KEY_WIDTH + text_width(&legend_name(name)) + 10;
            if x > left && x + entry > width {
                (x, y) = (left, y + LINE_HEIGHT);
            }
            x += entry;
            (x - entry, y)
        };
        let keys: Vec<_> = self.legend.iter().map(place).collect();
        let top = keys.last().map_or(14, |key| key.1 + LINE_HEIGHT);
        let footer = if rows.is_empty() { 0 } else { LINE_HEIGHT * (rows.len() as i32 + 1) + 4 };
        Frame { width, height: top + plot_height + BOTTOM_MARGIN + footer, left, top, footer, keys }
    }

    fn draw(&self, canvas: &Canvas<'_>, frame: &Frame) -> Drawn {
        let (x, y) = self.scales();
        canvas.fill(&WHITE)?;
        let mut plot = ChartBuilder::on(canvas)
            .margin_top(frame.top * UNITS)
            .margin_right(RIGHT_MARGIN * UNITS)
            .margin_left(6 * UNITS)
            .margin_bottom((frame.footer + 6) * UNITS)
            .x_label_area_size((BOTTOM_MARGIN - 6) * UNITS)
            .y_label_area_size((frame.left - 6) * UNITS)
            .build_cartesian_2d(x.clone(), y.clone())?;
        plot.configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(stroke(Colour(236, 239, 243), 1.0))
            .axis_style(stroke(Colour::GREY, 1.0))
            .set_all_tick_mark_size(4 * UNITS)
            .label_style(text(Colour::INK, TEXT_SIZE))
            .axis_desc_style(text(Colour::INK, TEXT_SIZE + 1.0))
            .x_desc(&self.x.label)
            .y_desc(&self.y.label)
            .draw()?;
        for (colour, mark) in &self.marks {
            let points: Vec<Point> = match *mark {
                Mark::Horizontal(at) => vec![(x.range.start, at), (x.range.end, at)],
                Mark::Vertical(at) => vec![(at, y.range.start), (at, y.range.end)],
                _ => mark.points(),
            };
            let finite = points.iter().filter(|point| point.0.is_finite() && point.1.is_finite());
            draw_mark(canvas, *colour, mark, finite.map(|point| plot.backend_coord(point)).collect())?;
        }
        self.draw_labels(canvas, frame, |point| plot.backend_coord(point))?;
        for ((name, index), &(left, middle)) in self.legend.iter().zip(&frame.keys) {
            let (colour, mark) = &self.marks[*index];
            let at = |right: i32, down: i32| ((left + right) * UNITS, (middle + down) * UNITS);
            let key = match mark {
                Mark::Dots(_) | Mark::Rings(_) | Mark::Cloud(_) | Mark::Notches(_) => vec![at(14, 0)],
                Mark::Bar(_) => vec![at(8, -5), at(22, 5)],
                Mark::Band(_) => vec![at(8, -5), at(22, -5), at(22, 5), at(8, 5)],
                _ => vec![at(0, 0), at(22, 0)],
            };
            draw_mark(canvas, *colour, mark, key)?;
            canvas.draw_text(&legend_name(name), &aligned(Colour::INK, HPos::Left), at(KEY_WIDTH, 0))?;
        }
        if let Some(footer) = &self.footer {
            let columns: Vec<_> = x.ticks.iter().map(|(at, _)| plot.backend_coord(&(*at, 0.0)).0).collect();
            draw_footer(canvas, footer, frame.height - frame.footer + LINE_HEIGHT / 2, &columns)?;
        }
        canvas.present()
    }

    fn draw_labels(&self, canvas: &Canvas<'_>, frame: &Frame, locate: impl Fn(&Point) -> Unit) -> Drawn {
        let marks = self.marks.iter().filter_map(|(colour, mark)| match mark {
            Mark::Label(point, label) if point.0.is_finite() && point.1.is_finite() => {
                Some((*colour, locate(point), legend_name(label)))
            }
            _ => None,
        });
        let marks: Vec<_> = marks.collect();
        let sizes: Vec<_> =
            marks.iter().map(|(_, (x, y), label)| ((x / UNITS, y / UNITS), text_width(label) + 4)).collect();
        let bounds = (frame.left..frame.width, frame.top..frame.height - frame.footer - BOTTOM_MARGIN);
        let in_units = |(x, y): (i32, i32)| (x * UNITS, y * UNITS);
        for ((colour, point, label), (centre, edge)) in marks.iter().zip(labels::place(&sizes, &bounds)) {
            let edge = in_units(edge);
            if (edge.0 - point.0).abs().max((edge.1 - point.1).abs()) > (labels::GAPS[0] + 1) * UNITS {
                canvas.draw(&PathElement::new([*point, edge], stroke(Colour::GREY, 0.75)))?;
            }
            canvas.draw_text(label, &aligned(*colour, HPos::Center), in_units(centre))?;
        }
        Ok(())
    }
}

fn draw_mark(canvas: &Canvas<'_>, colour: Colour, mark: &Mark, mut points: Vec<Unit>) -> Drawn {
    // A curve of many patients has far more steps than the figure has pixels.
    points.dedup_by_key(|point| (point.0 / UNITS, point.1 / UNITS));
    let circles = |radius: f64, style: ShapeStyle| {
        points.iter().try_for_each(|&centre| canvas.draw(&Circle::new(centre, units(radius), style)))
    };
    match (mark, &points[..]) {
        (Mark::Line(_), _) => canvas.draw(&PathElement::new(&points[..], stroke(colour, 2.0))),
        (Mark::Segment(_), _) => canvas.draw(&PathElement::new(&points[..], stroke(colour, 1.5))),
        (Mark::Dashed(_) | Mark::Horizontal(_) | Mark::Vertical(_), [_, _, ..]) => {
            canvas.draw(&DashedPathElement::new(points.clone(), units(6.0), units(4.0), stroke(colour, 1.5)))
        }
        (Mark::Band(_), _) => canvas.draw(&Polygon::new(&points[..], rgb(colour).mix(0.15))),
        (Mark::Dots(_), _) => circles(4.0, rgb(colour).filled()),
        (Mark::Rings(_), _) => circles(3.5, WHITE.filled()).and(circles(3.5, stroke(colour, 1.5))),
        (Mark::Cloud(_), _) => circles(2.5, rgb(colour).mix(0.4).filled()),
        (Mark::Notches(_), _) => points.iter().try_for_each(|&(x, y)| {
            canvas.draw(&PathElement::new([(x, y - 3 * UNITS), (x, y + 3 * UNITS)], stroke(colour, 1.0)))
        }),
        (Mark::Bar(_), &[a, b]) => canvas.draw(&Rectangle::new([a, b], rgb(colour).filled())),
        _ => Ok(()),
    }
}

fn draw_footer(canvas: &Canvas<'_>, footer: &Footer, top: i32, columns: &[i32]) -> Drawn {
    canvas.draw_text(&footer.heading, &aligned(Colour::INK, HPos::Left), (8 * UNITS, top * UNITS))?;
    for (line, (name, colour, counts)) in (1..).zip(&footer.rows) {
        let y = (top + line * LINE_HEIGHT) * UNITS;
        canvas.draw_text(name, &aligned(*colour, HPos::Left), (8 * UNITS, y))?;
        for (count, &x) in counts.iter().zip(columns) {
            canvas.draw_text(&count.to_string(), &aligned(*colour, HPos::Center), (x, y))?;
        }
    }
    Ok(())
}

fn legend_name(name: &str) -> String {
    shorten(name, 48)
}

/// An estimate, since the reader's machine picks the font.
fn text_width(text: &str) -> i32 {
    let ems = |letter: char| {
        if letter.is_lowercase() || letter.is_ascii_punctuation() || letter == ' ' { 0.53 } else { 0.72 }
    };
    (text.chars().map(ems).sum::<f64>() * TEXT_SIZE).ceil() as i32
}

fn units(pixels: f64) -> u32 {
    (pixels * f64::from(UNITS)) as u32
}

fn rgb(Colour(red, green, blue): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn stroke(colour: Colour, width: f64) -> ShapeStyle {
    rgb(colour).stroke_width(units(width))
}

fn text(colour: Colour, size: f64) -> TextStyle<'static> {
    // plotters divides a font's size by 1.24 when it writes SVG.
    (FONT, size * 1.24 * f64::from(UNITS)).into_font().color(&rgb(colour))
}

fn aligned(colour: Colour, side: HPos) -> TextStyle<'static> {
    text(colour, TEXT_SIZE).pos(Pos::new(side, VPos::Center))
}
