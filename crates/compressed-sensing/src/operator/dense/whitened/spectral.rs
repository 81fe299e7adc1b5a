//! An equivalent system whose rows are orthogonal, and in which white noise stays white.
//!
//! With its columns at length 1, the matrix is USVᵀ, and Ax = y becomes SVᵀx = Uᵀy. One more row,
//! of zeros, measures the length of the rest of y, so that residuals keep their lengths.

use std::sync::Arc;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::{MIXED_TOGETHER, Mixer, Whitened, project, read_unit_columns};
use crate::error::{Result, zero_matrix};
use crate::linalg::{View, eigen};
use crate::memory::{at_once, bytes_of, check_memory};
use crate::operator::dense::{Dense, DenseMatrix};
use crate::vector::norm;

/// The columns that one task turns.
const TURNED_TOGETHER: usize = 256;
/// The squares that an eigendecomposition holds, its input and its result included.
const EIGEN_SQUARES: f64 = 6.0;

#[derive(Debug)]
pub(crate) struct Spectral<T> {
    /// SVᵀ, and the row of zeros.
    pub rows: DenseMatrix<T>,
    /// The square of each row's length.
    pub squares: Vec<T>,
    /// U, by columns.
    vectors: Arc<Vec<f64>>,
}

impl<T: Real> Whitened<T> {
    /// Worked out on first use. `matrix` is the one that was whitened.
    pub fn spectral(&self, matrix: Dense<'_, T>) -> Result<&Spectral<T>> {
        if let Some(known) = self.spectral.get() {
            return Ok(known);
        }
        // Outside the lock, as the whitening is.
        let spectral = Spectral::new(matrix, &self.mixer)?;
        Ok(self.spectral.get_or_init(|| spectral))
    }
}

impl<T: Real> Spectral<T> {
    fn new(matrix: Dense<'_, T>, mixer: &Mixer) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        let what = format_args!("the spectrum of a {rows}×{columns} matrix");
        let (squares, vectors) = match mixer {
            Mixer::Cholesky(lower) => {
                check_memory(EIGEN_SQUARES * bytes_of::<f64>(rows) * rows as f64, what)?;
                let (squares, vectors) =
                    eigen(&lower.view().times(lower.view().transposed()), rows)?;
                (squares, Arc::new(vectors))
            }
            Mixer::Singular { vectors, values } => {
                (values.iter().map(|value| value * value).collect(), vectors.clone())
            }
        };
        let rank = squares.len();
        let in_tasks = at_once(columns.div_ceil(TURNED_TOGETHER))
            * bytes_of::<f64>(2 * rows + rank)
            * TURNED_TOGETHER.min(columns) as f64;
        check_memory(2.0 * DenseMatrix::<T>::bytes(rank + 1, columns) + in_tasks, what)?;

        let mut values = zero_matrix::<T>(rank + 1, columns)?;
        let tasks = values.par_chunks_mut(TURNED_TOGETHER * (rank + 1)).enumerate();
        tasks.for_each(|(task, output)| {
            let mut unit = vec![0.0; output.len() / (rank + 1) * rows];
            read_unit_columns(matrix, task * TURNED_TOGETHER, &mut unit);
            let turned = View::new(&vectors, rows).transposed().times(View::new(&unit, rows));
            for (output, turned) in output.chunks_mut(rank + 1).zip(turned.chunks(rank)) {
                output.iter_mut().zip(turned).for_each(|(output, &value)| *output = T::of(value));
            }
        });
        let squares = squares.into_iter().chain([0.0]).map(|square| T::of(square.max(0.0)));
        let rows = DenseMatrix::from_columns(rank + 1, columns, &values)?;
        Ok(Self { rows, squares: squares.collect(), vectors })
    }

    /// The right-hand sides that go with [`rows`](Self::rows), at length 1. No y may be 0.
    pub fn turn(&self, batch: &[&[T]]) -> Vec<Vec<T>> {
        let turn_group = |group: &[&[T]]| {
            let mut ys = Vec::new();
            for y in group {
                let length = norm(y);
                ys.extend(y.iter().map(|value| value.widen() / length));
            }
            let parts = project(View::new(&self.vectors, group[0].len()), ys, group.len());
            let joined = |(weights, rest): (Vec<f64>, f64)| {
                weights.into_iter().chain([rest]).map(T::of).collect()
            };
            Vec::from_iter(parts.into_iter().map(joined))
        };
        batch.par_chunks(MIXED_TOGETHER).flat_map_iter(turn_group).collect()
    }
}
