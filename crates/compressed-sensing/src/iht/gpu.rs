//! IHT iterations on a GPU.

use ptx_launch::{Gpu, Real};

use super::Iht;
use super::kernels::{Commit, Direction, Propose};
use crate::error::Result;
use crate::solver::{Batch, DeviceBatch, GPU_STRIDE, Problem, Steps};
use crate::top_k::Selector;

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    options: &'p Iht,
    batch: DeviceBatch<T>,
    selector: Selector,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, options: &'p Iht) -> Result<Self> {
        let batch = DeviceBatch::new(gpu, problem)?;
        let selector = Selector::new(gpu, problem.scales.len() as u32, problem.ys.len() as u32)?;
        Ok(Self { gpu, options, batch, selector })
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        let Self { gpu, options, batch, selector } = self;
        batch.correlate()?;
        // SAFETY: each kernel gets the vectors on their own grid.
        unsafe {
            if options.step.is_none() {
                gpu.launch(batch.grid, Direction { v: batch.all() })?;
                batch.find_curvature()?;
            }
            gpu.launch(
                batch.grid,
                Propose { v: batch.all(), step: T::of(options.step.unwrap_or(1.0)) },
            )?;
            selector.keep_largest(&mut batch.candidate, options.sparsity as u32)?;
            gpu.launch(batch.grid, Commit { v: batch.all() })?;
        }
        batch.find_residual()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
