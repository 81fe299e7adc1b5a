//! Names a vertex on a negative cycle.
//!
//! A negative diagonal only shows that a vertex can reach such a cycle and return. Bellman-Ford's
//! parents, started from every vertex at once, form a cycle only along a negative one.

use crate::{Graph, NONE};

pub(super) fn vertex_on_negative_cycle(graph: &Graph) -> Option<u32> {
    let count = graph.vertex_count();
    let (mut distances, mut parents) = (vec![0.0; count], vec![NONE; count]);
    for _ in 0..=count {
        let mut changed = false;
        for (from, to, weight) in graph.outgoing.arcs() {
            let through = distances[from as usize] + weight;
            if through < distances[to as usize] {
                (distances[to as usize], parents[to as usize], changed) = (through, from, true);
            }
        }
        let found = vertex_on_cycle(&parents);
        if found.is_some() || !changed {
            return found;
        }
    }
    None
}

fn vertex_on_cycle(parents: &[u32]) -> Option<u32> {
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
