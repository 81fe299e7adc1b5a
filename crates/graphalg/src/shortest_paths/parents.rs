//! Parents from distances. An edge is tight if it accounts exactly for its target's distance.
//! Any tight edge would do, except that those of length 0 can form cycles.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;
use rayon::prelude::*;

use crate::memory::filled;
use crate::{Graph, NONE};

fn tight_targets<T: Real>(graph: &Graph, distances: &[T], from: u32) -> impl Iterator<Item = u32> {
    let start = distances[from as usize];
    let tight = move |&(to, weight): &(u32, f64)| {
        start.is_finite() && start + T::of(weight) == distances[to as usize]
    };
    graph.edges_from(from).filter(tight).map(|edge| edge.0)
}

/// For each vertex, a strictly nearer one with a tight edge to it, if there is any.
pub(super) fn downhill<T: Real>(graph: &Graph, distances: &[T]) -> Vec<u32> {
    let parents = filled(distances.len(), || AtomicU32::new(NONE));
    (0..distances.len() as u32).into_par_iter().for_each(|from| {
        let farther = tight_targets(graph, distances, from)
            .filter(|&to| distances[from as usize] < distances[to as usize]);
        farther.for_each(|to| parents[to as usize].store(from, Relaxed));
    });
    parents.into_iter().map(AtomicU32::into_inner).collect()
}

/// Gives the other reached vertices parents, by a search along tight edges. `downhill` must be
/// `None` if any weight is negative. Only rounding around a cycle can make this fail.
pub(super) fn complete<T: Real>(
    graph: &Graph,
    source: u32,
    distances: &[T],
    downhill: Option<Vec<u32>>,
) -> Option<Vec<u32>> {
    let mut parents = downhill.unwrap_or_else(|| vec![NONE; distances.len()]);
    parents[source as usize] = source;
    let mut orphans = distances
        .iter()
        .zip(&parents)
        .filter(|&(distance, &parent)| distance.is_finite() && parent == NONE)
        .count();
    if orphans > 0 {
        let mut waiting: VecDeque<u32> =
            (0..parents.len() as u32).filter(|&vertex| parents[vertex as usize] != NONE).collect();
        while let Some(from) = waiting.pop_front() {
            for to in tight_targets(graph, distances, from) {
                if parents[to as usize] == NONE {
                    (parents[to as usize], orphans) = (from, orphans - 1);
                    waiting.push_back(to);
                }
            }
        }
    }
    parents[source as usize] = NONE;
    (orphans == 0 && distances[source as usize] == T::zero()).then_some(parents)
}
