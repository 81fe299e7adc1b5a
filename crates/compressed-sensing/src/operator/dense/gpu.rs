//! Dense products on a GPU. A sum is cut into parts when the outputs alone would not fill the chip.

use std::sync::Arc;

use ptx_launch::ptx::{Ptr, WARP};
use ptx_launch::unstable::Tunable;
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Real};

use super::DenseMatrix;
use super::kernels::{AddParts, AdjointOnSupport, Apply, ApplyAdjoint, COLUMNS_PER_WARP, Product};
use super::tiled::{ApplyAdjointBatch, ApplyBatch, SIDE, TILE};
use crate::Operator;
use crate::error::Result;
use crate::operator::{Direction, GpuOperator, check_buffers};

/// Enough blocks to hide the latency of memory.
const BLOCKS_PER_MULTIPROCESSOR: Tunable = Tunable::new("dense.blocks", 4, &[2, 8, 16]);

/// How one product is shared among blocks.
#[derive(Clone, Copy)]
struct Plan {
    /// For each signal.
    outputs: u32,
    terms: u32,
    /// The blocks that cover the outputs once.
    blocks: u32,
    parts: u32,
    /// The terms in a part.
    span: u32,
}

impl Plan {
    /// A block gives `width` outputs, and takes `depth` terms at a time.
    fn new(gpu: &Gpu, [outputs, terms]: [u32; 2], signals: u32, [width, depth]: [u32; 2]) -> Self {
        let [width, depth] = if signals == 1 { [width, depth] } else { [TILE[0], SIDE] };
        let blocks = outputs.div_ceil(width) * signals.div_ceil(TILE[1]);
        let wanted = (gpu.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR.on(gpu)).div_ceil(blocks);
        let span = terms.div_ceil(wanted).next_multiple_of(depth);
        Self { outputs, terms, blocks, parts: terms.div_ceil(span), span }
    }

    fn scratch_len(self) -> usize {
        if self.parts == 1 { 0 } else { self.parts as usize * self.outputs as usize }
    }
}

pub(super) struct Products<T> {
    gpu: Gpu,
    matrix: Arc<Buffer<T>>,
    stride: u32,
    signals: u32,
    forward: Plan,
    adjoint: Plan,
    parts: Buffer<T>,
}

impl<T: Real> Products<T> {
    pub fn new(gpu: &Gpu, matrix: &DenseMatrix<T>, signals: u32) -> Result<Self> {
        let (rows, columns) = (matrix.shape().0 as u32, matrix.shape().1 as u32);
        let (threads, rows_per_warp) = (Apply::<T>::BLOCK.threads(), WARP * Ptr::<T>::VECTOR);
        let forward = Plan::new(gpu, [rows, columns], signals, [rows_per_warp, threads]);
        let adjoint = Plan::new(
            gpu,
            [columns, rows],
            signals,
            [threads / WARP * COLUMNS_PER_WARP, rows_per_warp],
        );
        Ok(Self {
            gpu: gpu.clone(),
            matrix: matrix.resident.get_or_upload(gpu, || gpu.upload(&matrix.values))?,
            stride: matrix.stride as u32,
            signals,
            forward,
            adjoint,
            parts: gpu
                .allocate(forward.scratch_len().max(adjoint.scratch_len()) * signals as usize)?,
        })
    }
}

impl<T: Real> GpuOperator<T> for Products<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let (gpu, signals, plan) =
            (&self.gpu, self.signals, direction.pick([self.forward, self.adjoint]));
        check_buffers(signals, &[(input, plan.terms), (output, plan.outputs)])?;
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
            match (direction, signals) {
                (Direction::Forward, 1) => gpu.launch(grid, Apply { product }),
                (Direction::Adjoint, 1) => gpu.launch(grid, ApplyAdjoint { product }),
                (Direction::Forward, _) => gpu.launch(grid, ApplyBatch { product, signals }),
                (Direction::Adjoint, _) => gpu.launch(grid, ApplyAdjointBatch { product, signals }),
            }?;
            if plan.parts > 1 {
                let len = plan.outputs * signals;
                let add = AddParts { output, parts: &self.parts, len, count: plan.parts };
                gpu.launch(Grid::blocks(len.div_ceil(WARP), 1), add)?;
            }
        }
        Ok(())
    }

    fn adjoint_on_support(
        &mut self,
        support: &Buffer<T>,
        y: &Buffer<T>,
        x: &mut Buffer<T>,
    ) -> Result<()> {
        let (rows, columns) = (self.forward.outputs, self.adjoint.outputs);
        check_buffers(self.signals, &[(support, columns), (y, rows), (x, columns)])?;
        let product = Product {
            matrix: &self.matrix,
            rows,
            columns,
            stride: self.stride,
            input: y,
            span: rows,
            parts: x,
        };
        let grid =
            Grid::blocks(columns.div_ceil(AdjointOnSupport::<T>::BLOCK.threads()), self.signals);
        // SAFETY: the vectors match the matrix.
        Ok(unsafe { self.gpu.launch(grid, AdjointOnSupport { product, support }) }?)
    }
}
