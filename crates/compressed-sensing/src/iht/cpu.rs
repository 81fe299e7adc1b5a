//! IHT iterations on the CPU.

use ptx_launch::Real;

use super::Iht;
use crate::error::Result;
use crate::solver::{Batch, HostBatch, Problem, Steps, Sum};
use crate::top_k::keep_largest_on_cpu;
use crate::vector::squared_norm;

pub(super) struct Iteration<'p, T> {
    options: &'p Iht,
    batch: HostBatch<'p, T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>, options: &'p Iht) -> Self {
        Self { options, batch: HostBatch::new(problem, |_, _| ()) }
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let Self { options, batch } = self;
        let width = batch.problem.operator.width();
        batch.correlate()?;
        if options.step.is_none() {
            // The signal holds the gradient on the support, until the commit rewrites it.
            batch.each(|v, ()| {
                v.scale_candidate();
                for ((signal, &estimate), &gradient) in
                    v.signal.iter_mut().zip(&v.estimate).zip(&v.candidate)
                {
                    *signal = if estimate == T::zero() { T::zero() } else { gradient };
                }
                v.status[Sum::Gradient] = squared_norm(&v.signal);
                v.signal.iter_mut().zip(v.scales).for_each(|(value, &scale)| *value *= scale);
            });
            batch.measure()?;
        }
        batch.each(|v, ()| {
            let (length, curvature) = (v.status[Sum::Gradient], squared_norm(&v.product));
            let best = if length > 0.0 && curvature > 0.0 { length / curvature } else { 1.0 };
            let step = T::of(v.control * options.step.unwrap_or(best));
            let entries = v.candidate.iter_mut().zip(&v.estimate);
            entries.for_each(|(gradient, &value)| *gradient = value + step * *gradient);
            keep_largest_on_cpu(&mut v.candidate, width, options.sparsity);
            v.commit();
        });
        batch.find_residual()?;
        if options.step.is_none() {
            batch.keep_best();
        }
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
