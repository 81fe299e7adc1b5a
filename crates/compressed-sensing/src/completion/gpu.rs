//! Completion's steps on a GPU.

use ptx_launch::ptx::WARP;
use ptx_launch::unstable::load_together;
use ptx_launch::{Buffer, Gpu, Grid, Real};

use super::kernels::{Spread, Update, kernels};
use super::motion::Motion;
use super::observed::Observed;
use super::thresholding::Steps;
use crate::error::Result;
use crate::operator::{DeviceLines, Direction, Lines};
use crate::partial_svd::{self, DeviceMatrix, DeviceSweeps, ROW_THREADS};

/// Y by rows, or by columns.
struct Side<T> {
    count: usize,
    observed: DeviceLines<T>,
    y: Buffer<T>,
    velocity: Buffer<T>,
}

impl<T: Real> Side<T> {
    fn new(gpu: &Gpu, observed: &Lines<T>) -> Result<Self> {
        Ok(Self {
            count: observed.count(),
            observed: DeviceLines::new(gpu, observed)?,
            y: gpu.zeros(observed.values.len())?,
            velocity: gpu.zeros(observed.values.len())?,
        })
    }
}

/// The matrix Y.
pub(super) struct Dual<'g, T> {
    gpu: &'g Gpu,
    rows: Side<T>,
    columns: Side<T>,
}

/// The state at Y = 0. The client's sums are the misfit's parts, one for each block of an update.
pub(super) fn start<'g, T: Real>(
    gpu: &'g Gpu,
    observed: &Observed<T>,
) -> Result<DeviceSweeps<'g, T, Dual<'g, T>>> {
    load_together(gpu, &[kernels::<T>(), partial_svd::kernels::<T>()].concat())?;
    let (rows, columns) = (Side::new(gpu, &observed.rows)?, Side::new(gpu, &observed.columns)?);
    let threads = rows.count.max(columns.count) * WARP as usize;
    let blocks = gpu.blocks::<Update<T>>(Grid::strided(threads));
    DeviceSweeps::new(gpu, Dual { gpu, rows, columns }, blocks as usize)
}

impl<T: Real> DeviceMatrix<T> for Dual<'_, T> {
    fn shape(&self) -> [usize; 2] {
        [self.rows.count, self.columns.count]
    }

    unsafe fn multiply(
        &self,
        direction: Direction,
        input: &Buffer<T>,
        width: usize,
        (shift, base): (T, &Buffer<T>),
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Side { count, observed, y, .. } = direction.pick([&self.rows, &self.columns]);
        let (lines, width) = (observed.view(), width as u32);
        let spread = Spread { lines, y, input, width, base, shift, output };
        // SAFETY: the indices are within the matrix, and the caller vouches for the tall ones.
        Ok(unsafe { self.gpu.launch(Grid::strided(count * ROW_THREADS as usize), spread) }?)
    }
}

impl<T: Real> Steps<T> for DeviceSweeps<'_, T, Dual<'_, T>> {
    fn update(&mut self, rank: usize, Motion { step, momentum }: Motion<T>) -> Result<()> {
        let (Dual { gpu, rows, columns }, [left, right]) = (&mut self.matrix, &self.factors);
        let grid = Grid::blocks(self.client_sums.len() as u32, 1);
        for (side, own, other) in [(rows, left, right), (columns, right, left)] {
            assert_eq!(own.len(), side.count * rank, "the factors are of this rank");
            let update = Update {
                lines: side.observed.view(),
                y: &mut side.y,
                velocity: &mut side.velocity,
                own,
                other,
                rank: rank as u32,
                step,
                momentum,
                misfits: &mut self.summary,
            };
            // SAFETY: the factors have `rank` values for each row and each column, and the summary
            // starts with one for each block.
            unsafe { gpu.launch(grid, update) }?;
        }
        Ok(())
    }

    fn misfit(&self) -> f64 {
        self.client_sums.iter().map(|part| part.widen()).sum()
    }
}
