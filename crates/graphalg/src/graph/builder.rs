//! Builds a graph from a list of edges, or from compressed rows or columns.

mod compressed;
mod merge;
mod scatter;

use ptx_launch::unstable::parallel::*;

use super::{Csr, Graph};
use crate::Error;
use crate::error::{Result, check_limit, ensure};

pub(crate) const MAX_VERTICES: usize = i32::MAX as usize;
pub(crate) const MAX_ARCS: usize = u32::MAX as usize;

/// How repeated edges merge into one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Duplicates {
    /// Keep the least weight.
    #[default]
    Min,
    /// Keep the greatest weight.
    Max,
    /// Add the weights. Edges without weights count 1 each, so the graph becomes weighted.
    Sum,
}

/// Options for building a [`Graph`]. By default it is directed and keeps self-loops.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct GraphBuilder {
    vertices: Option<usize>,
    undirected: bool,
    drop_self_loops: bool,
    duplicates: Duplicates,
}

impl GraphBuilder {
    /// Sets the number of vertices. By default it is one more than the highest in an edge.
    pub fn vertices(self, count: usize) -> Self {
        Self { vertices: Some(count), ..self }
    }

    /// Makes each edge run both ways.
    pub fn undirected(self, undirected: bool) -> Self {
        Self { undirected, ..self }
    }

    /// Leaves out edges from a vertex to itself. The vertex stays.
    pub fn drop_self_loops(self, drop_self_loops: bool) -> Self {
        Self { drop_self_loops, ..self }
    }

    /// Sets how repeated edges merge.
    pub fn duplicates(self, duplicates: Duplicates) -> Self {
        Self { duplicates, ..self }
    }

    /// Builds a graph without weights.
    pub fn edges(&self, edges: &[(u32, u32)]) -> Result<Graph> {
        self.build(edges, (self.duplicates == Duplicates::Sum).then_some(|_| 1.0))
    }

    /// Builds a graph with a finite weight for each edge. A weight of 0 is still an edge.
    pub fn weighted_edges(&self, edges: &[(u32, u32)], weights: &[f64]) -> Result<Graph> {
        check_weights(weights, edges.len())?;
        self.build(edges, Some(|edge| weights[edge]))
    }

    fn vertex_count(&self, highest: Option<u32>) -> Result<usize> {
        let count = self.vertices.unwrap_or(highest.map_or(0, |vertex| vertex as usize + 1));
        match highest {
            Some(vertex) if vertex as usize >= count => Err(Error::NoSuchVertex { vertex, count }),
            _ => check_limit(count, MAX_VERTICES, "vertices").map(|()| count),
        }
    }

    fn build(
        &self,
        edges: &[(u32, u32)],
        weight: Option<impl Fn(usize) -> f64 + Sync>,
    ) -> Result<Graph> {
        let (highest, loops_given) = highest_and_loops(edges);
        let count = self.vertex_count(Some(highest).filter(|_| !edges.is_empty()))?;
        check_limit(edges.len() << usize::from(self.undirected), MAX_ARCS, "arcs")?;
        self.finish(self.scatter(count, edges, weight)?, edges.len(), loops_given)
    }

    /// The graph of rows that may be unsorted and have repeats. They were made from this many
    /// edges, of which this many were self-loops.
    fn finish(&self, mut outgoing: Csr, edges_given: usize, loops_given: usize) -> Result<Graph> {
        merge::merge_repeats(&mut outgoing, self.duplicates);
        if self.duplicates == Duplicates::Sum {
            let finite = outgoing.weights.iter().flatten().all(|weight| weight.is_finite());
            ensure(finite, "the weights of a repeated edge add up to more than f64 can hold")?;
        }

        let mut edge_count = outgoing.targets.len();
        if self.undirected {
            let has_loop = |&row: &usize| outgoing.row(row).binary_search(&(row as u32)).is_ok();
            let rows = if loops_given > 0 { 0..outgoing.rows() } else { 0..0 };
            edge_count = (edge_count + rows.into_par_iter().filter(has_loop).count()) / 2;
        }
        let loops_dropped = if self.drop_self_loops { loops_given } else { 0 };
        Ok(Graph {
            outgoing,
            directed: !self.undirected,
            edge_count,
            merged_edges: edges_given - loops_dropped - edge_count,
            incoming: Default::default(),
            derivations: Default::default(),
        })
    }
}

fn check_weights(weights: &[f64], edges: usize) -> Result<()> {
    let have = weights.len();
    ensure(have == edges, format_args!("there are {have} weights for {edges} edges"))?;
    // Looking at every weight lets the usual case run on vectors.
    let all_finite =
        |some: &[f64]| some.iter().fold(true, |so_far, weight| so_far & weight.is_finite());
    if weights.par_chunks(1 << 16).all(all_finite) {
        return Ok(());
    }
    match weights.iter().position(|weight| !weight.is_finite()) {
        Some(edge) => Err(Error::Invalid(format!(
            "edge {edge} has weight {}, which is not finite",
            weights[edge]
        ))),
        None => Ok(()),
    }
}

/// The highest vertex and the number of self-loops, from one pass that runs on vectors.
fn highest_and_loops(edges: &[(u32, u32)]) -> (u32, usize) {
    let join = |a: (u32, usize), b: (u32, usize)| (a.0.max(b.0), a.1 + b.1);
    let of_edge = |&(from, to): &(u32, u32)| (from.max(to), usize::from(from == to));
    edges
        .par_chunks(1 << 16)
        .map(|edges| edges.iter().map(of_edge).fold((0, 0), join))
        .reduce(|| (0, 0), join)
}
