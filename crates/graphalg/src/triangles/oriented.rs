//! A graph's simple undirected form on the host, renumbered by rising degree, with each edge
//! pointing upwards.

use std::sync::OnceLock;

use ptx_launch::unstable::parallel::*;

use crate::error::Result;
use crate::graph::{Csr, Derived, Renumbering, kept};
use crate::{Graph, NONE};

pub(super) struct Oriented {
    pub numbers: Renumbering,
    /// Each vertex's distinct neighbours, in the old order.
    pub degrees: Vec<u32>,
    /// Sorted. For a directed graph, a weight is the arcs along that edge: 1 or 2.
    pub rows: Csr,
    downward_rows: OnceLock<Csr>,
}

/// Each other vertex with an arc to or from `vertex`, and the number of such arcs.
pub(super) fn either_way(graph: &Graph, vertex: usize) -> impl Iterator<Item = (u32, u32)> {
    let mut rows = [graph.outgoing.row(vertex), graph.incoming().row(vertex)];
    let merged = std::iter::from_fn(move || {
        let heads = rows.map(|row| row.first().copied().unwrap_or(NONE));
        let next = Some(heads[0].min(heads[1])).filter(|&next| next != NONE)?;
        let taken = heads.map(|head| usize::from(head == next));
        rows = [&rows[0][taken[0]..], &rows[1][taken[1]..]];
        Some((next, (taken[0] + taken[1]) as u32))
    });
    merged.filter(move |side| side.0 as usize != vertex)
}

impl Derived for Oriented {
    fn derive(graph: &Graph) -> Result<Self> {
        // Made here once, rather than by every thread that first needs it.
        graph.incoming();
        let others = |vertex| {
            let row = graph.outgoing.row(vertex).iter();
            row.filter(move |&&next| next as usize != vertex).map(|&next| (next, 2))
        };
        Ok(match graph.is_directed() {
            true => Self::new(graph, |vertex| either_way(graph, vertex)),
            false => Self::new(graph, others),
        })
    }
}

impl Oriented {
    /// `sides` is as [`either_way`].
    fn new<I: Iterator<Item = (u32, u32)>>(
        graph: &Graph,
        sides: impl Fn(usize) -> I + Sync,
    ) -> Self {
        let vertices = (0..graph.vertex_count()).into_par_iter();
        let degrees: Vec<u32> = vertices.map(|vertex| sides(vertex).count() as u32).collect();
        let numbers = Renumbering::rising(&degrees);
        let places = &numbers.places[..];
        let upwards = |vertex: usize| {
            let own = places[vertex];
            let sides = sides(vertex).map(|(next, arcs)| (places[next as usize], f64::from(arcs)));
            sides.filter(move |side| side.0 > own)
        };
        let rows =
            numbers.rows(graph.is_directed(), |vertex| upwards(vertex).count() as u32, upwards);
        Self { numbers, degrees, rows, downward_rows: OnceLock::new() }
    }

    /// The same edges, each pointing downwards.
    pub(super) fn downward_rows(&self) -> &Csr {
        kept(&self.downward_rows, || self.rows.transposed())
    }
}
