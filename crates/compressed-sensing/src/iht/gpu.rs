//! IHT iterations on a GPU.

use ptx_launch::{Gpu, Real};

use super::Iht;
use super::kernels::{Commit, Curvature, Direction, Propose, Residual};
use crate::error::Result;
use crate::solver::{DeviceVectors, Problem, Status, Steps};
use crate::top_k::Selector;

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    options: &'p Iht,
    vectors: DeviceVectors<T>,
    selector: Selector,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, options: &'p Iht) -> Result<Self> {
        let vectors = DeviceVectors::new::<Commit<T>>(gpu, problem)?;
        Ok(Self {
            gpu,
            options,
            vectors,
            selector: Selector::new(gpu, problem.scales.len() as u32)?,
        })
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 8;

    fn step(&mut self, caution: f64) -> Result<()> {
        let (gpu, grid, vectors) = (self.gpu, self.vectors.grid, &mut self.vectors);
        let step = T::of(caution * self.options.step.unwrap_or(1.0));
        // SAFETY: each kernel gets the vectors on their own grid.
        unsafe {
            vectors.correlate()?;
            if self.options.step.is_none() {
                gpu.launch(grid, Direction { v: vectors.all() })?;
                vectors.measure()?;
                gpu.launch(grid, Curvature { v: vectors.all() })?;
            }
            gpu.launch(grid, Propose { v: vectors.all(), step })?;
            self.selector.keep_largest(&mut vectors.candidate, self.options.sparsity as u32)?;
            gpu.launch(grid, Commit { v: vectors.all() })?;
            vectors.measure()?;
            Ok(gpu.launch(grid, Residual { v: vectors.all() })?)
        }
    }

    fn status(&self) -> Result<Status> {
        self.vectors.status()
    }

    fn signal(self) -> Result<Vec<T>> {
        self.vectors.into_signal()
    }
}
