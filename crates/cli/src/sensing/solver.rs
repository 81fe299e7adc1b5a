//! The choice of a solver for sparse recovery, and its options.

use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use compressed_sensing::complex::{self, Complex};
use compressed_sensing::{
    Amp, BasisPursuit, Error, Htp, Iht, Lasso, Omp, Operator, Recovery, Vamp,
};
use ptx_launch::{Device, Progress, Real};

use super::iterative::{Limits, limited};
use crate::session::With;
use crate::usage::Usage;

/// How each signal of a batch ended, unless the whole job failed.
pub type Outcomes<N> = Result<Vec<Result<Recovery<N>, Error>>, Error>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Method {
    /// Hard thresholding pursuit: the fastest for a known sparsity
    Htp,
    /// Iterative hard thresholding, for a known sparsity
    Iht,
    /// Orthogonal matching pursuit, for a known sparsity or noise
    Omp,
    /// Approximate message passing, for a random matrix of mean 0. It estimates any noise
    Amp,
    /// Vector approximate message passing, for matrices on which amp diverges
    Vamp,
    /// Minimise |y - Ax|^2 / 2 + lambda |x|_1
    Lasso,
    /// The same as lasso, without working sets
    Fista,
    /// Basis pursuit: the least |x|_1 that fits y
    Bp,
}

impl Method {
    pub const WITH_SPARSITY: [Self; 3] = [Self::Htp, Self::Iht, Self::Omp];
    pub const WITH_LAMBDA: [Self; 2] = [Self::Lasso, Self::Fista];
    const WITH_NOISE: [Self; 2] = [Self::Bp, Self::Omp];

    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

#[derive(Args)]
pub struct SolverOptions {
    /// The solver
    #[arg(long)]
    pub method: Method,
    /// lasso, fista: the weight of |x|_1
    #[arg(long, value_name = "L")]
    lambda: Option<f64>,
    /// lasso, fista: lambda as a fraction of the least that gives x = 0
    #[arg(long, value_name = "R", conflicts_with = "lambda")]
    lambda_ratio: Option<f64>,
    /// lasso, fista: allow no negative entry in x
    #[arg(long)]
    nonnegative: bool,
    /// iht, fista: always step by MU times the gradient, on the matrix as it is
    #[arg(long, value_name = "MU")]
    step: Option<f64>,
    /// amp, vamp: the share of the previous iterate that each new one keeps [default: 0.1, 0.15]
    #[arg(long, value_name = "D")]
    damping: Option<f64>,
    /// bp, omp: allow |y - Ax| up to this [default: 0]
    #[arg(long, value_name = "NORM")]
    noise: Option<f64>,
    /// bp, omp: the noise's standard deviation in each of m measurements, for --noise SIGMA * sqrt(m)
    #[arg(long, value_name = "SIGMA", conflicts_with = "noise")]
    noise_std: Option<f64>,
}

impl SolverOptions {
    /// Fails if an option was given to a method that would ignore it.
    pub fn only_for(&self, methods: &[Method], option: &str, given: bool) -> Result<()> {
        if given && !methods.contains(&self.method) {
            let names: Vec<_> = methods.iter().map(|method| method.name()).collect();
            bail!(Usage(format!("{option} is only for --method {}", names.join(", "))));
        }
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        self.only_for(&Method::WITH_LAMBDA, "--lambda", self.lambda.is_some())?;
        self.only_for(&Method::WITH_LAMBDA, "--lambda-ratio", self.lambda_ratio.is_some())?;
        self.only_for(&Method::WITH_LAMBDA, "--nonnegative", self.nonnegative)?;
        self.only_for(&[Method::Iht, Method::Fista], "--step", self.step.is_some())?;
        self.only_for(&[Method::Amp, Method::Vamp], "--damping", self.damping.is_some())?;
        self.only_for(&Method::WITH_NOISE, "--noise", self.noise.is_some())?;
        self.only_for(&Method::WITH_NOISE, "--noise-std", self.noise_std.is_some())?;
        if let Some(sigma) = self.noise_std {
            ensure!(sigma >= 0.0, "--noise-std is {sigma}, but must be 0 or more");
        }
        if Method::WITH_LAMBDA.contains(&self.method) && self.lambda.or(self.lambda_ratio).is_none()
        {
            bail!(Usage(format!(
                "--method {} needs --lambda or --lambda-ratio",
                self.method.name()
            )));
        }
        Ok(())
    }

