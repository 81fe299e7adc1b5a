//! With weights: Dijkstra's algorithm from each vertex, against the arcs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use ptx_launch::Observer;

use super::Sums;
use super::workers::{Worker, share};
use crate::error::Result;
use crate::graph::Csr;
use crate::{Graph, Part};

const BATCH: usize = 8;
/// Above the bits of infinity, so that a distance which overflows still reaches its vertex.
const UNREACHED: u64 = u64::MAX;

struct Searcher<'g> {
    incoming: &'g Csr,
    /// The vertex of search 0.
    first: usize,
    /// As bits, which order like floats that are not negative.
    distances: Vec<u64>,
    /// A distance's bits, and below them a vertex.
    waiting: BinaryHeap<Reverse<u128>>,
    reached: Vec<u32>,
    /// Each vertex that this thread has searched from, with its sums.
    sums: Vec<(usize, Sums)>,
}

impl Searcher<'_> {
    fn sums_of(&mut self, vertex: usize) -> Sums {
        let Self { incoming, distances, waiting, reached, .. } = self;
        let weights = incoming.weights.as_deref().unwrap_or_default();
        let (mut total, mut harmonic) = (0.0, 0.0);
        distances[vertex] = 0;
        waiting.push(Reverse(vertex as u128));
        while let Some(Reverse(entry)) = waiting.pop() {
            let (bits, nearest) = ((entry >> 64) as u64, entry as usize);
            if bits != distances[nearest] {
                continue;
            }
            let distance = f64::from_bits(bits);
            reached.push(nearest as u32);
            total += distance;
            harmonic += if distance > 0.0 { distance.recip() } else { 0.0 };
            for (&next, weight) in
                incoming.row(nearest).iter().zip(&weights[incoming.span(nearest)])
            {
                let through = (distance + weight).to_bits();
                if through < distances[next as usize] {
                    distances[next as usize] = through;
                    waiting.push(Reverse(u128::from(through) << 64 | u128::from(next)));
                }
            }
        }
        let others = reached.len() - 1;
        reached.drain(..).for_each(|vertex| distances[vertex as usize] = UNREACHED);
        [others as f64, total, harmonic]
    }
}

impl Worker for Searcher<'_> {
    const VERTEX_BYTES: usize = 64;

    fn search(&mut self, searches: Range<usize>) {
        for search in searches {
            let vertex = self.first + search;
            let sums = self.sums_of(vertex);
            self.sums.push((vertex, sums));
        }
    }
}

/// Those of the part's own vertices are complete, and the rest are 0.
pub(super) fn sums(graph: &Graph, part: Part, observer: &Observer) -> Result<Vec<Sums>> {
    graph.heaviest()?;
    let (count, incoming) = (graph.vertex_count(), graph.incoming());
    let vertices = part.of(count);
    let searchers = share(vertices.len(), BATCH, count, observer, || Searcher {
        incoming,
        first: vertices.start,
        distances: vec![UNREACHED; count],
        waiting: BinaryHeap::new(),
        reached: Vec::new(),
        sums: Vec::new(),
    })?;
    let mut all = vec![Sums::default(); count];
    for (vertex, sums) in searchers.into_iter().flat_map(|searcher| searcher.sums) {
        all[vertex] = sums;
    }
    Ok(all)
}
