//! Breadth-first search on the CPU.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

use super::{ALPHA, BETA, Bfs, BfsTree};
use crate::bitmap::{contains, for_each_row, set_bits, with_arcs};
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{filled, prefetch};
use crate::progress::proceed;
use crate::{Graph, NONE};

/// Fewer arcs than this are done sooner than another thread can take them.
const TASK_ARCS: usize = 400;
/// The arcs of one long row that a thread takes at a time.
const LONG_ROW: usize = 1 << 13;
/// The bitmap words that a thread takes at a time.
const PULL_BATCH: usize = 64;
/// How far along the frontier rows are fetched ahead of their use.
const PREFETCH_DISTANCE: usize = 16;

#[derive(Default)]
struct Frontier {
    /// Left empty by a pull, until a push needs it.
    vertices: Vec<u32>,
    arcs: usize,
}

impl Frontier {
    fn join(mut self, mut other: Self) -> Self {
        if self.vertices.is_empty() {
            std::mem::swap(&mut self.vertices, &mut other.vertices);
        }
        self.vertices.append(&mut other.vertices);
        Self { vertices: self.vertices, arcs: self.arcs + other.arcs }
    }
}

/// Relaxed atomics cost nothing here; they only let threads share the arrays.
struct Search<'g> {
    outgoing: &'g Csr,
    levels: Vec<AtomicU32>,
    parents: Vec<AtomicU32>,
    visited: Vec<AtomicU64>,
    /// The vertices that the latest pull found.
    pulled: Vec<u64>,
}

pub(super) fn search(graph: &Graph, bfs: &Bfs) -> Result<BfsTree> {
    // From inside the pool, sharing a level costs no sleeping and waking.
    rayon::scope(|_| search_levels(graph, bfs))
}

fn search_levels(graph: &Graph, bfs: &Bfs) -> Result<BfsTree> {
    let count = graph.vertex_count();
    let unset = || filled(count, || AtomicU32::new(NONE));
    let (levels, parents) = rayon::join(unset, unset);
    let visited = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
    let mut search =
        Search { outgoing: &graph.outgoing, levels, parents, visited, pulled: Vec::new() };

    let mut frontier = search.expand_row(NONE, &bfs.sources, 0);
    let mut unexplored = graph.outgoing.targets.len();
    for level in 1..=bfs.max_depth {
        if frontier.arcs == 0 {
            break;
        }
        unexplored -= frontier.arcs;
        let pull =
            frontier.arcs > (unexplored / ALPHA as usize).max(count / BETA as usize).max(LONG_ROW);
        if !pull && frontier.vertices.is_empty() {
            frontier.vertices = search.pulled_vertices();
        }
        frontier =
            if pull { search.pull(graph.incoming(), level) } else { search.push(&frontier, level) };
        proceed(bfs.observer.report(level as usize, None, None))?;
    }
    let plain = |values: Vec<AtomicU32>| values.into_iter().map(AtomicU32::into_inner).collect();
    Ok(BfsTree { levels: plain(search.levels), parents: plain(search.parents) })
}

