//! Approximate message passing (Donoho, Maleki and Montanari, 2009).
//!
//! Each iteration sets x = soft(x + Aᵀz, α‖z‖/√m) and z = y − Ax + (nonzeros of x / m) · z. The last
//! term, Onsager's, makes x + Aᵀz look like the signal plus Gaussian noise, so the threshold can
//! follow the noise down. Damping blends the x and z that are carried to the next iteration; the x
//! that is measured and returned is the sparse one.

mod cpu;
mod gpu;
mod kernels;
mod onsager;
mod tuning;

use std::ops::ControlFlow;

use ptx_launch::{Device, KernelInfo, Observer, Progress, Real};

pub use onsager::{amp_onsager, amp_onsager_ptx};

use crate::error::{Result, ensure};
use crate::solver::{Limits, Method, Problem};
use crate::{Operator, Recovery};

const METHOD: Method = Method {
    name: "AMP",
    divergence_advice: "it needs a matrix of independent entries with mean 0; try more damping, or IHT",
    retreats: 0,
};

/// Approximate message passing: finds a sparse x with Ax ≈ y, without being told how sparse.
///
/// It suits matrices of independent entries with mean 0, at any scale. On others it may report
/// that it [diverged](crate::Error::Diverged).
///
/// ```
/// use compressed_sensing::generate::SparseProblem;
/// use compressed_sensing::{Amp, Device};
///
/// let problem = SparseProblem::<f64>::gaussian(200, 400, 20, 1)?;
/// let found = Amp::default().run(&Device::auto(), &problem.matrix, &problem.measurements)?;
/// assert!(found.signal.iter().zip(&problem.signal).all(|(a, b)| (a - b).abs() < 1e-8));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Amp {
    damping: f64,
    limits: Limits,
}

impl Default for Amp {
    fn default() -> Self {
        Self { damping: 0.1, limits: Limits::default() }
    }
}

/// The constants of an iteration.
#[derive(Clone, Copy)]
struct Tuning<T> {
    /// The threshold, for each unit of ‖z‖.
    threshold: T,
    damping: T,
}

impl Amp {
    /// Sets the share of the previous iterate that each new one keeps: from 0 to below 1. More is
    /// steadier and slower. The default is 0.1.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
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
        let damping = T::of(self.damping);
        let complaint =
            format_args!("the damping is {damping}, but must be at least 0 and below 1");
        ensure((T::zero()..T::one()).contains(&damping), complaint)?;
        self.limits.check()?;
        let problem = Problem::new(operator, y, true)?;
        if let Some(answer) = problem.trivial_answer() {
            return Ok(answer);
        }
        let (m, n) = (y.len() as f64, problem.scales.len() as f64);
        let tuning =
            Tuning { threshold: T::of(tuning::optimal_threshold(m / n) / m.sqrt()), damping };
        device.dispatch(
            |gpu| self.limits.solve(&METHOD, &problem, gpu::Iteration::new(gpu, &problem, tuning)?),
            || self.limits.solve(&METHOD, &problem, cpu::Iteration::new(&problem, tuning)),
        )
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<onsager::AmpOnsager<T>>(),
        KernelInfo::of::<kernels::Denoise<T>>(),
        KernelInfo::of::<kernels::Correct<T>>(),
    ]
}
