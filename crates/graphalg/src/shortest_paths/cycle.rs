//! Names a vertex on a negative cycle.
//!
//! A distance that keeps falling only shows that such a cycle leads to its vertex. The parents of a
//! sequential Bellman-Ford form a cycle only along a negative one.

use ptx_launch::Real;

use crate::{Error, Graph, NONE};

/// The error for distances that did not settle.
pub(crate) fn error<T: Real>(graph: &Graph, source: Option<u32>) -> Error {
    match find(graph, source) {
        Some(vertex) => Error::NegativeCycle { vertex },
        None => Error::Invalid(format!(
            "a cycle is so close to length 0 that rounding in {} makes it negative",
            T::NAME
        )),
    }
}

/// A vertex on a negative cycle that `source` reaches, or with `None` on any.
pub(super) fn find(graph: &Graph, source: Option<u32>) -> Option<u32> {
    let count = graph.vertex_count();
    let start =
        |vertex| if source.is_none_or(|source| source == vertex) { 0.0 } else { f64::INFINITY };
    let (mut distances, mut parents): (Vec<f64>, _) =
        ((0..count as u32).map(start).collect(), vec![NONE; count]);
    for _ in 0..=count {
        let mut changed = false;
        for (from, to, weight) in graph.outgoing.arcs() {
            let through = distances[from as usize] + weight;
            if through < distances[to as usize] {
                (distances[to as usize], parents[to as usize], changed) = (through, from, true);
            }
        }
        let found = in_parents(&parents);
        if found.is_some() || !changed {
            return found;
        }
    }
    None
}

pub(super) fn in_parents(parents: &[u32]) -> Option<u32> {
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
