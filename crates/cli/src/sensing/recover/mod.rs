//! `sparsewarp recover`

mod batch;
mod kernel;
mod layout;
mod matrix;
mod operator;
mod output;
mod problem;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{ArgGroup, Args};
use compressed_sensing::{Recovery, Stop, check_memory};
use formats::Array;
use ptx_launch::Real;
use serde_json::{Value, json};

use super::iterative::{Limits, limited, outcome, summarise};
use super::number::Number;
use super::solver::{Method, SolverOptions};
use super::{bytes_of, run_in};
use crate::chart::{Chart, Marks, Series};
use crate::plot::{Plot, PlotOption};
use crate::session::{Common, Outcome, Session, TextOptions};
use crate::usage::Usage;
use batch::{Batch, Failures};
use kernel::{Kernel, read_values};
use layout::Layout;
use operator::Stored;
use output::Output;
use problem::Problem;

const LONGEST_PATH: usize = 1_000_000;
/// A solution's figures, as they are held and as the report has them.
const BYTES_OF_FIGURES: f64 = 1000.0;
/// An x whose terms are so many times as long as y is worth a note.
const NOTABLE_MAGNIFICATION: f64 = 20.0;

#[derive(Args)]
#[command(allow_negative_numbers = true, group = ArgGroup::new("operator").required(true))]
pub struct Recover {
    /// The matrix A, real or complex: .npy, .cfl, delimited text or Matrix Market, which may be sparse
    #[arg(long, value_name = "A", group = "operator")]
    matrix: Option<PathBuf>,
    /// Deconvolve: A is the convolution with this signal or picture, with output of the same size
    #[arg(long, value_name = "FILE", group = "operator")]
    kernel: Option<PathBuf>,
    /// The measurements y = Ax: a vector, a column for each signal, or with --kernel a picture
    #[arg(long, value_name = "Y")]
    measurements: PathBuf,
    /// --header for the measurements, if they differ from the matrix or the kernel
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    measurements_header: Option<bool>,
    /// --columns for the measurements, if they differ from the matrix or the kernel
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    measurements_columns: Option<Vec<String>>,
    #[command(flatten)]
    solver: SolverOptions,
    /// htp, iht, omp: the most nonzero entries that x may have
    #[arg(long, value_name = "K", required_if_eq_any([("method", "htp"), ("method", "iht")]))]
    sparsity: Option<usize>,
    /// lasso, fista: write a column for each of N lambdas, from the least that gives x = 0 down
    #[arg(long, value_name = "N")]
    path: Option<usize>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    plot: PlotOption,
}

impl Recover {
    pub fn run(&self, common: &Common) -> Result<Outcome> {
        self.solver.check()?;
        self.solver.only_for(&Method::WITH_SPARSITY, "--sparsity", self.sparsity.is_some())?;
        self.solver.only_for(&Method::WITH_LAMBDA, "--path", self.path.is_some())?;
        ensure!(
            self.solver.method != Method::Omp || self.sparsity.is_some() || self.solver.has_noise(),
            Usage("--method omp needs --sparsity, --noise or --noise-std".into())
        );
        if let Some(points) = self.path {
            ensure!(points <= LONGEST_PATH, "--path is {points}, but the limit is {LONGEST_PATH}");
        }
        let may_be_png = self.kernel.is_some() && self.path.is_none();
        let (results, plot) = (Output::new(common, may_be_png)?, self.plot.open()?);
        let session = Session::start(common, common.open_device()?)?;
        let (a, y) = self.read(&session)?;
        run_in!(self, common, a.is_f32() && y.is_f32(), session, results, &plot, a, y)
    }

    fn operator_path(&self) -> &Path {
        self.matrix.as_deref().or(self.kernel.as_deref()).expect("one of them is required")
    }

    /// The operator and the measurements.
    fn read(&self, session: &Session<'_>) -> Result<(Stored, Array)> {
        let (common, path) = (session.common, self.operator_path());
        let text = TextOptions {
            header: self.measurements_header.or(common.text.header),
            columns: self.measurements_columns.as_ref().unwrap_or(&common.text.columns).clone(),
            ..common.text
        };
        if self.kernel.is_none() {
            let a = Stored::Matrix(session.read_transposed(path)?);
            return Ok((a, session.read_complex_as(&self.measurements, &text)?.0));
        }
        let taps = read_values(session, path, &common.text)?;
        let y = read_values(session, &self.measurements, &text)?;
        Ok((Stored::Kernel(Kernel::new(common, (taps, path), (&y, &self.measurements))?), y))
    }

