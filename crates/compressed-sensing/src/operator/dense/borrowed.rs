//! A dense matrix whose values stay where the caller has them.

use std::fmt;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::{Dense, Kept, Order, check_size, check_values};
use crate::error::Result;
use crate::vector::{norm, vectorize};

/// Rows are measured in at most this many tasks, each of at least this many rows. A task has a sum
/// for every column, so together they stay small beside the matrix.
const TASKS: usize = 32;
const LEAST_TASK_ROWS: usize = 128;

/// A dense matrix of finite values that are borrowed, in either memory order. It keeps its copy on
/// a GPU until it is dropped.
///
/// Making one reads the values once, and copies none. On a GPU it is as fast as a
/// [`DenseMatrix`](crate::DenseMatrix). So it is on the CPU if it is stored by columns; by rows, the
/// products with sparse signals cost more.
///
/// ```
/// use compressed_sensing::{DenseView, Device, Omp};
///
/// let values = [1.0, 6.0, 0.0, 8.0];
/// let matrix = DenseView::from_rows(2, 2, &values)?;
/// assert_eq!(Omp::new(1).run(&Device::auto(), &matrix, &[1.0, 0.0])?.signal, [1.0, 0.0]);
/// # Ok::<(), compressed_sensing::Error>(())
/// ```
#[derive(Clone)]
pub struct DenseView<'a, T> {
    rows: usize,
    order: Order,
    values: &'a [T],
    norms: Vec<f64>,
    kept: Kept<T>,
}

impl<'a, T: Real> DenseView<'a, T> {
    /// Borrows a matrix given row by row, as C and NumPy store one.
    pub fn from_rows(rows: usize, columns: usize, values: &'a [T]) -> Result<Self> {
        Self::new(rows, columns, values, Order::Rows)
    }

    /// Borrows a matrix given column by column, as Fortran stores one.
    pub fn from_columns(rows: usize, columns: usize, values: &'a [T]) -> Result<Self> {
        Self::new(rows, columns, values, Order::Columns)
    }

    #[inline(never)]
    fn new(rows: usize, columns: usize, values: &'a [T], order: Order) -> Result<Self> {
        check_size(rows, columns, values)?;
        let norms: Vec<f64> = match order {
            Order::Rows => norms_across_rows(values, columns),
            Order::Columns => values.par_chunks(rows).map(norm).collect(),
        };
        check_values(values, order, &norms)?;
        Ok(Self { rows, order, values, norms, kept: Kept::default() })
    }

    pub(super) fn dense(&self) -> Dense<'_, T> {
        let Self { rows, order, values, ref norms, ref kept } = *self;
        let stride = if order == Order::Rows { norms.len() } else { rows };
        Dense { rows, order, stride, values, norms, kept }
    }
}

/// The length of each column of a matrix stored by rows.
fn norms_across_rows<T: Real>(values: &[T], columns: usize) -> Vec<f64> {
    let task_rows = (values.len() / columns).div_ceil(TASKS).max(LEAST_TASK_ROWS);
    let sum_squares = |rows: &[T]| {
        let mut sums = vec![0.0; columns];
        vectorize(
            #[inline(always)]
            || {
                for row in rows.chunks(columns) {
                    for (sum, value) in sums.iter_mut().zip(row) {
                        *sum += value.widen() * value.widen();
                    }
                }
            },
        );
        sums
    };
    let tasks: Vec<Vec<f64>> = values.par_chunks(task_rows * columns).map(sum_squares).collect();
    let length = |column: usize| {
        let squared: f64 = tasks.iter().map(|sums| sums[column]).sum();
        // Only the squares of `f64` values can leave the range.
        if size_of::<T>() == 4 || (squared.is_finite() && squared > f64::MIN_POSITIVE.sqrt()) {
            return squared.sqrt();
        }
        norm(&values[column..].iter().step_by(columns).copied().collect::<Vec<_>>())
    };
    (0..columns).into_par_iter().map(length).collect()
}

impl<T> fmt::Debug for DenseView<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DenseView")
            .field("shape", &(self.rows, self.norms.len()))
            .field("order", &self.order)
            .finish_non_exhaustive()
    }
}
