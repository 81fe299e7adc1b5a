//! Matrix completion by singular value thresholding (Cai, Candès and Shen, 2010).
//!
//! A matrix Y lives on the observed entries alone. Each iteration shrinks its singular values by τ
//! to give X, and adds to Y a multiple of what X misses there, with momentum. Only the singular
//! values above τ are needed. They come from subspace iteration that carries on from one Y to the
//! next, so no matrix of the full size is ever formed.
//!
//! The values are scaled so that τ is 1. Tall matrices are stored row by row.

mod cpu;
mod gpu;
mod kernels;
mod low_rank;
mod observed;
mod subspace;

use ptx_launch::{Device, Real, Stop};

pub(crate) use kernels::kernels;
pub use low_rank::LowRank;

use crate::error::Result;
use crate::solver::{Limits, Method, Patience, limit_options, rounding};
use observed::Observed;
use subspace::{Grams, Subspace};

const METHOD: Method = Method {
    name: "completion",
    divergence_advice: "the observed entries are too few or too uneven",
};
/// The step, for each unit of the whole's size over the observed part's.
const BOLD_STEP: f64 = 1.0;
/// This step is safe whatever is observed.
const SAFE_STEP: f64 = 1.0;
const RETREAT: f64 = 0.7;
/// A residual this many times that of X = 0 shows that the step is too long.
const BLOWN_UP: f64 = 1.5;
const GREATEST_MOMENTUM: f64 = 0.93;
const PATIENCE: usize = 200;

/// Matrix completion: the matrix of low rank that has the observed entries.
///
/// It needs a few times r (rows + columns) entries for rank r, spread at random. It fits them all,
/// so for noisy entries set the [tolerance](Self::tolerance) to their relative noise.
///
/// ```
/// use compressed_sensing::{Completion, Device};
///
/// let all = (0..9).map(|i| (i / 3, i % 3, ((i / 3 + 1) * (i % 3 + 1)) as f64));
/// let observed: Vec<_> = all.filter(|&(row, column, _)| (row, column) != (0, 1)).collect();
/// let found = Completion::default().run(&Device::auto(), 3, 3, &observed)?;
/// assert_eq!(found.rank(), 1);
/// assert!(found.get(0, 1).is_some_and(|value| (value - 2.0).abs() < 1e-3));
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Completion {
    limits: Limits,
}

impl Default for Completion {
    fn default() -> Self {
        Self { limits: Limits::new(2000) }
    }
}

/// How Y moves.
#[derive(Clone, Copy)]
struct Pace<T> {
    step: T,
    momentum: T,
}

/// Whole steps on one device. V is an orthonormal basis, of `width` columns, for Y's leading right
/// singular vectors. A mix is a small matrix of `width` rows, stored by columns.
trait Steps<T> {
    fn basis(&self) -> Result<Vec<T>>;
    fn set_basis(&mut self, basis: &[T], width: usize) -> Result<()>;
    /// Sets B = YV and C = YᵀB + shift·V. This is the one step that waits for a GPU.
    fn sweep(&mut self) -> Result<Grams>;
    /// Sets V = C·mix.
    fn rotate(&mut self, mix: &[T]) -> Result<()>;
    /// Sets X = (B·left)(V·right)ᵀ, and moves Y by what it misses.
    fn update(&mut self, left: &[T], right: &[T], pace: Pace<T>) -> Result<()>;
    /// The two factors of X.
    fn factors(self) -> Result<[Vec<T>; 2]>;
}

impl Completion {
    limit_options! {
        /// Stops once the observed entries are matched to within this fraction of their norm. The
        /// default is 1e-5.
        iterations: "2,000"
    }

    /// Completes a matrix from (row, column, value) entries at distinct positions.
    #[inline(never)]
    pub fn run<T: Real>(
        &self,
        device: &Device,
        rows: usize,
        columns: usize,
        entries: &[(usize, usize, T)],
    ) -> Result<LowRank<T>> {
        self.limits.check()?;
        let observed = Observed::new(rows, columns, entries)?;
        if observed.length == 0.0 {
            return LowRank::new(&observed, [Vec::new(), Vec::new()], &[], 0, 0.0, Stop::Converged);
        }
        device.dispatch(
            |gpu| self.solve(&observed, || gpu::Iteration::new(gpu, &observed)),
            || self.solve(&observed, || Ok(cpu::Iteration::new(&observed))),
        )
    }

    /// How long a step the entries can bear shows within a few iterations, so it is found by trial.
    fn solve<T: Real, S: Steps<T>>(
        &self,
        observed: &Observed<T>,
        start: impl Fn() -> Result<S>,
    ) -> Result<LowRank<T>> {
        let (mut step, mut iterations) = (BOLD_STEP / observed.share, 0);
        loop {
            if let Some(found) = self.attempt(observed, start()?, step, &mut iterations)? {
                return Ok(found);
            }
            if step <= SAFE_STEP {
                return Err(METHOD.diverged(iterations));
            }
            step = (RETREAT * step).max(SAFE_STEP);
        }
    }

    /// Iterates from Y = 0, unless that blows up.
    fn attempt<T: Real>(
        &self,
        observed: &Observed<T>,
        mut steps: impl Steps<T>,
        mut step: f64,
        iterations: &mut usize,
    ) -> Result<Option<LowRank<T>>> {
        let tolerance = self.limits.tolerance_or::<T>([1e-5; 2]);
        let mut subspace = Subspace::new(&mut steps, observed.columns.count())?;
        let (mut patience, first) = (Patience::new(PATIENCE), *iterations);
        let (mut values, mut last_residual, mut age) = (Vec::new(), f64::INFINITY, 0);
        loop {
            let grams = steps.sweep()?;
            let residual =
                if *iterations == first { 1.0 } else { grams.misfit.sqrt() / observed.length };
            if residual.is_nan() || residual > BLOWN_UP {
                return Ok(None);
            }
            self.limits.report(*iterations, residual)?;
            let ritz = subspace.refine(&mut steps, grams)?;
            let stop = match () {
                () if residual <= tolerance => Some(Stop::Converged),
                () if *iterations == self.limits.max_iterations => Some(Stop::IterationLimit),
                () if ritz.rank() > observed.greatest_rank() => Some(Stop::Stalled),
                () => patience.has_run_out(*iterations, [residual]).then_some(Stop::Stalled),
            };
            if let Some(stop) = stop {
                return LowRank::new(
                    observed,
                    steps.factors()?,
                    &values,
                    *iterations,
                    residual,
                    stop,
                )
                .map(Some);
            }
            (*iterations, age) = (*iterations + 1, age + 1);
            if residual > last_residual * (1.0 + rounding::<T>()) {
                // Either the momentum has overshot, or, if there was hardly any, the step is too long.
                step = if age <= 3 { (RETREAT * step).max(SAFE_STEP) } else { step };
                age = 0;
            }
            // Momentum gathered before the first singular value passes τ would only overshoot.
            age = if ritz.rank() == 0 { 0 } else { age };
            let momentum = (f64::from(age) / f64::from(age + 3)).min(GREATEST_MOMENTUM);
            steps.update(
                &ritz.left,
                &ritz.right,
                Pace { step: T::of(step), momentum: T::of(momentum) },
            )?;
            steps.rotate(&ritz.next_basis)?;
            (values, last_residual) = (ritz.shrunk_values, residual);
        }
    }
}
