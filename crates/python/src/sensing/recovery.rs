//! The solvers that give a `Recovery`.

use compressed_sensing::complex::{self, Complex};
use compressed_sensing::{
    self as sensing, Amp, BasisPursuit, Device, Error, Htp, Iht, Lasso, Omp, PhaseTransition, Real,
    Recovery, TvDenoise, TvRecover, Vamp,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::numbers::{Complexes, Given, Numbers, Reals, in_precision};
use super::operator::Operator;
use super::{Limits, limited, signal_failure};
use crate::arrays::Numpy;
use crate::call::{Call, Job};
use crate::failure::{Failure, Result};
use crate::options::{Ending, With, stop_word};

/// A solver's name, and the options of all of them.
#[derive(FromPyObject)]
pub struct Method {
    name: String,
    limits: Limits,
    sparsity: Option<usize>,
    step: Option<f64>,
    noise: Option<f64>,
    damping: Option<f64>,
    lam: Option<f64>,
    ratio: Option<f64>,
    nonnegative: bool,
    working_sets: bool,
    shape: Vec<usize>,
}

enum Solver {
    Amp(Amp),
    BasisPursuit(BasisPursuit),
    Htp(Htp),
    Iht(Iht),
    Lasso(Lasso),
    Omp(Omp),
    TvRecover(TvRecover),
    Vamp(Vamp),
}

type Outcomes<E> = Vec<Result<Recovery<E>, Error>>;
/// All the signals, and for each its ending, gap, λ and noise.
type Recovered = (Numbers, Vec<(Ending, Option<f64>, Option<f64>, Option<f64>)>);

impl Method {
    fn lasso(&self, job: &Job) -> Lasso {
        let lasso = self.ratio.map_or(Lasso::new(self.lam.unwrap_or(0.0)), Lasso::with_ratio);
        let lasso = lasso.nonnegative(self.nonnegative).working_sets(self.working_sets);
        limited!(lasso.with(self.step, Lasso::step), self.limits, job)
    }

    fn solver(&self, job: &Job) -> Result<Solver> {
        let Self { limits, step, noise, damping, .. } = *self;
        let sparsity = self.sparsity.unwrap_or(0);
        macro_rules! solver {
            ($kind:ident, $solver:expr) => {
                Solver::$kind(limited!($solver, limits, job))
            };
        }
        Ok(match self.name.as_str() {
            "amp" => solver!(Amp, Amp::default().with(damping, Amp::damping)),
            "basis_pursuit" => {
                solver!(BasisPursuit, BasisPursuit::default().with(noise, BasisPursuit::noise))
            }
            "htp" => solver!(Htp, Htp::new(sparsity)),
            "iht" => solver!(Iht, Iht::new(sparsity).with(step, Iht::step)),
            "lasso" => Solver::Lasso(self.lasso(job)),
            "omp" => {
                let omp = self.sparsity.map_or(Omp::within(0.0), Omp::new);
                solver!(Omp, omp.with(noise, Omp::noise))
            }
            "tv_recover" => {
                let exact = TvRecover::new(&self.shape);
                let fit = exact.with(noise, TvRecover::noise).with(self.lam, TvRecover::lambda);
                solver!(TvRecover, fit)
            }
            "vamp" => solver!(Vamp, Vamp::default().with(damping, Vamp::damping)),
            name => return Err(PyValueError::new_err(format!("there is no solver {name}")).into()),
        })
    }
}

impl Solver {
    fn run<T: Real>(
        &self,
        device: &Device,
        operator: &dyn sensing::Operator<T>,
        ys: &[T],
    ) -> Result<Outcomes<T>> {
        let batch: Vec<_> = ys.chunks(operator.shape().0).collect();
        Ok(match self {
            Self::Amp(solver) => solver.run_batch(device, operator, &batch),
            Self::BasisPursuit(solver) => solver.run_batch(device, operator, &batch),
            Self::Htp(solver) => solver.run_batch(device, operator, &batch),
            Self::Iht(solver) => solver.run_batch(device, operator, &batch),
            Self::Lasso(solver) => solver.run_batch(device, operator, &batch),
            Self::Omp(solver) => solver.run_batch(device, operator, &batch),
            Self::TvRecover(solver) => solver.run_batch(device, operator, &batch),
            Self::Vamp(solver) => solver.run_batch(device, operator, &batch),
        }?)
    }

    fn run_complex<T: Real>(
        &self,
        device: &Device,
        operator: &dyn complex::Operator<T>,
        ys: &[Complex<T>],
    ) -> Result<Outcomes<Complex<T>>> {
        let batch: Vec<_> = ys.chunks(operator.shape().0).collect();
        Ok(match self {
            Self::Amp(solver) => solver.run_complex_batch(device, operator, &batch),
            Self::BasisPursuit(solver) => solver.run_complex_batch(device, operator, &batch),
            Self::Htp(solver) => solver.run_complex_batch(device, operator, &batch),
            Self::Iht(solver) => solver.run_complex_batch(device, operator, &batch),
            Self::Lasso(solver) => solver.run_complex_batch(device, operator, &batch),
            Self::Omp(solver) => solver.run_complex_batch(device, operator, &batch),
            Self::TvRecover(_) | Self::Vamp(_) => {
                return Err(PyTypeError::new_err("this solver is only for real signals").into());
            }
        }?)
    }
}

fn gathered<E>(outcomes: Outcomes<E>) -> Result<Recovered>
where
    Vec<E>: Into<Numbers>,
{
    let (count, mut reports, mut signals) = (outcomes.len(), Vec::new(), Vec::new());
    for (signal, outcome) in outcomes.into_iter().enumerate() {
        let found = outcome.map_err(|error| signal_failure(signal, count, error))?;
        let ending = (found.iterations, found.residual, stop_word(found.stop));
        reports.push((ending, found.gap, found.lambda, found.noise));
        signals.push(found.signal);
    }
    if count == 1 {
        return Ok((signals.remove(0).into(), reports));
    }
    let Numpy(mut all) = Numpy::of(signals.iter().map(Vec::len).sum(), [].into_iter())?;
    signals.iter_mut().for_each(|signal| all.append(signal));
    Ok((all.into(), reports))
}

#[pyfunction]
pub fn recover(
    call: Call<'_>,
    operator: Operator,
    ys: Given,
    method: Method,
) -> PyResult<Recovered> {
    operator.run(call, move |job, operator, calls| {
        let (solver, device) = (method.solver(job)?, &job.device);
        match ys {
            Given::Real(ys) => in_precision!(Reals(ys) => {
                gathered(solver.run(device, &*operator.real(calls)?, &ys)?)
            }),
            Given::Complex(ys) => in_precision!(Complexes(ys) => {
                gathered(solver.run_complex(device, &*operator.complex(calls)?, &ys)?)
            }),
        }
    })
}

#[pyfunction]
pub fn lasso_from(
    call: Call<'_>,
    operator: Operator,
    y: Reals,
    method: Method,
    start: Reals,
) -> PyResult<Recovered> {
    operator.run(call, move |job, operator, calls| {
        let lasso = method.lasso(job);
        in_precision!(Reals(y, start) => {
            gathered(vec![lasso.run_from(&job.device, &*operator.real(calls)?, &y, &start)])
        })
    })
}

#[pyfunction]
pub fn lasso_path(
    call: Call<'_>,
    operator: Operator,
    y: Reals,
    method: Method,
    points: usize,
) -> PyResult<Recovered> {
    operator.run(call, move |job, operator, calls| {
        let lasso = method.lasso(job);
        in_precision!(Reals(y) => {
            let path = lasso.run_path(&job.device, &*operator.real(calls)?, &y, points)?;
            gathered(path.into_iter().map(Ok).collect())
        })
    })
}

#[pyfunction]
pub fn tv_denoise(
    call: Call<'_>,
    shape: Vec<usize>,
    values: Reals,
    lam: f64,
    limits: Limits,
) -> PyResult<Recovered> {
    call.run(move |job| {
        let solver = limited!(TvDenoise::new(lam), limits, job);
        in_precision!(Reals(values) => gathered(vec![solver.run(&job.device, &shape, &values)]))
    })
}

#[pyfunction]
pub fn phase_transition(ratio: f64) -> PyResult<(f64, f64)> {
    let limit = PhaseTransition::at(ratio).map_err(Failure::from)?;
    Ok((limit.sparsity_ratio, limit.threshold))
}
