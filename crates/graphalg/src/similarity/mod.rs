//! How alike two vertices' neighbours are: Jaccard's coefficient, and Adamic and Adar's index
//! (both as in Liben-Nowell and Kleinberg, "The link-prediction problem for social networks", 2007).
//!
//! Either is a sum over the common neighbours. For a pair, the shorter row is looked up in the
//! longer. For a source, each *wedge*, a walk of two edges, adds its middle vertex's worth to its end.

mod cpu;
mod gpu;
mod kernels;
mod verify;
mod worth;

use std::ops::Range;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::kernels;

use crate::Graph;
use crate::best::shortlist_bytes;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::check_room;
use crate::progress::{proceed, progress_option};
use worth::Scoring;

/// What a pair and a source cost however few neighbours they have, counted in arcs.
const LEAST_PAIR_WORK: u32 = 16;
const LEAST_SOURCE_WORK: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Measure {
    Jaccard,
    AdamicAdar,
}

/// Scores pairs of vertices by the neighbours that they share, as NetworkX does. Direction and
/// weights are ignored. Scores are the same to the bit on every device.
///
/// ```
/// use graphalg::{Device, Graph, Similarity};
///
/// let graph = Graph::from_edges(&[(0, 1), (0, 2), (1, 3), (2, 3), (2, 4)])?;
/// let (device, jaccard) = (Device::auto(), Similarity::jaccard());
/// assert_eq!(jaccard.of_pairs(&device, &graph, &[(1, 2), (0, 1)])?, [2.0 / 3.0, 0.0]);
/// assert_eq!(jaccard.most_similar(&device, &graph, &[0], 5)?, [[(3, 1.0), (4, 0.5)]]);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Similarity {
    measure: Measure,
    observer: Observer,
}

impl Similarity {
    /// The common neighbours of two vertices, divided by the neighbours of either; 0 if there are
    /// none. A vertex with a self-loop is its own neighbour, but never a common one of its pair.
    pub fn jaccard() -> Self {
        Self { measure: Measure::Jaccard, observer: Observer::default() }
    }

    /// The sum of 1 / ln(degree) over the common neighbours. A self-loop adds 2 to a degree. A vertex
    /// that is paired with itself scores infinity if it has a neighbour of degree 1.
    pub fn adamic_adar() -> Self {
        Self { measure: Measure::AdamicAdar, observer: Observer::default() }
    }

    progress_option!("as batches finish, with the number of pairs or sources that are done");

    /// The score of each pair.
    pub fn of_pairs(
        &self,
        device: &Device,
        graph: &Graph,
        pairs: &[(u32, u32)],
    ) -> Result<Vec<f64>> {
        pairs.iter().try_for_each(|&(a, b)| graph.check_vertex(a.max(b)))?;
        let scoring = Scoring::new(graph, self.measure)?;
        let rows = scoring.rows;
        let shorter = |&(a, b): &(u32, u32)| rows.degree(a as usize).min(rows.degree(b as usize));
        let work = Work { each: pairs.par_iter().map(shorter).collect(), least: LEAST_PAIR_WORK };
        faster(device, &work.estimate(device, rows, 20.0 * pairs.len() as f64)).dispatch(
            |gpu| {
                let scorer = gpu::Scorer::new(gpu, &scoring)?;
                self.in_batches(&work, scorer.batch_work, |batch| scorer.of_pairs(&pairs[batch]))
            },
            || {
                let scorer = cpu::PairScorer::new(&scoring)?;
                self.in_batches(&work, cpu::batch_work(), |batch| Ok(scorer.scores(&pairs[batch])))
            },
        )
    }

    /// For each source, the `top` most similar of the vertices two hops away, with their scores:
    /// those that share a neighbour with it, and are not its neighbours themselves. The highest
    /// score comes first, and ties go to the lowest vertex.
    pub fn most_similar(
        &self,
        device: &Device,
        graph: &Graph,
        sources: &[u32],
        top: usize,
    ) -> Result<Vec<Vec<(u32, f64)>>> {
        sources.iter().try_for_each(|&source| graph.check_vertex(source))?;
        let (scoring, count) = (Scoring::new(graph, self.measure)?, graph.vertex_count());
        let rows = scoring.rows;
        let wedges = |&source: &u32| -> u32 {
            rows.row(source as usize).iter().map(|&middle| rows.degree(middle as usize)).sum()
        };
        let work =
            Work { each: sources.par_iter().map(wedges).collect(), least: LEAST_SOURCE_WORK };
        let most_ends = || work.each.iter().map(|&wedges| count.min(wedges as usize));
        let what = "the similar vertices of every source";
        check_room::<(u32, f64)>(most_ends().map(|ends| ends.min(top)).sum(), what)?;
        let bus_bytes = most_ends().map(|ends| shortlist_bytes(ends, top) as f64).sum();
        faster(device, &work.estimate(device, rows, bus_bytes)).dispatch(
            |gpu| {
                let scorer = gpu::Scorer::new(gpu, &scoring)?;
                let best = |batch: Range<usize>| scorer.most_similar(&sources[batch], top);
                self.in_batches(&work, scorer.batch_work, best)
            },
            || {
                let scorer = cpu::SourceScorer::new(&scoring, sources.len())?;
                let best = |batch: Range<usize>| Ok(scorer.most_similar(&sources[batch], top));
                self.in_batches(&work, cpu::batch_work(), best)
            },
        )
    }

    /// Checks each pair's score from the definition. A source and one of its
    /// [most similar](Self::most_similar) vertices are a pair too.
    pub fn verify(&self, graph: &Graph, pairs: &[(u32, u32)], scores: &[f64]) -> Result<()> {
        verify::verify(graph, self.measure, pairs, scores)
    }

    /// Gives `solve` runs of items with at most `most_work` in all, or else one item.
    fn in_batches<R>(
        &self,
        work: &Work,
        most_work: u64,
        solve: impl Fn(Range<usize>) -> Result<Vec<R>>,
    ) -> Result<Vec<R>> {
        let (count, mut found) = (work.each.len(), Vec::new());
        proceed(self.observer.report(0, Some(count), None))?;
        while found.len() < count {
            let (first, mut sum) = (found.len(), 0);
            let fitting = work.starting_at(first).take_while(|item| {
                sum += item;
                sum <= most_work
            });
            found.append(&mut solve(first..first + fitting.count().max(1))?);
            proceed(self.observer.report(found.len(), Some(count), None))?;
        }
        Ok(found)
    }
}

/// The arcs that each pair or source looks at.
struct Work {
    each: Vec<u32>,
    least: u32,
}

impl Work {
    fn starting_at(&self, first: usize) -> impl Iterator<Item = u64> {
        self.each[first..].iter().map(|&arcs| arcs.max(self.least).into())
    }

    fn estimate(&self, device: &Device, rows: &Csr, bus_bytes: f64) -> Estimate {
        let arcs = self.starting_at(0).sum::<u64>() as f64;
        let batches = (arcs / f64::from(gpu::BATCH_WORK)).ceil();
        Estimate {
            job: "similarity",
            cpu_seconds: 2e-9 * arcs,
            device_bytes: 128.0 * arcs,
            launches: 12.0 * batches,
            waits: 2.0 * batches,
            bus_bytes,
            upload_bytes: rows.bytes_to_upload(device, 0),
            ..Estimate::default()
        }
    }
}
