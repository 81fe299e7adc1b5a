//! A batch of sources on the CPU.

use std::ops::Range;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::conjugate::is_symmetric;
use super::head_start::{Goal, HeadStart, MOST_DAMPING};
use super::lines::{Line, add, each};
use super::ranking::{Constant, Ranking};
use super::walks::Walks;
use super::{LANES, greatest};
use crate::Graph;
use crate::advance::pull::Workload;
use crate::best::{Best, Scored};
use crate::error::Result;
use crate::memory::{check_room, zeros};
use crate::pagerank::cpu::parts;
use crate::pagerank::shares::Shares;
use crate::pagerank::{Iterate, PageRank, Problem};

/// The vertices whose lines stay in the cache while one lane after another is copied out.
const COPIED: usize = 256;

pub(super) struct Batch<'g, T> {
    walks: Walks<'g>,
    ranks: Ranking<T>,
    head_start: Option<HeadStart>,
}

impl<'g, T: Real> Batch<'g, T> {
    pub fn new(problem: &Problem<'g, T>, options: &PageRank, tolerance: f64) -> Result<Self> {
        let pulls = options.likely_iterations::<T>(tolerance);
        let workload = Workload { value_bytes: size_of::<Line<T>>(), pulls };
        let shares = Shares::of(problem.graph, problem.weighted, workload)?;
        let (count, damping) = (problem.graph.vertex_count(), problem.damping.widen());
        // A fixed number of iterations promises their very result, not only one as accurate.
        let refines = size_of::<T>() > size_of::<f32>()
            && options.fixed_iterations.is_none()
            && damping <= MOST_DAMPING;
        let bytes = 2 * size_of::<Line<T>>() + 4 * size_of::<Line<f32>>() * usize::from(refines);
        check_room::<u8>(count.saturating_mul(bytes), "the scores of a batch of sources")?;
        Ok(Self {
            walks: Walks::new(problem.graph, shares, damping),
            ranks: Ranking::new(count)?,
            head_start: refines
                .then(|| HeadStart::new(count, is_symmetric(problem)))
                .transpose()?,
        })
    }

    /// Starts afresh from these sources, and gives the iterations that it has taken already.
    pub fn start(
        &mut self,
        sources: &[u32],
        most_iterations: usize,
        tolerance: f64,
        report: &dyn Fn(f64) -> Result<()>,
    ) -> Result<usize> {
        self.ranks.clear(&self.walks);
        if let Some(head_start) = &mut self.head_start {
            head_start.clear(&self.walks);
        }
        self.walks.start(sources);
        self.ranks.add_at_sources(&self.walks, [1.0; LANES]);
        let Some(head_start) = &mut self.head_start else { return Ok(0) };
        head_start.run(
            &mut self.walks,
            &mut self.ranks,
            &Goal { most_iterations, tolerance, report },
        )
    }

    pub fn residuals(&self) -> [f64; LANES] {
        self.ranks.residuals
    }

    #[inline]
    fn score(&self, place: usize, lane: usize) -> T {
        self.ranks.sent[place].0[lane] * parts(self.walks.shares.divisor(place))
    }

    /// The scores of the first `lanes`, in the graph's order.
    pub fn scores(&self, lanes: usize) -> Vec<Vec<T>> {
        let layout = &self.walks.shares.layout;
        let count = layout.vertex_count();
        let mut scores: Vec<Vec<T>> = (0..lanes).map(|_| zeros(count)).collect();
        let mut of_lanes: Vec<_> = scores.iter_mut().map(|lane| lane.chunks_mut(COPIED)).collect();
        let pieces: Vec<Vec<&mut [T]>> = (0..count.div_ceil(COPIED))
            .map(|_| of_lanes.iter_mut().filter_map(Iterator::next).collect())
            .collect();
        pieces.into_par_iter().enumerate().for_each(|(piece, of_lanes)| {
            self.copy_out(piece * COPIED..count.min((piece + 1) * COPIED), of_lanes);
        });
        scores
    }

    /// Copies some vertices' scores over zeros. Pages that would get nothing else are not touched.
    fn copy_out(&self, vertices: Range<usize>, of_lanes: Vec<&mut [T]>) {
        let Walks { shares, reached, .. } = &self.walks;
        let places = vertices.map(|vertex| shares.layout.place(vertex as u32));
        let (mut lines, mut totals) = ([[T::zero(); LANES]; COPIED], [T::zero(); LANES]);
        for (line, place) in lines.iter_mut().zip(places).filter(|pair| reached.contains(pair.1)) {
            let parts = parts(shares.divisor(place));
            *line = each(self.ranks.sent[place].0, |sent| sent * parts);
            totals = add(totals, *line);
        }
        for (lane, scores) in of_lanes.into_iter().enumerate().take(LANES) {
            if !totals[lane].is_zero() {
                scores.iter_mut().zip(&lines).for_each(|(score, line)| *score = line[lane]);
            }
        }
    }

    /// For each source, the best of the vertices that it has no edge to.
    pub fn best(&self, graph: &Graph, sources: &[u32], top: usize) -> Vec<Vec<Scored>> {
        let layout = &self.walks.shares.layout;
        let of_lane = |(lane, &source): (usize, &u32)| {
            let (mut best, known) = (Best::new(top), graph.neighbours(source));
            for place in self.walks.reached.runs(0..layout.vertex_count()).flatten() {
                let (vertex, score) = (layout.vertex(place), self.score(place, lane).widen());
                if best.admits(score) && vertex != source && known.binary_search(&vertex).is_err() {
                    best.offer(vertex, score);
                }
            }
            best.sorted()
        };
        sources.par_iter().enumerate().map(of_lane).collect()
    }
}

impl<T: Real> Iterate for Batch<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        self.ranks.step(&mut self.walks, Constant::Restart);
        Ok(())
    }

    fn residual(&mut self) -> Result<f64> {
        Ok(greatest(&self.ranks.residuals))
    }
}
