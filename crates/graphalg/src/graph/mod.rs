//! The graph type: validated compressed sparse rows, and whatever has been derived from them.

mod builder;
mod convert;
mod csr;
mod renumbering;
mod upload;

use std::sync::OnceLock;

pub use builder::{Duplicates, GraphBuilder};
pub(crate) use builder::{MAX_ARCS, MAX_VERTICES};
pub(crate) use csr::{Csr, split_mut};
pub(crate) use renumbering::Renumbering;
pub(crate) use upload::{Rows, UploadedRows};

use crate::Error;
use crate::communities::Voters;
use crate::error::{Result, ensure};
use crate::pagerank::Layout;
use crate::shortest_paths::Lengths;
use crate::triangles::Oriented;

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
    undirected: OnceLock<Box<Graph>>,
    /// Without weights, and with them.
    pub(crate) rank_layouts: [OnceLock<Layout>; 2],
    pub(crate) lengths: OnceLock<Lengths>,
    pub(crate) oriented: OnceLock<Oriented>,
    pub(crate) voters: OnceLock<Voters>,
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

    /// The graph with each edge running both ways. A copy has no weights.
    pub(crate) fn undirected(&self) -> Result<&Self> {
        let copy = || {
            let edges: Vec<_> = self.outgoing.arcs().map(|(from, to, _)| (from, to)).collect();
            Self::builder()
                .vertices(self.vertex_count())
                .undirected(true)
                .edges(&edges)
                .map(Box::new)
        };
        Ok(if self.directed { try_kept(&self.undirected, copy)? } else { self })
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

/// The cell's value, made on first use. It is made outside the cell's lock: while rayon waits, this
/// thread may take up another job on the same graph.
pub(crate) fn kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

/// The same for a value that may fail to be made.
pub(crate) fn try_kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|value| cell.get_or_init(|| value)), Ok)
}
