//! Recovers one path from the distances, so that no matrix of predecessors is kept.
//!
//! Following edges that fit the distances exactly could fail on rounding, or circle a cycle of
//! length 0. So this is Dijkstra's algorithm on each edge's detour, which is never negative.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Graph, NONE};

pub(super) fn find(
    graph: &Graph,
    from: u32,
    to: u32,
    remaining: impl Fn(u32) -> f64,
) -> Option<Vec<u32>> {
    let mut parents = vec![NONE; graph.vertex_count()];
    // Non-negative floats order like their bits. Ties go to the fewest hops.
    let mut waiting = BinaryHeap::from([Reverse((0f64.to_bits(), 0u32, from, from))]);
    while parents[to as usize] == NONE {
        let Reverse((detour, hops, vertex, parent)) = waiting.pop()?;
        if parents[vertex as usize] != NONE {
            continue;
        }
        parents[vertex as usize] = parent;
        for (next, weight) in graph.edges_from(vertex) {
            if parents[next as usize] == NONE && remaining(next).is_finite() {
                let extra = (weight + remaining(next) - remaining(vertex)).max(0.0);
                waiting.push(Reverse((
                    (f64::from_bits(detour) + extra).to_bits(),
                    hops + 1,
                    next,
                    vertex,
                )));
            }
        }
    }
    let backwards = std::iter::successors(Some(to), |&vertex| {
        (vertex != from).then(|| parents[vertex as usize])
    });
    let mut path: Vec<u32> = backwards.collect();
    path.reverse();
    Some(path)
}
