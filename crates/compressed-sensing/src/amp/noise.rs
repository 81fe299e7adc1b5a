//! Fits the threshold of AMP or VAMP to noisy measurements.
//!
//! Without noise, the best threshold is the one that recovers the most nonzeros. With noise it is
//! the minimax one for the signal's own sparsity, which is higher. That is unknown, but the share
//! of the entries that survive a minimax threshold α is the δ whose best threshold is α. So the
//! iteration assumes some number of survivors, and whenever the residual stops falling, it assumes
//! the number that it has. At that threshold, ‖y − Ax‖² / (m − survivors) is the noise's variance.

use ptx_launch::{Real, Stop};

use crate::solver::{
    GPU_STRIDE, Judge, Limits, Patience, Referee, Review, Status, Sum, residual_rounding,
};

/// Fewer measurements than this cannot tell noise from signal.
pub(crate) const FEWEST_ROWS: usize = 8;
/// The threshold is that for this fraction of the survivors, so a little above the minimax one.
/// At 1, a count that is too high would barely fall; at 0.7, the densest signals would be lost.
pub(crate) const SURVIVOR_DISCOUNT: f64 = 0.9;
/// Noise has shown once a step is this fraction of the residual, or after so many iterations
/// without progress.
const IDLE_STEP: f64 = 1e-2;
const IDLE_ITERATIONS: usize = 32;
/// A residual has stopped falling if it keeps this much of itself from one look to the next.
const PLATEAU: f64 = 0.9;
/// A count, or the threshold's square, has not moved if it is within this fraction of what it was.
const UNMOVED: f64 = 0.03;
/// A count may flicker for ever, so the last of so many stands.
const MOST_RETUNINGS: u32 = 16;
/// By default, a step of this fraction of the residual is far too small for the noise to show.
const SETTLED_STEP: f64 = 1e-4;

/// The deviation of each measurement's noise, from the length of y − Ax and the degrees of freedom
/// of the fit.
pub(crate) fn noise_deviation(misfit: f64, rows: usize, freedom: f64) -> f64 {
    misfit / (rows as f64 - freedom).max(1.0).sqrt()
}

/// The survivors that an iteration assumes, and how it is told of them.
#[derive(Clone, Copy)]
pub(crate) struct Assumption<'a> {
    pub survivors: f64,
    pub most_survivors: f64,
    pub control: f64,
    pub control_for: &'a dyn Fn(f64) -> f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    /// There are too few measurements to tune anything.
    Fixed,
    /// No noise has shown yet.
    Exact,
    Tuning,
    Tuned,
}

/// The referee that revises an [`Assumption`], and lets a signal settle only once that holds.
#[derive(Clone)]
pub(crate) struct Tuner<'a> {
    assumption: Assumption<'a>,
    phase: Phase,
    retunings_left: u32,
    /// Each assumption is judged afresh.
    judge: Judge,
    fresh_judge: Judge,
    until_idle: Patience<1>,
    rounding: f64,
    has_default_tolerance: bool,
    /// The iterations that this signal may take, and the most that its batch may.
    budget: usize,
    limit: usize,
    last_look: Option<Status>,
    /// The latest count.
    pub survivors: f64,
}

impl<'a> Tuner<'a> {
    pub fn new<T: Real>(limits: &Limits, assumption: Assumption<'a>, phase: Phase) -> Self {
        let judge = Judge::new::<T>(limits.fit_tolerance::<T>(), Judge::PATIENCE, 0);
        Self {
            assumption,
            phase,
            retunings_left: MOST_RETUNINGS,
            fresh_judge: judge.clone(),
            judge,
            until_idle: Patience::new(IDLE_ITERATIONS),
            rounding: residual_rounding::<T>(),
            has_default_tolerance: limits.tolerance.is_none(),
            budget: limits.max_iterations,
            limit: limits.max_iterations,
            last_look: None,
            survivors: 0.0,
        }
    }

    /// For a signal that has fewer iterations left than others of its batch.
    pub fn within(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Says whether it has changed the assumption.
    fn retune(&mut self, iteration: usize, status: &Status) -> bool {
        let residual = status[Sum::Residual].sqrt();
        let is_idle = self.until_idle.has_run_out(iteration, [residual])
            || status.relative_change() <= IDLE_STEP * residual;
        let Some(last) = self.last_look.replace(*status) else { return false };
        let could_be_noise = (self.rounding..=1.0 + self.rounding).contains(&residual);
        if self.phase == Phase::Exact && !(is_idle && could_be_noise) {
            return false;
        }
        self.phase = Phase::Tuning;
        if residual <= PLATEAU * last[Sum::Residual].sqrt() {
            return false;
        }
        let Assumption { survivors: assumed, most_survivors, control_for, .. } = self.assumption;
        let survivors = self.survivors.max(1.0).min(most_survivors);
        if self.retunings_left == 0 || (survivors - assumed).abs() <= (UNMOVED * assumed).max(1.0) {
            // An estimate of 0 stands still even while the threshold is on its way down.
            if (status[Sum::Noise] - last[Sum::Noise]).abs() <= UNMOVED * last[Sum::Noise] {
                self.phase = Phase::Tuned;
            }
            return false;
        }
        (self.assumption.survivors, self.assumption.control) = (survivors, control_for(survivors));
        self.retunings_left -= 1;
        self.judge = self.fresh_judge.clone();
        true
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
        if is_look && self.retune(iteration, status) && has_time {
            return None;
        }
        let can_settle_early = self.phase == Phase::Tuned && self.has_default_tolerance;
        match stop {
            None if can_settle_early && step <= SETTLED_STEP * residual => Some(Stop::Settled),
            None if is_look && !has_time && self.budget < self.limit => Some(Stop::IterationLimit),
            // Rounding keeps the steps from shrinking further.
            Some(Stop::Stalled) if can_settle_early && step <= IDLE_STEP * residual => {
                Some(Stop::Settled)
            }
            Some(Stop::Settled) if self.phase != Phase::Tuned && has_time => {
                (residual < self.rounding).then_some(Stop::Settled)
            }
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
