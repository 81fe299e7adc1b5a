//! Chooses each LASSO solve of one signal from the last, and says when they are over.

use ptx_launch::{Device, Real, Stop};

use super::dead_end::DeadEnd;
use crate::Recovery;
use crate::error::Result;
use crate::lasso::{Penalty, Task};
use crate::solver::{Patience, Scaled, rounding};
use crate::vector::{dot, norm};

/// λ falls by this factor from one solve to the next, and by its square below [`least_ratio`].
const SHRINK: f64 = 0.1;
/// The solves to wait for progress, and to wait if they all stall.
const PATIENCE: usize = 12;
const STALLED_PATIENCE: usize = 3;
/// The share of the distance to its bound that a solve at the least λ must cover, to earn another.
const LEAST_GAIN: f64 = 0.1;
/// The signals that a search holds.
pub(super) const VECTORS: usize = 2;

/// One signal's way through its LASSO solves, with measurements of length 1.
pub(super) struct Search<'a, T> {
    y: &'a [T],
    /// The length that they had.
    pub length: f64,
    noise: f64,
    tolerance: f64,
    /// The measurements for the next solve, and its λ as a fraction of λ_max.
    target: Vec<T>,
    ratio: f64,
    /// The least ratio to try. It is lowered once, before the search gives up.
    floor: f64,
    /// Known after the first solve, as is the signal.
    lambda_max: Option<f64>,
    signal: Vec<T>,
    /// The ratios known to give too small and too large a residual.
    bracket: [f64; 2],
    /// The ratio and the residual of the solve before.
    previous: [f64; 2],
    /// The signal that is within the bound and nearest to it.
    within: Option<Recovery<T>>,
    /// Whether the rest of the way to the bound could gain it no more than the gap allows.
    is_near_enough: bool,
    /// The share of the gap's tolerance that a solve gets.
    strictness: f64,
    pub iterations: usize,
    solves: usize,
    patience: Patience<1>,
    stalled_patience: Patience<1>,
    pub outcome: Option<Result<Recovery<T>>>,
}

/// Below this fraction of λ_max, rounding hides the duality gap.
fn least_ratio<T: Real>() -> f64 {
    (256.0 * rounding::<T>()).max(1e-10)
}

/// At this fraction of λ_max, not even the shortest column is held back by more than rounding.
fn negligible_ratio<T: Real>(scales: &[T]) -> f64 {
    let nonzero = scales.iter().map(|scale| scale.widen()).filter(|&scale| scale > 0.0);
    let evenness = nonzero.clone().fold(f64::MAX, f64::min) / nonzero.fold(0.0, f64::max);
    rounding::<T>() * evenness.clamp(1e-30, 1.0)
}

impl<'a, T: Real> Search<'a, T> {
    pub fn new(y: &'a [T], length: f64, noise: f64, tolerance: f64) -> Self {
        let noise = if noise > tolerance { noise } else { 0.0 };
        Self {
            y,
            length,
            noise,
            tolerance,
            target: y.to_vec(),
            // The residual falls no faster than λ, so this is not yet too small.
            ratio: if noise > 0.0 { noise.clamp(least_ratio::<T>(), 1.0) } else { SHRINK },
            floor: least_ratio::<T>(),
            lambda_max: None,
            signal: Vec::new(),
            bracket: [0.0, 1.0],
            previous: [1.0, 1.0],
            within: None,
            is_near_enough: false,
            strictness: 1.0,
            iterations: 0,
            solves: 0,
            patience: Patience::new(PATIENCE),
            stalled_patience: Patience::new(STALLED_PATIENCE),
            outcome: None,
        }
    }

    /// The least gap that rounding lets a solve show.
    fn least_gap(&self) -> f64 {
        8.0 * rounding::<T>() / self.ratio.max(least_ratio::<T>())
    }

    fn gap_tolerance(&self) -> f64 {
        (100.0 * self.tolerance).min(0.05).max(self.least_gap())
    }

