//! `--plot`: follows a job as it converges, and draws that.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use clap::Args;
use ptx_launch::Progress;

use crate::chart::{Chart, Marks, Point, Series, write_charts};
use crate::files::OutputPath;
use crate::output::Destination;
use crate::session::Session;

#[derive(Args)]
pub struct PlotOption {
    /// Draw a chart of the job here
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<OutputPath>,
}

pub struct Plot {
    destination: Option<Destination>,
    /// Each iteration reported, and the exponent of its residual.
    history: Arc<Mutex<Vec<Point>>>,
}

impl PlotOption {
    /// Checks now that the file can be written.
    pub fn open(&self) -> Result<Plot> {
        let destination = self.plot.as_deref().map(|path| Destination::of_kind(Some(path), "svg"));
        Ok(Plot { destination: destination.transpose()?, history: Arc::default() })
    }
}

impl Plot {
    /// A callback that feeds both the chart and the progress bar, if there is either.
    pub fn progress(
        &self,
        session: &Session<'_>,
    ) -> Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<>> {
        let (bar, history) =
            (session.progress(), self.destination.as_ref().map(|_| self.history.clone()));
        (bar.is_some() || history.is_some()).then_some(move |progress: Progress| {
            if let (Some(history), Some(residual)) =
                (&history, progress.residual.filter(|&residual| residual > 0.0))
            {
                let mut history = history.lock().unwrap_or_else(PoisonError::into_inner);
                // A job of several solves starts its count again. The last is drawn.
                if history.last().is_some_and(|last| last.0 >= progress.step as f64) {
                    history.clear();
                }
                history.push((progress.step as f64, residual.log10()));
            }
            bar.as_ref().map_or(ControlFlow::Continue(()), |bar| bar(progress))
        })
    }

    /// Draws only the job's own charts.
    pub fn write_only(&self, charts: impl FnOnce() -> Vec<Chart>) -> Result<()> {
        self.destination.as_ref().map_or(Ok(()), |destination| write_charts(destination, &charts()))
    }

    /// Draws the job's own chart, if it has one, above the fall of `measure`.
    pub fn write(&self, measure: &'static str, own: impl FnOnce() -> Option<Chart>) -> Result<()> {
        let Some(destination) = &self.destination else { return Ok(()) };
        let points = self.history.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut charts = Vec::from_iter(own());
        if !points.is_empty() || charts.is_empty() {
            let marks = if points.len() > 1 { Marks::Line } else { Marks::Dots };
            let series = vec![Series { label: measure, marks, points }];
            charts.push(Chart {
                title: "Convergence".to_owned(),
                axes: ["iteration", measure],
                exponents: true,
                series,
            });
        }
        write_charts(destination, &charts)
    }
}
