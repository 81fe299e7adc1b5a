//! What the iterative solvers share: scaling, the loop, and the rule for stopping.
//!
//! A solver sees unit measurements and unit columns. Its `estimate` is in those units, and its
//! `signal` is the same vector in the operator's own.

mod cpu;
mod gpu;
mod problem;
mod stopping;

use ptx_launch::{Observer, Real, Stop};

pub(crate) use cpu::HostVectors;
pub(crate) use gpu::{DeviceVectors, Sum, Tally, Vectors, emit_commit, total};
pub(crate) use problem::Problem;
use stopping::{Judge, Verdict};

use crate::Error;
use crate::error::{Result, ensure};

/// A residual this many times that of x = 0 will not come back.
const BLOWN_UP: f64 = 1e6;
/// One this many times that of x = 0 is no answer to return.
const USELESS: f64 = 10.0;

/// A recovered signal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recovery<T> {
    /// The sparse x.
    pub signal: Vec<T>,
    /// The iterations run. A GPU tests for convergence after every eighth.
    pub iterations: usize,
    /// ‖y − Ax‖ / ‖y‖, or 0 for y = 0.
    pub residual: f64,
    /// Why it stopped.
    pub stop: Stop,
}

/// Squared norms from the latest iteration.
#[derive(Clone, Copy, Default)]
pub(crate) struct Status {
    pub residual: f64,
    pub change: f64,
    pub estimate: f64,
}

/// Whole iterations of one solver on one device.
pub(crate) trait Steps<T> {
    /// The iterations to run between looks at the status.
    const STRIDE: usize;
    /// `caution` starts at 1, and halves whenever the solver goes in circles.
    fn step(&mut self, caution: f64) -> Result<()>;
    fn status(&self) -> Result<Status>;
    fn signal(self) -> Result<Vec<T>>;
}

/// How a solver names itself, and how it can fail.
pub(crate) struct Method {
    pub name: &'static str,
    pub divergence_advice: &'static str,
    /// How often `caution` may halve before a lack of progress ends the solve.
    pub retreats: u32,
}

/// The options that every solver has.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub tolerance: Option<f64>,
    pub max_iterations: usize,
    pub observer: Observer,
}

impl Default for Limits {
    fn default() -> Self {
        Self { tolerance: None, max_iterations: 1000, observer: Observer::default() }
    }
}

impl Limits {
    pub fn check(&self) -> Result<()> {
        let tolerance = self.tolerance.unwrap_or(0.0);
        ensure(
            tolerance >= 0.0,
            format_args!("the tolerance is {tolerance}, but must be 0 or more"),
        )?;
        ensure(self.max_iterations > 0, "a solver needs at least one iteration")
    }

    pub fn solve<T: Real, S: Steps<T>>(
        &self,
        method: &Method,
        problem: &Problem<'_, T>,
        mut steps: S,
    ) -> Result<Recovery<T>> {
        let tolerance = self.tolerance.unwrap_or(if size_of::<T>() == 4 { 1e-6 } else { 1e-10 });
        let mut judge = Judge::new(tolerance, T::epsilon().widen());
        let (mut iterations, mut retreats) = (0, 0);
        loop {
            let count = S::STRIDE.min(self.max_iterations - iterations);
            (0..count).try_for_each(|_| steps.step(0.5f64.powi(retreats as i32)))?;
            iterations += count;
            let status = steps.status()?;
            let residual = status.residual.sqrt();
            let diverged = Error::Diverged {
                solver: method.name,
                iteration: iterations,
                advice: method.divergence_advice,
            };
            if residual.is_nan() || residual > BLOWN_UP {
                return Err(diverged);
            }
            self.observer
                .report(iterations, None, Some(residual))
                .continue_value()
                .ok_or(Error::Cancelled)?;
            let stop = match judge.verdict(iterations, status) {
                Verdict::Stop(stop) => stop,
                _ if iterations == self.max_iterations => Stop::IterationLimit,
                Verdict::Continue => continue,
                Verdict::Circling if retreats == method.retreats => Stop::Stalled,
                Verdict::Circling => {
                    retreats += 1;
                    continue;
                }
            };
            if residual > USELESS {
                return Err(diverged);
            }
            return Ok(Recovery {
                signal: problem.restore(steps.signal()?)?,
                iterations,
                residual,
                stop,
            });
        }
    }
}
