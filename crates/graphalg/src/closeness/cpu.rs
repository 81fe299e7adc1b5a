//! Searches on the CPU. Each thread takes whole batches, with a cache line of bits for each vertex.
//!
//! Narrow levels push and wide ones pull. A graph without hubs has a [search of its own](super::band).

use std::mem::replace;
use std::ops::Range;

use ptx_launch::Observer;
use pulp::{Arch, Simd, WithSimd};

use super::band::BandSearcher;
use super::sets::{Bits, List, Marks, WORDS};
use super::workers::{Worker, share};
use super::{ONE, Tally};
use crate::balls::{has_no_hubs, in_balls};
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::filled;
use crate::{Graph, Part};

pub(super) const BATCH: usize = 64 * WORDS;
/// Pushing along an arc costs about as much as pulling along this many.
const PUSH_COST: usize = 3;
/// Settling a vertex costs about as much as pulling along this many.
const SETTLE_COST: usize = 4;

/// The search from one batch, in a thread's memory.
struct Search<'a> {
    outgoing: &'a Csr,
    incoming: &'a Csr,
    sources: &'a [u32],
    /// The sources that reach each vertex within the levels that are complete, and their number.
    seen: &'a mut [Bits],
    counts: &'a mut [u16],
    /// Those and what has arrived since. It waits here, so that no bit travels two arcs in a level.
    heard: &'a mut [Bits],
    /// The vertices that may have heard of more sources in this level.
    arrivals: List<'a>,
    marks: Marks<'a>,
    /// The vertices that gained a source in the latest level, and those that ever did.
    frontier: List<'a>,
    visited: List<'a>,
    tallies: &'a mut [Tally],
}

impl Search<'_> {
    #[inline(always)]
    fn push(&mut self, simd: impl Simd) {
        for &mut from in self.frontier.drain() {
            let sent = self.seen[from as usize];
            for &to in self.outgoing.row(from as usize) {
                self.heard[to as usize].include(simd, &sent);
                self.marks.insert(to);
            }
        }
        self.marks.move_to(&mut self.arrivals);
    }

    #[inline(always)]
    fn pull(&mut self, simd: impl Simd) {
        self.frontier.drain();
        for (to, &count) in self.counts.iter().enumerate() {
            let senders = self.incoming.row(to);
            if usize::from(count) < self.sources.len() && !senders.is_empty() {
                let mut heard = self.heard[to];
                for &from in senders {
                    heard.include(simd, &self.seen[from as usize]);
                }
                self.heard[to] = heard;
                self.arrivals.push_if(true, to as u32);
            }
        }
    }

    /// Tallies what has arrived at this depth, and gives the arcs of the new frontier.
    #[inline(always)]
    fn settle(&mut self, depth: u64) -> usize {
        let (reciprocal, mut arcs) = (u128::from(ONE / depth), 0);
        for &mut vertex in self.arrivals.drain() {
            let at = vertex as usize;
            let count = self.heard[at].count() as u16;
            let before = replace(&mut self.counts[at], count);
            let gained = u64::from(count - before);
            self.tallies[at].add(gained, depth, reciprocal);
            self.seen[at] = self.heard[at];
            self.visited.push_if((before == 0) & (gained > 0), vertex);
            self.frontier.push_if(gained > 0, vertex);
            arcs += usize::from(gained > 0) * self.outgoing.degree(at) as usize;
        }
        arcs
    }
}

impl WithSimd for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // A copy, so that its fields stay in registers.
        let (mut search, mut arcs) = (Search { ..self }, 0);
        for (bit, &source) in search.sources.iter().enumerate() {
            let at = source as usize;
            search.heard[at] = Bits::only(bit);
            (search.seen[at], search.counts[at]) = (search.heard[at], 1);
            search.frontier.push_if(true, source);
            search.visited.push_if(true, source);
            arcs += search.outgoing.degree(at) as usize;
        }
        let (whole_pull, mut depth) =
            (SETTLE_COST * search.seen.len() + search.incoming.targets.len(), 0);
        while arcs > 0 {
            if PUSH_COST * arcs < whole_pull {
                search.push(simd)
            } else {
                search.pull(simd)
            }
            depth += 1;
            arcs = search.settle(depth);
        }
        for &mut vertex in search.visited.drain() {
            let at = vertex as usize;
            (search.seen[at], search.heard[at], search.counts[at]) = Default::default();
        }
    }
}

/// A thread's memory for a [`Search`], which leaves it clear but for the tallies.
struct Searcher<'g> {
    graph: &'g Graph,
    sources: &'g [u32],
    bits: [Vec<Bits>; 2],
    counts: Vec<u16>,
    words: Vec<u64>,
    lists: [Vec<u32>; 4],
    tallies: Vec<Tally>,
}

impl<'g> Searcher<'g> {
    fn new(graph: &'g Graph, sources: &'g [u32]) -> Self {
        let count = graph.vertex_count();
        Self {
            graph,
            sources,
            bits: [count; 2].map(|len| filled(len, Bits::default)),
            counts: vec![0; count],
            words: vec![0; count.div_ceil(64)],
            lists: [count, count, count, count.div_ceil(64)].map(|len| vec![0; len + 1]),
            tallies: filled(count, Tally::default),
        }
    }
}

impl Worker for Searcher<'_> {
    const VERTEX_BYTES: usize = 2 * size_of::<Bits>() + size_of::<Tally>() + 16;

    fn search(&mut self, searches: Range<usize>) {
        let [seen, heard] = &mut self.bits;
        let [arrivals, frontier, visited, used_words] =
            self.lists.each_mut().map(|slots| List { slots, len: 0 });
        Arch::new().dispatch(Search {
            outgoing: &self.graph.outgoing,
            incoming: self.graph.incoming(),
            sources: &self.sources[searches],
            seen,
            counts: &mut self.counts,
            heard,
            arrivals,
            marks: Marks { words: &mut self.words, used_words },
            frontier,
            visited,
            tallies: &mut self.tallies,
        });
    }
}

pub(super) fn tallies(graph: &Graph, part: Part, observer: &Observer) -> Result<Vec<Tally>> {
    // Transposed now, so that not every thread does it.
    let count = graph.incoming().rows();
    let batch = part.of(count).len().div_ceil(rayon::current_num_threads()).clamp(64, BATCH);
    let sources = in_balls(&graph.outgoing, part, batch);
    let tallies: Vec<_> = if has_no_hubs(graph.incoming()) {
        let searchers =
            share(sources.len(), batch, count, observer, || BandSearcher::new(graph, &sources))?;
        searchers.into_iter().map(|searcher| searcher.tallies).collect()
    } else {
        let searchers =
            share(sources.len(), batch, count, observer, || Searcher::new(graph, &sources))?;
        searchers.into_iter().map(|searcher| searcher.tallies).collect()
    };
    let add = |mut sums: Vec<Tally>, more: Vec<Tally>| {
        for (sum, more) in sums.iter_mut().zip(more) {
            sum.others += more.others;
            sum.distances += more.distances;
            sum.reciprocals += more.reciprocals;
        }
        sums
    };
    Ok(tallies.into_iter().reduce(add).unwrap_or_else(|| filled(count, Tally::default)))
}
