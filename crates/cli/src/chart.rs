//! Draws charts as SVG.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::output::Destination;

const PANEL: (u32, u32) = (720, 420);
const FONT: &str = "sans-serif";
const COLOURS: [RGBColor; 3] =
    [RGBColor(0, 90, 181), RGBColor(220, 50, 32), RGBColor(150, 150, 150)];
const CURVE_COLOURS: [RGBColor; NAMED_CURVES] = [
    COLOURS[0],
    COLOURS[1],
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(130, 70, 180),
    RGBColor(86, 180, 233),
    RGBColor(140, 86, 75),
    RGBColor(227, 119, 194),
    RGBColor(150, 150, 20),
    RGBColor(0, 0, 0),
];
/// The most [`Marks::Curves`] that can have names.
pub const NAMED_CURVES: usize = 10;
/// A longer series is thinned to the extremes of this many stretches, more than there are pixels.
const STRETCHES: usize = 1500;

pub type Point = (f64, f64);

pub enum Marks {
    Line,
    /// A line from 0 to each point.
    Stems,
    Dots,
    /// Circles, each filled as far as its share from 0 to 1.
    Shares(Vec<f64>),
    /// Lines of equally many points, each in a colour of its own under its name, or else grey.
    Curves(Vec<Option<String>>),
}

pub struct Series {
    pub label: &'static str,
    pub marks: Marks,
    pub points: Vec<Point>,
}

pub struct Chart {
    pub title: String,
    /// Along x and y.
    pub axes: [&'static str; 2],
    /// Whether each y is a power of ten, given by its exponent.
    pub exponents: bool,
    pub series: Vec<Series>,
}

impl Series {
    /// Values against their positions.
    pub fn of_values(label: &'static str, marks: Marks, values: impl Iterator<Item = f64>) -> Self {
        let points = values.enumerate().map(|(i, value)| (i as f64, value));
        Self::thinned(label, marks, points.collect())
    }

    /// Keeps the lowest and the highest point of each stretch.
    fn thinned(label: &'static str, marks: Marks, points: Vec<Point>) -> Self {
        let extremes = points.chunks(points.len().div_ceil(STRETCHES).max(1)).flat_map(|stretch| {
            let [low, high] = [1.0, -1.0].map(|sign: f64| {
                stretch.iter().min_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1)))
            });
            low.into_iter().chain(high.filter(|&high| Some(high) != low)).copied()
        });
        let mut points: Vec<Point> = extremes.collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { label, marks, points }
    }
}

/// The values' range, with a margin.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    });
    let margin = if high > low { high / 25.0 - low / 25.0 } else { high.abs().max(1.0) / 2.0 };
    // The axes cannot place ticks on an empty or overflowing range, or one that is all rounding.
    let margin = margin.max(1e-9 * high.abs().max(low.abs())).max(1e-290);
    if low <= high && high.max(-low) < 1e300 { low - margin..high + margin } else { 0.0..1.0 }
}

/// Labels for an axis, without the rounding in its ticks.
fn ticks(axis: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let negligible = (axis.end - axis.start) * 1e-9;
    move |value| match format!("{value:.11e}").parse().unwrap_or(*value) {
        value if f64::abs(value) < negligible => "0".to_owned(),
        value if (1e-3..1e7).contains(&value.abs()) => value.to_string(),
        value => format!("{value:e}"),
    }
}

impl Chart {
    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Result<()> {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let (x, y) = (span(points().map(|point| point.0)), span(points().map(|point| point.1)));
        let (x_ticks, y_ticks) = (ticks(&x), ticks(&y));
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, (FONT, 22))
            .margin(14)
            .x_label_area_size(44)
            .y_label_area_size(66)
            .build_cartesian_2d(x, y)?;
        let power = |y: &f64| {
            if (y - y.round()).abs() < 1e-9 {
                format!("1e{}", y.round() as i32)
            } else {
                format!("{:.1e}", 10f64.powf(*y))
            }
        };
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style((FONT, 16))
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .x_label_formatter(&x_ticks)
            .y_label_formatter(if self.exponents { &power } else { &y_ticks })
            .draw()?;

        let mut legend_at = (self.series.len() > 1).then_some(SeriesLabelPosition::UpperLeft);
        // Drawn last to first, so that the first is on top.
        for (series, colour) in self.series.iter().zip(COLOURS).rev() {
            let (points, line) = (series.points.iter().copied(), colour.stroke_width(2));
            let drawn = match &series.marks {
                Marks::Line => chart.draw_series([PathElement::new(series.points.clone(), line)]),
                Marks::Stems => chart
                    .draw_series(points.map(|(x, y)| PathElement::new([(x, 0.0), (x, y)], line))),
                Marks::Dots => {
                    chart.draw_series(points.map(|point| Circle::new(point, 5, colour.filled())))
                }
                Marks::Curves(names) => {
                    let curves = series
                        .points
                        .chunks(series.points.len().div_ceil(names.len().max(1)).max(1));
                    let (named, others): (Vec<_>, Vec<_>) =
                        curves.zip(names).partition(|curve| curve.1.is_some());
                    chart.draw_series(others.into_iter().map(|(curve, _)| {
                        PathElement::new(curve.to_vec(), COLOURS[2].stroke_width(1))
                    }))?;
                    for ((curve, name), colour) in named.into_iter().zip(CURVE_COLOURS) {
                        let drawn = chart.draw_series([PathElement::new(
                            curve.to_vec(),
                            colour.stroke_width(2),
                        )])?;
                        drawn
                            .label(name.as_deref().unwrap_or_default())
                            .legend(move |point| Circle::new(point, 4, colour.filled()));
                        legend_at = Some(SeriesLabelPosition::UpperRight);
                    }
                    continue;
                }
                Marks::Shares(shares) => {
                    chart.draw_series(points.zip(shares).flat_map(|(point, &share)| {
                        [
                            Circle::new(point, 3, colour.mix(share).filled()),
                            Circle::new(point, 3, colour.stroke_width(1)),
                        ]
                    }))
                }
            }?;
            drawn.label(series.label).legend(move |point| Circle::new(point, 4, colour.filled()));
        }
        if let Some(position) = legend_at {
            let mut legend = chart.configure_series_labels();
            legend.position(position).legend_area_size(14).label_font((FONT, 16));
            legend.background_style(WHITE.mix(0.85)).draw()?;
        }
        Ok(())
    }
}

/// Writes the charts one above another.
pub fn write_charts(destination: &Destination, charts: &[Chart]) -> Result<()> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (PANEL.0, PANEL.1 * charts.len() as u32))
            .into_drawing_area();
        page.fill(&WHITE)?;
        for (chart, panel) in charts.iter().zip(page.split_evenly((charts.len(), 1))) {
            chart.draw(&panel)?;
        }
        page.present()?;
    }
    destination.write(|out| out.write_all(svg.as_bytes()))
}
