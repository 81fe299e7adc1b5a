//! The rule of a search on the CPU: it pushes by following the frontier, and pulls in a sweep.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use ptx_launch::Observer;
use ptx_launch::unstable::parallel::*;

use super::{ALPHA, BETA, Bfs, BfsTree};
use crate::advance::levels::cpu::{self as levels, Frontier, LONG_ROW, Rule};
use crate::bitmap::{contains, for_each_row, set_bits, with_arcs};
use crate::error::Result;
use crate::graph::Derived;
use crate::memory::{filled, prefetch};
use crate::progress::proceed;
use crate::threads::{Threads, is_small};
use crate::{Graph, NONE};

/// The bitmap words that a thread takes at a time.
const PULL_BATCH: usize = 64;
/// Transposing a graph takes about as long as pushing along all its arcs this many times.
const PUSHES_PER_TRANSPOSE: usize = 4;

/// The arcs that searches of a directed graph have pushed along for want of its transpose. That is
/// made once they have cost as much, so a single search never pays for it.
#[derive(Default)]
struct NeedlessPushes(AtomicUsize);

impl Derived for NeedlessPushes {
    fn derive(_: &Graph) -> Result<Self> {
        Ok(Self::default())
    }
}

/// Whether there are incoming rows to pull from, instead of pushing along this many arcs.
fn can_pull(graph: &Graph, arcs: usize) -> bool {
    let has_paid = |NeedlessPushes(pushed): &NeedlessPushes| {
        pushed.fetch_add(arcs, Relaxed) / PUSHES_PER_TRANSPOSE >= graph.outgoing.targets.len()
    };
    graph.knows_incoming() || graph.derived().is_ok_and(has_paid)
}

/// Relaxed atomics cost nothing here; they only let threads share the arrays.
struct Search<'g> {
    graph: &'g Graph,
    threads: Threads,
    observer: &'g Observer,
    target: Option<u32>,
    levels: Vec<AtomicU32>,
    parents: Vec<AtomicU32>,
    visited: Vec<AtomicU64>,
    /// The arcs of the vertices that no frontier has held.
    unexplored: usize,
    /// That of the level that is being found.
    depth: u32,
}

pub(super) fn search(graph: &Graph, bfs: &Bfs) -> Result<BfsTree> {
    // Filling the arrays and searching enter the pool once.
    Threads::run(&graph.outgoing, |threads| {
        let count = graph.vertex_count();
        let unset = || filled(count, || AtomicU32::new(NONE));
        let (levels, parents) = threads.join(unset, unset);
        let mut search = Search {
            graph,
            threads,
            observer: &bfs.observer,
            target: bfs.target,
            levels,
            parents,
            visited: (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            unexplored: graph.outgoing.targets.len(),
            depth: 0,
        };
        let mut first = Vec::new();
        search.follow::<false>(NONE, &bfs.sources, &mut first);
        levels::search(&graph.outgoing, &mut search, first, bfs.max_depth)?;
        Ok(BfsTree { levels: into_plain(search.levels), parents: into_plain(search.parents) })
    })
}

fn into_plain(values: Vec<AtomicU32>) -> Vec<u32> {
    values.into_iter().map(AtomicU32::into_inner).collect()
}

/// The first place in a row that has a visited vertex.
#[inline(always)]
fn visited_place(visited: &[AtomicU64], row: &[u32]) -> Option<usize> {
    row.iter().position(|&from| contains(visited, from))
}

impl Rule for Search<'_> {
    /// Only a contested claim needs a locked instruction.
    #[inline(always)]
    fn follow<const CONTESTED: bool>(&self, parent: u32, targets: &[u32], next: &mut Vec<u32>) {
        let (visited, offsets) = (&self.visited[..], &self.graph.outgoing.offsets[..]);
        for &vertex in targets {
            let (word, bit) = (&visited[vertex as usize / 64], 1 << (vertex % 64));
            let seen = word.load(Relaxed);
            if seen & bit != 0 || (CONTESTED && word.fetch_or(bit, Relaxed) & bit != 0) {
                continue;
            }
            if !CONTESTED {
                word.store(seen | bit, Relaxed);
            }
            self.record(vertex as usize, parent);
            next.push(vertex);
            // Its degree is needed next, and on a mesh waiting for that took a sixth of the time.
            prefetch(offsets, vertex as usize + 1);
        }
    }

    fn close(&mut self, frontier: &Frontier, depth: u32) -> Result<()> {
        self.unexplored -= frontier.arcs();
        self.depth = depth + 1;
        if depth == 0 { Ok(()) } else { proceed(self.observer.report(depth as usize, None, None)) }
    }

    fn sweep(&mut self, previous: &Frontier, _: u32) -> Option<Frontier> {
        let worth_pulling =
            (self.unexplored / ALPHA as usize).max(self.levels.len() / BETA as usize);
        let is_wide = previous.arcs() > worth_pulling.max(LONG_ROW);
        let pulls = is_wide
            && can_pull(self.graph, previous.arcs())
            && !(is_small(&self.graph.outgoing) && self.arcs_to_pull() > previous.arcs());
        pulls.then(|| self.pull())
    }

    fn stops(&self) -> bool {
        self.target.is_some_and(|target| contains(&self.visited, target))
    }
}

impl Search<'_> {
    #[inline(always)]
    fn record(&self, vertex: usize, parent: u32) {
        self.levels[vertex].store(self.depth, Relaxed);
        self.parents[vertex].store(parent, Relaxed);
    }

    fn unvisited(&self, word: usize) -> u64 {
        with_arcs(self.graph.incoming(), word) & !self.visited[word].load(Relaxed)
    }

    /// About how many arcs a pull would scan, from one vertex of each word. Where communities lie
    /// beyond the frontier, that is far more than a push would; and in the cache, an arc costs both
    /// the same.
    fn arcs_to_pull(&self) -> usize {
        let in_word = |word| {
            let unvisited = self.unvisited(word);
            let row = self.graph.incoming().row(64 * word + set_bits(unvisited).next()?);
            let scanned = visited_place(&self.visited, row).map_or(row.len(), |place| place + 1);
            Some(scanned * unvisited.count_ones() as usize)
        };
        (0..self.visited.len()).filter_map(in_word).sum()
    }

    fn pull(&mut self) -> Frontier {
        let (outgoing, incoming) = (&self.graph.outgoing, self.graph.incoming());
        let (visited, mut pulled) = (&self.visited[..], vec![0; self.visited.len()]);
        let unvisited = |word| self.unvisited(word);
        let pull_batch = |(batch, found): (usize, &mut [u64])| {
            let (first, mut arcs) = (batch * PULL_BATCH, 0);
            for_each_row(incoming, first..first + found.len(), unvisited, |vertex, row| {
                if let Some(place) = visited_place(visited, row) {
                    self.record(vertex, row[place]);
                    arcs += outgoing.degree(vertex) as usize;
                    found[vertex / 64 - first] |= 1 << (vertex % 64);
                }
            });
            arcs
        };
        let batches = pulled.par_chunks_mut(PULL_BATCH).with_min_len(self.threads.min_len());
        let arcs = batches.enumerate().map(pull_batch).sum();
        for (seen, found) in self.visited.iter_mut().zip(&pulled) {
            *seen.get_mut() |= found;
        }
        Frontier::from_bitmap(pulled, arcs)
    }
}
