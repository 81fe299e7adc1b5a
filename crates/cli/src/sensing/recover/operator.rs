//! The operator of `recover`. A matrix may share its table with the measurements.

use anyhow::Result;
use compressed_sensing::complex::{self, Complex, FromReal};
use compressed_sensing::{DenseView, Operator, SparseMatrix};
use formats::{Array, StoredArray};
use ptx_launch::Real;

use super::Recover;
use super::kernel::Kernel;
use super::matrix::{Columns, check_finite};
use crate::complex_files::Pair;
use crate::sensing::number::Number;
use crate::sensing::{finite_entries, listed_entries, two_dimensions};
use crate::session::Common;

/// The operator, as it was read.
pub enum Stored {
    /// A dense one is transposed.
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

impl Recover {
    /// A dense matrix keeps its values in `kept`.
    pub(super) fn operator<'k, T: Real>(
        &self,
        common: &Common,
        stored: Stored,
        y: &Array,
        kept: &'k mut Vec<T>,
    ) -> Result<Box<dyn Operator<T> + 'k>> {
        let path = self.operator_path();
        Ok(match stored {
            Stored::Kernel(kernel) => Box::new(kernel.convolution::<T>(path)?),
            Stored::Matrix(StoredArray::Dense(array)) => {
                let Columns { rows, count, values } = self.columns::<T, T>(common, array, y)?;
                *kept = values;
                let values: &'k [T] = kept;
                let matrix = DenseView::from_columns(rows, count, values);
                Box::new(self.explained::<T, T, _>(matrix, values, rows)?)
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
    pub(super) fn complex_operator<'k, T: Real>(
        &self,
        common: &Common,
        stored: Stored,
        y: &Array,
        kept: &'k mut Vec<T>,
    ) -> Result<Box<dyn complex::Operator<T> + 'k>> {
        Ok(match stored {
            Stored::Matrix(StoredArray::Dense(array)) if array.is_complex() => {
                let Columns { rows, count, values } =
                    self.columns::<T, Complex<T>>(common, array, y)?;
                let matrix = complex::DenseMatrix::from_columns(rows, count, &values);
                Box::new(self.explained::<T, Complex<T>, _>(matrix, &values, rows)?)
            }
            real => Box::new(FromReal::new(self.operator::<T>(common, real, y, kept)?)),
        })
    }

    fn columns<T: Real, N: Number<T>>(
        &self,
        common: &Common,
        transposed: Array,
        y: &Array,
    ) -> Result<Columns<N>> {
        let (path, mut shape) = (self.operator_path(), transposed.shape().to_vec());
        shape.reverse();
        let shape = match shape[..] {
            // BART's header does not tell one column from a vector.
            [rows] if Pair::of_input(path).is_some() => [rows, 1],
            _ => two_dimensions(&shape, path)?,
        };
        let mut columns = Columns::<N>::new::<T>(transposed, shape, path)?;
        let left_out = self.columns_to_leave_out::<T, N>(common, &columns, y)?;
        if !left_out.is_empty() {
            // A later complaint would count the columns that are left.
            check_finite::<T, N>(&columns.values, columns.rows, None, path)?;
            columns.leave_out(&left_out);
        }
        Ok(columns)
    }

    /// A matrix checks its own values, so they are searched only once it has refused them.
    fn explained<T: Real, N: Number<T>, M>(
        &self,
        matrix: Result<M, compressed_sensing::Error>,
        values: &[N],
        rows: usize,
    ) -> Result<M> {
        if matrix.is_err() {
            check_finite::<T, N>(values, rows, None, self.operator_path())?;
        }
        Ok(matrix?)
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
        matrix: &Columns<N>,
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
        if matrix.values.is_empty()
            || y.shape().first() != Some(&matrix.rows)
            || (y.is_complex() && !N::IS_COMPLEX)
        {
            return Ok(Vec::new());
        }
        let shared = matrix.shared_with(&N::values_of(y)?);
        let Some(first) = shared.first().map(|column| column + 1) else { return Ok(shared) };
        let which = match shared.len() - 1 {
            0 => format!("column {first}, counting from 1"),
            more => format!("column {first}, counting from 1, and {more} more"),
        };
        let leaves_some = shared.len() < matrix.count;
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