    fn run_in<T: Real>(
        &self,
        session: Session<'_>,
        mut results: Output,
        plot: &Plot,
        a: Stored,
        y: Array,
    ) -> Result<Outcome> {
        results.suit::<T>(&y)?;
        let (picture, mut values) = (a.picture(), Vec::new());
        if y.is_complex() || a.is_complex() {
            let operator = self.complex_operator::<T>(session.common, a, &y, &mut values)?;
            return self.recover(session, &results, plot, operator, y, picture);
        }
        let operator = self.operator::<T>(session.common, a, &y, &mut values)?;
        self.recover(session, &results, plot, operator, y, picture)
    }

    fn recover<T: Real, N: Number<T>>(
        &self,
        mut session: Session<'_>,
        results: &Output,
        plot: &Plot,
        operator: impl Problem<T, Value = N>,
        y: Array,
        picture: Option<[usize; 2]>,
    ) -> Result<Outcome> {
        let (common, (rows, columns)) = (session.common, operator.matrix_shape());
        let layout = Layout::new((rows, columns), picture, y.shape(), &self.measurements)?;
        let (signals, name) = (layout.signals(), self.measurements.display());
        let batch = Batch::<N>::new(&y, signals, &self.measurements)?;
        drop(y);
        if self.matrix.is_some() {
            common
                .say(format_args!("a {rows}×{columns} matrix, and {rows}×{signals} measurements"));
        }
        ensure!(
            self.path.is_none() || signals == 1,
            "--path takes one signal, but the measurements {name} hold {signals}"
        );
        let layout = Layout { width: self.path.or(layout.width), ..layout };
        let mut x = self.blank_output::<T, N>(columns, layout.signals())?;

        let (found, failures) = self.solve(&mut session, plot, &operator, batch)?;
        for (place, found) in failures.among(&found).enumerate() {
            let column = x.iter_mut().skip(place).step_by(failures.signals);
            column
                .zip(found.iter().flat_map(|found| &found.signal))
                .for_each(|(x, &value)| *x = value);
        }
        results.write(common, &layout.shape(), &x)?;
        let measure = if found[0].gap.is_some() { "duality gap" } else { "residual" };
        plot.write(measure, || Some(signal_chart(&found[found.len() - 1], found.len())))?;

        if found[0].lambda.is_some() {
            let lambdas: Vec<_> = failures.among(&found).map(|found| found?.lambda).collect();
            session.record(
                "lambda",
                if let [one] = lambdas[..] { one.into() } else { Value::from(lambdas) },
            );
        }
        match self.path {
            Some(_) => finish_path(session, &found),
            None => finish_batch(session, &found, failures),
        }
    }

    /// NaN for every solution. It is made before the solve, so that the solver counts it as taken.
    fn blank_output<T: Real, N: Number<T>>(&self, len: usize, solutions: usize) -> Result<Vec<N>> {
        let figures = if self.path.is_some() { BYTES_OF_FIGURES } else { 0.0 };
        let bytes = solutions as f64 * (2.0 * bytes_of::<N>(len) + figures);
        check_memory(bytes, format_args!("finding and writing {len}×{solutions} values"))?;
        Ok(vec![N::from_parts(T::nan(), T::nan()); len * solutions])
    }

