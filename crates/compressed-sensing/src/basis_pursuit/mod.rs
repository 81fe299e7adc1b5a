//! Basis pursuit, as a few warm-started LASSO solves.
//!
//! For an exact fit, each solve's residual is added back to y while λ falls: the method of
//! multipliers, or Bregman iteration (Yin, Osher, Goldfarb and Darbon, 2008). For a noise bound, a
//! secant search finds the λ whose residual meets it. On a fixed support the squared residual is
//! linear in λ², so that search ends exactly.

mod dead_end;
mod search;

use ptx_launch::{Device, Real};

use crate::error::{Result, ensure};
use crate::lasso::{complex_kernels, limits_after};
use crate::operator::{Direction, multiply_on_device};
use crate::solver::{
    Demand, Limits, Outcomes, Scaled, Scaling, limit_options, run_complex_methods, run_methods,
};
use crate::{Lasso, Operator, Recovery};
use search::Search;

const TYPICAL_SOLVES: usize = 5;

/// Basis pursuit: the x of least ‖x‖₁ with Ax = y, or with ‖y − Ax‖ within a bound.
///
/// It needs no sparsity and suits any operator. Columns count at their own length, as in the
/// formula: a long column is a cheap one. A bound that cannot be met, at all or within the
/// precision, is an error.
///
/// ```
/// use compressed_sensing::{BasisPursuit, DenseMatrix, Device};
///
/// let matrix = DenseMatrix::from_rows(2, 3, &[1.0f64, 0.0, 0.8, 0.0, 1.0, 0.8])?;
/// let found = BasisPursuit::default().run(&Device::auto(), &matrix, &[1.0, 1.0])?;
/// assert!(found.signal[..2] == [0.0; 2] && (found.signal[2] - 1.25).abs() < 1e-9);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BasisPursuit {
    noise: f64,
    limits: Limits,
}

impl Default for BasisPursuit {
    fn default() -> Self {
        Self { noise: 0.0, limits: Limits::new(10_000) }
    }
}

impl BasisPursuit {
    /// Allows ‖y − Ax‖ up to this, in the units of y. The default is 0.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    limit_options! {
        /// Stops once ‖y − Ax‖ is within this fraction of ‖y‖ of its bound, and the duality gap is
        /// within a hundred times this. The default is 1e-10 in `f64` and 1e-6 in `f32`.
        iterations: "10,000, over all the LASSO solves"
    }
    run_methods!();
    run_complex_methods!();

    fn complex_demand<T: Real>(&self) -> Demand {
        Demand { kernels: complex_kernels::<T>(), ..self.demand::<T>() }
    }

    fn demand<T: Real>(&self) -> Demand {
        let lasso = Lasso::for_tasks(self.limits.clone());
        let demand = lasso.demand_of::<T>("basis pursuit", TYPICAL_SOLVES);
        Demand { vectors: demand.vectors + search::VECTORS, ..demand }
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let noise = self.noise;
        ensure(noise >= 0.0, format_args!("the noise is {noise}, but must be 0 or more"))?;
        let scaled = Scaled::new(operator, Scaling::Columns)?;
        scaled.solve(batch, |problem| {
            let tolerance = self.limits.fit_tolerance::<T>();
            let signals = problem.ys.iter().zip(&problem.origins);
            let mut searches: Vec<_> = signals
                .map(|(y, &(_, length))| Search::new(y, length, noise / length, tolerance))
                .collect();
            while searches.iter().any(|search| search.outcome.is_none()) {
                let mut running: Vec<_> =
                    searches.iter_mut().filter(|search| search.outcome.is_none()).collect();
                self.advance(device, &scaled, &mut running)?;
            }
            let restore = |Search { outcome, length, .. }| {
                outcome.map(|outcome: Result<Recovery<T>>| outcome?.rescaled(|_| length))
            };
            Ok(searches.into_iter().filter_map(restore).collect())
        })
    }

    /// One LASSO solve for each search.
    fn advance<T: Real>(
        &self,
        device: &Device,
        scaled: &Scaled<'_, T>,
        searches: &mut [&mut Search<'_, T>],
    ) -> Result<()> {
        let spent = searches.iter().map(|search| search.iterations).max().unwrap_or(0);
        let lasso = Lasso::for_tasks(limits_after(&self.limits, spent));
        let tasks: Vec<_> = searches.iter().map(|search| search.task()).collect();
        let outcomes = lasso.solve_tasks(device, scaled, &tasks)?;
        let mut solved = Vec::new();
        for (search, outcome) in searches.iter_mut().zip(outcomes) {
            match outcome {
                Ok(found) => solved.push((search, found)),
                failure => search.outcome = Some(failure),
            }
        }
        let signals: Vec<_> = solved.iter().map(|(_, found)| &found.signal[..]).collect();
        if signals.is_empty() {
            return Ok(());
        }
        let products = multiply_on_device(device, scaled.operator, Direction::Forward, &signals)?;
        for ((search, found), product) in solved.into_iter().zip(products) {
            search.review(device, scaled, found, product, self.limits.max_iterations)?;
        }
        Ok(())
    }
}
