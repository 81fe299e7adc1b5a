//! Breadth-first search on the CPU.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

use super::{ALPHA, BETA, Bfs, BfsTree};
use crate::error::{Result, proceed};
use crate::graph::Csr;
use crate::{Graph, NONE};

/// A frontier with fewer arcs is done sooner than other threads can be woken.
const PARALLEL_ARCS: usize = 1 << 15;
/// The vertices, or the arcs of one long row, that a thread takes at a time.
const PUSH_BATCH: usize = 256;
const LONG_ROW: usize = 1 << 13;
/// The bitmap words that a thread takes at a time.
const PULL_BATCH: usize = 32;

#[derive(Default)]
struct Frontier {
    /// Left empty by a pull, until a push needs it.
    vertices: Vec<u32>,
    arcs: usize,
}

impl Frontier {
    fn join(mut self, mut other: Self) -> Self {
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
    let count = graph.vertex_count();
    let unset = || (0..count).map(|_| AtomicU32::new(NONE)).collect();
    let (levels, parents) =
        if count < PARALLEL_ARCS { (unset(), unset()) } else { rayon::join(unset, unset) };
    let visited = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
    let mut search =
        Search { outgoing: &graph.outgoing, levels, parents, visited, pulled: Vec::new() };

    let (mut frontier, mut spare) = (Frontier::default(), Vec::new());
    search.visit_all::<false>(NONE, &bfs.sources, 0, &mut frontier);
    let mut unexplored = graph.outgoing.targets.len();
    for level in 1..=bfs.max_depth {
        if frontier.arcs == 0 {
            break;
        }
        unexplored -= frontier.arcs;
        let pull = frontier.arcs
            > (unexplored / ALPHA as usize).max(count / BETA as usize).max(PARALLEL_ARCS);
        if !pull && frontier.vertices.is_empty() {
            frontier.vertices = search.pulled_vertices();
        }
        let next = if pull {
            search.pull(graph.incoming(), level)
        } else if frontier.arcs >= PARALLEL_ARCS {
            search.push_in_parallel(&frontier.vertices, level)
        } else {
            search.push_alone(&frontier.vertices, level, spare)
        };
        spare = std::mem::replace(&mut frontier, next).vertices;
        proceed(bfs.observer.report(level as usize, None, None))?;
    }
    let plain = |values: Vec<AtomicU32>| values.into_iter().map(AtomicU32::into_inner).collect();
    Ok(BfsTree { levels: plain(search.levels), parents: plain(search.parents) })
}

fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

impl Search<'_> {
    /// Records a vertex's place in the tree, and gives its out-degree.
    #[inline]
    fn adopt(&self, vertex: usize, parent: u32, level: u32) -> usize {
        self.levels[vertex].store(level, Relaxed);
        self.parents[vertex].store(parent, Relaxed);
        self.outgoing.degree(vertex) as usize
    }

    /// Adds the unvisited `targets` to `next`. Only a `CONTESTED` claim needs a locked instruction.
    #[inline]
    fn visit_all<const CONTESTED: bool>(
        &self,
        parent: u32,
        targets: &[u32],
        level: u32,
        next: &mut Frontier,
    ) {
        for &target in targets {
            let (word, bit) = (&self.visited[target as usize / 64], 1 << (target % 64));
            let seen = word.load(Relaxed);
            if seen & bit != 0 || (CONTESTED && word.fetch_or(bit, Relaxed) & bit != 0) {
                continue;
            }
            if !CONTESTED {
                word.store(seen | bit, Relaxed);
            }
            next.arcs += self.adopt(target as usize, parent, level);
            next.vertices.push(target);
        }
    }

    fn push_alone(&self, frontier: &[u32], level: u32, mut vertices: Vec<u32>) -> Frontier {
        vertices.clear();
        let mut next = Frontier { vertices, arcs: 0 };
        for &vertex in frontier {
            self.visit_all::<false>(vertex, self.outgoing.row(vertex as usize), level, &mut next);
        }
        next
    }

    fn push_in_parallel(&self, frontier: &[u32], level: u32) -> Frontier {
        let visit = |mut next: Frontier, vertex: u32, targets: &[u32]| {
            self.visit_all::<true>(vertex, targets, level, &mut next);
            next
        };
        let expand = |next: Frontier, &vertex: &u32| match self.outgoing.row(vertex as usize) {
            row if row.len() <= LONG_ROW => visit(next, vertex, row),
            row => {
                let pieces =
                    row.par_chunks(LONG_ROW).map(|piece| visit(Frontier::default(), vertex, piece));
                next.join(pieces.reduce(Frontier::default, Frontier::join))
            }
        };
        let batch = (frontier.len() / 64).clamp(1, PUSH_BATCH);
        let found = frontier
            .par_chunks(batch)
            .fold(Frontier::default, |next, batch| batch.iter().fold(next, expand));
        found.reduce(Frontier::default, Frontier::join)
    }

    fn pull(&mut self, incoming: &Csr, level: u32) -> Frontier {
        let mut pulled = std::mem::take(&mut self.pulled);
        pulled.resize(self.visited.len(), 0);
        let is_visited = |&&vertex: &&u32| {
            self.visited[vertex as usize / 64].load(Relaxed) >> (vertex % 64) & 1 != 0
        };
        let pull_word = |(word, found): (usize, &mut u64)| {
            let first = word * 64;
            // Vertices without incoming arcs are common, and masking them is cheaper than branching.
            let bounds = &incoming.offsets[first..incoming.offsets.len().min(first + 65)];
            let has_arcs =
                bounds.windows(2).rfold(0, |mask, pair| mask << 1 | u64::from(pair[0] != pair[1]));
            let mut arcs = 0;
            *found = 0;
            for bit in set_bits(has_arcs & !self.visited[word].load(Relaxed)) {
                if let Some(&parent) = incoming.row(first + bit).iter().find(is_visited) {
                    arcs += self.adopt(first + bit, parent, level);
                    *found |= 1 << bit;
                }
            }
            arcs
        };
        let arcs = pulled.par_iter_mut().enumerate().with_min_len(PULL_BATCH).map(pull_word).sum();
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
