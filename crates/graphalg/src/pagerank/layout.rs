//! A graph's incoming arcs, renumbered by falling degree.
//!
//! The most-read ranks then share cache lines, neighbouring rows have like lengths, and a GPU
//! finds each class of row length in one range. The sort is stable, so a mesh stays local.

use std::cmp::Reverse;
use std::ops::Range;

use ptx_launch::{Real, Resident};
use rayon::prelude::*;

use crate::error::Result;
use crate::graph::Csr;
use crate::memory::zeros;
use crate::{Error, Graph};

/// Fixed, so that sums do not depend on the number of threads.
const TASKS: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// Each vertex's new number.
    places: Vec<u32>,
    /// A weight is the arc's share of its source's rank.
    pub(super) incoming: Csr,
    /// The parts that a vertex's rank is cut into: its out-degree, or 1 with weights. 0 if it dangles.
    pub(super) divisors: Vec<u32>,
    /// Ranges of rows with like amounts of work.
    pub(super) tasks: Vec<Range<usize>>,
    pub(super) resident: Resident,
}

/// The greatest weight leaving a vertex, and the total in units of it, which cannot overflow.
fn out_weight(graph: &Graph, from: u32) -> Result<(f64, f64)> {
    if let Some((to, weight)) = graph.edges_from(from).find(|edge| edge.1 < 0.0) {
        return Err(Error::NegativeWeight { from, to, weight });
    }
    let unit = graph.edges_from(from).fold(f64::MIN_POSITIVE, |most, edge| most.max(edge.1));
    Ok((unit, graph.edges_from(from).map(|edge| edge.1 / unit).sum()))
}

impl Layout {
    pub(super) fn of(graph: &Graph, weighted: bool) -> Result<&Self> {
        let weighted = weighted && graph.is_weighted();
        let kept = &graph.rank_layouts[usize::from(weighted)];
        if let Some(layout) = kept.get() {
            return Ok(layout);
        }
        let layout = Self::new(graph, weighted)?;
        Ok(kept.get_or_init(|| layout))
    }

    fn new(graph: &Graph, weighted: bool) -> Result<Self> {
        let (count, old) = (graph.vertex_count() as u32, graph.incoming());
        let weighed = 0..if weighted { count } else { 0 };
        let out_weights =
            weighed.map(|vertex| out_weight(graph, vertex)).collect::<Result<Vec<_>>>()?;

        let mut order: Vec<u32> = (0..count).collect();
        order.par_sort_by_key(|&vertex| Reverse(old.degree(vertex as usize)));
        let mut places = zeros(order.len());
        (0..).zip(&order).for_each(|(place, &vertex)| places[vertex as usize] = place);

        let degrees = order.par_iter().map(|&vertex| old.degree(vertex as usize)).collect();
        let mut incoming = Csr::with_degrees(degrees, weighted);
        incoming.parts_mut(TASKS).for_each(|part| {
            let arcs = order[part.rows].iter().flat_map(|&vertex| old.span(vertex as usize));
            arcs.enumerate().for_each(|(new_arc, arc)| {
                let source = old.targets[arc] as usize;
                part.targets[new_arc] = places[source];
                if let Some(&(unit, total)) =
                    out_weights.get(source).filter(|weight| weight.1 > 0.0)
                {
                    part.weights[new_arc] = old.weight(arc) / unit / total;
                }
            });
        });

        let divisors = order.par_iter().map(|&vertex| match out_weights.get(vertex as usize) {
            Some(&(_, total)) => u32::from(total > 0.0),
            None => graph.outgoing.degree(vertex as usize),
        });
        let tasks = incoming.balanced_ranges(TASKS);
        Ok(Self {
            places,
            divisors: divisors.collect(),
            tasks,
            incoming,
            resident: Resident::default(),
        })
    }

    /// The rows with at least `degree` arcs, which come first.
    pub(super) fn rows_of_at_least(&self, degree: u32) -> u32 {
        let (mut low, mut high) = (0, self.places.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.incoming.degree(middle) >= degree {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        low as u32
    }

    /// From the graph's order to this one.
    pub(super) fn arrange<T: Real>(&self, values: &[f64]) -> Vec<T> {
        let mut arranged = vec![T::zero(); values.len()];
        self.places
            .iter()
            .zip(values)
            .for_each(|(&place, &value)| arranged[place as usize] = T::of(value));
        arranged
    }

    /// From this order to the graph's.
    pub(super) fn restore<T: Real>(&self, values: &[T]) -> Vec<T> {
        self.places.par_iter().map(|&place| values[place as usize]).collect()
    }
}
