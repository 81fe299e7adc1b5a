//! Seeded problems, in `f64`. Matrices are given by columns.

use compressed_sensing::complex::Complex;
use compressed_sensing::generate::{self, LowRankProblem, ScanProblem, SparseProblem};
use compressed_sensing::{DenseMatrix, Operator};
use pyo3::prelude::*;

use super::numbers::indices;
use crate::arrays::Numpy;
use crate::call;
use crate::failure::Result;

type Values = Numpy<f64>;
type Pixels = Numpy<Complex<f64>>;
type Positions = Numpy<i64>;

fn by_columns(matrix: &DenseMatrix<f64>) -> Result<Values> {
    let (rows, columns) = matrix.shape();
    Numpy::of(rows * columns, (0..columns).filter_map(|j| matrix.column(j)).flatten().copied())
}

#[pyfunction]
pub fn random_signs(py: Python<'_>, length: usize, seed: u64) -> PyResult<Values> {
    call::run(py, move || Ok(Numpy(generate::random_signs(length, seed)?)))
}

#[pyfunction]
pub fn random_positions(
    py: Python<'_>,
    length: usize,
    count: usize,
    seed: u64,
) -> PyResult<Positions> {
    call::run(py, move || Ok(indices(generate::random_positions(length, count, seed)?)))
}

#[pyfunction]
pub fn radial_positions(py: Python<'_>, shape: Vec<usize>, lines: usize) -> PyResult<Positions> {
    call::run(py, move || Ok(indices(generate::radial_positions(&shape, lines)?)))
}

#[pyfunction]
pub fn gaussian_matrix(
    py: Python<'_>,
    shape: (usize, usize),
    mean: f64,
    seed: u64,
) -> PyResult<Values> {
    call::run(py, move || by_columns(&generate::gaussian_matrix(shape.0, shape.1, mean, seed)?))
}

#[pyfunction]
pub fn conditioned_matrix(
    py: Python<'_>,
    shape: (usize, usize),
    condition: f64,
    seed: u64,
) -> PyResult<Values> {
    let (rows, columns) = shape;
    call::run(py, move || {
        by_columns(&generate::conditioned_matrix(rows, columns, condition, seed)?)
    })
}

#[pyfunction]
pub fn sparse_signal(
    py: Python<'_>,
    length: usize,
    sparsity: usize,
    seed: u64,
) -> PyResult<Values> {
    call::run(py, move || Ok(Numpy(generate::sparse_signal(length, sparsity, seed)?)))
}

/// The matrix, the signal and the measurements.
#[pyfunction]
pub fn sparse_problem(
    py: Python<'_>,
    shape: (usize, usize),
    sparsity: usize,
    seed: u64,
) -> PyResult<(Values, Values, Values)> {
    call::run(py, move || {
        let problem = SparseProblem::gaussian(shape.0, shape.1, sparsity, seed)?;
        Ok((by_columns(&problem.matrix)?, Numpy(problem.signal), Numpy(problem.measurements)))
    })
}

/// The two factors by rows, and the observed entries.
#[pyfunction]
pub fn low_rank_problem(
    py: Python<'_>,
    shape: (usize, usize),
    rank: usize,
    entries: usize,
    seed: u64,
) -> PyResult<(Values, Values, (Positions, Positions, Values))> {
    call::run(py, move || {
        let problem = LowRankProblem::new(shape.0, shape.1, rank, entries, seed)?;
        let (rows, columns, values): (Vec<_>, Vec<_>, _) = problem.observed.into_iter().collect();
        let observed = (indices(rows), indices(columns), Numpy(values));
        Ok((Numpy(problem.left), Numpy(problem.right), observed))
    })
}

/// K-space, the maps and the image.
#[pyfunction]
pub fn scan_problem(
    py: Python<'_>,
    shape: (usize, usize),
    coils: usize,
    acceleration: f64,
    seed: u64,
) -> PyResult<(Pixels, Pixels, Pixels)> {
    call::run(py, move || {
        let problem = ScanProblem::new(shape.0, shape.1, coils, acceleration, seed)?;
        let samples = problem.scan.samples();
        let kspace = Numpy::of(samples.len(), samples.iter().copied())?;
        Ok((kspace, Numpy(problem.maps), Numpy(problem.image)))
    })
}
