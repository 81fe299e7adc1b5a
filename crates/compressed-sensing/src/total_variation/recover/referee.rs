//! Says when a recovery is over. Fitting y is easy here, so it is the end of change that says when
//! TV is least.

use ptx_launch::{Real, Stop};

use super::slack::{GATHERED, MISS, share};
use crate::solver::{Patience, Referee, Review, Status, Sum, rounding};

const PATIENCE: usize = 1000;

/// What is asked of one signal's noisy measurements, in the solver's units.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub is_bounded: bool,
    pub control: f64,
    /// The greatest residual with which it may converge.
    pub most_residual: f64,
}

impl Allowance {
    /// The latest step, as a fraction of the estimate. A nearly constant picture leaves hardly any
    /// estimate, so how far the multiplier could have moved it by now counts too.
    fn relative_change(self, iteration: usize, status: &Status) -> f64 {
        let gathered = status[GATHERED].sqrt();
        let reach = iteration as f64 * share(self.is_bounded, self.control, gathered) * gathered;
        let length = status[Sum::Estimate].sqrt().max(reach.min(1.0));
        status[Sum::Change].sqrt() / length.max(f64::MIN_POSITIVE)
    }
}

#[derive(Clone)]
pub(super) struct StepJudge {
    tolerance: f64,
    rounding: f64,
    /// None for an exact fit.
    allowance: Option<Allowance>,
    until_slow: Patience<2>,
    until_stalled: Patience<2>,
}

impl StepJudge {
    pub fn new<T: Real>(tolerance: f64, allowance: Option<Allowance>) -> Self {
        Self {
            tolerance,
            rounding: rounding::<T>(),
            allowance,
            until_slow: Patience::new(PATIENCE),
            until_stalled: Patience::until_stalled::<T>(PATIENCE),
        }
    }

    fn exact_verdict(&mut self, iteration: usize, status: &Status) -> Option<Stop> {
        let residual = status[Sum::Residual].sqrt();
        let change = status.relative_change().max(self.rounding);
        let is_slow = self.until_slow.has_run_out(iteration, [residual, change]);
        let is_stalled = self.until_stalled.has_run_out(iteration, [residual, change]);
        if change > self.tolerance {
            is_stalled.then_some(Stop::Stalled)
        } else if residual <= self.tolerance {
            Some(Stop::Converged)
        } else {
            is_slow.then_some(Stop::Settled)
        }
    }

    fn noisy_verdict(
        &mut self,
        allowance: Allowance,
        iteration: usize,
        status: &Status,
    ) -> Option<Stop> {
        let [residual, miss] = [Sum::Residual, MISS].map(|sum| status[sum].sqrt());
        let change = allowance.relative_change(iteration, status).max(self.rounding);
        // Short of a bound that cannot be met, steps go on shrinking for ever.
        let is_slow = self.until_slow.has_run_out(iteration, [miss, residual]);
        let is_stalled = self.until_stalled.has_run_out(iteration, [miss, change]);
        if change > self.tolerance {
            is_stalled.then_some(Stop::Stalled)
        } else if miss <= self.tolerance && residual <= allowance.most_residual {
            Some(Stop::Converged)
        } else {
            is_slow.then_some(Stop::Stalled)
        }
    }
}

impl Referee for StepJudge {
    fn control(&self) -> f64 {
        self.allowance.map_or(0.0, |allowance| allowance.control)
    }

    fn review(&mut self, iteration: usize, status: &Status) -> Review {
        let stop = match self.allowance {
            Some(allowance) => self.noisy_verdict(allowance, iteration, status),
            None => self.exact_verdict(iteration, status),
        };
        Review { stop, gap: None }
    }
}
