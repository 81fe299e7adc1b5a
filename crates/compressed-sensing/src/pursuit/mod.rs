//! Hard thresholding pursuit (Foucart, 2011) and orthogonal matching pursuit (Pati, Rezaiifar and
//! Krishnaprasad, 1993).
//!
//! Each iteration chooses a support, and fits y on it by least squares. They differ only in the
//! choice. The fit is by conjugate gradients from the last estimate, which reads only the support's
//! columns, suits any operator, survives repeated columns, and needs no factorisation on the host.
//! On a GPU, where each of its steps costs launches, real OMP extends a Cholesky factor while it
//! can. So does the CPU for a few signals under a large dense matrix, where it also looks ahead.

mod bounded;
mod cholesky;
mod cpu;
mod factors;
mod gpu;
mod growing;
mod htp;
mod kernels;
mod lookahead;
mod omp;

use ptx_launch::{Device, KernelInfo, Real, Stop};

pub use htp::Htp;
pub use omp::Omp;

use crate::error::{Result, check_sparsity};
use crate::operator::Width;
use crate::solver::{
    GREATEST_MAGNIFICATION, Judge, Limits, Method, Outcomes, SUSPECT_MAGNIFICATION, Scaled,
    Scaling, magnification, rounding, term_lengths,
};
use crate::{Operator, Recovery};
use bounded::Bounded;

const ADVICE: &str = "the columns that it chose are too alike; ask for fewer, or use LASSO";

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    /// The k largest entries after a step along the gradient.
    Largest,
    /// The support so far, and the largest entry of the gradient outside it.
    OneMore,
}

#[derive(Clone, Copy)]
struct Pursuit {
    choice: Choice,
    sparsity: usize,
    tolerance: f64,
    /// A bound on ‖y − Ax‖ at which to stop, in the units of y.
    noise: Option<f64>,
}

impl Pursuit {
    /// Whether a fit is good enough to choose the next support from. Lengths are squared.
    /// A support that has come up twice is likely the last, and deserves a full fit.
    fn is_fitted<T: Real>(&self, gradient: f64, residual: f64, repeated: bool) -> bool {
        let slack = if self.choice == Choice::Largest { 1e-2f64 } else { 1e-6 };
        let slack = if repeated { slack.min(self.tolerance / 10.0) } else { slack };
        let can_improve = gradient.sqrt() > slack.max(rounding::<T>()) * residual.sqrt();
        let must_improve = residual.sqrt() > (self.tolerance / 2.0).max(T::epsilon().widen());
        !(can_improve && must_improve)
    }

    /// The relative residual at which measurements of this length are fitted.
    fn goal(&self, length: f64) -> f64 {
        self.tolerance.max(self.noise.unwrap_or(0.0) / length)
    }

    /// Without rounding, as many steps as columns would do. With a bound, the sparsity may be far
    /// above the columns that are ever chosen.
    fn most_fitting_steps(&self, chosen: usize) -> usize {
        if self.noise.is_some() { 4 * chosen + 16 } else { 2 * self.sparsity + 8 }
    }

    /// Terms that cancel are believed in an exact fit, and in a finished one whose columns were
    /// each chosen for a reason, or not chosen at all. HTP takes a column's look-alikes with it.
    fn greatest_magnification(&self, stop: Stop, columns: usize) -> f64 {
        let is_deliberate = self.choice == Choice::OneMore || self.sparsity == columns;
        match stop {
            Stop::Converged => GREATEST_MAGNIFICATION,
            Stop::Settled if is_deliberate => GREATEST_MAGNIFICATION,
            _ => SUSPECT_MAGNIFICATION,
        }
    }

    fn solve<T: Real>(
        self,
        limits: &Limits,
        judge: Judge,
        device: &Device,
        operator: &dyn Operator<T>,
        batch: &[&[T]],
    ) -> Outcomes<T> {
        let (columns, noise) =
            (operator.width().entries(operator.shape().1), self.noise.unwrap_or(0.0));
        check_sparsity(self.sparsity, columns)?;
        let name = if self.choice == Choice::Largest { "HTP" } else { "OMP" };
        let method = Method { name, divergence_advice: ADVICE };
        Scaled::new(operator, Scaling::Columns)?.solve_beyond(noise, batch, &|problem| {
            let on_gpu = |gpu| gpu::Iteration::new(gpu, problem, self);
            let on_cpu = || cpu::Iteration::new(problem, self);
            let referee =
                |&(_, length): &(_, f64)| Bounded::new::<T>(judge.clone(), noise / length);
            let referees = || problem.origins.iter().map(referee).collect();
            let outcomes = limits.solve_each_on(device, (&method, referees), on_gpu, on_cpu)?;
            let sound = |(outcome, &(_, length)): (Result<Recovery<T>>, _)| {
                let found = outcome?;
                let terms = term_lengths(&found.signal, problem.scales, length);
                if magnification(terms) > self.greatest_magnification(found.stop, columns) {
                    return Err(method.diverged(found.iterations));
                }
                Ok(found)
            };
            Ok(outcomes.into_iter().zip(&problem.origins).map(sound).collect())
        })
    }
}

/// Those that choose a support by selection, and fit by conjugate gradients.
fn descent_kernels<T: Real>(width: Width) -> Vec<KernelInfo> {
    [kernels::kernels::<T>(), crate::top_k::kernels_for::<T>(width)].concat()
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    [kernels::kernels::<T>(), cholesky::kernels::<T>()].concat()
}
