//! Decides when an [`Assumption`] is revised, and lets a signal settle only once it holds.

use ptx_launch::{Real, Stop};

use super::Assumption;
use crate::solver::{
    GPU_STRIDE, Judge, Limits, Patience, Referee, Review, Status, Sum, residual_rounding,
};

/// Noise has shown once a step is this fraction of the residual, or after so many iterations
/// without progress.
const IDLE_STEP: f64 = 1e-2;
const IDLE_ITERATIONS: usize = 32;
/// A step of this fraction of the residual is lost in the noise. By default, that is settled.
const SETTLED_STEP: f64 = 1e-4;
/// A residual has stopped falling if it keeps this much of itself from one look to the next.
const PLATEAU: f64 = 0.9;
/// The looks at such a residual that an assumption has, to halve the step in. An ill-conditioned
/// matrix may take hundreds of iterations to settle, and a retreat on the way would unsettle it.
const LOOKS_TO_HALVE: u32 = 10;
/// The threshold is steady if its square moves by less than this fraction between looks.
const STEADY: f64 = 0.03;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    /// There are too few measurements to tune anything.
    Fixed,
    /// No noise has shown yet.
    Exact,
    Tuning,
    Tuned,
}

/// The referee of AMP, and of VAMP with noise.
#[derive(Clone)]
pub(crate) struct Tuner<'a> {
    assumption: Assumption<'a>,
    phase: Phase,
    /// Each assumption is judged afresh.
    judge: Judge,
    fresh_judge: Judge,
    /// The step as of its last halving, and the looks since.
    halved_step: f64,
    slow_looks: u32,
    until_idle: Patience<1>,
    last_look: Option<Status>,
    rounding: f64,
    has_default_tolerance: bool,
    /// The iterations that this signal may take, and the most that its batch may.
    budget: usize,
    limit: usize,
    /// The latest count.
    pub survivors: f64,
}

impl<'a> Tuner<'a> {
    pub fn new<T: Real>(limits: &Limits, assumption: Assumption<'a>, phase: Phase) -> Self {
        let judge = Judge::new::<T>(limits.fit_tolerance::<T>(), Judge::PATIENCE, 0);
        Self {
            assumption,
            phase,
            fresh_judge: judge.clone(),
            judge,
            halved_step: f64::INFINITY,
            slow_looks: 0,
            until_idle: Patience::new(IDLE_ITERATIONS),
            last_look: None,
            rounding: residual_rounding::<T>(),
            has_default_tolerance: limits.tolerance.is_none(),
            budget: limits.max_iterations,
            limit: limits.max_iterations,
            survivors: 0.0,
        }
    }

    /// For a signal that has fewer iterations left than others of its batch.
    pub fn within(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Says whether it has changed the assumption.
    fn look(&mut self, iteration: usize, status: &Status, is_stalled: bool) -> bool {
        let (residual, step) = (status[Sum::Residual].sqrt(), status.relative_change());
        let is_idle =
            self.until_idle.has_run_out(iteration, [residual]) || step <= IDLE_STEP * residual;
        let Some(last) = self.last_look.replace(*status) else { return false };
        let could_be_noise = (self.rounding..=1.0 + self.rounding).contains(&residual);
        if self.phase == Phase::Exact && !(is_idle && could_be_noise) {
            return false;
        }
        self.phase = Phase::Tuning;
        if residual > PLATEAU * last[Sum::Residual].sqrt() {
            if self.assumption.revise(self.survivors) {
                return true;
            }
            // An estimate of 0 stands still even while the threshold is on its way down.
            if (status[Sum::Noise] - last[Sum::Noise]).abs() <= STEADY * last[Sum::Noise] {
                self.phase = Phase::Tuned;
            }
            self.slow_looks += 1;
        }
        if step < self.halved_step / 2.0 {
            (self.halved_step, self.slow_looks) = (step, 0);
        }
        let is_moving = self.phase != Phase::Tuned || step > self.settled_step(residual);
        is_moving && (is_stalled || self.slow_looks >= LOOKS_TO_HALVE) && self.assumption.retreat()
    }

    fn settled_step(&self, residual: f64) -> f64 {
        (SETTLED_STEP * residual).max(self.rounding.min(IDLE_STEP * residual))
    }

    fn verdict(&mut self, iteration: usize, status: &Status) -> Option<Stop> {
        let (residual, step) = (status[Sum::Residual].sqrt(), status.relative_change());
        let stop = self.judge.review(iteration, status).stop;
        if self.phase == Phase::Fixed || stop == Some(Stop::Converged) {
            return stop;
        }
        // Only where a GPU looks too, so that both devices take the same steps.
        let (is_look, has_time) =
            (iteration.is_multiple_of(GPU_STRIDE), self.budget - iteration >= GPU_STRIDE);
        if is_look && has_time && self.look(iteration, status, stop == Some(Stop::Stalled)) {
            (self.judge, self.phase) = (self.fresh_judge.clone(), Phase::Tuning);
            (self.halved_step, self.slow_looks) = (f64::INFINITY, 0);
            return None;
        }
        let is_tuned = self.phase == Phase::Tuned;
        if is_tuned && self.has_default_tolerance && step <= self.settled_step(residual) {
            return Some(Stop::Settled);
        }
        // Once noise has shown, a residual that is down to rounding is a fit of that noise.
        let can_still_tune = has_time && (residual >= self.rounding || self.phase != Phase::Exact);
        match stop {
            None if is_look && !has_time && self.budget < self.limit => Some(Stop::IterationLimit),
            Some(Stop::Settled) if can_still_tune && !is_tuned => None,
            Some(Stop::Stalled) if can_still_tune && !is_look && self.phase != Phase::Exact => None,
            stop => stop,
        }
    }
}

/// The loop only borrows it, because the survivors are asked for afterwards.
impl Referee for &mut Tuner<'_> {
    fn control(&self) -> f64 {
        self.assumption.control
    }

    fn review(&mut self, iteration: usize, status: &Status) -> Review {
        self.survivors = status[Sum::Survivors];
        Review { stop: self.verdict(iteration, status), gap: None }
    }
}
