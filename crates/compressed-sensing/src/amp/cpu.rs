//! AMP iterations on the CPU.

use ptx_launch::Real;

use super::damp;
use crate::error::Result;
use crate::solver::{Batch, HostBatch, Problem, Steps, Sum};
use crate::threshold::soft;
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

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let Self { damping, ref mut batch } = *self;
        batch.correlate()?;
        batch.each(|v, carried| {
            let threshold = T::of(v.control) * T::of(v.status[Sum::Noise].sqrt());
            for ((candidate, carried), &scale) in v.candidate.iter_mut().zip(carried).zip(v.scales)
            {
                *candidate = soft(*carried + scale * *candidate, threshold);
                *carried = damp(damping, *carried, *candidate);
            }
            v.commit();
        });
        batch.measure()?;
        batch.each(|v, _| {
            v.status[Sum::Survivors] = count_nonzero(&v.estimate) as f64;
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
