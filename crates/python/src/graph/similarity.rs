//! Scores for pairs of vertices, by the neighbours that they share.

use graphalg::Similarity;
use pyo3::prelude::*;

use super::{Edges, Graph, pairs, shortlist_columns};
use crate::arrays::{Array, Numpy};
use crate::call::Call;
use crate::options::choose;

fn by_measure(measure: &str) -> PyResult<Similarity> {
    let measures = [("jaccard", Similarity::jaccard()), ("adamic-adar", Similarity::adamic_adar())];
    choose("measure", measure, &measures)
}

#[pyfunction]
pub fn similarity(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    targets: Array<u32>,
    measure: &str,
) -> PyResult<Numpy<f64>> {
    let similarity = by_measure(measure)?;
    call.run(move |job| {
        let pairs = pairs(&sources, &targets)?;
        Ok(Numpy(similarity.on_progress(job.observer()).of_pairs(&job.device, &graph, &pairs)?))
    })
}

#[pyfunction]
pub fn most_similar(
    call: Call<'_>,
    graph: Graph,
    sources: Array<u32>,
    top: usize,
    measure: &str,
) -> PyResult<Edges> {
    let similarity = by_measure(measure)?;
    call.run(move |job| {
        let similarity = similarity.on_progress(job.observer());
        let lists = similarity.most_similar(&job.device, &graph, &sources, top)?;
        Ok(shortlist_columns(&sources, lists))
    })
}
