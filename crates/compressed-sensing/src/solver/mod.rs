//! What the iterative solvers share: scaling, batches, the loop, and the rules for stopping.
//!
//! A solver sees unit measurements and unit columns. Its `estimate` is in those units, and its
//! `signal` is the same vector in the operator's own. It always works on a batch, which may hold
//! one signal. The host steers each signal with one number, its control.
//!
//! A complex problem is a real one on alternating parts, whose operator has a greater `width`.

mod best;
mod cpu;
mod demand;
mod gpu;
mod kernels;
mod limits;
mod measurements;
mod methods;
mod problem;
mod soundness;
mod status;
mod stopping;

use ptx_launch::Stop;

pub(crate) use best::emit_record;
pub(crate) use cpu::{HostBatch, HostVectors};
pub(crate) use demand::Demand;
pub(crate) use gpu::DeviceBatch;
pub(crate) use kernels::{Tally, Vectors, emit_commit, enter, kernels, own, total};
pub(crate) use limits::{Limits, Method};
pub(crate) use methods::{limit_options, run_complex_methods, run_methods};
pub(crate) use problem::{Problem, Scaled, Scaling, column_scales, group_len};
pub(crate) use soundness::{
    GREATEST_MAGNIFICATION, SUSPECT_MAGNIFICATION, magnification, term_lengths,
};
pub(crate) use status::{Status, Sum};
pub(crate) use stopping::{Judge, Patience, Referee, Review, residual_rounding, rounding};

use crate::error::Result;

/// A recovered signal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recovery<T> {
    /// The solution x.
    pub signal: Vec<T>,
    /// The iterations run. A GPU tests most solvers for convergence after every eighth.
    pub iterations: usize,
    /// ‖y − Ax‖ / ‖y‖, or 0 for y = 0.
    pub residual: f64,
    /// For LASSO and basis pursuit, the relative duality gap: how far above its least value the
    /// objective can be, as a fraction.
    pub gap: Option<f64>,
    /// For LASSO, the λ that was used.
    pub lambda: Option<f64>,
    /// For AMP and VAMP, the estimated standard deviation of each measurement's noise.
    pub noise: Option<f64>,
    /// Why it stopped.
    pub stop: Stop,
}

impl<T> Recovery<T> {
    pub(crate) fn map_signal<U>(self, change: impl FnOnce(Vec<T>) -> Vec<U>) -> Recovery<U> {
        let Self { signal, iterations, residual, gap, lambda, noise, stop } = self;
        Recovery { signal: change(signal), iterations, residual, gap, lambda, noise, stop }
    }
}

/// How each signal of a batch ended, unless the whole job failed.
pub(crate) type Outcomes<T> = Result<Vec<Result<Recovery<T>>>>;

/// Whole iterations of one solver on one device.
pub(crate) trait Steps<T> {
    /// The iterations to run between looks at the status.
    const STRIDE: usize;
    fn step(&mut self) -> Result<()>;
    fn batch(&mut self) -> &mut dyn Batch<T>;
}

/// The signals of a batch, as the loop sees them.
pub(crate) trait Batch<T> {
    /// Sets each control. A signal without one has stopped, and no longer changes.
    fn steer(&mut self, controls: &[Option<f64>]) -> Result<()>;
    fn status(&mut self) -> Result<Vec<Status>>;
    /// Each signal, for its measurements at the length that they were given with. It is
    /// the latest iterate, or where `wants_best` says so, the best one that was kept.
    fn signals(&mut self, wants_best: &[bool]) -> Result<Vec<Result<Vec<T>>>>;
}

/// Nesterov's momentum for a step. Its `age` starts at 1, and grows with each step.
pub(crate) fn gather_momentum(age: &mut f64) -> f64 {
    let earlier = *age;
    *age = 0.5 + (0.25 + earlier * earlier).sqrt();
    (earlier - 1.0) / *age
}

/// The iterations that a GPU runs without waiting for the host.
pub(crate) const GPU_STRIDE: usize = 8;
