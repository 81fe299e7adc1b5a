//! AMP iterations on the CPU.

use ptx_launch::Real;

use super::damp;
use crate::error::Result;
use crate::operator::Width;
use crate::solver::{Batch, HostBatch, HostVectors, Problem, Steps, Sum};
use crate::threshold::{modulus, soft};
use crate::vector::{count_nonzero, squared_norm};

pub(super) struct Iteration<'p, T> {
    damping: T,
    /// The residual is z, and beside it is the damped estimate.
    batch: HostBatch<'p, T, Vec<T>>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, damping: T) -> Self {
        let batch = HostBatch::new(problem, |_, v| {
            v.status[Sum::Noise] = squared_norm(&v.residual);
            v.estimate.clone()
        });
        Self { damping, batch }
    }
}

/// Thresholds x + Aᵀz into the candidate, and gives the survivors.
fn denoise<T: Real>(
    v: &mut HostVectors<'_, T>,
    carried: &mut [T],
    threshold: T,
    damping: T,
) -> f64 {
    for ((candidate, carried), &scale) in v.candidate.iter_mut().zip(carried).zip(v.scales) {
        *candidate = soft(*carried + scale * *candidate, threshold);
        *carried = damp(damping, *carried, *candidate);
    }
    count_nonzero(&v.candidate) as f64
}

/// The same by modulus. A survivor has 1 degree of freedom in its length, and in its phase only the
/// share of it that is left.
fn denoise_pairs<T: Real>(
    v: &mut HostVectors<'_, T>,
    carried: &mut [T],
    threshold: T,
    damping: T,
) -> f64 {
    let (candidates, carried) =
        (v.candidate.as_chunks_mut::<2>().0, carried.as_chunks_mut::<2>().0);
    let mut freedom = 0.0;
    for ((candidate, carried), &scale) in
        candidates.iter_mut().zip(carried).zip(v.scales.iter().step_by(2))
    {
        let noisy = [0, 1].map(|part| carried[part] + scale * candidate[part]);
        let length = modulus(noisy);
        *candidate = if length <= threshold {
            [T::zero(); 2]
        } else {
            let left = (length - threshold) / length;
            freedom += 1.0 + left.widen();
            noisy.map(|part| part * left)
        };
        *carried = [0, 1].map(|part| damp(damping, carried[part], candidate[part]));
    }
    freedom
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let Self { damping, ref mut batch } = *self;
        let width = batch.problem.operator.width();
        batch.correlate()?;
        batch.each(|v, carried| {
            let threshold = T::of(v.control) * T::of(v.status[Sum::Noise].sqrt());
            v.status[Sum::Survivors] = match width {
                Width::Real => denoise(v, carried, threshold, damping),
                Width::Complex => denoise_pairs(v, carried, threshold, damping),
            };
            v.commit();
        });
        batch.measure()?;
        batch.each(|v, _| {
            let onsager = T::of(v.status[Sum::Survivors] / v.y.len() as f64);
            for ((z, misfit), &y) in v.residual.iter_mut().zip(&mut v.product).zip(v.y) {
                *misfit = y - *misfit;
                *z = damp(damping, *z, *misfit + onsager * *z);
            }
            v.status[Sum::Residual] = squared_norm(&v.product);
            v.status[Sum::Noise] = squared_norm(&v.residual);
        });
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
