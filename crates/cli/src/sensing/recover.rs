//! `sparsewarp recover`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use compressed_sensing::{Amp, DenseMatrix, Iht, Recovery};
use formats::Array;
use ptx_launch::{Device, Real, Stop};

use super::{finite_values, wants_f32};
use crate::session::{Common, Outcome, Session, Usage, With, read};
use crate::table::{Results, write_array};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Iterative hard thresholding, for a known sparsity
    Iht,
    /// Approximate message passing, for a random matrix and an unknown sparsity
    Amp,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Recover {
    /// The matrix A: .npy, delimited text or Matrix Market
    #[arg(long, value_name = "A")]
    matrix: PathBuf,
    /// The measurements y = Ax: a vector, or a column for each signal
    #[arg(long, value_name = "Y")]
    measurements: PathBuf,
    /// The solver
    #[arg(long)]
    method: Method,
    /// iht: the most nonzero entries that x may have
    #[arg(long, value_name = "K", required_if_eq("method", "iht"))]
    sparsity: Option<usize>,
    /// iht: always step by MU times the gradient, on the matrix as it is
    #[arg(long, value_name = "MU")]
    step: Option<f64>,
    /// amp: the share of the previous iterate that each new one keeps [default: 0.1]
    #[arg(long, value_name = "D")]
    damping: Option<f64>,
    /// Stop when |y - Ax| / |y| is at most this, or x has settled to within it [default: 1e-10; in f32, 1e-6]
    #[arg(long, value_name = "T")]
    tolerance: Option<f64>,
    /// Give up after this many iterations [default: 1000]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
}

enum Solver {
    Iht(Iht),
    Amp(Amp),
}

impl Solver {
    fn run<T: Real>(
        &self,
        device: &Device,
        matrix: &DenseMatrix<T>,
        y: &[T],
    ) -> Result<Recovery<T>> {
        Ok(match self {
            Self::Iht(iht) => iht.run(device, matrix, y),
            Self::Amp(amp) => amp.run(device, matrix, y),
        }?)
    }
}

impl Recover {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        let (results, session) =
            (common.results()?, Session::start(common, common.open_device()?)?);
        let solver = self.solver(&session)?;
        let arrays = [&read(&self.matrix, Array::read)?, &read(&self.measurements, Array::read)?];
        let run =
            if wants_f32(common, &arrays) { Self::run_in::<f32> } else { Self::run_in::<f64> };
        run(self, session, &results, &solver, arrays)
    }

    fn solver(&self, session: &Session<'_>) -> Result<Solver> {
        Ok(match (self.method, self.sparsity, self.step, self.damping) {
            (Method::Iht, Some(sparsity), step, None) => Solver::Iht(
                Iht::new(sparsity)
                    .with(step, Iht::step)
                    .with(self.tolerance, Iht::tolerance)
                    .with(self.max_iterations, Iht::max_iterations)
                    .with(session.progress(), Iht::on_progress),
            ),
            (Method::Amp, None, None, damping) => Solver::Amp(
                Amp::default()
                    .with(damping, Amp::damping)
                    .with(self.tolerance, Amp::tolerance)
                    .with(self.max_iterations, Amp::max_iterations)
                    .with(session.progress(), Amp::on_progress),
            ),
            (Method::Iht, ..) => bail!(Usage("--damping is only for --method amp".into())),
            (Method::Amp, ..) => {
                bail!(Usage("--sparsity and --step are only for --method iht".into()))
            }
        })
    }

    fn run_in<T: Real>(
        &self,
        mut session: Session<'_>,
        results: &Results,
        solver: &Solver,
        [a, y]: [&Array; 2],
    ) -> Result<Outcome> {
        let &[rows, columns] = a.shape() else {
            bail!(
                "the matrix {} has the shape {:?}, but needs two dimensions",
                self.matrix.display(),
                a.shape()
            );
        };
        let (signals, shape) = match *y.shape() {
            [len] if len == rows => (1, vec![columns]),
            [len, signals] if len == rows && signals > 0 => (signals, vec![columns, signals]),
            [1, len] if len == rows => (1, vec![columns]),
            ref shape => bail!(
                "the measurements {} have the shape {shape:?}, but the matrix has {rows} rows",
                self.measurements.display()
            ),
        };
        let matrix =
            DenseMatrix::from_rows(rows, columns, &finite_values::<T>(a, "matrix", &self.matrix)?)?;
        let y = finite_values::<T>(y, "measurements", &self.measurements)?;

        let found = session.compute(|device| {
            let solve = |signal: usize| {
                let found = solver.run(
                    device,
                    &matrix,
                    &y[signal..].iter().copied().step_by(signals).collect::<Vec<_>>(),
                );
                if signals == 1 { found } else { found.with_context(|| format!("signal {signal}")) }
            };
            (0..signals).map(solve).collect::<Result<Vec<_>>>()
        })?;
        let x: Vec<T> =
            (0..columns).flat_map(|i| found.iter().map(move |found| found.signal[i])).collect();
        write_array(results, &shape, &x)?;

        let unfinished = found.iter().map(|found| found.stop).find(|stop| !stop.is_converged());
        let stop = unfinished
            .or(found.iter().map(|found| found.stop).find(|&stop| stop == Stop::Settled))
            .unwrap_or(Stop::Converged);
        let iterations = found.iter().map(|found| found.iterations).max().unwrap_or(0);
        let summary = session.record_stop(
            stop,
            iterations,
            found.iter().map(|found| found.residual).fold(0.0, f64::max),
        );
        if stop == Stop::Settled {
            session.common.say(
                "note: a residual remains: the measurements are noisy, or too few for this signal",
            );
        }
        session.finish(summary)?;
        Ok(if unfinished.is_some() { Outcome::NotConverged } else { Outcome::Done })
    }
}
