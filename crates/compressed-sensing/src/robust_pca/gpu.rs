//! Robust PCA's steps on a GPU.

use std::cell::RefCell;

use ptx_launch::unstable::{load_together, upload_with};
use ptx_launch::{Buffer, Gpu, Grid, Kernel, Real};

use super::kernels::{AddParts, DEPTH, Multiply, TILE, Update, kernels};
use super::{Pass, Scaled, Steps};
use crate::error::{Result, length};
use crate::operator::Direction;
use crate::partial_svd::{self, DeviceMatrix, DeviceSweeps, ROW_THREADS};

/// A product with fewer tiles than would fill a large GPU has its sums cut into parts, of at least
/// so many terms.
const WANTED_BLOCKS: usize = 512;
const LEAST_PART: usize = 64;

/// M, Z and μS, row by row.
pub(super) struct Parts<'g, T> {
    gpu: &'g Gpu,
    shape: [usize; 2],
    values: Buffer<T>,
    shrinkable: Buffer<T>,
    sparse: Buffer<T>,
    /// The parts of a product.
    scratch: RefCell<Buffer<T>>,
}

fn tiles(shape: [usize; 2]) -> usize {
    shape[0].div_ceil(TILE[0] as usize) * shape[1].div_ceil(TILE[1] as usize)
}

/// The client's sums are the misfit's parts, one for each block of an update.
pub(super) fn start<'g, T: Real>(
    gpu: &'g Gpu,
    matrix: Scaled<'_, T>,
) -> Result<DeviceSweeps<'g, T, Parts<'g, T>>> {
    load_together(gpu, &[kernels::<T>(), partial_svd::kernels::<T>()].concat())?;
    let (shape, len) = (matrix.shape, matrix.values.len());
    let threads = length(tiles(shape))? as usize * Update::<T>::BLOCK.threads() as usize;
    let scale = |start: usize, piece: &mut [T]| {
        (start..).zip(piece).for_each(|(i, value)| *value = matrix.value(i))
    };
    let parts = Parts {
        gpu,
        shape,
        values: upload_with(gpu, len, scale)?,
        shrinkable: gpu.zeros(len)?,
        sparse: gpu.allocate(len)?,
        scratch: gpu.allocate(0)?.into(),
    };
    DeviceSweeps::new(gpu, parts, gpu.blocks::<Update<T>>(Grid::strided(threads)) as usize)
}

impl<T: Real> DeviceMatrix<T> for Parts<'_, T> {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    unsafe fn multiply(
        &self,
        direction: Direction,
        input: &Buffer<T>,
        width: usize,
        (shift, base): (T, &Buffer<T>),
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let (gpu, [rows, columns]) = (self.gpu, self.shape);
        let [lines, terms, line_step, term_step] =
            direction.pick([[rows, columns, columns, 1], [columns, rows, 1, columns]]);
        let tiles = tiles([lines, width]);
        let part_terms = terms
            .div_ceil(WANTED_BLOCKS.div_ceil(tiles))
            .max(LEAST_PART)
            .next_multiple_of(DEPTH as usize);
        let (count, parts) = (terms.div_ceil(part_terms), &mut *self.scratch.borrow_mut());
        if parts.len() < count * lines * width {
            *parts = gpu.allocate(count * lines * width)?;
        }
        let (count, width) = (count as u32, width as u32);
        let multiply = Multiply {
            matrix: &self.shrinkable,
            lines: lines as u32,
            terms: terms as u32,
            line_step: line_step as u32,
            term_step: term_step as u32,
            part_terms: part_terms as u32,
            input,
            width,
            parts,
        };
        // SAFETY: the steps are the matrix's own, every part has room, and the caller vouches for
        // the tall matrices.
        unsafe {
            gpu.launch(Grid::blocks(length(tiles)?, count), multiply)?;
            let add = AddParts { parts, count, lines: lines as u32, width, base, shift, output };
            Ok(gpu.launch(Grid::strided(lines * ROW_THREADS as usize), add)?)
        }
    }
}

impl<T: Real> Steps<T> for DeviceSweeps<'_, T, Parts<'_, T>> {
    fn update(&mut self, rank: usize, Pass { penalty, growth, lambda }: Pass<T>) -> Result<()> {
        let (Parts { gpu, shape, values, shrinkable, sparse, .. }, [left, right]) =
            (&mut self.matrix, &self.factors);
        assert_eq!(
            [left.len(), right.len()],
            shape.map(|side| side * rank),
            "the factors are of this rank"
        );
        let update = Update {
            values,
            rows: shape[0] as u32,
            columns: shape[1] as u32,
            left,
            right,
            rank: rank as u32,
            penalty,
            growth,
            lambda,
            shrinkable,
            sparse,
            misfits: &mut self.summary,
        };
        // SAFETY: the factors were checked above, and the summary starts with a sum for each block.
        Ok(unsafe { gpu.launch(Grid::blocks(self.client_sums.len() as u32, 1), update) }?)
    }

    fn misfit(&self) -> f64 {
        self.client_sums.iter().map(|part| part.widen()).sum()
    }

    fn take_sparse(&mut self) -> Result<Vec<T>> {
        Ok(self.matrix.sparse.download()?)
    }
}
