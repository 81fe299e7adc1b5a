//! Newton steps on a support, with its signs held: the objective is then a quadratic.
//!
//! A step stops where a value reaches 0, and the next goes on without that value. Nearly parallel
//! columns lose many values so, and each costs only a downdate of one Cholesky factor.

use crate::linalg::Factor;

/// The multiplications that the steps may spend, or else as many as this share of the values cost.
const BUDGET: usize = 1 << 26;
const LEAST_SHARE: usize = 32;

/// Moves values that are not 0 towards the best with their signs. The `factor` is the Hessian's,
/// and `pull` is minus the gradient.
pub(super) fn descend(x: &mut [f64], mut factor: Factor, mut pull: Vec<f64>) {
    let mut free: Vec<(usize, f64)> = x.iter().map(|value| value.signum()).enumerate().collect();
    factor.solve(&mut pull);
    for _ in 0..(BUDGET / x.len().pow(2)).max(x.len() / LEAST_SHARE).min(x.len()) {
        let mut direction = pull.clone();
        factor.solve_transposed(&mut direction);
        let steps = free.iter().zip(&direction).enumerate();
        let blocked = steps
            .filter(|&(_, (&(j, sign), step))| sign * (x[j] + step) < 0.0 && sign * step < 0.0)
            .map(|(place, (&(j, _), step))| ((-x[j] / step).max(0.0), place))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let share = blocked.map_or(1.0, |(share, _)| share);
        free.iter().zip(direction).for_each(|(&(j, _), step)| x[j] += share * step);
        let Some((_, blocker)) = blocked else { return };
        x[free.remove(blocker).0] = 0.0;
        pull.iter_mut().for_each(|pull| *pull *= 1.0 - share);
        factor.remove(blocker, &mut pull);
    }
}
