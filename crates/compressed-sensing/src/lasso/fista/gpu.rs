//! FISTA iterations on a GPU.

use ptx_launch::{Buffer, Gpu, Real};

use super::first_curvature;
use super::kernels::{Advance, Probe, Propose};
use crate::error::Result;
use crate::lasso::{Goal, Lasso};
use crate::solver::{Batch, DeviceBatch, GPU_STRIDE, Problem, Steps};

pub(in crate::lasso) struct OnGpu<'p, T> {
    gpu: &'p Gpu,
    options: &'p Lasso,
    /// Its residual is that of the point ahead.
    batch: DeviceBatch<T>,
    ahead: Buffer<T>,
    misfit: Buffer<T>,
    /// Blocks read one while the other is written.
    pace: Buffer<T>,
    next_pace: Buffer<T>,
}

impl<'p, T: Real> OnGpu<'p, T> {
    pub fn new(
        gpu: &'p Gpu,
        problem: &Problem<'_, T>,
        goals: &[Goal<T>],
        options: &'p Lasso,
    ) -> Result<Self> {
        let mut batch = DeviceBatch::new(gpu, problem)?;
        if goals.iter().any(|goal| goal.start.is_some()) {
            let zeros = vec![T::zero(); problem.scales.len()];
            let starts: Vec<T> = goals
                .iter()
                .flat_map(|goal| goal.start.as_ref().unwrap_or(&zeros))
                .copied()
                .collect();
            let signals = starts
                .iter()
                .zip(problem.scales.iter().cycle())
                .map(|(&start, &scale)| start * scale);
            batch.signal.write(&signals.collect::<Vec<_>>())?;
            batch.estimate.write(&starts)?;
            batch.find_residual()?;
        }
        let (mut ahead, mut misfit) = (batch.like_estimate()?, gpu.allocate(batch.residual.len())?);
        ahead.copy_from(&batch.estimate)?;
        misfit.copy_from(&batch.residual)?;
        let pace =
            gpu.upload(&[T::of(first_curvature(options.step)), T::one()].repeat(goals.len()))?;
        Ok(Self { gpu, options, batch, ahead, misfit, next_pace: gpu.allocate(pace.len())?, pace })
    }
}

impl<T: Real> Steps<T> for OnGpu<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        let Self { gpu, options, batch, ahead, misfit, pace, next_pace } = self;
        let (nonnegative, adaptive) = (options.nonnegative.into(), options.step.is_none().into());
        batch.correlate()?;
        // SAFETY: each kernel gets the vectors on their own grid, others of the same lengths, and
        // a pace for each signal.
        unsafe {
            gpu.launch(batch.grid, Propose { v: batch.all(), ahead, pace, nonnegative })?;
            batch.measure()?;
            gpu.launch(batch.grid, Probe { v: batch.all() })?;
            gpu.launch(
                batch.grid,
                Advance { v: batch.all(), ahead, misfit, pace, next_pace, adaptive },
            )?;
        }
        std::mem::swap(pace, next_pace);
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
