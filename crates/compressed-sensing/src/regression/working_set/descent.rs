//! Coordinate descent a block at a time, with Nesterov's momentum from one sweep to the next.
//!
//! Momentum starts again whenever it has carried the coefficients uphill (O'Donoghue and Candès,
//! 2015). A sweep is not symmetric, so momentum can also make it unstable: it is then cut for good.

use std::ops::Range;

use super::subproblem::Aim;
use crate::regression::Terms;
use crate::regression::penalty::Penalty;
use crate::solver::gather_momentum;
use crate::vector::vectorize;

/// A sweep is unstable if its squared length is this many times the least since the last restart.
const UNSTABLE: f64 = 4.0;
const CUT: f64 = 0.9;
const MOST_NEWTON_STEPS: usize = 40;

/// Knows the columns' correlations with the residual, from a state that is linear in the coefficients.
pub(in crate::regression) trait Tracker {
    fn correlation(&self, state: &[f64], place: usize) -> f64;
    /// Brings the state up to date with a change in one coefficient.
    fn follow(&self, state: &mut [f64], place: usize, change: f64);
}

struct Block {
    places: Range<usize>,
    threshold: f64,
    ridge: f64,
}

pub(in crate::regression) struct Descent {
    nonnegative: bool,
    aim: Aim,
    blocks: Vec<Block>,
    /// The members of each block in turn, and their values.
    pub columns: Vec<usize>,
    pub(super) x: Vec<f64>,
    /// With these on its diagonal, a matrix is no less than a block's Hessian, ridge included.
    curvatures: Vec<f64>,
}

/// The length t of the prox of a group, whose entries are then pull · t / (curvature · t + threshold).
///
/// It is where the reciprocal of those entries' length, over t, reaches 1. That is concave in t, so
/// Newton's steps rise to it from 0.
fn prox_length(pulls: &[f64], curvatures: &[f64], threshold: f64) -> f64 {
    let mut length = 0.0;
    for _ in 0..MOST_NEWTON_STEPS {
        let (mut squares, mut slope) = (0.0, 0.0);
        for (pull, curvature) in pulls.iter().zip(curvatures) {
            let share = (curvature * length + threshold).recip();
            squares += (pull * share).powi(2);
            slope += (pull * share).powi(2) * curvature * share;
        }
        let step = (squares.sqrt() - 1.0) * squares / slope;
        if squares <= 1.0 || !step.is_finite() || step <= f64::EPSILON * length {
            break;
        }
        length += step;
    }
    length
}

/// Moves `last` to `current`, and `current` further on by `lead` times that move.
fn extrapolate(current: &mut [f64], last: &mut [f64], lead: f64) {
    vectorize(
        #[inline(always)]
        || {
            for (current, last) in current.iter_mut().zip(last) {
                let moved = *current - *last;
                *last = *current;
                *current += lead * moved;
            }
        },
    );
}

impl Descent {
    pub(super) fn new(nonnegative: bool, aim: Aim) -> Self {
        let (blocks, columns, x, curvatures) = Default::default();
        Self { nonnegative, aim, blocks, columns, x, curvatures }
    }

    /// Adds a block, from each member's column, value and curvature.
    pub(super) fn add(
        &mut self,
        penalty: &Penalty,
        members: impl Iterator<Item = (usize, f64, f64)>,
    ) {
        let start = self.x.len();
        for (column, value, curvature) in members {
            self.columns.push(column);
            self.x.push(value);
            self.curvatures.push(curvature + penalty.ridge(self.aim.ridge_lambda, column));
        }
        self.blocks.push(Block {
            places: start..self.x.len(),
            threshold: penalty.threshold(self.aim.threshold_lambda, self.columns[start]),
            ridge: penalty.ridge(self.aim.ridge_lambda, self.columns[start]),
        });
    }

    pub fn terms(&self) -> Terms {
        self.columns
            .iter()
            .copied()
            .zip(self.x.iter().copied())
            .filter(|term| term.1 != 0.0)
            .collect()
    }

    /// Says whether every block was within its slack. A free one's is that of `least_threshold`.
    fn sweep(&mut self, tracker: &impl Tracker, state: &mut [f64], least_threshold: f64) -> bool {
        let Self { nonnegative, aim, ref blocks, ref mut x, ref curvatures, .. } = *self;
        let (mut has_settled, mut pulls) = (true, Vec::new());
        let floor = if nonnegative { 0.0 } else { f64::NEG_INFINITY };
        for &Block { ref places, threshold, ridge } in blocks {
            let allowed = |size: f64| {
                aim.slack * (threshold.max(least_threshold) + ridge * size) + aim.rounding / 2.0
            };
            let pull = |j: usize| {
                (tracker.correlation(state, j) + (curvatures[j] - ridge) * x[j]).max(floor)
            };
            if places.len() == 1 {
                let (j, pull) = (places.start, pull(places.start));
                let new = (pull - pull.clamp(-threshold, threshold)) / curvatures[j];
                if new != x[j] {
                    tracker.follow(state, j, new - x[j]);
                    has_settled &= (new - x[j]).abs() * curvatures[j] <= allowed(new.abs());
                    x[j] = new;
                }
                continue;
            }
            pulls.clear();
            pulls.extend(places.clone().map(pull));
            let length = prox_length(&pulls, &curvatures[places.clone()], threshold);
            let mut missed = 0.0;
            for (j, pull) in places.clone().zip(&pulls) {
                let new = pull * length / (curvatures[j] * length + threshold);
                if new != x[j] {
                    tracker.follow(state, j, new - x[j]);
                    missed += ((new - x[j]) * (curvatures[j] + threshold / length.max(x[j].abs())))
                        .powi(2);
                    x[j] = new;
                }
            }
            has_settled &= missed.sqrt() <= allowed(length);
        }
        has_settled
    }

    /// Says whether it settled within so many sweeps.
    pub fn run(&mut self, tracker: &impl Tracker, mut state: Vec<f64>, sweeps: usize) -> bool {
        let thresholds =
            self.blocks.iter().map(|block| block.threshold).filter(|&value| value > 0.0);
        let least_threshold = thresholds.reduce(f64::min).unwrap_or(0.0);
        let (mut last, mut last_state, mut ahead) = (self.x.clone(), state.clone(), self.x.clone());
        let (mut age, mut most_lead, mut lead, mut shortest) = (1.0, 1.0, 0.0, f64::INFINITY);
        for _ in 0..sweeps {
            extrapolate(&mut self.x, &mut last, lead);
            extrapolate(&mut state, &mut last_state, lead);
            ahead.copy_from_slice(&self.x);
            if self.sweep(tracker, &mut state, least_threshold) {
                return true;
            }
            let (mut uphill, mut length) = (0.0, 0.0);
            for (((new, ahead), last), curvature) in
                self.x.iter().zip(&ahead).zip(&last).zip(&self.curvatures)
            {
                uphill += curvature * (ahead - new) * (new - last);
                length += curvature * (ahead - new) * (ahead - new);
            }
            shortest = length.min(shortest);
            let is_unstable = lead > 0.0 && length > UNSTABLE * shortest;
            if is_unstable && uphill <= 0.0 {
                most_lead = CUT * lead;
            }
            if uphill > 0.0 || is_unstable {
                (age, shortest) = (1.0, f64::INFINITY);
            }
            lead = gather_momentum(&mut age).min(most_lead);
        }
        false
    }
}
