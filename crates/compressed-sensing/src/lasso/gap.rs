//! The duality gap, which bounds how far the objective is from its least value.
//!
//! Any vector r, shrunk until no entry of Aᵀr exceeds λ, gives the lower bound r·y − ½‖r‖².

use ptx_launch::{Real, Stop};

use super::Goal;
use crate::solver::{Patience, Referee, Review, Status, Sum, rounding};

/// FISTA moves on to a smaller λ once no correlation exceeds the present one by this factor.
const NEARLY_FEASIBLE: f64 = 1.5;
const SHRINK: f64 = 0.5;

/// The greatest correlation that the penalty has to hold back.
pub(super) fn peak<T: Real>(correlation: &[T], nonnegative: bool) -> f64 {
    let pulls = correlation.iter().map(|&value| if nonnegative { value } else { value.abs() });
    pulls.fold(T::zero(), |most, pull| if pull > most { pull } else { most }).widen()
}

/// The referee of a LASSO solve. Its control is the λ to work on, which falls towards the goal:
/// a small λ is slow to reach from x = 0, and quick from the solution for a larger one.
pub(super) struct GapJudge {
    lambda: f64,
    working_lambda: f64,
    tolerance: f64,
    rounding: f64,
    least_objective: f64,
    patience: Patience<1>,
}

impl GapJudge {
    pub fn for_working_sets<T: Real>(goal: &Goal<T>) -> Self {
        Self {
            lambda: goal.lambda,
            working_lambda: goal.lambda,
            tolerance: goal.tolerance,
            rounding: rounding::<T>(),
            least_objective: f64::INFINITY,
            patience: Patience::new(8),
        }
    }

    pub fn for_fista<T: Real>(goal: &Goal<T>) -> Self {
        let first = if goal.start.is_some() { 0.0 } else { SHRINK * goal.lambda_max };
        let (working_lambda, patience) = (goal.lambda.max(first), Patience::new(500));
        Self { working_lambda, patience, ..Self::for_working_sets(goal) }
    }
}

impl Referee for GapJudge {
    fn control(&self) -> f64 {
        self.working_lambda
    }

    fn review(&mut self, iteration: usize, status: &Status) -> Review {
        let (peak, length, overlap) = (status[Sum::Peak], status[Sum::Noise], status[Sum::Overlap]);
        let objective = status[Sum::Residual] / 2.0 + self.lambda * status[Sum::Magnitude];
        let shrink = (overlap / length).max(0.0).min(self.lambda / peak);
        let gap = (1.0 - shrink * (overlap - shrink * length / 2.0) / objective).clamp(0.0, 1.0);

        if self.working_lambda > self.lambda && peak <= NEARLY_FEASIBLE * self.working_lambda {
            self.working_lambda = self.lambda.max(SHRINK * self.working_lambda);
        }
        if objective < self.least_objective * (1.0 - self.rounding) {
            self.least_objective = objective;
            self.patience.renew(iteration);
        }
        let measured = gap.max(self.rounding);
        let stalled = self.patience.has_run_out(iteration, [measured]).then_some(Stop::Stalled);
        let stop = if measured <= self.tolerance { Some(Stop::Converged) } else { stalled };
        Review { stop, gap: Some(gap) }
    }
}
