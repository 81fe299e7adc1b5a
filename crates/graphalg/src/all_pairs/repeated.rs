//! All pairs as one single-source search for each vertex.

use ptx_launch::unstable::parallel::*;
use ptx_launch::{Gpu, Real};

use super::reserve_matrix;
use crate::error::Result;
use crate::shortest_paths::{ExactSearch, Lengths};
use crate::{Graph, ShortestPaths};

/// The sources between progress reports, for each thread.
const BATCH: usize = 16;

/// The min-plus updates that cost the CPU as much as one search.
pub(super) fn updates(graph: &Graph) -> f64 {
    (16 * graph.outgoing.targets.len() + 1000 * graph.vertex_count()) as f64
}

pub(super) fn is_faster(graph: &Graph) -> bool {
    updates(graph) < (graph.vertex_count() as f64).powi(2)
}

/// `report` is told the rows that are done, and may cancel. With negative weights the host searches.
pub(super) fn solve<T: Real>(
    gpu: Option<&Gpu>,
    graph: &Graph,
    report: &dyn Fn(usize) -> Result<()>,
) -> Result<Vec<T>> {
    let exact = (Lengths::of::<T>(graph)?.any_negative)
        .then(|| ExactSearch::for_every_source(&graph.outgoing, &|| report(0)))
        .transpose()?;
    let row = |source: usize| match &exact {
        Some(exact) => exact.run(&[source as u32], &|| Ok(())).map(|tree| tree.distances),
        None => ShortestPaths::from_source(source as u32).distances(gpu, graph),
    };
    let (count, batch) = (graph.vertex_count(), BATCH * rayon::current_num_threads());
    let mut values = reserve_matrix(count)?;
    for first in (0..count).step_by(batch) {
        let rows = (first..count.min(first + batch)).into_par_iter().map(row);
        rows.collect::<Vec<Result<Vec<T>>>>()
            .into_iter()
            .try_for_each(|row| row.map(|row| values.extend(row)))?;
        report(values.len() / count)?;
    }
    Ok(values)
}
