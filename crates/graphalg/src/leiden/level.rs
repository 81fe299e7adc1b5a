//! A graph at one level of coarseness, on the host.

use std::ops::Range;

use crate::memory::prefetch;

const CACHE_LINE: usize = 64;
/// Most rows end within these.
const PREFETCHED_LINES: usize = 5;

/// Vertices, each of which stands for a set of the finest ones. Weights are whole numbers above 0,
/// so that their sums do not depend on the order.
///
/// A row has both ends of its edges and no self-loop, in any order. Every target is a vertex, which
/// unchecked loops rely on.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    /// Where each row starts and ends. There may be gaps between rows.
    pub starts: &'a [u32],
    pub ends: &'a [u32],
    pub targets: &'a [u32],
    /// Empty if all are 1.
    pub weights: &'a [u64],
    /// The weight at each vertex, in which an edge inside it counts twice.
    pub strengths: &'a [u64],
    pub arcs: usize,
}

impl Level<'_> {
    pub fn vertices(&self) -> usize {
        self.strengths.len()
    }

    #[inline]
    pub fn span(&self, vertex: u32) -> Range<usize> {
        self.starts[vertex as usize] as usize..self.ends[vertex as usize] as usize
    }

    #[inline]
    pub fn degree(&self, vertex: u32) -> usize {
        (self.ends[vertex as usize] - self.starts[vertex as usize]) as usize
    }

    /// Starts fetching a row, or as much of a long one as the processor needs to foresee the rest.
    #[inline(always)]
    pub fn prefetch_row(&self, vertex: u32) {
        let Range { start, end } = self.span(vertex);
        // Repeating the last arc is cheaper than a branch.
        let arcs = |step| (0..PREFETCHED_LINES).map(move |line| end.min(start + line * step));
        arcs(CACHE_LINE / size_of::<u32>()).for_each(|arc| prefetch(self.targets, arc));
        if !self.weights.is_empty() {
            arcs(CACHE_LINE / size_of::<u64>()).for_each(|arc| prefetch(self.weights, arc));
        }
    }

    /// Visits each neighbour, with the weight of its edge.
    #[inline(always)]
    pub fn for_each_arc(&self, vertex: u32, mut visit: impl FnMut(u32, u64)) {
        let span = self.span(vertex);
        let targets = self.targets[span.clone()].iter();
        match self.weights {
            [] => targets.for_each(|&next| visit(next, 1)),
            weights => targets.zip(&weights[span]).for_each(|(&next, &weight)| visit(next, weight)),
        }
    }

    /// The modularity if each vertex is a community. The strengths must not all be 0.
    pub fn modularity(&self, resolution: f64) -> f64 {
        let (total, mut between) = (self.strengths.iter().sum::<u64>(), 0);
        for vertex in 0..self.vertices() as u32 {
            self.for_each_arc(vertex, |_, weight| between += weight);
        }
        let share = |weight: u64| weight as f64 / total as f64;
        let expected: f64 = self.strengths.iter().map(|&strength| share(strength).powi(2)).sum();
        share(total - between) - resolution * expected
    }
}

/// A level above the finest.
pub(super) struct Coarse {
    pub starts: Vec<u32>,
    pub ends: Vec<u32>,
    pub targets: Vec<u32>,
    pub weights: Vec<u64>,
    pub strengths: Vec<u64>,
    pub arcs: usize,
}

impl Coarse {
    pub fn level(&self) -> Level<'_> {
        let Self { starts, ends, targets, weights, strengths, arcs } = self;
        Level { starts, ends, targets, weights, strengths, arcs: *arcs }
    }
}
