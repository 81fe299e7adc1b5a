//! HTP and OMP iterations on a GPU.

use ptx_launch::{Buffer, Gpu, Real};

use super::kernels::{Adopt, Advance, Fit, Gradient, Score, Show, Turn};
use super::{Choice, Pursuit};
use crate::error::Result;
use crate::solver::{Batch, DeviceBatch, Problem, Steps, Sum};
use crate::top_k::Selector;

/// The conjugate gradient steps between looks at the fit: enough for most fits.
const FITTING_STRIDE: usize = 16;

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    pursuit: Pursuit,
    iterations: usize,
    batch: DeviceBatch<T>,
    selector: Selector,
    support: Buffer<T>,
    direction: Buffer<T>,
    before: Buffer<T>,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, pursuit: Pursuit) -> Result<Self> {
        let batch = DeviceBatch::new(gpu, problem)?;
        Ok(Self {
            gpu,
            pursuit,
            iterations: 0,
            selector: Selector::new(gpu, problem.scales.len() as u32, problem.ys.len() as u32)?,
            support: batch.like_estimate()?,
            direction: batch.like_estimate()?,
            before: batch.like_estimate()?,
            batch,
        })
    }

    fn choose(&mut self) -> Result<()> {
        let Self { gpu, pursuit, iterations, batch, selector, support, direction, before } = self;
        let grow = pursuit.choice == Choice::OneMore;
        *iterations += 1;
        let count = if grow { pursuit.sparsity.min(*iterations) } else { pursuit.sparsity };
        batch.correlate()?;
        before.copy_from(&batch.estimate)?;
        // SAFETY: each kernel gets the vectors on their own grid, and others like the estimate.
        unsafe {
            gpu.launch(batch.grid, Score { v: batch.all(), support, grow: grow.into() })?;
            selector.keep_largest(&mut batch.candidate, count as u32)?;
            gpu.launch(batch.grid, Adopt { fit: Fit { v: batch.all(), support, direction } })?;
        }
        batch.find_residual()
    }

    /// Takes some conjugate gradient steps, and leaves the status of the estimate.
    fn fit(&mut self, steps: usize) -> Result<()> {
        let Self { gpu, batch, support, direction, before, .. } = self;
        // SAFETY: each kernel gets the vectors on their own grid, and others like the estimate.
        unsafe {
            for _ in 0..steps {
                batch.correlate_on(support)?;
                gpu.launch(
                    batch.grid,
                    Gradient { fit: Fit { v: batch.all(), support, direction } },
                )?;
                gpu.launch(batch.grid, Turn { fit: Fit { v: batch.all(), support, direction } })?;
                batch.find_curvature()?;
                gpu.launch(
                    batch.grid,
                    Advance { fit: Fit { v: batch.all(), support, direction } },
                )?;
            }
            gpu.launch(batch.grid, Show { v: batch.all(), before })?;
        }
        batch.find_residual()
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        self.choose()?;
        for _ in 0..self.pursuit.most_fitting_steps().div_ceil(FITTING_STRIDE) {
            let columns = if self.pursuit.choice == Choice::OneMore {
                self.iterations
            } else {
                self.pursuit.sparsity
            };
            self.fit(FITTING_STRIDE.min(2 * columns + 1))?;
            let mut signals = self.batch.status()?.into_iter().zip(self.batch.running());
            if signals.all(|(status, running)| {
                !running
                    || self.pursuit.is_fitted::<T>(
                        status[Sum::Gradient],
                        status[Sum::Residual],
                        false,
                    )
            }) {
                break;
            }
        }
        Ok(())
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
