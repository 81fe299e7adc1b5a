//! Weakly connected components by Afforest (Sutton, Ben-Nun and Barak, 2018).
//!
//! A lock-free union-find always hangs the higher root under the lower. Linking two neighbours of
//! each vertex finds most of the giant component, whose other edges can then be skipped: any that
//! leaves it is seen from its far end. A directed graph has no such far end, so nothing is skipped.

mod cpu;
mod gpu;

use ptx_launch::Device;

pub(crate) use gpu::kernels;

use crate::error::{Result, verified};
use crate::{Graph, NONE};

/// The neighbours of each vertex that are linked first.
const SAMPLED: u32 = 2;

/// Weakly connected components: edges join their ends whatever their direction.
///
/// ```
/// use graphalg::{Components, Device, Graph};
///
/// let graph = Graph::from_edges(&[(3, 0), (2, 4)])?;
/// let found = Components::default().run(&Device::auto(), &graph)?;
/// assert_eq!((found.count, found.labels), (3, vec![0, 1, 2, 0, 2]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Components {}

/// The result of [`Components`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partition {
    /// For each vertex, the smallest vertex of its component.
    pub labels: Vec<u32>,
    /// The number of components.
    pub count: usize,
}

/// The vertices that are their own label.
pub(crate) fn count_roots(labels: &[u32]) -> usize {
    (0..).zip(labels).filter(|(vertex, label)| vertex == *label).count()
}

impl Components {
    /// Finds the components.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Partition> {
        // The busiest vertex is all but certainly in the giant component.
        let vertices = 0..if graph.is_directed() { 0 } else { graph.vertex_count() as u32 };
        let giant =
            vertices.max_by_key(|&vertex| graph.outgoing.degree(vertex as usize)).unwrap_or(NONE);
        let labels = device
            .dispatch(|gpu| gpu::label(gpu, graph, giant), || Ok(cpu::label(graph, giant)))?;
        Ok(Partition { count: count_roots(&labels), labels })
    }

    /// Checks `partition` against a plain search, in time linear in the graph.
    pub fn verify(&self, graph: &Graph, partition: &Partition) -> Result<()> {
        graph.check_per_vertex("labels", &partition.labels)?;
        let mut seen = vec![false; graph.vertex_count()];
        for first in 0..graph.vertex_count() as u32 {
            let mut waiting = vec![first];
            while let Some(vertex) = waiting.pop().map(|vertex| vertex as usize) {
                if !std::mem::replace(&mut seen[vertex], true) {
                    verified(
                        partition.labels[vertex] == first,
                        format_args!("vertex {vertex} belongs with {first}"),
                    )?;
                    waiting.extend(
                        graph.outgoing.row(vertex).iter().chain(graph.incoming().row(vertex)),
                    );
                }
            }
        }
        verified(
            partition.count == count_roots(&partition.labels),
            "the count is not that of the labels",
        )
    }
}
