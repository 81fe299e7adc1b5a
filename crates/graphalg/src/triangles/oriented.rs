//! A graph's simple undirected form, renumbered by rising degree, with each edge pointing upwards.

use rayon::prelude::*;

use crate::graph::{Csr, kept};
use crate::{Graph, NONE};

#[derive(Clone, Debug)]
pub(crate) struct Oriented {
    /// Each vertex's new number.
    pub places: Vec<u32>,
    /// Each vertex's distinct neighbours, in the old order.
    pub degrees: Vec<u32>,
    /// Sorted. For a directed graph, a weight is the arcs along that edge: 1 or 2.
    pub rows: Csr,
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

impl Oriented {
    pub(super) fn of(graph: &Graph) -> &Self {
        kept(&graph.oriented, || Self::new(graph))
    }

    fn new(graph: &Graph) -> Self {
        // Made here once, rather than by every thread that first needs it.
        let count = graph.incoming().rows();
        let degrees: Vec<u32> = (0..count)
            .into_par_iter()
            .map(|vertex| either_way(graph, vertex).count() as u32)
            .collect();
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.par_sort_by_key(|&vertex| degrees[vertex as usize]);
        let mut places = vec![0; count];
        (0..).zip(&order).for_each(|(place, &vertex)| places[vertex as usize] = place);

        let upwards = |place: usize| {
            let sides = either_way(graph, order[place] as usize)
                .map(|(next, arcs)| (places[next as usize], arcs));
            sides.filter(move |side| side.0 as usize > place)
        };
        let mut rows = Csr::with_degrees(
            (0..count).into_par_iter().map(|place| upwards(place).count() as u32).collect(),
            graph.is_directed(),
        );
        rows.parts_mut(8 * rayon::current_num_threads()).for_each(|part| {
            let mut sides = Vec::with_capacity(part.targets.len());
            for place in part.rows {
                let start = sides.len();
                sides.extend(upwards(place));
                sides[start..].sort_unstable();
            }
            part.targets.iter_mut().zip(&sides).for_each(|(target, side)| *target = side.0);
            part.weights.iter_mut().zip(&sides).for_each(|(weight, side)| *weight = side.1.into());
        });
        Self { places, degrees, rows }
    }
}
