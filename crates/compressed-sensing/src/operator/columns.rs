//! The columns of an explicit matrix, dense or sparse.

use std::ops::Range;

use ptx_launch::Real;

use super::{Dense, Operator, SparseMatrix, Structure};
use crate::vector::{add_multiple, dot};

/// A matrix whose columns can be read one at a time.
#[derive(Clone, Copy)]
pub(crate) enum Columns<'a, T> {
    Dense(Dense<'a, T>),
    Sparse(&'a SparseMatrix<T>),
}

impl<'a, T: Real> Columns<'a, T> {
    pub fn of(operator: &'a dyn Operator<T>) -> Option<Self> {
        match operator.structure() {
            Structure::Dense(matrix) => Some(Self::Dense(matrix)),
            Structure::Sparse(matrix) => Some(Self::Sparse(matrix)),
            _ => None,
        }
    }

    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Dense(matrix) => matrix.shape(),
            Self::Sparse(matrix) => matrix.shape(),
        }
    }

    pub fn is_sparse(self) -> bool {
        matches!(self, Self::Sparse(_))
    }

    /// Some columns where they lie, if the matrix is dense and stored by columns.
    pub fn stored_densely(self, set: &[usize]) -> Option<Vec<&'a [T]>> {
        let Self::Dense(matrix) = self else { return None };
        (!matrix.is_by_rows()).then(|| set.iter().map(|&j| matrix.line(j)).collect())
    }

    /// These rows of some columns of a dense matrix, one column after another.
    pub fn dense_copies(self, set: &[usize], rows: Range<usize>) -> Option<Vec<T>> {
        let Self::Dense(matrix) = self else { return None };
        Some(matrix.copy_band(set, rows))
    }
}

/// A vector to which columns are added, and with which they are multiplied. For a sparse matrix
/// both take the time of the column's stored entries.
pub(crate) struct Combination<'a, T> {
    columns: Columns<'a, T>,
    values: Vec<T>,
}

impl<'a, T: Real> Combination<'a, T> {
    pub fn new(columns: Columns<'a, T>, values: Vec<T>) -> Self {
        Self { columns, values }
    }

    pub fn dot(&self, column: usize) -> f64 {
        match self.columns {
            Columns::Dense(matrix) => dot(&matrix.column(column), &self.values),
            Columns::Sparse(matrix) => matrix.columns().dot(column, &self.values).widen(),
        }
    }

    pub fn add(&mut self, multiple: T, column: usize) {
        match self.columns {
            Columns::Dense(matrix) => {
                add_multiple(&mut self.values, multiple, &matrix.column(column))
            }
            Columns::Sparse(matrix) => matrix.columns().add_to(&mut self.values, multiple, column),
        }
    }

    /// Makes the vector 0, if all that it holds is a multiple of this column.
    pub fn clear(&mut self, column: usize) {
        match self.columns {
            Columns::Dense(_) => self.values.fill(T::zero()),
            Columns::Sparse(matrix) => {
                matrix.columns().line(column).for_each(|(row, _)| self.values[row] = T::zero());
            }
        }
    }
}
