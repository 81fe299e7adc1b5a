//! A dense matrix, stored by columns: Ax then reads only the columns where x is not zero.

mod cpu;
mod gpu;
mod kernels;
mod tiled;
mod whitened;

use std::sync::{Arc, OnceLock};

use ptx_launch::{Gpu, KernelInfo, Real, Resident};
use rayon::prelude::*;

use super::{GpuOperator, Operator, Structure, check_operands};
use crate::Error;
use crate::error::{Result, check_len, check_shape, zero_matrix};
use crate::vector::norm;
use whitened::Whitened;

/// Columns start on a multiple of this, so that vector loads align with 32-byte sectors.
const ALIGNMENT: usize = 8;
/// The columns copied together, so that a row-major source is read in whole cache lines.
const COPY_COLUMNS: usize = 32;

/// A dense matrix of finite values. It keeps its copy on a GPU until it is dropped.
///
/// ```
/// use compressed_sensing::{DenseMatrix, Operator};
///
/// let matrix = DenseMatrix::from_rows(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut y = [0.0; 2];
/// matrix.apply(&[1.0, 0.0, -1.0], &mut y)?;
/// assert_eq!(y, [-2.0, -2.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DenseMatrix<T> {
    rows: usize,
    /// From one column's start to the next; the gap holds zeros.
    stride: usize,
    values: Vec<T>,
    norms: Vec<f64>,
    resident: Resident,
    whitened: OnceLock<Arc<Whitened<T>>>,
}

impl<T: Real> DenseMatrix<T> {
    /// Copies a matrix given row by row.
    pub fn from_rows(rows: usize, columns: usize, values: &[T]) -> Result<Self> {
        Self::copy(rows, columns, values, [columns, 1])
    }

    /// Copies a matrix given column by column.
    pub fn from_columns(rows: usize, columns: usize, values: &[T]) -> Result<Self> {
        Self::copy(rows, columns, values, [1, rows])
    }

    /// One column, unless there is no such column.
    pub fn column(&self, index: usize) -> Option<&[T]> {
        self.columns().nth(index)
    }

    fn columns(&self) -> impl Iterator<Item = &[T]> {
        self.values.chunks(self.stride).map(|column| &column[..self.rows])
    }

    pub(crate) fn stored_column(&self, index: usize) -> &[T] {
        &self.values[index * self.stride..][..self.rows]
    }

    /// The matrix of any operator, from one product for each row or column.
    pub(crate) fn write_out(operator: &dyn Operator<T>) -> Result<Self> {
        let (rows, columns) = operator.shape();
        let (mut values, by_rows) = (zero_matrix(rows, columns)?, rows < columns);
        values.par_chunks_mut(rows.max(columns)).enumerate().try_for_each(|(i, line)| {
            let mut unit = vec![T::zero(); rows.min(columns)];
            unit[i] = T::one();
            if by_rows { operator.apply_adjoint(&unit, line) } else { operator.apply(&unit, line) }
        })?;
        Self::copy(rows, columns, &values, if by_rows { [columns, 1] } else { [1, rows] })
    }

    /// Worked out on first use.
    pub(crate) fn whitened(&self) -> Result<&Whitened<T>> {
        if let Some(known) = self.whitened.get() {
            return Ok(known);
        }
        // Outside the lock: while it waits for rayon, this thread may be given a job that comes here.
        let whitened = Arc::new(Whitened::new(self)?);
        Ok(self.whitened.get_or_init(|| whitened))
    }

    #[inline(never)]
    fn copy(
        rows: usize,
        columns: usize,
        source: &[T],
        [row_step, column_step]: [usize; 2],
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        check_len(&format!("a {rows}×{columns} matrix"), source, rows * columns)?;
        if let Some(i) = source.par_iter().position_first(|value| !value.is_finite()) {
            let (row, column) = (i / row_step % rows, i / column_step % columns);
            return Err(Error::not_finite(source[i], row, column));
        }
        let stride = rows.next_multiple_of(ALIGNMENT);
        let mut values = zero_matrix(stride, columns)?;
        values.par_chunks_mut(COPY_COLUMNS * stride).enumerate().for_each(|(group, values)| {
            for first_row in (0..rows).step_by(COPY_COLUMNS) {
                for (column, values) in (group * COPY_COLUMNS..).zip(values.chunks_mut(stride)) {
                    for row in first_row..rows.min(first_row + COPY_COLUMNS) {
                        values[row] = source[row * row_step + column * column_step];
                    }
                }
            }
        });
        let norms = values.par_chunks(stride).map(norm).collect();
        Ok(Self {
            rows,
            stride,
            values,
            norms,
            resident: Resident::default(),
            whitened: OnceLock::new(),
        })
    }
}

impl<T: Real> Operator<T> for DenseMatrix<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows, self.norms.len())
    }

    #[inline(never)]
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        self.combine_columns(x.iter().copied().enumerate(), y);
        Ok(())
    }

    #[inline(never)]
    fn apply_adjoint(&self, y: &[T], x: &mut [T]) -> Result<()> {
        check_operands(self.shape(), x, y)?;
        self.correlate(y, x, |j| j);
        Ok(())
    }

    fn column_norms(&self) -> Result<Vec<f64>> {
        Ok(self.norms.clone())
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Dense(self)
    }

    #[inline(never)]
    fn on_gpu(&self, gpu: &Gpu, signals: u32) -> Result<Box<dyn GpuOperator<T>>> {
        Ok(Box::new(gpu::Products::new(gpu, self, signals)?))
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![
        KernelInfo::of::<kernels::Apply<T>>(),
        KernelInfo::of::<kernels::ApplyAdjoint<T>>(),
        KernelInfo::of::<kernels::AdjointOnSupport<T>>(),
        KernelInfo::of::<tiled::ApplyBatch<T>>(),
        KernelInfo::of::<tiled::ApplyAdjointBatch<T>>(),
        KernelInfo::of::<kernels::AddParts<T>>(),
    ]
}
