//! New numbers for a graph's vertices, in order of degree, and its rows under those numbers.

use ptx_launch::unstable::parallel::*;

use super::{Csr, counts_to_starts};
use crate::memory::{collected, zeros};

/// Vertices of equal degree keep their order, so a mesh stays local.
#[derive(Clone, Debug)]
pub(crate) struct Renumbering {
    /// Each vertex's new number.
    pub places: Vec<u32>,
    /// The vertex that has each new number.
    pub order: Vec<u32>,
}

impl Renumbering {
    pub fn rising(degrees: &[u32]) -> Self {
        Self::counting_sort(degrees, |degree, _| degree)
    }

    pub fn falling(degrees: &[u32]) -> Self {
        Self::counting_sort(degrees, |degree, highest| highest - degree)
    }

    fn counting_sort(degrees: &[u32], rank: impl Fn(u32, u32) -> u32) -> Self {
        let highest = degrees.iter().copied().max().unwrap_or(0);
        let ranks = || degrees.iter().map(|&degree| rank(degree, highest) as usize);
        let mut next = vec![0; highest as usize + 1];
        ranks().for_each(|rank| next[rank] += 1);
        counts_to_starts(&mut next);
        let (mut places, mut order) = (zeros(degrees.len()), zeros(degrees.len()));
        for (vertex, rank) in ranks().enumerate() {
            let place = next[rank];
            next[rank] += 1;
            places[vertex] = place;
            order[place as usize] = vertex as u32;
        }
        Self { places, order }
    }

    /// Sorted rows under the new numbers. `arcs` gives a vertex's `degree` targets, already
    /// renumbered, each with its weight.
    pub fn rows<I: Iterator<Item = (u32, f64)>>(
        &self,
        weighted: bool,
        degree: impl Fn(usize) -> u32 + Sync,
        arcs: impl Fn(usize) -> I + Sync,
    ) -> Csr {
        // In the old order, so that the old rows are read from end to end.
        let degrees: Vec<u32> = (0..self.order.len()).into_par_iter().map(&degree).collect();
        let mut rows = Csr::with_degrees(self.arrange(&degrees), weighted);
        rows.parts_mut(32 * rayon::current_num_threads()).for_each(|part| {
            let (mut pairs, base) = (Vec::new(), part.offsets[0]);
            for (&vertex, bounds) in self.order[part.rows].iter().zip(part.offsets.windows(2)) {
                let span = (bounds[0] - base) as usize..(bounds[1] - base) as usize;
                let targets = &mut part.targets[span.clone()];
                if weighted {
                    pairs.clear();
                    pairs.extend(arcs(vertex as usize));
                    sort_by_target(&mut pairs);
                    let weights = &mut part.weights[span];
                    for (i, &(target, weight)) in pairs.iter().enumerate() {
                        targets[i] = target;
                        weights[i] = weight;
                    }
                } else {
                    targets.iter_mut().zip(arcs(vertex as usize)).for_each(|(to, arc)| *to = arc.0);
                    targets.sort_unstable();
                }
            }
        });
        rows
    }

    /// A value for each vertex, from the graph's order to this one.
    pub fn arrange<T: Copy + Send + Sync>(&self, values: &[T]) -> Vec<T> {
        picked(values, &self.order)
    }

    /// A value for each vertex, from this order to the graph's.
    pub fn restore<T: Copy + Send + Sync>(&self, values: &[T]) -> Vec<T> {
        picked(values, &self.places)
    }
}

fn picked<T: Copy + Send + Sync>(values: &[T], positions: &[u32]) -> Vec<T> {
    collected(positions.par_iter().with_min_len(1 << 12).map(|&at| values[at as usize]))
}

/// Apart from its generic caller, so that the sort is compiled once.
fn sort_by_target(arcs: &mut [(u32, f64)]) {
    arcs.sort_unstable_by_key(|arc| arc.0);
}
