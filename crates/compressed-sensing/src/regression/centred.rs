//! Some folds' designs on a GPU, as one operator with a signal for each.

use std::sync::Arc;

use ptx_launch::{Buffer, Gpu, Grid, KernelInfo, Real, Resident};

use super::kernels::{Centre, Mean, Rescale, Weighted};
use crate::error::{Result, ensure};
use crate::operator::{Direction, GpuOperator};
use crate::{Error, Operator};

pub(super) struct Centred<'a, T> {
    pub matrix: &'a dyn Operator<T>,
    pub units: &'a [T],
    /// The roots of each fold's weights, one fold's after another's.
    pub factors: Vec<T>,
    pub has_intercept: bool,
    pub resident: Resident,
}

struct Uploaded<T> {
    units: Buffer<T>,
    factors: Buffer<T>,
}

fn has_no_cpu_side() -> Error {
    Error::Invalid("a batch of folds has products only on a GPU".to_owned())
}

impl<T: Real> Operator<T> for Centred<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.matrix.shape()
    }

    fn apply(&self, _: &[T], _: &mut [T]) -> Result<()> {
        Err(has_no_cpu_side())
    }

    fn apply_adjoint(&self, _: &[T], _: &mut [T]) -> Result<()> {
        Err(has_no_cpu_side())
    }

    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        let ((rows, columns), folds) = (self.shape(), signals as usize);
        ensure(self.factors.len() == rows * folds, "each fold needs one signal")?;
        let upload = || -> Result<_> {
            Ok(Uploaded { units: gpu.upload(self.units)?, factors: gpu.upload(&self.factors)? })
        };
        let [row_blocks, column_blocks] = [rows, columns]
            .map(|len| gpu.blocks::<Mean<T>>(Grid::strided(len * folds)).div_ceil(signals));
        Ok(Box::new(Products {
            gpu: gpu.clone(),
            matrix: self.matrix.on_gpu(gpu, signals)?,
            uploaded: self.resident.get_or_upload(gpu, upload)?,
            has_intercept: self.has_intercept,
            shape: [rows as u32, columns as u32],
            grids: [row_blocks, column_blocks].map(|blocks| Grid::blocks(blocks, signals)),
            parts: gpu.zeros(row_blocks as usize * folds)?,
            like_y: gpu.allocate(rows * folds)?,
            like_x: gpu.allocate(columns * folds)?,
        }))
    }

    fn kernels(&self, signals: usize) -> Vec<KernelInfo> {
        self.matrix.kernels(signals)
    }
}

struct Products<T> {
    gpu: Gpu,
    matrix: Box<dyn GpuOperator<T>>,
    uploaded: Arc<Uploaded<T>>,
    has_intercept: bool,
    /// The rows and the columns, and a grid over each.
    shape: [u32; 2],
    grids: [Grid; 2],
    /// Of the means. They stay 0 without an intercept.
    parts: Buffer<T>,
    like_y: Buffer<T>,
    like_x: Buffer<T>,
}

impl<T: Real> GpuOperator<T> for Products<T> {
    fn multiply(
        &mut self,
        direction: Direction,
        input: &Buffer<T>,
        output: &mut Buffer<T>,
    ) -> Result<()> {
        let Self { gpu, matrix, uploaded, has_intercept, shape, grids, parts, like_y, like_x } =
            self;
        let lens = direction.pick([[like_x.len(), like_y.len()], [like_y.len(), like_x.len()]]);
        ensure([input.len(), output.len()] == lens, "a vector does not match the operator")?;
        let Uploaded { units, factors } = &**uploaded;
        let rescale = |input: &Buffer<T>, output: &mut Buffer<T>| {
            // SAFETY: both vectors have a value for each column, for each of the grid's folds.
            unsafe { gpu.launch(grids[1], Rescale { len: shape[1], units, input, output }) }
        };
        let mut centre = |input: &Buffer<T>, output: &mut Buffer<T>| {
            let is_product = direction.pick([1, 0]);
            let rows = || Weighted { len: shape[0], factors, input, is_product };
            // SAFETY: both vectors and the factors have a value for each row, for each of the grid's
            // folds, and there is a part for each of its blocks.
            unsafe {
                if *has_intercept {
                    gpu.launch(grids[0], Mean { rows: rows(), parts })?;
                }
                gpu.launch(grids[0], Centre { rows: rows(), parts, output })
            }
        };
        if direction == Direction::Forward {
            rescale(input, like_x)?;
            matrix.apply(like_x, like_y)?;
            Ok(centre(like_y, output)?)
        } else {
            centre(input, like_y)?;
            matrix.apply_adjoint(like_y, like_x)?;
            Ok(rescale(like_x, output)?)
        }
    }
}
