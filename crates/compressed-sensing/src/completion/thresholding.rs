//! Matrix completion by singular value thresholding (Cai, Candès and Shen, 2010).
//!
//! A matrix Y lives on the observed entries alone. Each iteration shrinks its singular values by τ
//! to give X, and adds to Y a multiple of what X misses there, with momentum. Only the singular
//! values above τ are needed. They come from a [`PartialSvd`] that carries on from one Y to the
//! next, so no matrix of the full size is ever formed.
//!
//! Once that is slow with most of the matrix fitted, alternating least squares have a turn.
//!
//! The values are scaled so that τ is 1. Tall matrices are stored row by row.

use ptx_launch::{Device, Real, Stop};

use super::alternating::Fit;
use super::motion::{Motion, SAFE_STEP, StepControl, shortened};
use super::observed::{Observed, tolerance};
use super::{LowRank, METHOD};
use crate::error::Result;
use crate::partial_svd::{PartialSvd, Sweeps};
use crate::solver::{Limits, Patience};

/// The step, for each unit of the whole's size over the observed part's.
const BOLD_STEP: f64 = 1.0;
/// A residual this many times that of X = 0 shows that the step is too long.
const BLOWN_UP: f64 = 1.5;
const PATIENCE: usize = 200;
/// Thresholding is slow if a residual this small does not halve in so many iterations.
const MOSTLY_FITTED: f64 = 0.25;
const SLOW_HALVING: usize = 30;

/// What completion adds to the sweeps of one device, whose matrix is Y and whose factors are X.
pub(super) trait Steps<T>: Sweeps<T> {
    /// Moves Y by what X misses.
    fn update(&mut self, rank: usize, motion: Motion<T>) -> Result<()>;
    /// The sum of the squares of that, which is known once the next SVD has begun.
    fn misfit(&self) -> f64;
}

/// How long a step the entries can bear shows within a few iterations, so it is found by trial.
pub(super) fn solve<T: Real, S: Steps<T>>(
    device: &Device,
    observed: &Observed<T>,
    limits: &Limits,
    start: impl Fn() -> Result<S>,
) -> Result<LowRank<T>> {
    let (aim, tolerance) = (observed.aim(limits), tolerance(limits));
    let mut run =
        Run { device, limits, observed, aim, tolerance, iterations: 0, alternative: None };
    let mut step = BOLD_STEP / observed.share;
    loop {
        if let Some(found) = run.attempt(start()?, step)? {
            return Ok(run.best_of(found));
        }
        if step <= SAFE_STEP {
            return Err(METHOD.diverged(run.iterations));
        }
        step = shortened(step);
    }
}

/// What a solve carries from one attempt to the next.
struct Run<'a, T> {
    device: &'a Device,
    limits: &'a Limits,
    observed: &'a Observed<T>,
    /// The residual to stop at, and one that will do if that proves out of reach.
    aim: f64,
    tolerance: f64,
    iterations: usize,
    /// What alternating least squares found, once they have had their turn.
    alternative: Option<LowRank<T>>,
}

impl<T: Real> Run<'_, T> {
    /// Iterates from Y = 0, unless that blows up.
    fn attempt(&mut self, steps: impl Steps<T>, step: f64) -> Result<Option<LowRank<T>>> {
        let Self { limits, observed, aim, tolerance, .. } = *self;
        let mut svd = PartialSvd::new(steps, observed.columns.count())?;
        let (mut control, mut patience) = (StepControl::new(step), Patience::new(PATIENCE));
        // Those of X, once there is one.
        let mut singular_values: Option<Vec<f64>> = None;
        let (mut halved_to, mut halved_at) = (1.0, self.iterations);
        loop {
            let grams = svd.begin()?;
            let residual = match singular_values {
                Some(_) => svd.sweeps.misfit().sqrt() / observed.length,
                None => 1.0,
            };
            if residual.is_nan() || residual > BLOWN_UP {
                return Ok(None);
            }
            limits.report(self.iterations, residual)?;
            let ritz = svd.finish(&grams)?;

            if residual <= halved_to / 2.0 {
                (halved_to, halved_at) = (residual, self.iterations);
            }
            let is_slow = residual <= MOSTLY_FITTED && self.iterations - halved_at >= SLOW_HALVING;
            let is_over = residual <= aim || self.iterations == limits.max_iterations;
            if is_slow && !is_over && self.alternative.is_none() {
                let mut fit = Fit::new(self.device, observed, limits)?;
                fit.iterations = self.iterations;
                let found = fit.learn(observed.determined_rank(), 1.0)?;
                self.iterations = found.iterations;
                if found.residual <= tolerance {
                    return Ok(Some(found));
                }
                self.alternative = Some(found);
                patience.renew(self.iterations);
            }

            let stop = if residual <= aim {
                Some(Stop::Converged)
            } else if self.iterations == limits.max_iterations {
                Some(Stop::IterationLimit)
            } else {
                let is_stuck = patience.has_run_out(self.iterations, [residual]);
                (is_stuck || ritz.rank() > observed.greatest_rank()).then_some(Stop::Stalled)
            };
            if let Some(stop) = stop {
                let (factors, values) =
                    (svd.sweeps.into_factors()?, singular_values.unwrap_or_default());
                return LowRank::new(observed, factors, &values, residual, stop).map(Some);
            }

            self.iterations += 1;
            svd.sweeps.shrink(&ritz)?;
            svd.sweeps.update(ritz.rank(), control.next(residual, ritz.rank()))?;
            singular_values = Some(ritz.shrunk_values);
        }
    }

    /// Whichever misses least: the last estimate, the alternative, or X = 0.
    fn best_of(self, last: LowRank<T>) -> LowRank<T> {
        let stop = last.stop;
        let closer = self.alternative.filter(|other| other.residual < last.residual);
        let mut best = closer.unwrap_or(last);
        if best.residual > 1.0 {
            best = LowRank::zero(self.observed, stop);
        }
        best.iterations = self.iterations;
        best.stop = if best.residual <= self.tolerance { Stop::Converged } else { stop };
        best
    }
}
