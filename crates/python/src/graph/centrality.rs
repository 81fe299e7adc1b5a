//! The measures of a vertex other than PageRank.

use graphalg::{Betweenness, Closeness, Degrees, Eigenvector, Hits, Katz, Part, Proximity};
use pyo3::prelude::*;

use super::pagerank::scores_and_ending;
use super::{Edges, Graph, edge_columns};
use crate::arrays::{Array, Floats, Numpy};
use crate::call::{self, Call};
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

impl Counting {
    fn betweenness(self) -> Betweenness {
        Betweenness::default()
            .weighted(self.weighted)
            .endpoints(self.endpoints)
            .normalized(self.normalized)
            .with(self.samples, |all, count| all.samples(count, self.seed))
            .with(self.sources, |all, sources| all.sources(sources.iter().copied()))
    }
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
        let search = counting.betweenness().edges(edges).on_progress(job.observer());
        let found = search.run(&job.device, &graph)?;
        Ok((Numpy(found.scores), edge_columns(found.edges)))
    })
}

/// What one of several parts of the sources adds to the scores.
#[pyfunction]
pub fn betweenness_part(
    call: Call<'_>,
    graph: Graph,
    counting: Counting,
    part: u32,
    parts: u32,
) -> PyResult<Numpy<f64>> {
    call.run(move |job| {
        let search = counting.betweenness().on_progress(job.observer());
        Ok(Numpy(search.run_part(&job.device, &graph, Part::new(part, parts)?)?.scores))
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

/// What one of several parts of the sources adds to the three sums of each vertex.
#[pyfunction]
pub fn closeness_part(
    call: Call<'_>,
    graph: Graph,
    weighted: bool,
    part: u32,
    parts: u32,
) -> PyResult<Numpy<f64>> {
    call.run(move |job| {
        let search = Closeness::default().weighted(weighted).on_progress(job.observer());
        Ok(Numpy(search.sums(&job.device, &graph, Part::new(part, parts)?)?.into_flattened()))
    })
}

/// Closeness and harmonic centrality, from the total of every [`closeness_part`].
#[pyfunction]
pub fn closeness_from_sums(py: Python<'_>, sums: Array<f64>) -> PyResult<(Numpy<f64>, Numpy<f64>)> {
    call::run(py, move || {
        let found = Proximity::from_sums(sums.as_chunks().0)?;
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
