//! AMP iterations on a GPU.

use ptx_launch::{Buffer, Gpu, Real};

use super::kernels::{Correct, Denoise, DenoisePairs};
use crate::error::Result;
use crate::operator::Width;
use crate::solver::{Batch, DeviceBatch, GPU_STRIDE, Problem, Steps};

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    width: Width,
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
        Ok(Self {
            gpu,
            width: problem.operator.width(),
            damping,
            carried: batch.like_estimate()?,
            batch,
        })
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        let Self { gpu, width, damping, ref mut batch, ref mut carried } = *self;
        batch.correlate()?;
        // SAFETY: each kernel gets the vectors on their own grid, and `carried` is like the estimate.
        unsafe {
            let (grid, v) = (batch.grid, batch.all());
            match width {
                Width::Real => gpu.launch(grid, Denoise { v, carried, damping }),
                Width::Complex => gpu.launch(grid, DenoisePairs { v, carried, damping }),
            }?;
            batch.measure()?;
            Ok(gpu.launch(batch.grid, Correct { v: batch.all(), damping })?)
        }
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
