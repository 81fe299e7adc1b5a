//! LASSO by working sets, on the CPU.
//!
//! Each round takes the support and the columns most eager to join it, solves the problem on those
//! alone, and makes one pass over the matrix to see who else wants in. The small problem starts from
//! the true gradient, so rounding in its Gram matrix costs a round, and no accuracy.

mod columns;
mod descent;

use ptx_launch::Real;

pub(super) use columns::Columns;

use super::Goal;
use super::gap::peak;
use crate::error::Result;
use crate::solver::{Batch, HostBatch, HostVectors, Problem, Steps, Sum};
use crate::vector::{count_nonzero, dot, magnitude};
use columns::Gram;
use descent::Subproblem;

/// A round aims at no less than this fraction of the greatest correlation. Aiming lower from far
/// away would fill the set with columns that later leave.
const REACH: f64 = 0.04;
/// The size of the first set, for each row of the matrix, and its bounds.
const FIRST_SHARE: f64 = 0.125;
const FIRST_SIZES: [usize; 2] = [16, 512];
/// The size of a set, for each nonzero.
const GROWTH: f64 = 1.5;

struct WorkingSet {
    gram: Gram,
    tolerance: f64,
}

pub(super) struct Rounds<'p, T> {
    columns: Columns<'p, T>,
    nonnegative: bool,
    /// Between rounds, the candidate is Aᵀ times the residual.
    batch: HostBatch<'p, T, WorkingSet>,
}

impl<'p, T: Real> Rounds<'p, T> {
    pub fn new(
        problem: &'p Problem<'p, T>,
        columns: Columns<'p, T>,
        goals: &[Goal<T>],
        nonnegative: bool,
    ) -> Result<Self> {
        let batch = HostBatch::new(problem, |place, v| {
            let goal = &goals[place];
            goal.start.iter().for_each(|start| v.estimate.clone_from(start));
            v.show_estimate();
            v.candidate.clone_from(&goal.correlation);
            v.status[Sum::Peak] = goal.lambda_max;
            WorkingSet { gram: Gram::default(), tolerance: goal.tolerance }
        });
        let mut rounds = Self { columns, nonnegative, batch };
        if goals.iter().any(|goal| goal.start.is_some()) {
            rounds.survey()?;
        }
        Ok(rounds)
    }

    /// The pass over the matrix, and the sums for the duality gap.
    fn survey(&mut self) -> Result<()> {
        self.batch.find_residual()?;
        self.batch.correlate()?;
        let nonnegative = self.nonnegative;
        self.batch.each(|v, _| {
            v.status[Sum::Peak] = peak(&v.candidate, nonnegative);
            v.status[Sum::Noise] = v.status[Sum::Residual];
            v.status[Sum::Overlap] = dot(&v.residual, v.y);
            v.status[Sum::Magnitude] = magnitude(&v.signal);
        });
        Ok(())
    }
}

/// The support, and the columns whose correlation most exceeds λ or is nearest to it.
fn choose<T: Real>(v: &HostVectors<'_, T>, lambda: f64, nonnegative: bool) -> Vec<usize> {
    let [least, most] = FIRST_SIZES;
    let first = ((v.y.len() as f64 * FIRST_SHARE) as usize).clamp(least, most);
    let size = first.max((count_nonzero(&v.estimate) as f64 * GROWTH) as usize);
    let usable = (0..v.scales.len()).filter(|&j| v.scales[j] > T::zero());
    let mut ranked: Vec<(f64, usize)> = usable
        .map(|j| {
            let pull = if nonnegative { v.candidate[j] } else { v.candidate[j].abs() };
            let reluctance = (lambda - pull.widen()) * v.scales[j].widen();
            (if v.estimate[j] == T::zero() { reluctance } else { f64::NEG_INFINITY }, j)
        })
        .collect();
    if size < ranked.len() {
        ranked.select_nth_unstable_by(size, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        ranked.truncate(size);
    }
    let mut set: Vec<usize> = ranked.into_iter().map(|entry| entry.1).collect();
    set.sort_unstable();
    set
}

impl<T: Real> Steps<T> for Rounds<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let (columns, nonnegative) = (self.columns, self.nonnegative);
        self.batch.each(|v, state| {
            let lambda = v.control.max(REACH * v.status[Sum::Peak]);
            let set = choose(v, lambda, nonnegative);
            let scaled = |value: f64, j: usize| value * v.scales[j].widen();
            let mut small = Subproblem {
                x: set.iter().map(|&j| v.estimate[j].widen()).collect(),
                penalties: set.iter().map(|&j| scaled(lambda, j)).collect(),
                nonnegative,
                slack: if lambda > v.control { 1e-2 } else { state.tolerance.min(0.1) / 10.0 },
            };
            if set.len() <= columns.largest_gram() {
                let gradient = set.iter().map(|&j| scaled(v.candidate[j].widen(), j)).collect();
                state.gram.cover(columns, v.scales, &set);
                small.solve_with_gram(&state.gram.values, gradient);
            } else {
                let (scales, residual) = (v.scales, &mut v.residual);
                small.solve_with_residual(columns, &set, scales, residual);
            }
            set.iter().zip(small.x).for_each(|(&j, value)| v.estimate[j] = T::of(value));
            v.show_estimate();
        });
        self.survey()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
