//! Dense products on a GPU. A sum is cut into parts when the outputs alone would not fill the chip.

use std::sync::Arc;

use ptx_launch::ptx::{Ptr, WARP};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Real};

use super::DenseMatrix;
use super::kernels::{AddParts, Apply, ApplyAdjoint, COLUMNS_PER_WARP, Product};
use crate::Operator;
use crate::error::{Result, ensure};
use crate::operator::GpuOperator;

/// Enough blocks to hide the latency of memory.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;

/// How one product is shared among blocks.
#[derive(Clone, Copy)]
struct Plan {
    outputs: u32,
    /// The blocks that cover the outputs once.
    blocks: u32,
    parts: u32,
    /// The terms in a part.
    span: u32,
}

impl Plan {
    /// A block gives `width` outputs, and takes `depth` terms at a time.
    fn new(gpu: &Gpu, [outputs, terms]: [u32; 2], [width, depth]: [u32; 2]) -> Self {
        let blocks = outputs.div_ceil(width);
        let wanted = (gpu.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR).div_ceil(blocks);
        let span = terms.div_ceil(wanted).next_multiple_of(depth);
        Self { outputs, blocks, parts: terms.div_ceil(span), span }
    }

    fn scratch_len(self) -> usize {
        if self.parts == 1 { 0 } else { self.parts as usize * self.outputs as usize }
    }
}

pub(super) struct Products<T> {
    gpu: Gpu,
    matrix: Arc<Buffer<T>>,
    stride: u32,
    forward: Plan,
    adjoint: Plan,
    parts: Buffer<T>,
}

impl<T: Real> Products<T> {
    pub fn new(gpu: &Gpu, matrix: &DenseMatrix<T>) -> Result<Self> {
        let (rows, columns) = (matrix.shape().0 as u32, matrix.shape().1 as u32);
        let (threads, rows_per_warp) = (Apply::<T>::BLOCK.threads(), WARP * Ptr::<T>::VECTOR);
        let forward = Plan::new(gpu, [rows, columns], [rows_per_warp, threads]);
        let adjoint =
            Plan::new(gpu, [columns, rows], [threads / WARP * COLUMNS_PER_WARP, rows_per_warp]);
        Ok(Self {
            gpu: gpu.clone(),
            matrix: matrix.resident.get_or_upload(gpu, || gpu.upload(&matrix.values))?,
            stride: matrix.stride as u32,
            forward,
            adjoint,
            parts: gpu.allocate(forward.scratch_len().max(adjoint.scratch_len()))?,
        })
    }

    fn multiply(
        &mut self,
        transposed: bool,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let (plan, other) =
            if transposed { (self.adjoint, self.forward) } else { (self.forward, self.adjoint) };
        let fits = input.len() == other.outputs as usize && output.len() == plan.outputs as usize;
        ensure(fits, "a vector does not match the matrix")?;
        let product = Product {
            matrix: &self.matrix,
            rows: self.forward.outputs,
            columns: self.adjoint.outputs,
            stride: self.stride,
            input,
            span: plan.span,
            parts: if plan.parts == 1 { &mut *output } else { &mut self.parts },
        };
        let grid = Grid::blocks(plan.blocks, plan.parts);
        // SAFETY: the vectors match the matrix, its columns are padded to whole vectors, and
        // `parts` has room for every part.
        unsafe {
            if transposed {
                self.gpu.launch(grid, ApplyAdjoint { product })
            } else {
                self.gpu.launch(grid, Apply { product })
            }?;
            if plan.parts > 1 {
                let add =
                    AddParts { output, parts: &self.parts, len: plan.outputs, count: plan.parts };
                self.gpu.launch(Grid::blocks(plan.outputs.div_ceil(WARP), 1), add)?;
            }
        }
        Ok(())
    }
}

impl<T: Real> GpuOperator<T> for Products<T> {
    fn apply(&mut self, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
        self.multiply(false, x, y)
    }

    fn apply_adjoint(&mut self, y: &Buffer<T>, x: &mut Buffer<T>) -> Result<()> {
        self.multiply(true, y, x)
    }
}
