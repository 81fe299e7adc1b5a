//! AMP iterations on a GPU.

use ptx_launch::{Buffer, Gpu, Real};

use super::kernels::{Correct, Denoise};
use crate::error::Result;
use crate::solver::{Batch, DeviceBatch, GPU_STRIDE, Problem, Steps};

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    damping: T,
    /// Its residual is z.
    batch: DeviceBatch<T>,
    carried: Buffer<T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, damping: T) -> Result<Self> {
        let mut batch = DeviceBatch::new(gpu, problem)?;
        // SAFETY: the kernel gets the vectors on their own grid. At x = 0 it leaves z = y, and its norm.
        unsafe { gpu.launch(batch.grid, Correct { v: batch.all(), damping: T::zero() }) }?;
        Ok(Self { gpu, damping, carried: batch.like_estimate()?, batch })
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        let Self { gpu, damping, ref mut batch, ref mut carried } = *self;
        batch.correlate()?;
        // SAFETY: each kernel gets the vectors on their own grid, and `carried` is like the estimate.
        unsafe {
            gpu.launch(batch.grid, Denoise { v: batch.all(), carried, damping })?;
            batch.measure()?;
            Ok(gpu.launch(batch.grid, Correct { v: batch.all(), damping })?)
        }
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
