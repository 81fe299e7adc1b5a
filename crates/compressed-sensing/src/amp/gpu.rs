//! AMP iterations on a GPU.

use ptx_launch::{Buffer, Gpu, Real};

use super::Tuning;
use super::kernels::{Correct, Denoise};
use crate::error::Result;
use crate::solver::{DeviceVectors, Problem, Status, Steps};

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    tuning: Tuning<T>,
    /// Their residual is z.
    vectors: DeviceVectors<T>,
    carried: Buffer<T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, tuning: Tuning<T>) -> Result<Self> {
        let mut vectors = DeviceVectors::new::<Denoise<T>>(gpu, problem)?;
        // SAFETY: the kernel gets the vectors on their own grid. At x = 0 it leaves z = y, and its norm.
        unsafe { gpu.launch(vectors.grid, Correct { v: vectors.all(), damping: T::zero() }) }?;
        Ok(Self { gpu, tuning, vectors, carried: gpu.zeros(problem.scales.len())? })
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 8;

    fn step(&mut self, _: f64) -> Result<()> {
        let Self { gpu, tuning: Tuning { threshold, damping }, ref mut vectors, ref mut carried } =
            *self;
        // SAFETY: each kernel gets the vectors on their own grid, and `carried` is as long as the estimate.
        unsafe {
            vectors.correlate()?;
            gpu.launch(vectors.grid, Denoise { v: vectors.all(), carried, threshold, damping })?;
            vectors.measure()?;
            Ok(gpu.launch(vectors.grid, Correct { v: vectors.all(), damping })?)
        }
    }

    fn status(&self) -> Result<Status> {
        self.vectors.status()
    }

    fn signal(self) -> Result<Vec<T>> {
        self.vectors.into_signal()
    }
}
