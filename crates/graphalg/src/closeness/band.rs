//! A search on the CPU in which vertices pull for as long as they gain.
//!
//! On a mesh, a batch's fronts travel as a band, and a vertex gains at every level until that has
//! passed. So the band is a list that changes only at its edges, and no level marks its targets.

use std::mem::{replace, swap, take};
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::sets::{Bits, List};
use super::workers::Worker;
use super::{ONE, Tally};
use crate::Graph;
use crate::graph::Csr;
use crate::memory::filled;

#[derive(Clone, Copy, Default)]
struct State {
    /// The sources that have reached it.
    count: u16,
    /// Whether any came in the latest level.
    has_gained: bool,
    is_in_band: bool,
    /// Whether each vertex that it has an arc to is in the band, or has all the sources.
    is_heard: bool,
    is_visited: bool,
}

/// The search from one batch. It leaves the bits and states clear.
struct Band<'a> {
    outgoing: &'a Csr,
    incoming: &'a Csr,
    sources: &'a [u32],
    /// The sources that reach each vertex within the last level, and within this one. Outside the
    /// band they are equal.
    seen: &'a mut [Bits],
    heard: &'a mut [Bits],
    states: &'a mut [State],
    band: List<'a>,
    /// Those that have just left the band, and those that have gained without being heard.
    idle: List<'a>,
    unheard: List<'a>,
    visited: List<'a>,
    tallies: &'a mut [Tally],
}

impl Band<'_> {
    #[inline(always)]
    fn pull(&mut self, simd: impl Simd, depth: u64) {
        let reciprocal = u128::from(ONE / depth);
        // With one length for all, a vertex needs one check.
        let count = self.seen.len();
        let (seen, heard) = (&*self.seen, &mut self.heard[..count]);
        let (states, tallies) = (&mut self.states[..count], &mut self.tallies[..count]);
        let (offsets, senders) = (&self.incoming.offsets[..=count], &self.incoming.targets[..]);
        let (band, mut kept) = (&mut self.band.slots[..self.band.len], 0);
        for place in 0..band.len() {
            let vertex = band[place];
            let at = vertex as usize;
            let mut bits = seen[at];
            for &from in &senders[offsets[at] as usize..offsets[at + 1] as usize] {
                bits.include(simd, &seen[from as usize]);
            }
            heard[at] = bits;
            let (count, state) = (bits.count() as u16, &mut states[at]);
            let gained = count - replace(&mut state.count, count);
            state.has_gained = gained > 0;
            if gained == 0 {
                self.idle.push_if(true, vertex);
                continue;
            }
            tallies[at].add(gained.into(), depth, reciprocal);
            band[kept] = vertex;
            kept += 1;
            if !state.is_heard {
                self.unheard.push_if(true, vertex);
            }
        }
        self.band.len = kept;
        swap(&mut self.seen, &mut self.heard);
    }

    /// A vertex that has all the sources keeps its mark, so that nothing brings it back.
    #[inline(always)]
    fn let_go(&mut self) {
        for &mut vertex in self.idle.drain() {
            if usize::from(self.states[vertex as usize].count) == self.sources.len() {
                continue;
            }
            self.states[vertex as usize].is_in_band = false;
            for &from in self.incoming.row(vertex as usize) {
                let state = &mut self.states[from as usize];
                // It may have gained in this very level.
                self.unheard.push_if(take(&mut state.is_heard) & state.has_gained, from);
            }
        }
    }

    #[inline(always)]
    fn widen(&mut self) {
        for &mut vertex in self.unheard.drain() {
            self.states[vertex as usize].is_heard = true;
            for &to in self.outgoing.row(vertex as usize) {
                let state = &mut self.states[to as usize];
                self.band.push_if(!replace(&mut state.is_in_band, true), to);
                self.visited.push_if(!replace(&mut state.is_visited, true), to);
            }
        }
    }
}

impl WithSimd for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // A copy, so that its fields stay in registers.
        let (mut search, mut depth) = (Band { ..self }, 0);
        for (bit, &source) in search.sources.iter().enumerate() {
            let at = source as usize;
            (search.seen[at], search.heard[at]) = (Bits::only(bit), Bits::only(bit));
            search.states[at] = State { count: 1, is_visited: true, ..State::default() };
            search.unheard.push_if(true, source);
            search.visited.push_if(true, source);
        }
        search.widen();
        while search.band.len > 0 {
            depth += 1;
            search.pull(simd, depth);
            search.let_go();
            search.widen();
        }
        for &mut vertex in search.visited.drain() {
            let at = vertex as usize;
            (search.seen[at], search.heard[at], search.states[at]) = Default::default();
        }
    }
}

/// A thread's memory for a [`Band`].
pub(super) struct BandSearcher<'g> {
    graph: &'g Graph,
    sources: &'g [u32],
    bits: [Vec<Bits>; 2],
    states: Vec<State>,
    lists: [Vec<u32>; 4],
    pub tallies: Vec<Tally>,
}

impl<'g> BandSearcher<'g> {
    pub fn new(graph: &'g Graph, sources: &'g [u32]) -> Self {
        let count = graph.vertex_count();
        Self {
            graph,
            sources,
            bits: [count; 2].map(|len| filled(len, Bits::default)),
            states: filled(count, State::default),
            lists: [count; 4].map(|len| vec![0; len + 1]),
            tallies: filled(count, Tally::default),
        }
    }
}

impl Worker for BandSearcher<'_> {
    const VERTEX_BYTES: usize =
        2 * size_of::<Bits>() + size_of::<Tally>() + size_of::<State>() + 16;

    fn search(&mut self, searches: Range<usize>) {
        let [seen, heard] = &mut self.bits;
        let [band, idle, unheard, visited] =
            self.lists.each_mut().map(|slots| List { slots, len: 0 });
        Arch::new().dispatch(Band {
            outgoing: &self.graph.outgoing,
            incoming: self.graph.incoming(),
            sources: &self.sources[searches],
            seen,
            heard,
            states: &mut self.states,
            band,
            idle,
            unheard,
            visited,
            tallies: &mut self.tallies,
        });
    }
}
