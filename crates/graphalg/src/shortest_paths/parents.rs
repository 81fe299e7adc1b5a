//! Parents from distances, and distances from parents.
//!
//! An edge is tight if it accounts exactly for its target's distance.
//! Any tight edge would do, except that those of length 0 can form cycles.

use std::collections::VecDeque;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::graph::Csr;
use crate::{Graph, NONE};

/// The vertices that a thread looks through at least.
const BATCH: usize = 1 << 15;

fn tight_targets<T: Real>(graph: &Graph, distances: &[T], from: u32) -> impl Iterator<Item = u32> {
    let start = distances[from as usize];
    let tight = move |&(to, weight): &(u32, f64)| {
        let through = start + T::of(weight);
        through.is_finite() && through == distances[to as usize]
    };
    graph.edges_from(from).filter(tight).map(|edge| edge.0)
}

/// Gives the reached vertices that lack one a parent, by a search along tight edges. `downhill` has
/// tight edges without a cycle, and must be `None` if any weight is negative. Only a negative
/// cycle can make this fail.
pub(super) fn complete<T: Real>(
    graph: &Graph,
    sources: &[u32],
    distances: &[T],
    downhill: Option<Vec<u32>>,
) -> Option<Vec<u32>> {
    let mut parents = downhill.unwrap_or_else(|| vec![NONE; distances.len()]);
    let roots = || sources.iter().filter(|&&source| distances[source as usize] == T::zero());
    roots().for_each(|&root| parents[root as usize] = root);
    let is_orphan = |&(&distance, &parent): &(&T, &u32)| distance < T::infinity() && parent == NONE;
    let mut orphans: usize = (distances.par_chunks(BATCH).zip(parents.par_chunks(BATCH)))
        .map(|(distances, parents)| distances.iter().zip(parents).filter(is_orphan).count())
        .sum();
    if orphans > 0 {
        let mut waiting: VecDeque<u32> =
            (0..parents.len() as u32).filter(|&vertex| parents[vertex as usize] != NONE).collect();
        while let Some(from) = waiting.pop_front() {
            for to in tight_targets(graph, distances, from) {
                if parents[to as usize] == NONE {
                    parents[to as usize] = from;
                    orphans -= 1;
                    waiting.push_back(to);
                }
            }
        }
    }
    roots().for_each(|&root| parents[root as usize] = NONE);
    (orphans == 0).then_some(parents)
}

/// For each vertex, the sum of `term(vertex, weight)` over the arcs of its path from a source, or
/// infinity if it has none. The parents must form a tree of arcs.
pub(super) fn sum_along<T: Real>(
    csr: &Csr,
    sources: &[u32],
    parents: &[u32],
    term: impl Fn(usize, f64) -> T,
) -> Vec<T> {
    let (mut sums, mut path) = (vec![T::infinity(); parents.len()], Vec::new());
    for &root in sources.iter().filter(|&&source| parents[source as usize] == NONE) {
        sums[root as usize] = T::zero();
    }
    for mut vertex in 0..parents.len() {
        while sums[vertex] == T::infinity() && parents[vertex] != NONE {
            path.push(vertex);
            vertex = parents[vertex] as usize;
        }
        for child in path.drain(..).rev() {
            let parent = parents[child] as usize;
            let position = csr.row(parent).partition_point(|&target| (target as usize) < child);
            sums[child] = sums[parent] + term(child, csr.weight(csr.span(parent).start + position));
        }
    }
    sums
}

/// A vertex that is its own ancestor.
pub(super) fn find_cycle(parents: &[u32]) -> Option<u32> {
    let mut walked_from = vec![NONE; parents.len()];
    (0..parents.len() as u32).find_map(|start| {
        let mut vertex = start;
        while vertex != NONE && walked_from[vertex as usize] == NONE {
            walked_from[vertex as usize] = start;
            vertex = parents[vertex as usize];
        }
        (vertex != NONE && walked_from[vertex as usize] == start).then_some(vertex)
    })
}
