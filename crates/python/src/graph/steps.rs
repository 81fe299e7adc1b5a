//! One step of each named kernel. An array that a step changes is copied, and returned first.

use pyo3::prelude::*;

use super::{Graph, Vertices, signed};
use crate::arrays::{Array, Numpy};
use crate::call::Call;

#[pyfunction]
pub fn bfs_level(
    call: Call<'_>,
    graph: Graph,
    levels: Array<u32>,
    frontier: Array<u32>,
    depth: u32,
) -> PyResult<(Vertices, Numpy<u32>)> {
    call.run(move |job| {
        let mut levels = levels.to_vec();
        let next = graphalg::bfs_level(&job.device, &graph, &mut levels, &frontier, depth)?;
        Ok((signed(levels), Numpy(next)))
    })
}

#[pyfunction]
pub fn dijkstra_relax(
    call: Call<'_>,
    graph: Graph,
    distances: Array<f32>,
    vertex: u32,
) -> PyResult<(Numpy<f32>, Numpy<u32>)> {
    call.run(move |job| {
        let mut distances = distances.to_vec();
        let lowered = graphalg::dijkstra_relax(&job.device, &graph, &mut distances, vertex)?;
        Ok((Numpy(distances), Numpy(lowered)))
    })
}

#[pyfunction]
pub fn fw_inner(
    call: Call<'_>,
    distances: Array<f32>,
    side: usize,
    via: u32,
) -> PyResult<Numpy<f32>> {
    call.run(move |job| {
        let mut distances = Numpy::of(distances.len(), distances.iter().copied())?;
        graphalg::fw_inner(&job.device, &mut distances.0, side, via)?;
        Ok(distances)
    })
}

#[pyfunction]
pub fn csr_spmv_bool(call: Call<'_>, graph: Graph, words: Array<u32>) -> PyResult<Numpy<u32>> {
    call.run(move |job| Ok(Numpy(graphalg::csr_spmv_bool(&job.device, &graph, &words)?)))
}

#[pyfunction]
pub fn pagerank_step(
    call: Call<'_>,
    graph: Graph,
    ranks: Array<f32>,
    damping: f32,
) -> PyResult<Numpy<f32>> {
    call.run(move |job| Ok(Numpy(graphalg::pagerank_step(&job.device, &graph, &ranks, damping)?)))
}

#[pyfunction]
pub fn community_label(call: Call<'_>, graph: Graph, labels: Array<u32>) -> PyResult<Numpy<u32>> {
    call.run(move |job| Ok(Numpy(graphalg::community_label(&job.device, &graph, &labels)?)))
}

#[pyfunction]
pub fn triangle_count(call: Call<'_>, graph: Graph) -> PyResult<Numpy<u32>> {
    call.run(move |job| Ok(Numpy(graphalg::triangle_count(&job.device, &graph)?)))
}
