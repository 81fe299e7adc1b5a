//! Finds the rank: columns are added a few at a time, and those that die away are dropped.

use ptx_launch::{Real, Stop};

use super::{Fit, Pass};
use crate::completion::LowRank;
use crate::completion::observed::tolerance;
use crate::error::Result;
use crate::solver::{GPU_STRIDE, Patience, rounding};

/// Over-relaxation halves the iterations. With a λ they are many more, and bear more of it.
const RELAXATION: f64 = 1.4;
const RIDGE_RELAXATION: f64 = 1.7;
/// The columns to try at first, and to add when some have died.
const FIRST_COLUMNS: usize = 12;
const PROBES: usize = 4;
/// A few columns beyond the rank, for a few looks, lead out of most local minima.
const SPARE_COLUMNS: usize = 2;
const SPARE_LOOKS: usize = 2;
/// A residual has settled when a look changes it by this share.
const SETTLED: f64 = 1e-3;
/// More columns are worth trying while the last left this share of the residual.
const GAINFUL: f64 = 0.995;
const PATIENCE: usize = 100;
/// With fewer entries than this for each coefficient, even exact data can pass for noisy.
const FEW_ENTRIES: f64 = 3.0;
/// λ falls by this factor at each look, from the least that gives X = 0.
const CONTINUATION: f64 = 4.0;
const RIDGE_TOLERANCE: f64 = 1e-4;
/// A singular value that keeps less than these shares over a look is dying fast, or at all.
const DYING: [f64; 2] = [0.8, 0.97];

