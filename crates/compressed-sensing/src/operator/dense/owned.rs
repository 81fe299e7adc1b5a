//! A dense matrix that owns its values, in the layout that a GPU takes.

use bytemuck::{Pod, cast_slice_mut};
use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::prefer_huge_pages;

use super::{ALIGNMENT, COPY_COLUMNS, Dense, Kept, Order, check_size, check_values, copy_group};
use crate::Operator;
use crate::error::{Result, zero_matrix};
use crate::memory::{bytes_of, check_memory};
use crate::vector::norm;

/// A dense matrix of finite values. It keeps its copy on a GPU until it is dropped.
///
/// It copies the values that it is given; a [`DenseView`](crate::DenseView) borrows them.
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
    kept: Kept<T>,
}

impl<T: Real> DenseMatrix<T> {
    /// Copies a matrix given row by row.
    pub fn from_rows(rows: usize, columns: usize, values: &[T]) -> Result<Self> {
        Self::copy(rows, columns, values, Order::Rows)
    }

    /// Copies a matrix given column by column.
    pub fn from_columns(rows: usize, columns: usize, values: &[T]) -> Result<Self> {
        Self::copy(rows, columns, values, Order::Columns)
    }

    /// One column, unless there is no such column.
    pub fn column(&self, index: usize) -> Option<&[T]> {
        (index < self.norms.len()).then(|| self.dense().line(index))
    }

    /// What a matrix of this shape holds.
    pub(crate) fn bytes(rows: usize, columns: usize) -> f64 {
        (bytes_of::<T>(rows.next_multiple_of(ALIGNMENT)) + bytes_of::<f64>(1)) * columns as f64
    }

    pub(crate) fn dense(&self) -> Dense<'_, T> {
        let Self { rows, stride, ref values, ref norms, ref kept } = *self;
        Dense { rows, order: Order::Columns, stride, values, norms, kept }
    }

    /// The matrix of any operator, from one product for each row or column.
    pub(crate) fn write_out(operator: &dyn Operator<T>) -> Result<Self> {
        let (rows, columns) = operator.shape();
        let order = if rows < columns { Order::Rows } else { Order::Columns };
        let mut values = zero_matrix(rows, columns)?;
        values.par_chunks_mut(rows.max(columns)).enumerate().try_for_each(|(i, line)| {
            let mut unit = vec![T::zero(); rows.min(columns)];
            unit[i] = T::one();
            match order {
                Order::Rows => operator.apply_adjoint(&unit, line),
                Order::Columns => operator.apply(&unit, line),
            }
        })?;
        Self::copy(rows, columns, &values, order)
    }

    #[inline(never)]
    fn copy(rows: usize, columns: usize, source: &[T], order: Order) -> Result<Self> {
        let matrix = Self::copy_entries(rows, columns, source, order)?;
        check_values(source, order, &matrix.norms).map(|()| matrix)
    }

    /// An entry `E` is one value or two, which go one above the other. They may not be finite.
    /// One pass: each group of columns is measured while it is still in the cache.
    pub(crate) fn copy_entries<E: Pod + Sync>(
        rows: usize,
        columns: usize,
        source: &[E],
        order: Order,
    ) -> Result<Self> {
        check_size(rows, columns, source)?;
        let source_stride = if order == Order::Rows { columns } else { rows };
        let height = rows * (size_of::<E>() / size_of::<T>());
        let stride = height.next_multiple_of(ALIGNMENT);
        check_memory(Self::bytes(height, columns), format_args!("a {rows}×{columns} matrix"))?;
        let (mut values, mut norms) = (vec![T::zero(); stride * columns], vec![0.0; columns]);
        prefer_huge_pages(&mut values);
        let groups = values.par_chunks_mut(COPY_COLUMNS * stride);
        groups.zip(norms.par_chunks_mut(COPY_COLUMNS)).enumerate().for_each(
            |(group, (values, norms))| {
                let indices: Vec<_> = (group * COPY_COLUMNS..).take(norms.len()).collect();
                copy_group(source, order, source_stride, &indices, rows, cast_slice_mut(values));
                for (length, column) in norms.iter_mut().zip(values.chunks(stride)) {
                    *length = norm(column);
                }
            },
        );
        Ok(Self { rows: height, stride, values, norms, kept: Kept::default() })
    }
}