impl Search<'_> {
    /// Records a vertex's place in the tree, and gives its out-degree.
    #[inline]
    fn adopt(&self, vertex: usize, parent: u32, level: u32) -> usize {
        self.levels[vertex].store(level, Relaxed);
        self.parents[vertex].store(parent, Relaxed);
        self.outgoing.degree(vertex) as usize
    }

    /// Marks the unvisited `targets`, and lists each with its parent. Only a `CONTESTED` claim needs
    /// a locked instruction.
    #[inline(always)]
    fn claim<const CONTESTED: bool>(
        visited: &[AtomicU64],
        parent: u32,
        targets: &[u32],
        claimed: &mut Vec<(u32, u32)>,
    ) {
        for &target in targets {
            let (word, bit) = (&visited[target as usize / 64], 1 << (target % 64));
            let seen = word.load(Relaxed);
            if seen & bit != 0 || (CONTESTED && word.fetch_or(bit, Relaxed) & bit != 0) {
                continue;
            }
            if !CONTESTED {
                word.store(seen | bit, Relaxed);
            }
            claimed.push((target, parent));
        }
    }

    /// A loop of its own, so that its cache misses overlap instead of holding up each claim.
    fn adopt_all(&self, claimed: &[(u32, u32)], level: u32) -> Frontier {
        let arcs = claimed
            .iter()
            .map(|&(vertex, parent)| self.adopt(vertex as usize, parent, level))
            .sum();
        Frontier { vertices: claimed.iter().map(|claim| claim.0).collect(), arcs }
    }

    fn expand_row(&self, parent: u32, targets: &[u32], level: u32) -> Frontier {
        let mut claimed = Vec::new();
        Self::claim::<true>(&self.visited, parent, targets, &mut claimed);
        self.adopt_all(&claimed, level)
    }

    fn expand<const CONTESTED: bool>(&self, frontier: &[u32], level: u32) -> Frontier {
        let (visited, offsets, targets) =
            (&self.visited[..], &self.outgoing.offsets[..], &self.outgoing.targets[..]);
        let span =
            |vertex: u32| offsets[vertex as usize] as usize..offsets[vertex as usize + 1] as usize;
        let (mut claimed, mut from_long_rows) =
            (Vec::with_capacity(2 * frontier.len()), Frontier::default());
        for (i, &vertex) in frontier.iter().enumerate() {
            if let Some(later) = frontier.get(i + PREFETCH_DISTANCE).map(|&later| span(later)) {
                // Even a short row may straddle two cache lines.
                prefetch(targets, later.start);
                prefetch(targets, later.end);
            }
            match &targets[span(vertex)] {
                row if CONTESTED && row.len() > LONG_ROW => {
                    let pieces =
                        row.par_chunks(LONG_ROW).map(|piece| self.expand_row(vertex, piece, level));
                    from_long_rows =
                        from_long_rows.join(pieces.reduce(Frontier::default, Frontier::join));
                }
                row => Self::claim::<CONTESTED>(visited, vertex, row, &mut claimed),
            }
        }
        self.adopt_all(&claimed, level).join(from_long_rows)
    }

    fn push(&self, frontier: &Frontier, level: u32) -> Frontier {
        let threads = rayon::current_num_threads();
        // A thread that keeps its part of a narrow frontier from level to level keeps its cache too.
        let tasks = (frontier.arcs / TASK_ARCS).min(threads.max(frontier.arcs / LONG_ROW));
        if tasks < 2 || threads == 1 {
            return self.expand::<false>(&frontier.vertices, level);
        }
        let parts = frontier.vertices.par_chunks(frontier.vertices.len().div_ceil(tasks));
        parts.map(|part| self.expand::<true>(part, level)).reduce(Frontier::default, Frontier::join)
    }

    fn pull(&mut self, incoming: &Csr, level: u32) -> Frontier {
        let mut pulled = std::mem::take(&mut self.pulled);
        pulled.resize(self.visited.len(), 0);
        let visited = &self.visited[..];
        let unvisited = |word| with_arcs(incoming, word) & !visited[word].load(Relaxed);
        let pull_batch = |(batch, found): (usize, &mut [u64])| {
            let (first, mut arcs) = (batch * PULL_BATCH, 0);
            found.fill(0);
            for_each_row(incoming, first..first + found.len(), unvisited, |vertex, row| {
                if let Some(&parent) = row.iter().find(|&&from| contains(visited, from)) {
                    arcs += self.adopt(vertex, parent, level);
                    found[vertex / 64 - first] |= 1 << (vertex % 64);
                }
            });
            arcs
        };
        let arcs = pulled.par_chunks_mut(PULL_BATCH).enumerate().map(pull_batch).sum();
        for (seen, found) in self.visited.iter_mut().zip(&pulled) {
            *seen.get_mut() |= found;
        }
        self.pulled = pulled;
        Frontier { vertices: Vec::new(), arcs }
    }

    fn pulled_vertices(&self) -> Vec<u32> {
        let words = self.pulled.iter().enumerate();
        words
            .flat_map(|(word, &found)| set_bits(found).map(move |bit| (word * 64 + bit) as u32))
            .collect()
    }
}
