//! All pairs as one single-source search for each vertex.

use ptx_launch::{Gpu, Observer, Real};
use rayon::prelude::*;

use super::reserve_matrix;
use crate::error::Result;
use crate::progress::proceed;
use crate::{Graph, ShortestPaths};

/// The sources between progress reports, for each thread.
const BATCH: usize = 16;

/// On the CPU, a search costs about as much as 16 min-plus updates an arc and 1,000 a vertex.
pub(super) fn is_faster(graph: &Graph) -> bool {
    let (count, arcs) = (graph.vertex_count(), graph.outgoing.targets.len());
    16 * arcs + 1000 * count < count * count
}

pub(super) fn solve<T: Real>(
    gpu: Option<&Gpu>,
    graph: &Graph,
    observer: &Observer,
) -> Result<Vec<T>> {
    let (count, batch) = (graph.vertex_count(), BATCH * rayon::current_num_threads());
    let mut values = reserve_matrix(count)?;
    for first in (0..count).step_by(batch) {
        let sources = (first..count.min(first + batch)).into_par_iter();
        let rows =
            sources.map(|source| ShortestPaths::from_source(source as u32).distances(gpu, graph));
        rows.collect::<Vec<Result<Vec<T>>>>()
            .into_iter()
            .try_for_each(|row| row.map(|row| values.extend(row)))?;
        proceed(observer.report(values.len() / count, Some(count), None))?;
    }
    Ok(values)
}
