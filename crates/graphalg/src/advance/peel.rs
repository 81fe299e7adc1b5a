//! Peeling on the CPU: vertices leave in rounds, and each takes one from the count of every target.
//!
//! An atomic subtraction costs several plain ones, so threads share the targets, not the frontier.
//! Rows are sorted, and each thread finds its own part of a row by bisection.

use ptx_launch::unstable::parallel::*;

use crate::graph::Csr;
use crate::memory::{prefetch, zeros};
use crate::threads::Threads;

/// Fewer arcs than this are done sooner than another thread can take them.
const TASK_ARCS: usize = 1 << 13;
/// A thread's part of the mean row must be this long to pay for finding it.
const PART_ARCS: usize = 32;
/// How far along the frontier rows are fetched ahead of their use.
const PREFETCH_DISTANCE: usize = 8;

pub(crate) struct Peeling<'g> {
    csr: &'g Csr,
    /// Further arcs of the same vertices.
    more: Option<&'g Csr>,
    threads: usize,
    /// For each vertex. It stops falling at 0.
    pub counts: Vec<u32>,
    /// The vertices that leave in the next round.
    pub frontier: Vec<u32>,
    leaving: Vec<u32>,
}

impl<'g> Peeling<'g> {
    pub fn new(csr: &'g Csr, more: Option<&'g Csr>, counts: Vec<u32>, threads: Threads) -> Self {
        let threads = threads.count();
        Self { csr, more, threads, counts, frontier: Vec::new(), leaving: Vec::new() }
    }

    /// Each vertex counts the arcs that reach it.
    pub fn by_in_degree(csr: &'g Csr, threads: Threads) -> Self {
        let count_part = |targets: &[u32]| {
            let mut counts = zeros::<u32>(csr.rows());
            targets.iter().for_each(|&target| counts[target as usize] += 1);
            counts
        };
        let add = |mut sums: Vec<u32>, counts: Vec<u32>| {
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            sums
        };
        // Each part has counts of its own, so it needs several arcs for every vertex.
        let even_share = csr.targets.len().div_ceil(threads.count());
        let parts = csr.targets.par_chunks(even_share.max(4 * csr.rows()).max(TASK_ARCS));
        Self::new(
            csr,
            None,
            parts.map(count_part).reduce_with(add).unwrap_or_else(|| count_part(&[])),
            threads,
        )
    }

    /// Replaces the frontier by the vertices whose counts its arcs bring down to `floor`.
    #[inline]
    pub fn round(&mut self, floor: u32) {
        std::mem::swap(&mut self.frontier, &mut self.leaving);
        self.frontier.clear();
        self.follow(self.csr, floor);
        if let Some(more) = self.more {
            self.follow(more, floor);
        }
    }

    #[inline(always)]
    fn follow(&mut self, csr: &Csr, floor: u32) {
        let leaving = &self.leaving[..];
        let arcs: usize = leaving.iter().map(|&vertex| csr.degree(vertex as usize) as usize).sum();
        let tasks = match arcs / TASK_ARCS {
            0 => 0,
            most => most.min(arcs / leaving.len() / PART_ARCS).min(self.threads),
        };
        if tasks < 2 {
            return lower(csr, leaving, 0, &mut self.counts, floor, &mut self.frontier);
        }
        let share = csr.rows().div_ceil(tasks);
        let lower_part = |(part, counts)| {
            let mut fallen = Vec::new();
            lower(csr, leaving, part * share, counts, floor, &mut fallen);
            fallen
        };
        let fallen: Vec<_> =
            self.counts.par_chunks_mut(share).enumerate().map(lower_part).collect();
        self.frontier.extend(fallen.into_iter().flatten());
    }
}

/// Lowers the `counts` of the vertices from `first` on, and lists those that reach `floor`.
#[inline(always)]
fn lower(
    csr: &Csr,
    leaving: &[u32],
    first: usize,
    counts: &mut [u32],
    floor: u32,
    fallen: &mut Vec<u32>,
) {
    for (i, &source) in leaving.iter().enumerate() {
        if let Some(&later) = leaving.get(i + PREFETCH_DISTANCE) {
            let start = csr.offsets[later as usize] as usize;
            prefetch(&csr.targets, start);
            prefetch(&csr.targets, start + 16);
        }
        let mut row = csr.row(source as usize);
        if first > 0 {
            row = &row[row.partition_point(|&target| (target as usize) < first)..];
        }
        for &target in row {
            let Some(count) = counts.get_mut(target as usize - first) else { break };
            let before = *count;
            *count = before.saturating_sub(1);
            if before == floor + 1 {
                fallen.push(target);
            }
        }
    }
}
