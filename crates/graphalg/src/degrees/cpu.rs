//! Degrees on the CPU, without transposing the graph.

use std::iter::Sum;
use std::ops::AddAssign;

use ptx_launch::unstable::parallel::*;

use super::DegreeSums;
use crate::Graph;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{check_room, collected, zeros};

const LEAST_TASK: usize = 1 << 12;
/// The arcs are cut into at most this many parts, whatever the threads, so that sums repeat.
const MOST_PARTS: usize = 8;
/// A part has a sum for each vertex, so it must have this many arcs for each.
const ARCS_PER_SUM: usize = 4;

pub(super) fn sums(graph: &Graph, weighted: bool) -> Result<DegreeSums> {
    let rows = &graph.outgoing;
    let weights = rows.weights.as_deref().filter(|_| weighted);
    // An undirected edge is two arcs, unless it is a self-loop.
    let has_loops_to_double = !graph.is_directed() && rows.targets.len() < 2 * graph.edge_count();
    let leaving = |vertex: usize| {
        let arcs = rows.span(vertex);
        let sum = match weights {
            Some(weights) => in_lanes(&weights[arcs.clone()]),
            None => arcs.len() as f64,
        };
        if !has_loops_to_double {
            return sum;
        }
        let self_loop = rows.row(vertex).binary_search(&(vertex as u32));
        sum + self_loop.map_or(0.0, |i| weights.map_or(1.0, |weights| weights[arcs.start + i]))
    };
    let outgoing =
        collected((0..rows.rows()).into_par_iter().with_min_len(LEAST_TASK).map(leaving));
    let incoming = match weights {
        _ if !graph.is_directed() => outgoing.clone(),
        Some(weights) => by_target(rows, |arc| weights[arc])?,
        None => by_target(rows, |_| 1u32)?,
    };
    Ok(DegreeSums { incoming, outgoing })
}

/// Several sums at once, since each addition to one must wait for the last.
fn in_lanes(weights: &[f64]) -> f64 {
    let (chunks, rest) = weights.as_chunks::<4>();
    let add = |sums: [f64; 4], chunk: &[f64; 4]| std::array::from_fn(|i| sums[i] + chunk[i]);
    let sums = chunks.iter().fold([0.0; 4], add);
    sums.iter().chain(rest).sum()
}

/// For each vertex, the sum of `term` over the arcs that reach it.
fn by_target<T>(rows: &Csr, term: impl Fn(usize) -> T + Sync) -> Result<Vec<f64>>
where
    T: Copy + Default + AddAssign + Sum + Into<f64> + Send + Sync,
{
    let (count, arcs) = (rows.rows(), rows.targets.len());
    let parts = (arcs / (ARCS_PER_SUM * count.max(LEAST_TASK))).clamp(1, MOST_PARTS);
    check_room::<T>(parts * count, format_args!("the degrees of {count} vertices"))?;
    let part_len = arcs.div_ceil(parts).max(1);
    let sum_part = |(part, targets): (usize, &[u32])| {
        let mut sums = zeros::<T>(count);
        (part * part_len..).zip(targets).for_each(|(arc, &to)| sums[to as usize] += term(arc));
        sums
    };
    let parts: Vec<_> = rows.targets.par_chunks(part_len).enumerate().map(sum_part).collect();
    // An empty sum of floats is −0, and adding 0 makes it 0.
    let total = |vertex: usize| parts.iter().map(|sums| sums[vertex]).sum::<T>().into() + 0.0;
    Ok(collected((0..count).into_par_iter().with_min_len(LEAST_TASK).map(total)))
}
