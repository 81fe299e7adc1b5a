//! Solves one fold's problem on a working set, in whichever way is the cheaper.
//!
//! Coordinate descent costs nothing to start, but is slow on columns that are alike. The active-set
//! method is exact, but needs a factorisation. So descent goes first, for about the time that one
//! would take; once there is one, it is kept up for as long as that is cheap.

use super::active_set::ActiveSet;
use super::descent::Descent;
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::regression::Terms;
use crate::regression::folds::{Fold, Work};
use crate::regression::problem::Problem;

const MOST_FACTORISED: usize = 3072;
/// A set that takes fewer multiplications than this to factorise is solved far past the tolerance.
const TRIVIAL_WORK: usize = 1 << 20;
const TRIVIAL_STRICTNESS: f64 = 1e-3;
/// How many of a factorisation's multiplications take the time of one of a sweep's.
const FACTORISING_SPEEDUP: usize = 4;
/// A factor is worth keeping up while it has at most this many values for each that a sweep reads.
const UPKEEP: usize = 4;
/// The bounds of a round's sweeps, and of their multiplications.
const SWEEPS: [usize; 2] = [24, 4000];
const MOST_WORK: usize = 1 << 30;
/// A larger group takes its step from its size alone.
const MOST_MEASURED: usize = 512;

/// What a round solves for.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub threshold_lambda: f64,
    pub ridge_lambda: f64,
    /// A correlation may miss its balance by this share of its penalty, or by the rounding.
    pub slack: f64,
    pub rounding: f64,
}

pub(super) struct Solver<'a> {
    problem: &'a Problem<'a>,
    fold: &'a dyn Fold,
    /// Every coefficient, and the columns outside which they are 0.
    pub x: Vec<f64>,
    columns: Vec<usize>,
    active: ActiveSet,
    prefers_active_set: bool,
    /// For each group, a bound on the greatest eigenvalue of its correlations, or 0 until needed.
    couplings: Vec<f64>,
}

pub(super) fn terms_among(columns: &[usize], x: &[f64]) -> Terms {
    columns.iter().map(|&j| (j, x[j])).filter(|term| term.1 != 0.0).collect()
}

impl<'a> Solver<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        fold: &'a dyn Fold,
        start: Option<&Terms>,
        is_path: bool,
    ) -> Self {
        let (mut x, mut columns) = (vec![0.0; problem.shape().1], Vec::new());
        for &(j, value) in start.into_iter().flatten().filter(|term| fold.squares()[term.0] > 0.0) {
            x[j] = value;
            columns.push(j);
        }
        let groups = if problem.penalty.has_groups() { problem.penalty.blocks().len() } else { 0 };
        let (active, couplings) = (ActiveSet::default(), vec![0.0; groups]);
        let prefers_active_set = is_path && !problem.design.is_sparse();
        Self { problem, fold, x, columns, active, prefers_active_set, couplings }
    }

    pub fn terms(&self) -> Terms {
        terms_among(&self.columns, &self.x)
    }

    /// The blocks must include all that are not 0. `strict` is the slack of a last round.
    pub fn solve(&mut self, blocks: &[usize], mut aim: Aim, strict: f64) -> Result<()> {
        let (penalty, squares) = (&self.problem.penalty, self.fold.squares());
        let members = blocks.iter().flat_map(|&index| penalty.block(index)).copied();
        self.columns = members.filter(|&j| squares[j] > 0.0).collect();
        let (len, Work { sweep, overlaps }) =
            (self.columns.len(), self.fold.prepare(&self.columns)?);
        let factorising = overlaps.saturating_add(len.saturating_pow(3) / 6);
        // A group's length is not quadratic, whatever its signs.
        let is_quadratic = !penalty.has_groups() || aim.threshold_lambda == 0.0;
        let can_factorise = len <= MOST_FACTORISED && is_quadratic;
        if factorising <= TRIVIAL_WORK {
            aim.slack = TRIVIAL_STRICTNESS * strict;
        }
        let is_kept_up = self.prefers_active_set && len * len / 2 <= UPKEEP * sweep;
        if can_factorise && (factorising <= TRIVIAL_WORK || is_kept_up) {
            return self.solve_exactly(self.columns.clone(), aim);
        }

        // A column costs a few entries' time even if it has none.
        let sweep = sweep + 8 * len + 1;
        let (as_long, most) = (factorising / FACTORISING_SPEEDUP / sweep, MOST_WORK / sweep);
        let sweeps = if can_factorise { as_long } else { most.min(SWEEPS[1]) };
        if !self.descend(blocks, aim, sweeps.max(SWEEPS[0])) && can_factorise {
            self.prefers_active_set = true;
            return self.solve_exactly(self.columns.clone(), aim);
        }
        // The duality gap needs the free columns fitted exactly.
        let is_free = |&j: &usize| penalty.is_free(aim.ridge_lambda, j);
        let free: Vec<usize> = self.columns.iter().copied().filter(is_free).collect();
        if (1..=MOST_FACTORISED).contains(&free.len()) && free.len() < len {
            self.solve_exactly(free, aim)?;
        }
        Ok(())
    }

    fn solve_exactly(&mut self, moving: Vec<usize>, aim: Aim) -> Result<()> {
        let len = moving.len();
        check_memory(
            bytes_of::<f64>(2 * len * len),
            format_args!("a working set of {len} columns"),
        )?;
        let (fold, penalty) = (self.fold, &self.problem.penalty);
        self.active.solve(fold, penalty, aim, [&self.columns, &moving], &mut self.x);
        Ok(())
    }

    fn descend(&mut self, blocks: &[usize], aim: Aim, sweeps: usize) -> bool {
        let (penalty, squares) = (&self.problem.penalty, self.fold.squares());
        let (mut descent, mut members) = (Descent::new(penalty.nonnegative, aim), Vec::new());
        for &index in blocks {
            members.clear();
            members.extend(penalty.block(index).iter().filter(|&&j| squares[j] > 0.0));
            let coupling = match members[..] {
                [] => continue,
                [_] => 1.0,
                // Only a threshold ties a group's members together.
                [first, ..] if penalty.threshold(aim.threshold_lambda, first) == 0.0 => {
                    for &j in &members {
                        descent.add(penalty, [(j, self.x[j], squares[j])].into_iter());
                    }
                    continue;
                }
                _ => self.coupling(index, &members),
            };
            descent.add(penalty, members.iter().map(|&j| (j, self.x[j], coupling * squares[j])));
        }
        let has_settled = self.fold.descend(&mut descent, sweeps);
        descent.columns.iter().zip(descent.x).for_each(|(&j, value)| self.x[j] = value);
        has_settled
    }

    /// Gershgorin's bound.
    fn coupling(&mut self, index: usize, members: &[usize]) -> f64 {
        if members.len() > MOST_MEASURED {
            return members.len() as f64;
        }
        if self.couplings[index] == 0.0 {
            let length = |place: usize| self.fold.squares()[members[place]].sqrt();
            let mut sums = vec![1.0; members.len()];
            for (i, overlaps) in self.fold.overlaps(members, 0).into_iter().enumerate() {
                for (j, overlap) in overlaps[..i].iter().enumerate() {
                    let correlation = overlap.abs() / length(i) / length(j);
                    sums[i] += correlation;
                    sums[j] += correlation;
                }
            }
            self.couplings[index] = sums.into_iter().fold(1.0, f64::max);
        }
        self.couplings[index]
    }
}
