//! Floyd-Warshall rounds on a GPU: three launches each.

use ptx_launch::unstable::Tunable;
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::Rounds;
use super::kernels::{Cross, Diagonal, Fill, Rest, Round, TILE};
use crate::Graph;
use crate::error::Result;
use crate::shortest_paths::Lengths;

/// Whether distances that cannot be negative are compared as integers.
const INTEGER_MIN: Tunable = Tunable::new("floyd_warshall.integer_min", 1, &[0]);

pub(super) struct Matrix<'g, T> {
    gpu: &'g Gpu,
    values: Buffer<T>,
    side: u32,
    unsigned: u32,
    /// Whether to wait for each round, so that progress is true and cancelling is prompt.
    in_step: bool,
}

impl<'g, T: Real> Matrix<'g, T> {
    pub fn new(gpu: &'g Gpu, graph: &Graph, in_step: bool) -> Result<Self> {
        let n = graph.vertex_count() as u32;
        let side = n.next_multiple_of(TILE);
        let mut values = gpu.allocate((side as usize).pow(2))?;
        let (rows, weights) = (graph.outgoing.on(gpu)?, graph.outgoing.weights_on(gpu)?);
        let fill = Fill { matrix: &mut values, side, rows: rows.rows(), weights: &weights, n };
        // SAFETY: the matrix is `side` squared, with a block a row, and no vertex is past `side`.
        unsafe { gpu.launch(Grid::blocks(side, 1), fill) }?;
        let unsigned = if Lengths::of::<T>(graph)?.any_negative { 0 } else { INTEGER_MIN.on(gpu) };
        Ok(Self { gpu, values, side, unsigned, in_step })
    }

    fn round(&mut self, pivot: usize) -> Round<'_, T> {
        Round { matrix: &mut self.values, side: self.side, pivot: pivot as u32 }
    }
}

impl<T: Real> Rounds<T> for Matrix<'_, T> {
    const TILE: usize = TILE as usize;

    fn relax_through(&mut self, tile: usize) -> Result<()> {
        let (gpu, others, unsigned) = (self.gpu, self.side / TILE - 1, self.unsigned);
        // SAFETY: the matrix is whole tiles, and each block takes one of them.
        unsafe {
            gpu.launch(Grid::blocks(1, 1), Diagonal { round: self.round(tile) })?;
            gpu.launch(Grid::blocks(others, 2), Cross { round: self.round(tile) })?;
            gpu.launch(Grid::blocks(others, others), Rest { round: self.round(tile), unsigned })?;
        }
        if self.in_step {
            gpu.synchronise()?;
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<T>> {
        Ok(self.values.download()?)
    }
}