    /// There is at least one result.
    fn solve<T: Real, N: Number<T>>(
        &self,
        session: &mut Session<'_>,
        plot: &Plot,
        operator: &impl Problem<T, Value = N>,
        batch: Batch<N>,
    ) -> Result<(Vec<Recovery<N>>, Failures)> {
        let (progress, limits, ys) = (plot.progress(session), &self.limits, &batch.measurements);
        if let Some(points) = self.path {
            let (lasso, y) = (limited!(self.solver.lasso(), limits, progress), batch.into_only()?);
            let path =
                session.compute(|device| operator.follow_path(&lasso, device, &y, points))?;
            return Ok((path, Failures::none_among(points)));
        }
        let settings = (self.sparsity, limits);
        let outcomes = session
            .compute(|device| operator.solve(&self.solver, settings, progress, device, ys))?;
        let short = outcomes.iter().flatten().filter(|found| found.stop == Stop::Settled).count();
        if short > 0 && self.solver.method == Method::Omp && self.solver.has_noise() {
            session.common.say(format_args!(
                "note: {short} of {} signals ran out of columns before coming within the noise",
                ys.len()
            ));
        }
        let norms = operator.column_lengths()?;
        let magnifications = outcomes
            .iter()
            .zip(ys)
            .filter_map(|(found, y)| Some(magnification(&found.as_ref().ok()?.signal, &norms, y)));
        let greatest = magnifications.fold(0.0, f64::max);
        if greatest > NOTABLE_MAGNIFICATION {
            session.common.say(format_args!(
                "note: the terms of Ax are {greatest:.0e} times as long as y and nearly cancel, so x may magnify noise"
            ));
        }
        batch.sort(outcomes)
    }
}

/// ‖x‖ / ‖y‖, as it would be if the columns, of these lengths, had length 1.
fn magnification<T: Real, N: Number<T>>(x: &[N], norms: &[f64], y: &[N]) -> f64 {
    let nonzero = x.iter().zip(norms).filter(|term| *term.0 != N::zero());
    let terms = nonzero.map(|(value, norm)| value.modulus() * norm);
    let length = y.iter().map(|value| value.modulus()).fold(0.0, f64::hypot);
    terms.map(|term| (term / length).powi(2)).sum::<f64>().sqrt()
}

fn nonzeros<T: Real, N: Number<T>>(found: &Recovery<N>) -> usize {
    found.signal.iter().filter(|&&value| value != N::zero()).count()
}

/// The figures are those of the last λ, which is the one asked for. The report has the others' too.
fn finish_path<T: Real, N: Number<T>>(
    mut session: Session<'_>,
    path: &[Recovery<N>],
) -> Result<Outcome> {
    let figures = |found: &Recovery<N>| {
        let Recovery { lambda, iterations, residual, gap, stop, .. } = found;
        json!({
            "lambda": lambda, "nonzeros": nonzeros(found), "iterations": iterations,
            "converged": stop.is_converged(), "residual": residual, "gap": gap,
        })
    };
    let (points, last) = (path.len(), &path[path.len() - 1..]);
    let (summary, stop) = summarise(&mut session, last, (path, "lambdas"));
    let count = nonzeros(&last[0]);
    session.record("nonzeros", count);
    session.record("path", Vec::from_iter(path.iter().map(figures)));
    session.finish(format_args!("{summary}: {count} nonzeros at the last of {points} lambdas"))?;
    Ok(outcome(stop))
}

fn finish_batch<T: Real, N: Number<T>>(
    mut session: Session<'_>,
    found: &[Recovery<N>],
    failures: Failures,
) -> Result<Outcome> {
    let (summary, stop) = summarise(&mut session, found, (found, "signals"));
    let count: usize = found.iter().map(nonzeros).sum();
    let among = match (found.len(), failures.signals) {
        (_, 1) => String::new(),
        (solved, signals) if solved == signals => format!(" in {signals} signals"),
        (solved, signals) => {
            session.record("converged", false);
            format!(" in {solved} of {signals} signals")
        }
    };
    session.record("nonzeros", count);
    session.record("failed", failures.places());
    session.finish(format_args!("{summary}: {count} nonzeros{among}"))?;
    failures.raise().map(|()| outcome(stop))
}

fn signal_chart<T: Real, N: Number<T>>(found: &Recovery<N>, count: usize) -> Chart {
    let title = if count == 1 {
        "Recovered signal".to_owned()
    } else {
        format!("Recovered signal, the last of {count}")
    };
    let height =
        |value: &N| if N::IS_COMPLEX { value.modulus() } else { value.to_complex().re.widen() };
    let series = vec![Series::of_values("x", Marks::Stems, found.signal.iter().map(height))];
    Chart {
        title,
        axes: ["position", if N::IS_COMPLEX { "modulus" } else { "value" }],
        exponents: false,
        series,
    }
}
