//! The measures of a vertex other than PageRank.

use graphalg::{Betweenness, Closeness, Degrees, Eigenvector, Hits, Katz};
use pyo3::prelude::*;

use super::pagerank::scores_and_ending;
use super::{Edges, Graph, edge_columns};
use crate::arrays::{Array, Floats, Numpy};
use crate::call::Call;
use crate::options::{Ending, With, stop_word};

/// Which shortest paths betweenness counts, and how.
#[derive(FromPyObject)]
pub struct Counting {
    weighted: bool,
    endpoints: bool,
    normalized: bool,
    samples: Option<usize>,
    seed: u64,
    sources: Option<Array<u32>>,
}

/// The vertices' scores, and the edges' if they are asked for.
#[pyfunction]
pub fn betweenness(
    call: Call<'_>,
    graph: Graph,
    counting: Counting,
    edges: bool,
) -> PyResult<(Numpy<f64>, Edges)> {
    call.run(move |job| {
        let found = Betweenness::default()
            .weighted(counting.weighted)
            .endpoints(counting.endpoints)
            .normalized(counting.normalized)
            .with(counting.samples, |all, count| all.samples(count, counting.seed))
            .with(counting.sources, |all, sources| all.sources(sources.iter().copied()))
            .edges(edges)
            .on_progress(job.observer())
            .run(&job.device, &graph)?;
        Ok((Numpy(found.scores), edge_columns(found.edges)))
    })
}

/// Closeness and harmonic centrality.
#[pyfunction]
pub fn closeness(
    call: Call<'_>,
    graph: Graph,
    weighted: bool,
) -> PyResult<(Numpy<f64>, Numpy<f64>)> {
    call.run(move |job| {
        let search = Closeness::default().weighted(weighted).on_progress(job.observer());
        let found = search.run(&job.device, &graph)?;
        Ok((Numpy(found.closeness), Numpy(found.harmonic)))
    })
}

/// In-degrees and out-degrees.
#[pyfunction]
pub fn degrees(call: Call<'_>, graph: Graph, weighted: bool) -> PyResult<(Numpy<f64>, Numpy<f64>)> {
    call.run(move |job| {
        let count = Degrees::default().weighted(weighted).on_progress(job.observer());
        let sums = count.run(&job.device, &graph)?;
        Ok((Numpy(sums.incoming), Numpy(sums.outgoing)))
    })
}

#[pyfunction]
pub fn eigenvector(
    call: Call<'_>,
    graph: Graph,
    weighted: bool,
    tolerance: f64,
    max_iterations: usize,
) -> PyResult<(Floats, Ending)> {
    call.run(move |job| {
        let ranks = Eigenvector::default()
            .weighted(weighted)
            .tolerance(tolerance)
            .max_iterations(max_iterations)
            .on_progress(job.observer())
            .run(&job.device, &graph)?;
        Ok(scores_and_ending(ranks))
    })
}

#[pyfunction]
pub fn katz(
    call: Call<'_>,
    graph: Graph,
    alpha: f64,
    weighted: bool,
    tolerance: f64,
    max_iterations: usize,
) -> PyResult<(Floats, Ending)> {
    call.run(move |job| {
        let ranks = Katz::default()
            .alpha(alpha)
            .weighted(weighted)
            .tolerance(tolerance)
            .max_iterations(max_iterations)
            .on_progress(job.observer())
            .run(&job.device, &graph)?;
        Ok(scores_and_ending(ranks))
    })
}

/// Hubs and authorities.
#[pyfunction]
pub fn hits(
    call: Call<'_>,
    graph: Graph,
    weighted: bool,
    tolerance: f64,
    max_iterations: usize,
) -> PyResult<(Numpy<f64>, Numpy<f64>, Ending)> {
    call.run(move |job| {
        let found = Hits::default()
            .weighted(weighted)
            .tolerance(tolerance)
            .max_iterations(max_iterations)
            .on_progress(job.observer())
            .run(&job.device, &graph)?;
        let ending = (found.iterations, found.residual, stop_word(found.stop));
        Ok((Numpy(found.hubs), Numpy(found.authorities), ending))
    })
}
