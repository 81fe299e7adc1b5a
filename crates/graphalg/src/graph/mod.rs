//! The graph type: validated compressed sparse rows, and whatever has been derived from them.

mod builder;
#[cfg(feature = "petgraph")]
mod convert;
mod csr;
mod derived;
mod on_gpu;
mod renumbering;
mod upload;
mod weight_range;

use std::sync::OnceLock;

pub use builder::{Duplicates, GraphBuilder};
pub(crate) use builder::{MAX_ARCS, MAX_VERTICES};
pub(crate) use csr::{Csr, Part, counts_to_starts, split_mut};
use derived::Derivations;
pub(crate) use derived::{Derived, kept};
pub(crate) use on_gpu::{GpuRenumbering, preparing_kernels};
pub(crate) use renumbering::Renumbering;
pub(crate) use upload::{Rows, UploadedRows, Weights};
pub(crate) use weight_range::WeightRange;

use crate::Error;
use crate::error::{Result, ensure};

/// An immutable graph on the vertices `0..vertex_count()`, with optional weights.
///
/// It holds up to 2³¹ − 1 vertices and 2³² − 1 arcs; an undirected edge is two arcs, and a
/// self-loop is one. Transposes, orderings and device copies are made on first use and kept until
/// the graph is dropped.
///
/// ```
/// use graphalg::Graph;
///
/// let graph = Graph::builder().undirected(true).weighted_edges(&[(0, 2), (2, 1)], &[0.5, 4.0])?;
/// assert_eq!((graph.vertex_count(), graph.edge_count()), (3, 2));
/// assert_eq!(graph.edges_from(2).collect::<Vec<_>>(), [(0, 0.5), (1, 4.0)]);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graph {
    /// Each row is sorted and has no repeats.
    pub(crate) outgoing: Csr,
    directed: bool,
    edge_count: usize,
    merged_edges: usize,
    incoming: OnceLock<Csr>,
    derivations: Derivations,
}

impl Graph {
    /// A directed graph with these edges, and as many vertices as the highest one needs.
    /// Repeated edges merge.
    pub fn from_edges(edges: &[(u32, u32)]) -> Result<Self> {
        Self::builder().edges(edges)
    }

    /// Options for building any other graph.
    pub fn builder() -> GraphBuilder {
        GraphBuilder::default()
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.outgoing.rows()
    }

    /// The number of edges after merging. An undirected edge counts once.
    pub fn edge_count(&self) -> usize {
        self.edge_count
    }

    /// How many of the given edges repeated another, and were merged into it.
    pub fn merged_edges(&self) -> usize {
        self.merged_edges
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// Whether edges have weights. If not, each counts as 1.
    pub fn is_weighted(&self) -> bool {
        self.outgoing.weights.is_some()
    }

    /// The ends of the edges that leave `vertex`, ascending. An unknown vertex has none.
    pub fn neighbours(&self, vertex: u32) -> &[u32] {
        if self.check_vertex(vertex).is_ok() { self.outgoing.row(vertex as usize) } else { &[] }
    }

    /// The [neighbours](Self::neighbours) of `vertex`, each with its edge's weight.
    pub fn edges_from(&self, vertex: u32) -> impl Iterator<Item = (u32, f64)> {
        let arcs = self.check_vertex(vertex).map_or(0..0, |()| self.outgoing.span(vertex as usize));
        arcs.map(|arc| (self.outgoing.targets[arc], self.outgoing.weight(arc)))
    }

    /// Row v lists the vertices that have an edge to v.
    pub(crate) fn incoming(&self) -> &Csr {
        if self.directed {
            kept(&self.incoming, || self.outgoing.transposed())
        } else {
            &self.outgoing
        }
    }

    /// Whether [`incoming`](Self::incoming) costs nothing.
    pub(crate) fn knows_incoming(&self) -> bool {
        !self.directed || self.incoming.get().is_some()
    }

    /// The graph with each edge running both ways. A copy has no weights.
    pub(crate) fn undirected(&self) -> Result<&Self> {
        Ok(if self.directed { &self.derived::<BothWays>()?.0 } else { self })
    }

    /// This graph's `D`, made on first use. Threads that ask at once may each make one, because
    /// under a lock rayon could take up another job that asks too; all get the same.
    pub(crate) fn derived<D: Derived>(&self) -> Result<&D> {
        match self.derivations.get() {
            Some(found) => Ok(found),
            None => Ok(self.derivations.keep(D::derive(self)?)),
        }
    }

    pub(crate) fn check_vertex(&self, vertex: u32) -> Result<()> {
        let count = self.vertex_count();
        if (vertex as usize) < count { Ok(()) } else { Err(Error::NoSuchVertex { vertex, count }) }
    }

    pub(crate) fn check_per_vertex<T>(&self, name: &str, values: &[T]) -> Result<()> {
        let (len, count) = (values.len(), self.vertex_count());
        ensure(len == count, format_args!("`{name}` has {len} values for {count} vertices"))
    }
}

/// The undirected copy of a directed graph.
struct BothWays(Graph);

impl Derived for BothWays {
    fn derive(graph: &Graph) -> Result<Self> {
        let edges: Vec<_> = graph.outgoing.arcs().map(|(from, to, _)| (from, to)).collect();
        Graph::builder().vertices(graph.vertex_count()).undirected(true).edges(&edges).map(Self)
    }
}
