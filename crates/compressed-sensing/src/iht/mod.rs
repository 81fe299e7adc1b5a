//! Normalised iterative hard thresholding (Blumensath and Davies, 2010).
//!
//! Each iteration steps along the gradient g and keeps the k largest entries. The step is the best
//! one for the current support S: ‖g_S‖² / ‖A g_S‖². Instead of backtracking in every iteration,
//! it is halved only when the solver goes in circles or astray. So the residual can rise, and the
//! result is the iterate at which it was least.

mod cpu;
mod gpu;
mod kernels;
mod step;

use ptx_launch::{Device, KernelInfo, Real};

pub use step::{iht_step, iht_step_ptx};

use crate::Operator;
use crate::error::{Result, check_sparsity, check_step};
use crate::operator::Width;
use crate::solver::{
    Demand, Judge, Limits, Method, Outcomes, Scaled, Scaling, limit_options, run_complex_methods,
    run_methods,
};

const NORMALISED: Method =
    Method { name: "IHT", divergence_advice: "the columns of the matrix are too alike for it" };
const FIXED_STEP: Method =
    Method { name: "IHT", divergence_advice: "use a smaller step, or let IHT choose its own" };

/// Iterative hard thresholding: finds an x with at most k nonzero entries and Ax ≈ y.
/// Columns may have any length. Of all its iterates, it gives the one with the least residual.
///
/// ```
/// use compressed_sensing::{DenseMatrix, Device, Iht};
///
/// let matrix = DenseMatrix::from_rows(2, 2, &[1.0, 6.0, 0.0, 8.0])?;
/// let found = Iht::new(1).run(&Device::auto(), &matrix, &[1.0, 0.0])?;
/// assert_eq!(found.signal, [1.0, 0.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Iht {
    sparsity: usize,
    step: Option<f64>,
    limits: Limits,
}

impl Iht {
    /// A solver for signals with at most `sparsity` nonzero entries.
    pub fn new(sparsity: usize) -> Self {
        Self { sparsity, step: None, limits: Limits::new(1000) }
    }

    /// Runs the textbook iteration x ← H(x + step · Aᵀ(y − Ax)) on the matrix as it is, instead of
    /// scaling its columns and choosing each step, and gives the last iterate. Too large a step
    /// diverges.
    pub fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    limit_options!(iterations for an exact fit: "1,000");
    run_methods!();
    run_complex_methods!();

    fn demand<T: Real>(&self) -> Demand {
        let demand = Demand::new("IHT", kernels::always::<T>(), 32);
        Demand { products: 1.2, launches: 5, vectors: 4, ..demand }
    }

    fn complex_demand<T: Real>(&self) -> Demand {
        let kernels =
            [kernels::always::<T>(), kernels::with_selection::<T>(Width::Complex)].concat();
        Demand { kernels, launches: 20, ..self.demand::<T>() }
    }

    #[inline(never)]
    pub(crate) fn solve<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        check_sparsity(self.sparsity, operator.width().entries(operator.shape().1))?;
        check_step::<T>(self.step)?;
        let (method, scaling, retreats) = match self.step {
            Some(_) => (&FIXED_STEP, Scaling::None, 0),
            None => (&NORMALISED, Scaling::Columns, 5),
        };
        let judge = Judge::new::<T>(self.limits.fit_tolerance::<T>(), Judge::PATIENCE, retreats);
        Scaled::new(operator, scaling)?.solve(batch, |problem| {
            let on_gpu = |gpu| gpu::Iteration::new(gpu, problem, self);
            let on_cpu = || cpu::Iteration::new(problem, self);
            self.limits.solve_on(device, problem, (method, &judge), on_gpu, on_cpu)
        })
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    let named = vec![KernelInfo::of::<step::IhtStep<T>>()];
    [named, kernels::always::<T>(), kernels::on_a_grid::<T>()].concat()
}
