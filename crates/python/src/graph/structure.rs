//! Components, cores, triangles, topological order and spanning forests.

use graphalg::{Components, Cores, SpanningForest, StrongComponents, TopologicalOrder, Triangles};
use pyo3::prelude::*;

use super::{Edges, Graph, Vertices, edge_columns, signed};
use crate::arrays::Numpy;
use crate::call::Call;

/// The labels, and how many differ.
#[pyfunction]
pub fn components(call: Call<'_>, graph: Graph) -> PyResult<(Vertices, usize)> {
    call.run(move |job| {
        let found = Components::default().on_progress(job.observer()).run(&job.device, &graph)?;
        Ok((signed(found.labels), found.count))
    })
}

#[pyfunction]
pub fn strong_components(call: Call<'_>, graph: Graph) -> PyResult<(Vertices, usize)> {
    call.run(move |job| {
        let search = StrongComponents::default().on_progress(job.observer());
        let found = search.run(&job.device, &graph)?;
        Ok((signed(found.labels), found.count))
    })
}

#[pyfunction]
pub fn cores(call: Call<'_>, graph: Graph) -> PyResult<Vertices> {
    call.run(move |job| {
        Ok(signed(Cores::default().on_progress(job.observer()).run(&job.device, &graph)?.cores))
    })
}

/// The total, each vertex's count, and its clustering coefficient.
#[pyfunction]
pub fn triangles(call: Call<'_>, graph: Graph) -> PyResult<(u64, Numpy<i64>, Numpy<f64>)> {
    call.run(move |job| {
        let found = Triangles::default().on_progress(job.observer()).run(&job.device, &graph)?;
        let per_vertex = found.per_vertex.into_iter().map(u64::cast_signed).collect();
        Ok((found.total, Numpy(per_vertex), Numpy(found.clustering)))
    })
}

/// The order, and each vertex's generation.
#[pyfunction]
pub fn topological_order(call: Call<'_>, graph: Graph) -> PyResult<(Vertices, Vertices)> {
    call.run(move |job| {
        let search = TopologicalOrder::default().on_progress(job.observer());
        let found = search.run(&job.device, &graph)?;
        Ok((signed(found.order), signed(found.generations)))
    })
}

/// The edges, and the sum of their weights.
#[pyfunction]
pub fn spanning_forest(call: Call<'_>, graph: Graph, maximum: bool) -> PyResult<(Edges, f64)> {
    call.run(move |job| {
        let search = SpanningForest::default().maximum(maximum).on_progress(job.observer());
        let forest = search.run(&job.device, &graph)?;
        Ok((edge_columns(forest.edges), forest.weight))
    })
}
