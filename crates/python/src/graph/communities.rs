//! Community detection.

use graphalg::{Communities, LabelPropagation, Leiden, Louvain};
use pyo3::prelude::*;

use super::{Graph, Vertices, signed};
use crate::arrays::Array;
use crate::call::{self, Call};
use crate::options::{With, stop_word};

/// The fields of [`Communities`], in order.
type Found = (Vertices, usize, f64, usize, &'static str);

fn fields(found: Communities) -> Found {
    (signed(found.labels), found.count, found.modularity, found.iterations, stop_word(found.stop))
}

#[pyfunction]
pub fn label_propagation(
    call: Call<'_>,
    graph: Graph,
    rounds: Option<usize>,
    initial_labels: Option<Array<u32>>,
) -> PyResult<Found> {
    call.run(move |job| {
        let search = LabelPropagation::default()
            .with(rounds, LabelPropagation::synchronous)
            .with(initial_labels, |search, labels| search.initial_labels(labels.iter().copied()));
        Ok(fields(search.on_progress(job.observer()).run(&job.device, &graph)?))
    })
}

#[pyfunction]
pub fn leiden(
    call: Call<'_>,
    graph: Graph,
    weighted: bool,
    resolution: f64,
    seed: u64,
) -> PyResult<Found> {
    let search = Leiden::default().weighted(weighted).resolution(resolution).seed(seed);
    call.run(move |job| Ok(fields(search.on_progress(job.observer()).run(&job.device, &graph)?)))
}

#[pyfunction]
pub fn louvain(
    call: Call<'_>,
    graph: Graph,
    weighted: bool,
    resolution: f64,
    seed: u64,
) -> PyResult<Found> {
    let search = Louvain::default().weighted(weighted).resolution(resolution).seed(seed);
    call.run(move |job| Ok(fields(search.on_progress(job.observer()).run(&job.device, &graph)?)))
}

#[pyfunction]
pub fn modularity(py: Python<'_>, graph: Graph, labels: Array<u32>) -> PyResult<f64> {
    call::run(py, move || Ok(graphalg::modularity(&graph, &labels)?))
}
