//! VAMP iterations on the CPU.

use ptx_launch::Real;

use super::{GREATEST_SHARE, Tuning};
use crate::amp::damp;
use crate::error::Result;
use crate::solver::{Batch, HostBatch, Problem, Steps, Sum};
use crate::threshold::soft;
use crate::vector::count_nonzero;

pub(super) struct Iteration<'p, T> {
    tuning: Tuning<T>,
    /// 0 in the first iteration, which has nothing to blend with.
    damping: T,
    /// Beside each signal is its r₁.
    batch: HostBatch<'p, T, Vec<T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, tuning: Tuning<T>) -> Self {
        Self {
            tuning,
            damping: T::zero(),
            batch: HostBatch::new(problem, |_, v| v.estimate.clone()),
        }
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let damping = std::mem::replace(&mut self.damping, self.tuning.damping);
        let Self { tuning, batch, .. } = self;
        // The signal holds r₂ until the commit.
        batch.each(|v, noisy| {
            let share = count_nonzero(&v.estimate) as f64 / noisy.len() as f64;
            let share = T::of(share.min(GREATEST_SHARE));
            for ((signal, &estimate), &noisy) in v.signal.iter_mut().zip(&v.estimate).zip(&*noisy) {
                *signal = (estimate - share * noisy) / (T::one() - share);
            }
        });
        batch.find_residual()?;
        batch.correlate()?;
        batch.each(|v, noisy| {
            v.status[Sum::Noise] =
                damp(damping.widen(), v.status[Sum::Noise], v.status[Sum::Residual]);
            let threshold = tuning.threshold * T::of(v.status[Sum::Noise].sqrt());
            for ((candidate, noisy), &clean) in v.candidate.iter_mut().zip(noisy).zip(&v.signal) {
                *noisy = damp(damping, *noisy, clean + tuning.gain * *candidate);
                *candidate = soft(*noisy, threshold);
            }
            v.commit();
        });
        batch.find_residual()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