impl<T: Real> Fit<'_, T> {
    fn learning(&self, caution: f64) -> Pass {
        let weight = self.observed.count().recip();
        let noise_weights = [weight, if caution > 0.0 { weight } else { 0.0 }];
        Pass { ridge: 0.0, caution, noise_weights, relaxation: RELAXATION }
    }

    /// Iterates until the rank is at most `cap`, and the residual has met its aim or settled.
    fn settle(&mut self, cap: usize, caution: f64) -> Result<Stop> {
        let (observed, pass) = (self.observed, self.learning(caution));
        let (aim, tolerance) = (observed.aim(self.limits), self.limits.tolerance.unwrap_or(1.0));
        // The value that adds less to the entries than one miss; or than all, in an exact fit.
        let negligible = |residual: f64| {
            let is_exact = residual <= aim.min(observed.default_aim());
            let misses = if is_exact { 10.0 } else { 0.25 / observed.count() };
            residual * observed.length * (misses / observed.share).sqrt()
        };
        let (mut patience, mut last, mut looks) = (Patience::new(PATIENCE), f64::INFINITY, 0);
        while !self.is_out_of_iterations() {
            looks += 1;
            let is_last = self.limits.max_iterations - self.iterations <= 2 * GPU_STRIDE;
            let (before, may_exceed) = (self.rank(), looks < SPARE_LOOKS && !is_last);
            self.advance(pass, if may_exceed { usize::MAX } else { cap }, &negligible)?;
            let (residual, change) = (self.residual(), (self.residual() - last).abs());
            if self.rank() == 0 {
                return Ok(Stop::Settled);
            }
            if before > cap {
                continue;
            }
            if residual <= aim && self.rank() == before {
                return Ok(Stop::Converged);
            }
            let is_rounding = residual <= 4.0 * rounding::<T>();
            if change <= tolerance.min(SETTLED * residual) && !is_rounding {
                return Ok(Stop::Settled);
            }
            if patience.has_run_out(self.iterations, [residual, change]) {
                return Ok(Stop::Stalled);
            }
            last = residual;
        }
        Ok(Stop::IterationLimit)
    }

    /// Adds columns for as long as they gain.
    fn explore(&mut self, cap: usize, caution: f64) -> Result<Stop> {
        if cap == 0 || self.observed.length == 0.0 {
            return Ok(Stop::Settled);
        }
        let widest = cap.saturating_add(SPARE_COLUMNS).min(self.observed.shorter_side());
        let mut wanted = FIRST_COLUMNS.max(self.rank() + PROBES);
        while !self.is_out_of_iterations() {
            let (rank, residual, tried) = (self.rank(), self.residual(), wanted.min(widest));
            self.widen(tried, true)?;
            let stop = self.settle(cap, caution)?;
            let has_gained = self.rank() > rank && self.residual() < GAINFUL * residual;
            if stop != Stop::Settled || !has_gained || self.rank() >= cap.min(widest) {
                return Ok(stop);
            }
            wanted = if self.rank() == tried { 2 * tried } else { self.rank() + PROBES };
        }
        Ok(Stop::IterationLimit)
    }

    /// Goes on to the fit of at most this rank, with the shrinkage that the entries suggest. A
    /// caution below 1 shrinks less.
    pub fn learn(&mut self, cap: usize, caution: f64) -> Result<LowRank<T>> {
        let stop = self.explore(cap, caution)?;
        let mut found = self.result(self.learning(caution), stop)?;
        if found.residual <= tolerance(self.limits) {
            found.stop = Stop::Converged;
        }
        Ok(found)
    }

    /// The same, unless there are few entries and a bolder fit matches them all. With entries to
    /// spare, that proves them exact.
    pub fn learn_or_match(&mut self, cap: usize, caution: f64) -> Result<LowRank<T>> {
        let (observed, found) = (self.observed, self.learn(cap, caution)?);
        let has_few = observed.count() < FEW_ENTRIES * observed.coefficients(cap);
        if found.stop != Stop::Settled || !has_few || cap > observed.determined_rank() {
            return Ok(found);
        }
        let bold = self.learn(cap, 0.0)?;
        let is_exact = bold.residual <= observed.aim(self.limits).min(observed.default_aim());
        let mut best = if is_exact { bold } else { found };
        best.iterations = self.iterations;
        Ok(best)
    }

    /// Minimises ½‖P(X − M)‖² + λ‖X‖_* over the ranks up to `cap`.
    pub fn shrink_by(&mut self, lambda: f64, cap: usize) -> Result<LowRank<T>> {
        let (mut ridge, cap) =
            (self.observed.spectral_norm(), cap.min(self.observed.shorter_side()));
        let lambda = lambda.max(T::epsilon().widen() * ridge);
        let pass_of = |ridge| Pass {
            ridge,
            caution: 0.0,
            noise_weights: [0.0; 2],
            relaxation: RIDGE_RELAXATION,
        };
        let mut stop = (lambda >= self.observed.length).then_some(Stop::Settled);
        while stop.is_none() && !self.is_out_of_iterations() {
            ridge = lambda.max(ridge / CONTINUATION);
            self.widen(cap.min(self.rank() + PROBES.max(self.rank() / 2)), false)?;
            if ridge > lambda {
                self.advance(pass_of(ridge), cap, &|_| 1e-3 * ridge)?;
            } else {
                stop = self.converge(pass_of(ridge), cap)?;
            }
        }
        self.result(pass_of(ridge), stop.unwrap_or(Stop::IterationLimit))
    }

    /// Gives `None` if more columns are needed. One that dies shows that there are enough.
    fn converge(&mut self, pass: Pass, cap: usize) -> Result<Option<Stop>> {
        let (tried, tolerance) = (self.rank(), self.limits.tolerance.unwrap_or(RIDGE_TOLERANCE));
        let negligible = pass.ridge * (10.0 * tolerance).min(1e-2);
        let mut patience = Patience::new(PATIENCE);
        while !self.is_out_of_iterations() {
            let before = self.values.clone();
            self.advance(pass, cap, &|_| negligible)?;
            let Some(&least) = self.values.last() else { return Ok(Some(Stop::Settled)) };
            let kept = before.get(self.rank() - 1).map_or(0.0, |before| least / before);
            if self.rank() == tried && tried < cap && kept > DYING[0] {
                return Ok(None);
            }
            let goal = (tolerance * self.residual()).max(rounding::<T>());
            if self.step() <= goal && kept > DYING[1] {
                return Ok(Some(Stop::Settled));
            }
            if patience.has_run_out(self.iterations, [self.step(), least]) {
                return Ok(Some(Stop::Stalled));
            }
        }
        Ok(Some(Stop::IterationLimit))
    }
}
