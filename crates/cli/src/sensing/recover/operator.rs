//! The operator of `recover`. A matrix may share its table with the measurements.

use anyhow::Result;
use compressed_sensing::complex::{self, Complex, FromReal};
use compressed_sensing::{DenseMatrix, Operator, SparseMatrix};
use formats::{Array, StoredArray};
use ptx_launch::Real;

use super::Recover;
use super::kernel::Kernel;
use crate::complex_files::Pair;
use crate::sensing::number::Number;
use crate::sensing::{finite_entries, listed_entries, matrix_shape};
use crate::session::Common;

/// The operator, as it was read.
pub enum Stored {
    Matrix(StoredArray),
    Kernel(Kernel),
}

impl Stored {
    pub fn is_f32(&self) -> bool {
        match self {
            Self::Matrix(matrix) => matches!(matrix, StoredArray::Dense(array) if array.is_f32()),
            Self::Kernel(kernel) => kernel.values.is_f32(),
        }
    }

    pub fn is_complex(&self) -> bool {
        matches!(self, Self::Matrix(StoredArray::Dense(array)) if array.is_complex())
    }

    /// The rows and the columns, if it takes a picture.
    pub fn picture(&self) -> Option<[usize; 2]> {
        if let Self::Kernel(kernel) = self { kernel.picture() } else { None }
    }
}

/// For each column of `y`, the last column of the matrix that is the same, in ascending order. An
/// array has no names for its columns, so they are known by their values. Both are row-major.
fn shared_columns<N: PartialEq>(matrix: &[N], y: &[N], rows: usize) -> Vec<usize> {
    let (columns, signals) = (matrix.len() / rows, y.len() / rows);
    let same = |column: usize, signal: usize| {
        (0..rows).all(|row| matrix[row * columns + column] == y[row * signals + signal])
    };
    let copy_of = |signal| (0..columns).rfind(|&column| same(column, signal));
    let mut shared: Vec<_> = (0..signals).filter_map(copy_of).collect();
    shared.sort_unstable();
    shared.dedup();
    shared
}

impl Recover {
    pub(super) fn operator<T: Real>(
        &self,
        common: &Common,
        stored: Stored,
        y: &Array,
    ) -> Result<Box<dyn Operator<T>>> {
        let path = self.operator_path();
        Ok(match stored {
            Stored::Kernel(kernel) => Box::new(kernel.convolution::<T>(path)?),
            Stored::Matrix(StoredArray::Dense(array)) => {
                let ([rows, columns], values) = self.dense_values::<T, T>(common, array, y)?;
                Box::new(DenseMatrix::from_rows(rows, columns, &values)?)
            }
            Stored::Matrix(StoredArray::Sparse(matrix)) => {
                let entries = finite_entries(listed_entries(&matrix, path)?, path)?;
                let (rows, columns) = (matrix.rows, matrix.columns);
                drop(matrix);
                Box::new(SparseMatrix::from_entries(rows, columns, &entries)?)
            }
        })
    }

    /// A real matrix stays real, and a sparse one sparse.
    pub(super) fn complex_operator<T: Real>(
        &self,
        common: &Common,
        stored: Stored,
        y: &Array,
    ) -> Result<Box<dyn complex::Operator<T>>> {
        Ok(match stored {
            Stored::Matrix(StoredArray::Dense(array)) if array.is_complex() => {
                let ([rows, columns], values) =
                    self.dense_values::<T, Complex<T>>(common, array, y)?;
                Box::new(complex::DenseMatrix::from_rows(rows, columns, &values)?)
            }
            real => Box::new(FromReal::new(self.operator::<T>(common, real, y)?)),
        })
    }

    /// The shape of a dense matrix, and its rows.
    fn dense_values<T: Real, N: Number<T>>(
        &self,
        common: &Common,
        array: Array,
        y: &Array,
    ) -> Result<([usize; 2], Vec<N>)> {
        let [rows, columns] = match *array.shape() {
            // BART's header does not tell one column from a vector.
            [rows] if Pair::of_input(self.operator_path()).is_some() => [rows, 1],
            _ => matrix_shape(&array, self.operator_path())?,
        };
        let mut values = N::finite_values_of(&array, "matrix", self.operator_path())?;
        drop(array);
        let left_out = self.columns_to_leave_out(common, (&values, rows), y)?;
        if !left_out.is_empty() {
            let mut is_kept = (0..columns).map(|j| left_out.binary_search(&j).is_err()).cycle();
            values.retain(|_| is_kept.next() == Some(true));
        }
        Ok(([rows, columns - left_out.len()], values))
    }

    fn is_one_file(&self) -> bool {
        let [matrix, measurements] =
            [self.operator_path(), &self.measurements].map(|path| path.canonicalize().ok());
        matrix.is_some() && matrix == measurements
    }

    /// A column that is y would explain y all by itself. It is left out if both come from one table,
    /// unless `--columns` asks for it. Wherever else that may be a slip, there is a note.
    fn columns_to_leave_out<T: Real, N: Number<T>>(
        &self,
        common: &Common,
        (matrix, rows): (&[N], usize),
        y: &Array,
    ) -> Result<Vec<usize>> {
        if self.measurements_columns.is_none() {
            if self.is_one_file() {
                common.say(
                    "note: the measurements are the matrix itself; --measurements-columns chooses theirs",
                );
            }
            return Ok(Vec::new());
        }
        if matrix.is_empty()
            || y.shape().first() != Some(&rows)
            || (y.is_complex() && !N::IS_COMPLEX)
        {
            return Ok(Vec::new());
        }
        let shared = shared_columns(matrix, &N::values_of(y)?, rows);
        let Some(first) = shared.first().map(|column| column + 1) else { return Ok(shared) };
        let which = match shared.len() - 1 {
            0 => format!("column {first}, counting from 1"),
            more => format!("column {first}, counting from 1, and {more} more"),
        };
        let leaves_some = shared.len() < matrix.len() / rows;
        if self.is_one_file() && common.text.columns.is_empty() && leaves_some {
            common.say(format_args!(
                "note: the measurements are left out of the matrix, where they were {which}; --columns chooses its columns"
            ));
            return Ok(shared);
        }
        common.say(format_args!(
            "note: the measurements are also in the matrix, as {which}; --columns can leave them out"
        ));
        Ok(Vec::new())
    }
}
