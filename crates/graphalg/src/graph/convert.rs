//! Graphs from other representations.

use rayon::prelude::*;

use super::{Graph, GraphBuilder};
use crate::Error;
use crate::error::{Result, ensure};
use crate::memory::check_room;

impl GraphBuilder {
    /// Builds a graph from compressed sparse rows: the edges from vertex v go to
    /// `targets[offsets[v]..offsets[v + 1]]`, in any order. The arrays are checked, and they
    /// set the number of vertices.
    ///
    /// Each entry is an edge. In an [undirected](Self::undirected) graph, one that is in the rows
    /// of both its ends is thus a [repeat](Self::duplicates).
    ///
    /// ```
    /// let graph = graphalg::Graph::builder().csr(&[0, 2, 2, 3], &[2, 1, 0], None)?;
    /// assert_eq!(graph.neighbours(0), [1, 2]);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    pub fn csr(
        &self,
        offsets: &[usize],
        targets: &[u32],
        weights: Option<&[f64]>,
    ) -> Result<Graph> {
        let complaint =
            format_args!("the offsets must start at 0, and end at the {} targets", targets.len());
        ensure(offsets.first() == Some(&0) && offsets.last() == Some(&targets.len()), complaint)?;
        let falling = offsets.par_windows(2).position_first(|row| row[0] > row[1]);
        if let Some(row) = falling {
            return Err(Error::Invalid(format!("the offsets fall after position {row}")));
        }

        check_room::<(u32, u32)>(targets.len(), format_args!("{} edges", targets.len()))?;
        let rows = offsets.par_windows(2).enumerate();
        let edges: Vec<_> = rows
            .flat_map_iter(|(from, row)| {
                targets[row[0]..row[1]].iter().map(move |&to| (from as u32, to))
            })
            .collect();
        let builder = self.clone().vertices(offsets.len() - 1);
        weights.map_or_else(
            || builder.edges(&edges),
            |weights| builder.weighted_edges(&edges, weights),
        )
    }

    /// Copies a graph of petgraph 0.8, with `weight` giving each edge's weight. It sets the
    /// vertices, which keep their indices, and whether the graph is directed. Needs the feature
    /// `petgraph`.
    ///
    /// ```
    /// let theirs = petgraph::graph::UnGraph::<(), f32>::from_edges([(0, 2, 1.5)]);
    /// let graph = graphalg::Graph::builder().petgraph(&theirs, |&weight| weight.into())?;
    /// assert_eq!(graph.edges_from(2).collect::<Vec<_>>(), [(0, 1.5)]);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    #[cfg(feature = "petgraph")]
    pub fn petgraph<G>(
        &self,
        graph: G,
        mut weight: impl FnMut(&G::EdgeWeight) -> f64,
    ) -> Result<Graph>
    where
        G: petgraph::visit::IntoEdgeReferences
            + petgraph::visit::NodeIndexable
            + petgraph::visit::GraphProp,
    {
        use petgraph::visit::EdgeRef;

        let index = |node| graph.to_index(node) as u32;
        let edges = graph
            .edge_references()
            .map(|edge| ((index(edge.source()), index(edge.target())), weight(edge.weight())));
        let (ends, weights): (Vec<_>, Vec<_>) = edges.unzip();
        self.clone()
            .vertices(graph.node_bound())
            .undirected(!graph.is_directed())
            .weighted_edges(&ends, &weights)
    }
}
