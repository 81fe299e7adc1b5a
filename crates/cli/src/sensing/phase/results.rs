//! The outcomes of a phase experiment, as a table and as a chart.

use compressed_sensing::PhaseTransition;

use crate::chart::{Chart, Marks, Series};
use crate::table::Cell;

pub(super) const COLUMNS: [&str; 9] = [
    "delta",
    "rho",
    "rows",
    "sparsity",
    "trials",
    "successes",
    "median_iterations",
    "theory_rho",
    "theory_threshold",
];

/// The trials at one δ.
pub(super) struct Column {
    pub delta: f64,
    pub rows: usize,
    pub theory: PhaseTransition,
    /// At each point.
    pub trials: usize,
    /// In ascending order: each sparsity, and the iterations of each of its successes.
    pub points: Vec<(usize, Vec<usize>)>,
}

impl Column {
    /// Each point's ρ and share of successes.
    fn shares(&self) -> impl Iterator<Item = (f64, f64)> {
        let share = move |(sparsity, successes): &(usize, Vec<usize>)| {
            (*sparsity as f64 / self.rows as f64, successes.len() as f64 / self.trials as f64)
        };
        self.points.iter().map(share)
    }

    /// The ρ at which successes first fall through a half, if they do.
    pub fn half_point(&self) -> Option<f64> {
        let (above, below) =
            self.shares().zip(self.shares().skip(1)).find(|(a, b)| a.1 >= 0.5 && b.1 < 0.5)?;
        Some(above.0 + (below.0 - above.0) * (above.1 - 0.5) / (above.1 - below.1))
    }

    pub fn table_rows(&self) -> impl Iterator<Item = [Cell<'_, f64>; 9]> {
        let (rows, trials, theory) = (self.rows as f64, self.trials as f64, self.theory);
        self.points.iter().map(move |(sparsity, successes)| {
            let (sparsity, median) = (
                *sparsity as f64,
                successes.get(successes.len() / 2).map_or(f64::INFINITY, |&median| median as f64),
            );
            [
                self.delta,
                sparsity / rows,
                rows,
                sparsity,
                trials,
                successes.len() as f64,
                median,
                theory.sparsity_ratio,
                theory.threshold,
            ]
            .map(Cell::Number)
        })
    }
}

pub(super) fn chart(title: String, columns: &[Column]) -> Chart {
    let measured = columns.iter().filter_map(|column| Some((column.delta, column.half_point()?)));
    let theory = (2..=98).filter_map(|percent| {
        let delta = f64::from(percent) / 100.0;
        Some((delta, PhaseTransition::at(delta).ok()?.sparsity_ratio))
    });
    let tried = columns
        .iter()
        .flat_map(|column| column.shares().map(|(rho, share)| ((column.delta, rho), share)));
    let (points, shares) = tried.unzip();
    Chart {
        title,
        axes: ["measurements per unknown, δ", "nonzeros per measurement, ρ"],
        exponents: false,
        series: vec![
            Series {
                label: "measured: half of the trials succeed",
                marks: Marks::Dots,
                points: measured.collect(),
            },
            Series {
                label: "theory (Donoho and Tanner)",
                marks: Marks::Line,
                points: theory.collect(),
            },
            Series {
                label: "trials, filled by their successes",
                marks: Marks::Shares(shares),
                points,
            },
        ],
    }
}
