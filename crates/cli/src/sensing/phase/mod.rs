//! `sparsewarp phase`: how sparse a signal must be for a solver to recover it.

mod results;

use std::cmp::Reverse;
use std::ops::ControlFlow;

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use compressed_sensing::generate::{gaussian_matrix, sparse_signal};
use compressed_sensing::{DenseMatrix, Operator, PhaseTransition, check_memory, measure};
use ptx_launch::{Device, Observer, Progress, Real};
use serde_json::json;

use super::iterative::Limits;
use super::solver::SolverOptions;
use super::{bytes_of, run_in};
use crate::plot::PlotOption;
use crate::session::{Common, Outcome, Session};
use crate::table::write_table;
use results::{COLUMNS, Column, chart};

/// A trial succeeds if its relative error is below this.
const SUCCESS: f64 = 1e-3;
/// A residual this small all but ensures that.
const TOLERANCE: f64 = 2e-5;
const SIGNALS_FOR_A_MATRIX: usize = 10;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Phase {
    #[command(flatten)]
    solver: SolverOptions,
    /// The length of the signals
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = RangedU64ValueParser::<usize>::from(2..))]
    columns: usize,
    /// The signals tried at each point
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = RangedU64ValueParser::<usize>::from(1..))]
    trials: usize,
    /// The measurements for each unknown
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9"
    )]
    deltas: Vec<f64>,
    /// The sparsities, as multiples of the theoretical limit
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "0.5,0.6,0.7,0.8,0.9,1,1.1,1.2"
    )]
    factors: Vec<f64>,
    /// The sparsities, as nonzeros for each measurement
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "factors")]
    rhos: Vec<f64>,
    /// The same seed gives the same matrices and signals
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

impl Phase {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        self.solver.check()?;
        if let Some(value) = self
            .factors
            .iter()
            .chain(&self.rhos)
            .find(|value| !(**value > 0.0 && value.is_finite()))
        {
            bail!("the sparsity {value} must be finite and above 0");
        }
        run_in!(self, common, true, common)
    }

    fn plan(&self, delta: f64) -> Result<Column> {
        let (theory, rows) =
            (PhaseTransition::at(delta)?, (delta * self.columns as f64).round().max(1.0));
        let (values, unit) = if self.rhos.is_empty() {
            (&self.factors, theory.sparsity_ratio)
        } else {
            (&self.rhos, 1.0)
        };
        let sparsity =
            |value: &f64| ((value * unit * rows).round() as usize).clamp(1, self.columns);
        let mut points: Vec<_> = values.iter().map(|value| (sparsity(value), Vec::new())).collect();
        points.sort();
        Ok(Column { delta, rows: rows as usize, theory, trials: self.trials, points })
    }

    /// The iterations of each success among `count` new signals.
    fn try_signals<T: Real>(
        &self,
        device: &Device,
        matrix: &DenseMatrix<T>,
        sparsity: usize,
        seeds: impl Iterator<Item = u64>,
    ) -> Result<Vec<usize>> {
        let (rows, columns) = matrix.shape();
        let bytes = SIGNALS_FOR_A_MATRIX as f64 * bytes_of::<T>(rows + columns);
        check_memory(bytes, format_args!("signals of {columns} values"))?;
        let signals = seeds
            .map(|seed| sparse_signal::<T>(columns, sparsity, seed))
            .collect::<Result<Vec<_>, _>>()?;
        let batch = signals
            .iter()
            .map(|x| measure(&Device::cpu(), matrix, x))
            .collect::<Result<Vec<_>, _>>()?;
        let limits = Limits { tolerance: self.limits.tolerance.or(Some(TOLERANCE)), ..self.limits };
        let outcomes = self.solver.run(
            (Some(sparsity), &limits),
            None::<fn(Progress) -> ControlFlow<()>>,
            device,
            matrix,
            &batch,
        )?;
        let successes = outcomes.into_iter().zip(&signals).filter_map(|(outcome, truth)| {
            let found = outcome.ok()?;
            let squares: f64 =
                found.signal.iter().zip(truth).map(|(&a, &b)| (a - b).widen().powi(2)).sum();
            (squares < SUCCESS * SUCCESS * sparsity as f64).then_some(found.iterations)
        });
        Ok(successes.collect())
    }

    /// Fills in the successes at every point.
    fn try_all<T: Real>(
        &self,
        device: &Device,
        columns: &mut [Column],
        observer: &Observer,
    ) -> Result<()> {
        let matrices = self.trials.div_ceil(SIGNALS_FOR_A_MATRIX);
        let total = matrices.saturating_mul(columns.len());
        // The most rows come first, so that a lack of memory shows at once.
        let mut columns: Vec<_> = columns.iter_mut().zip(0u64..).collect();
        columns.sort_by_key(|(column, _)| Reverse(column.rows));
        for (done, (column, place)) in columns.into_iter().enumerate() {
            let seeds_in_each =
                self.trials.wrapping_mul(column.points.len()).wrapping_add(matrices);
            let first =
                self.seed.rotate_left(32).wrapping_add(place.wrapping_mul(seeds_in_each as u64));
            let mut seeds = (0..).map(|i: u64| first.wrapping_add(i));
            for number in 0..matrices {
                let _ = observer.report(done * matrices + number, Some(total), None);
                let seed = seeds.next().unwrap_or(0);
                let matrix = gaussian_matrix::<T>(column.rows, self.columns, 0.0, seed)?;
                let count = SIGNALS_FOR_A_MATRIX.min(self.trials - number * SIGNALS_FOR_A_MATRIX);
                for (sparsity, successes) in &mut column.points {
                    let seeds = seeds.by_ref().take(count);
                    successes.extend(self.try_signals(device, &matrix, *sparsity, seeds)?);
                }
            }
            column.points.iter_mut().for_each(|point| point.1.sort_unstable());
        }
        Ok(())
    }

    fn run_in<T: Real>(&self, common: &Common) -> Result<Outcome> {
        let (results, plot) = (common.results()?, self.plot.open()?);
        let mut session = Session::start(common, common.open_device()?)?;
        let mut columns =
            self.deltas.iter().map(|&delta| self.plan(delta)).collect::<Result<Vec<_>>>()?;
        let observer = session.progress().map(Observer::new).unwrap_or_default();
        session.compute(|device| self.try_all::<T>(device, &mut columns, &observer))?;
        write_table(&results, &COLUMNS, columns.iter().flat_map(Column::table_rows))?;
        let method = self.solver.method.name().to_uppercase();
        let title = format!("{method} phase transition, n = {}", self.columns);
        plot.write("", || Some(chart(title, &columns)))?;
        let half_points = columns
            .iter()
            .map(|column| json!({ "delta": column.delta, "rho": column.half_point() }));
        session.record("half_points", half_points.collect::<Vec<_>>());
        let points = || columns.iter().flat_map(|column| &column.points);
        let (successes, trials) =
            (points().map(|point| point.1.len()).sum::<usize>(), points().count() * self.trials);
        session.finish(format_args!("recovered {successes} of {trials} signals"))
    }
}