    pub fn lasso(&self) -> Lasso {
        let lasso = self
            .lambda
            .map_or_else(|| Lasso::with_ratio(self.lambda_ratio.unwrap_or_default()), Lasso::new);
        lasso
            .nonnegative(self.nonnegative)
            .working_sets(self.method == Method::Lasso)
            .with(self.step, Lasso::step)
    }

    pub fn has_noise(&self) -> bool {
        self.noise.or(self.noise_std).is_some()
    }

    /// The bound on ‖y − Ax‖, for so many measurements.
    fn bound(&self, rows: usize) -> Option<f64> {
        self.noise.or(self.noise_std.map(|sigma| sigma * (rows as f64).sqrt()))
    }

    fn omp(&self, sparsity: Option<usize>, rows: usize) -> Omp {
        match sparsity {
            Some(sparsity) => Omp::new(sparsity).with(self.bound(rows), Omp::noise),
            None => Omp::within(self.bound(rows).unwrap_or_default()),
        }
    }

    fn basis_pursuit(&self, rows: usize) -> BasisPursuit {
        BasisPursuit::default().with(self.bound(rows), BasisPursuit::noise)
    }

    /// Only the methods that need the sparsity look at it.
    pub fn run<T: Real>(
        &self,
        (sparsity, limits): (Option<usize>, &Limits),
        progress: Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static>,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[Vec<T>],
    ) -> Outcomes<T> {
        macro_rules! run {
            ($solver:expr) => {
                limited!($solver, limits, progress).run_batch(device, operator, batch)
            };
        }
        let (count, rows) = (sparsity.unwrap_or_default(), operator.shape().0);
        match self.method {
            Method::Htp => run!(Htp::new(count)),
            Method::Iht => run!(Iht::new(count).with(self.step, Iht::step)),
            Method::Omp => run!(self.omp(sparsity, rows)),
            Method::Amp => run!(Amp::default().with(self.damping, Amp::damping)),
            Method::Vamp => run!(Vamp::default().with(self.damping, Vamp::damping)),
            Method::Lasso | Method::Fista => run!(self.lasso()),
            Method::Bp => run!(self.basis_pursuit(rows)),
        }
    }

    /// The same for a complex problem.
    pub fn run_complex<T: Real>(
        &self,
        (sparsity, limits): (Option<usize>, &Limits),
        progress: Option<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static>,
        device: &Device,
        operator: &dyn complex::Operator<T>,
        batch: &[Vec<Complex<T>>],
    ) -> Outcomes<Complex<T>> {
        macro_rules! run {
            ($solver:expr) => {
                limited!($solver, limits, progress).run_complex_batch(device, operator, batch)
            };
        }
        let (count, rows) = (sparsity.unwrap_or_default(), operator.shape().0);
        match self.method {
            Method::Htp => run!(Htp::new(count)),
            Method::Iht => run!(Iht::new(count).with(self.step, Iht::step)),
            Method::Omp => run!(self.omp(sparsity, rows)),
            Method::Amp => run!(Amp::default().with(self.damping, Amp::damping)),
            Method::Vamp => Err(Error::Invalid(
                "--method vamp is for real problems, and this one is complex: use amp, bp or lasso"
                    .to_owned(),
            )),
            Method::Lasso | Method::Fista => run!(self.lasso()),
            Method::Bp => run!(self.basis_pursuit(rows)),
        }
    }
}
