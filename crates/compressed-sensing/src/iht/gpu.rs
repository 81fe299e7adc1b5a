//! IHT iterations on a GPU: one whole product, two on the support, and three kernels between them.

use ptx_launch::unstable::{Tunable, load_together};
use ptx_launch::{Gpu, Real};

use super::Iht;
use super::kernels::{Advance, Commit, Direction, Propose, with_selection};
use crate::error::Result;
use crate::operator::{Support, Width};
use crate::solver::{Batch, DeviceBatch, GPU_STRIDE, Problem, Steps};
use crate::top_k::Selector;

/// The longest vectors that one block goes over faster than a grid does in nine launches.
const LONGEST_FOR_A_BLOCK: Tunable = Tunable::new("iht.block_len", 1 << 16, &[1 << 12, 1 << 18]);
/// So many signals keep the chip busy with a block each, however long they are.
const SIGNALS_FOR_THE_CHIP: usize = 32;

pub(super) struct Iteration<'p, T> {
    gpu: &'p Gpu,
    options: &'p Iht,
    batch: DeviceBatch<T>,
    support: Support,
    /// Only for signals that are complex, or too long for one block.
    selector: Option<Selector<T>>,
    /// Whether there is a support yet, on which to measure the best step.
    started: bool,
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(gpu: &'p Gpu, problem: &Problem<'_, T>, options: &'p Iht) -> Result<Self> {
        let ((rows, columns), signals) = (problem.operator.shape(), problem.ys.len());
        let batch = DeviceBatch::new(gpu, problem)?;
        let batch = if options.step.is_none() { batch.keeping_best()? } else { batch };
        let long = rows.max(columns) > LONGEST_FOR_A_BLOCK.on(gpu) as usize;
        let width = problem.operator.width();
        let selector = if width == Width::Complex || (long && signals < SIGNALS_FOR_THE_CHIP) {
            load_together(gpu, &with_selection::<T>(width))?;
            Some(Selector::new(gpu, columns, width, signals)?)
        } else {
            None
        };
        let support = Support::new(gpu, options.sparsity, signals)?;
        Ok(Self { gpu, options, batch, support, selector, started: false })
    }

    /// Steps along the gradient, keeps the largest entries, and lists them.
    fn advance(&mut self) -> Result<()> {
        let Self { gpu, options, batch, support, selector, .. } = self;
        let step = T::of(options.step.unwrap_or(1.0));
        let Some(selector) = selector else {
            // SAFETY: the kernel gets the vectors on their own grid, and a list for each signal
            // that is no longer than it.
            return Ok(unsafe {
                gpu.launch(batch.grid, Advance { v: batch.all(), step, places: support.places() })
            }?);
        };
        if options.step.is_none() {
            batch.sum_curvature()?;
        }
        // SAFETY: each kernel gets the vectors on their own grid.
        unsafe {
            gpu.launch(batch.grid, Propose { v: batch.all(), step })?;
            selector.keep_largest(&mut batch.candidate, support.capacity)?;
            gpu.launch(batch.grid, Commit { v: batch.all() })?;
        }
        if batch.operator.reads_supports() {
            selector.list(&batch.estimate, support)?;
        }
        Ok(())
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    const STRIDE: usize = GPU_STRIDE;

    fn step(&mut self) -> Result<()> {
        self.batch.correlate()?;
        if self.started && self.options.step.is_none() {
            let (grid, (v, best)) = (self.batch.grid, self.batch.all_and_best());
            // SAFETY: the kernel gets the vectors on their own grid, and `best` is like the estimate.
            unsafe { self.gpu.launch(grid, Direction { v, best }) }?;
            self.batch.measure_on(&self.support)?;
        }
        self.advance()?;
        self.started = true;
        self.batch.measure_on(&self.support)?;
        self.batch.subtract_product()
    }

    fn batch(&mut self) -> &mut dyn Batch<T> {
        &mut self.batch
    }
}
