//! Seeded edges and weights.

use graphalg::generate;
use pyo3::prelude::*;

use super::Vertices;
use crate::arrays::Numpy;
use crate::call;
use crate::failure::Result;

fn ends(edges: &[(u32, u32)]) -> Result<(Vertices, Vertices)> {
    Ok((
        Numpy::of(edges.len(), edges.iter().map(|(from, _)| from.cast_signed()))?,
        Numpy::of(edges.len(), edges.iter().map(|(_, to)| to.cast_signed()))?,
    ))
}

#[pyfunction]
pub fn generate_kronecker(
    py: Python<'_>,
    scale: u32,
    edge_factor: usize,
    seed: u64,
) -> PyResult<(Vertices, Vertices)> {
    call::run(py, move || ends(&generate::kronecker(scale, edge_factor, seed)?))
}

#[pyfunction]
pub fn generate_grid(py: Python<'_>, rows: u32, columns: u32) -> PyResult<(Vertices, Vertices)> {
    call::run(py, move || ends(&generate::grid(rows, columns)?))
}

#[pyfunction]
pub fn generate_weights(py: Python<'_>, count: usize, seed: u64) -> PyResult<Numpy<f64>> {
    call::run(py, move || Ok(Numpy(generate::weights(count, seed)?)))
}
