//! Normalised iterative hard thresholding (Blumensath and Davies, 2010).
//!
//! Each iteration steps along the gradient g and keeps the k largest entries. The step is the best
//! one for the current support S: ‖g_S‖² / ‖A g_S‖². Instead of backtracking in every iteration,
//! it is halved only when the solver goes in circles.

mod cpu;
mod gpu;
mod kernels;
mod step;

use std::ops::ControlFlow;

use ptx_launch::{Device, KernelInfo, Observer, Progress, Real};

pub use step::{iht_step, iht_step_ptx};

use crate::error::{Result, ensure};
use crate::solver::{Limits, Method, Problem};
use crate::{Operator, Recovery};

const NORMALISED: Method = Method {
    name: "IHT",
    divergence_advice: "the columns of the matrix are too alike for it",
    retreats: 5,
};
const FIXED_STEP: Method = Method {
    name: "IHT",
    divergence_advice: "use a smaller step, or let IHT choose its own",
    retreats: 0,
};

/// Iterative hard thresholding: finds an x with at most k nonzero entries and Ax ≈ y.
/// Columns may have any length.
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
        Self { sparsity, step: None, limits: Limits::default() }
    }

    /// Runs the textbook iteration x ← H(x + step · Aᵀ(y − Ax)) on the matrix as it is, instead of
    /// scaling its columns and choosing each step. Too large a step diverges.
    pub fn step(self, step: f64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Stops once ‖y − Ax‖ / ‖y‖ is at most this, or x has settled to within it.
    /// The default is 1e-10 in `f64` and 1e-6 in `f32`.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.limits.tolerance = Some(tolerance);
        self
    }

    /// Gives up after this many iterations. The default is 1,000.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.limits.max_iterations = max_iterations;
        self
    }

    /// Calls `callback` as iterations finish. It cancels the solve by returning `Break`.
    pub fn on_progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.limits.observer = Observer::new(callback);
        self
    }

    /// Recovers a signal from the measurements `y`.
    pub fn run<T: Real>(
        &self,
        device: &Device,
        operator: &dyn Operator<T>,
        y: &[T],
    ) -> Result<Recovery<T>> {
        let (sparsity, columns) = (self.sparsity, operator.shape().1);
        let complaint =
            format_args!("the sparsity is {sparsity}, but must be from 1 to the {columns} columns");
        ensure((1..=columns).contains(&sparsity), complaint)?;
        let step = T::of(self.step.unwrap_or(1.0));
        ensure(
            step > T::zero() && step.is_finite(),
            format_args!("the step is {step}, but must be finite and above 0"),
        )?;
        self.limits.check()?;
        let problem = Problem::new(operator, y, self.step.is_none())?;
        if let Some(answer) = problem.trivial_answer() {
            return Ok(answer);
        }
        let method = if self.step.is_some() { &FIXED_STEP } else { &NORMALISED };
        device.dispatch(
            |gpu| self.limits.solve(method, &problem, gpu::Iteration::new(gpu, &problem, self)?),
            || self.limits.solve(method, &problem, cpu::Iteration::new(&problem, self)),
        )
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<step::IhtStep<T>>(),
        KernelInfo::of::<kernels::Direction<T>>(),
        KernelInfo::of::<kernels::Curvature<T>>(),
        KernelInfo::of::<kernels::Propose<T>>(),
        KernelInfo::of::<kernels::Commit<T>>(),
        KernelInfo::of::<kernels::Residual<T>>(),
    ]
}