    pub fn task(&self) -> Task<'_, T> {
        let penalty = self
            .lambda_max
            .map_or(Penalty::Ratio(self.ratio), |most| Penalty::Lambda(self.ratio * most));
        let start = self.lambda_max.map(|_| &self.signal[..]);
        let tolerance = (self.strictness * self.gap_tolerance()).max(self.least_gap());
        Task { y: &self.target, penalty, start, tolerance }
    }

    /// Takes a solve's result and its product with A. It sets the outcome, or else the next task.
    pub fn review(
        &mut self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        found: Recovery<T>,
        mut misfit: Vec<T>,
        max_iterations: usize,
    ) -> Result<()> {
        misfit.iter_mut().zip(self.y).for_each(|(product, &y)| *product = y - *product);
        let residual = norm(&misfit);
        self.lambda_max.get_or_insert(found.lambda.unwrap_or(0.0) / self.ratio);
        (self.iterations, self.solves) = (self.iterations + found.iterations, self.solves + 1);
        let found = Recovery { residual, lambda: None, ..found };

        // A bound is to be kept, so the search aims just inside it.
        let slack = self.tolerance.max(self.gap_tolerance() * self.noise).min(self.noise);
        let aim = self.noise - slack / 2.0;
        let fits = match self.noise {
            0.0 => residual <= self.tolerance,
            noise => noise >= 1.0 || (residual - aim).abs() <= slack / 2.0,
        };
        if fits && found.stop.is_converged() {
            self.finish(found, Stop::Converged);
            return Ok(());
        }
        if residual <= self.noise && self.within.as_ref().is_none_or(|old| old.residual < residual)
        {
            // At a solution, λ‖x‖₁ is the residual's product with Ax.
            let penalty = dot(&misfit, self.y) - residual.powi(2);
            let unused = (self.noise.powi(2) - residual.powi(2)) / 2.0;
            self.is_near_enough =
                found.stop.is_converged() && unused <= self.gap_tolerance() * penalty;
            self.within = Some(found.clone());
        }
        // A gap leaves the residual uncertain, and secants then circle round their aim.
        let is_circling = (residual - aim).abs() > (self.previous[1] - aim).abs() / 2.0;
        if let Some(near) = self.within.take_if(|_| self.is_near_enough && is_circling) {
            self.finish(near, Stop::Converged);
            return Ok(());
        }
        if is_circling && self.within.is_some() {
            self.strictness /= 2.0;
        }
        if self.iterations >= max_iterations || found.stop == Stop::IterationLimit {
            self.finish(found, Stop::IterationLimit);
            return Ok(());
        }

        let is_stuck = self.is_stuck((residual - aim).abs(), found.stop);
        // A residual that the least λ leaves this large is no matter of rounding.
        let is_short = self.within.is_none()
            && self.ratio <= self.floor
            && residual > self.noise.max(least_ratio::<T>().sqrt());
        // Without a bound, what is added back may yet remove it. With one, only a better solve can.
        let is_gaining = self.previous[1] - residual > LEAST_GAIN * (residual - aim);
        let is_hopeless = self.noise > 0.0 && (found.stop.is_converged() || !is_gaining);
        if is_short && (is_stuck || is_hopeless) {
            let dead_end = DeadEnd::new(device, scaled, &found.signal, &misfit)?;
            let lowest = negligible_ratio(&scaled.scales);
            if self.floor <= lowest || dead_end.is_blown_up || dead_end.is_least_squares::<T>() {
                self.give_up(found, &dead_end);
                return Ok(());
            }
            self.floor = lowest;
        } else if is_stuck {
            self.finish(found, Stop::Stalled);
            return Ok(());
        }

        let ratio = self.ratio;
        if self.noise > 0.0 {
            self.aim_at(aim, residual);
        } else {
            self.add_back(&misfit);
        }
        if self.ratio < ratio && self.within.is_none() {
            self.patience.renew(self.solves);
            self.stalled_patience.renew(self.solves);
        }
        self.signal = found.signal;
        Ok(())
    }

    fn is_stuck(&mut self, distance: f64, stop: Stop) -> bool {
        if stop.is_converged() {
            self.stalled_patience.renew(self.solves);
        }
        self.patience.has_run_out(self.solves, [distance])
            | self.stalled_patience.has_run_out(self.solves, [distance])
    }

    /// A search that ends early still keeps its bound, if it ever did.
    fn finish(&mut self, last: Recovery<T>, stop: Stop) {
        let mut found = self.within.take().filter(|_| stop != Stop::Converged).unwrap_or(last);
        if found.residual > 1.0 {
            found.signal.fill(T::zero());
            (found.residual, found.gap) = (1.0, Some(1.0));
        }
        self.outcome = Some(Ok(Recovery { iterations: self.iterations, stop, ..found }));
    }

    /// With no bound to keep, a sound fit is still a result.
    fn give_up(&mut self, last: Recovery<T>, dead_end: &DeadEnd) {
        let has_settled = dead_end.pull <= least_ratio::<T>() * last.residual;
        if self.noise > 0.0 || (dead_end.is_blown_up && !has_settled) {
            let [bound, residual] = [self.noise, last.residual].map(|unit| unit * self.length);
            self.outcome = Some(Err(dead_end.refusal::<T>(bound, residual)));
        } else {
            let has_settled = has_settled || dead_end.is_least_squares::<T>();
            self.finish(last, if has_settled { Stop::Settled } else { Stop::Stalled });
        }
    }

    fn shrunk(&self, ratio: f64) -> f64 {
        let factor = if ratio > least_ratio::<T>() { SHRINK } else { SHRINK * SHRINK };
        (factor * ratio).max(self.floor)
    }

    /// The solve's own residual over λ is the multiplier, which carries over to the next λ.
    fn add_back(&mut self, misfit: &[T]) {
        let ratio = self.shrunk(self.ratio);
        let carried = T::of(ratio / self.ratio);
        for ((target, &y), &misfit) in self.target.iter_mut().zip(self.y).zip(misfit) {
            *target = y + carried * (*target - y + misfit);
        }
        self.ratio = ratio;
    }

    fn aim_at(&mut self, aim: f64, residual: f64) {
        self.bracket[usize::from(residual > aim)] = self.ratio;
        let ([low, high], [ratio, earlier]) = (self.bracket, self.previous);
        let slope = (self.ratio.powi(2) - ratio.powi(2)) / (residual.powi(2) - earlier.powi(2));
        let secant = (self.ratio.powi(2) + slope * (aim.powi(2) - residual.powi(2))).sqrt();
        let cautious = if low > 0.0 { (low * high).sqrt() } else { self.shrunk(high) };
        self.previous = [self.ratio, residual];
        let next = if low < secant && secant < high { secant } else { cautious };
        // The residual changes no faster than λ, so the goal is at least this far. That overrules a
        // bracket which inexact solves have put on the wrong side of it.
        let nearest = (self.ratio * aim / residual).min(1.0);
        self.ratio =
            if residual > aim { next.min(nearest) } else { next.max(nearest) }.max(self.floor);
    }
}
