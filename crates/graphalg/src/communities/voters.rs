//! Who votes for each vertex's label, the order in which vertices take turns, and modularity.

use std::collections::HashMap;
use std::sync::OnceLock;

use ptx_launch::Resident;
use rayon::prelude::*;

use crate::error::Result;
use crate::graph::{Csr, kept};
use crate::memory::zeros;
use crate::{Graph, NONE};

#[derive(Clone, Debug)]
pub(crate) struct Voters {
    /// Both ends of every arc but a self-loop, unless the graph's own rows are already that.
    both_ways: Option<Csr>,
    /// A row of vertices for each colour.
    colours: OnceLock<Csr>,
    pub(super) resident: Resident,
}

/// Spreads numbers about, one-to-one.
pub(super) fn scramble(vertex: u32) -> u32 {
    let x = (vertex ^ vertex >> 16).wrapping_mul(0x9E37_79B1);
    (x ^ x >> 15).wrapping_mul(0x85EB_CA6B)
}

impl Voters {
    pub(super) fn of(graph: &Graph) -> &Self {
        kept(&graph.voters, || {
            let arcs = || graph.outgoing.arcs().filter(|arc| arc.0 != arc.1);
            let reversed = || {
                arcs()
                    .take(if graph.is_directed() { usize::MAX } else { 0 })
                    .map(|(from, to, weight)| (to, from, weight))
            };
            let usable =
                !graph.is_directed() && graph.outgoing.targets.len() == 2 * graph.edge_count();
            let both_ways = (!usable).then(|| {
                Csr::gather(zeros(graph.vertex_count()), false, || arcs().chain(reversed()))
            });
            Self { both_ways, colours: OnceLock::new(), resident: Resident::default() }
        })
    }

    pub(super) fn rows<'g>(&'g self, graph: &'g Graph) -> &'g Csr {
        self.both_ways.as_ref().unwrap_or(&graph.outgoing)
    }

    /// A greedy colouring, in scrambled order.
    pub(super) fn colours(&self, graph: &Graph) -> &Csr {
        kept(&self.colours, || {
            let rows = self.rows(graph);
            let mut order: Vec<u32> = (0..rows.rows() as u32).collect();
            order.par_sort_unstable_by_key(|&vertex| scramble(!vertex));
            // For each colour, the latest vertex that found it on a neighbour.
            let (mut colours, mut barred_for) = (vec![NONE; rows.rows()], Vec::new());
            for vertex in order {
                let taken = rows.row(vertex as usize).iter().map(|&next| colours[next as usize]);
                taken
                    .filter(|&colour| colour != NONE)
                    .for_each(|colour| barred_for[colour as usize] = vertex);
                let free = barred_for
                    .iter()
                    .position(|&barred| barred != vertex)
                    .unwrap_or(barred_for.len());
                barred_for.resize(barred_for.len().max(free + 1), NONE);
                colours[vertex as usize] = free as u32;
            }
            Csr::gather(vec![0; barred_for.len()], false, || {
                (0..).zip(&colours).map(|(vertex, &colour)| (colour, vertex, 1.0))
            })
        })
    }

    /// `labels` are vertices.
    pub(super) fn modularity(&self, graph: &Graph, labels: &[u32]) -> f64 {
        let (rows, mut degrees) = (self.rows(graph), vec![0.0; labels.len()]);
        let agreeing = |vertex: usize| {
            rows.row(vertex).iter().filter(|&&next| labels[next as usize] == labels[vertex]).count()
        };
        let (inside, ends) = (
            (0..labels.len()).into_par_iter().map(agreeing).sum::<usize>(),
            rows.targets.len().max(1) as f64,
        );
        labels
            .iter()
            .enumerate()
            .for_each(|(vertex, &label)| degrees[label as usize] += f64::from(rows.degree(vertex)));
        inside as f64 / ends - degrees.iter().map(|degree| (degree / ends).powi(2)).sum::<f64>()
    }
}

/// Newman's modularity of any labelling: the share of edges inside communities, less the share
/// expected by chance. Each arc of a directed graph is an edge; weights and self-loops are ignored.
pub fn modularity(graph: &Graph, labels: &[u32]) -> Result<f64> {
    graph.check_per_vertex("labels", labels)?;
    Ok(Voters::of(graph).modularity(graph, &by_smallest_vertex(labels)))
}

/// Renames each label to the smallest vertex that has it.
pub(super) fn by_smallest_vertex(labels: &[u32]) -> Vec<u32> {
    let mut firsts = HashMap::new();
    (0..).zip(labels).map(|(vertex, &label)| *firsts.entry(label).or_insert(vertex)).collect()
}
