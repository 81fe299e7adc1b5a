//! LASSO on a few columns of length 1: coordinate descent, helped by Newton steps when it is slow.

use ptx_launch::Real;

use super::Columns;
use crate::linalg::solve_definite;
use crate::threshold::soft;
use crate::vector::add_multiple;

/// A round ends after this many spells of sweeps, finished or not.
const SPELLS: usize = 12;
const SHORTEST_SPELL: usize = 12;
/// A factorisation costs about a sweep for each this many columns.
const COLUMNS_PER_SWEEP: usize = 8;
/// The multiplications that one run of Newton steps may spend.
const NEWTON_BUDGET: usize = 1 << 28;

pub(super) struct Subproblem {
    pub x: Vec<f64>,
    pub penalties: Vec<f64>,
    pub nonnegative: bool,
    /// It is solved when no coordinate moves by more than this fraction of its penalty.
    pub slack: f64,
}

impl Subproblem {
    /// Moves one coordinate to its best value, and gives the change.
    fn relax(&mut self, j: usize, gradient: f64) -> f64 {
        let best = soft(self.x[j] + gradient, self.penalties[j]);
        let best = if self.nonnegative { best.max(0.0) } else { best };
        best - std::mem::replace(&mut self.x[j], best)
    }

    fn matters(&self, j: usize, change: f64) -> bool {
        change.abs() > (self.slack * self.penalties[j]).max(f64::EPSILON * self.x[j].abs())
    }

    /// `gradient` is each column's product with the residual.
    pub fn solve_with_gram(&mut self, gram: &[f64], mut gradient: Vec<f64>) {
        let len = self.x.len();
        for _ in 0..SPELLS {
            for _ in 0..SHORTEST_SPELL.max(len / COLUMNS_PER_SWEEP) {
                let mut moved = false;
                for j in 0..len {
                    let change = self.relax(j, gradient[j]);
                    if change != 0.0 {
                        moved |= self.matters(j, change);
                        add_multiple(&mut gradient, -change, &gram[j * len..][..len]);
                    }
                }
                if !moved {
                    return;
                }
            }
            for _ in 0..(NEWTON_BUDGET / len.pow(3)).clamp(1, len) {
                if !self.newton_step(gram, &mut gradient) {
                    break;
                }
            }
        }
    }

    /// Heads for the best point with the present signs. Says whether a coordinate reached 0 first.
    fn newton_step(&mut self, gram: &[f64], gradient: &mut [f64]) -> bool {
        let len = self.x.len();
        let support: Vec<usize> = (0..len).filter(|&j| self.x[j] != 0.0).collect();
        if support.is_empty() {
            return false;
        }
        let block: Vec<f64> =
            support.iter().flat_map(|&i| support.iter().map(move |&j| gram[i * len + j])).collect();
        let pull: Vec<f64> =
            support.iter().map(|&j| gradient[j] - self.penalties[j].copysign(self.x[j])).collect();
        let Some(direction) = solve_definite(&block, &pull) else { return false };

        let reaches_zero = support.iter().zip(&direction).map(|(&j, step)| (-self.x[j] / step, j));
        let blocked = reaches_zero
            .filter(|&(share, _)| share > 0.0 && share < 1.0)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        for (&j, step) in support.iter().zip(direction) {
            let change = match blocked {
                Some((_, blocker)) if blocker == j => -self.x[j],
                Some((share, _)) => share * step,
                None => step,
            };
            self.x[j] += change;
            add_multiple(gradient, -change, &gram[j * len..][..len]);
        }
        blocked.is_some()
    }

    /// For a set too large for a Gram matrix: each move reads its column instead.
    pub fn solve_with_residual<T: Real>(
        &mut self,
        columns: Columns<'_, T>,
        set: &[usize],
        scales: &[T],
        residual: &mut [T],
    ) {
        for _ in 0..SPELLS * SHORTEST_SPELL {
            let mut moved = false;
            for (j, &column) in set.iter().enumerate() {
                let scale = scales[column].widen();
                let change = self.relax(j, scale * columns.dot(column, residual));
                if change != 0.0 {
                    moved |= self.matters(j, change)
                        && change.abs() > T::epsilon().widen() * self.x[j].abs();
                    columns.add_to(residual, T::of(-change * scale), column);
                }
            }
            if !moved {
                return;
            }
        }
    }
}
