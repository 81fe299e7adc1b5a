//! Personalised PageRank (Haveliwala, "Topic-sensitive PageRank", 2002) for many sources at once.
//!
//! Sources go in batches, in which each has a *lane*. A vertex's values for all lanes lie side by
//! side, so an arc is read once for a whole batch, and all of the memory that it fetches is of use.

mod conjugate;
mod cpu;
mod gpu;
mod head_start;
mod kernels;
mod lines;
mod ranking;
mod reached;
mod solver;
mod walks;

use ptx_launch::unstable::parallel::*;
use ptx_launch::{Device, KernelInfo, Observer, Real, Stop};

use super::{PageRank, Ranks};
use crate::Graph;
use crate::best::shortlist_bytes;
use crate::error::{Result, ensure};
use crate::memory::check_room;
use crate::progress::progress_option;
use solver::Solver;

/// The sources of a batch. In `f32`, they fill a cache line.
const LANES: usize = 16;

/// A [personalised](PageRank::personalize) PageRank for each of many sources, far sooner than one
/// run after another.
///
/// Sixteen sources at a time share each pass over the arcs, and iterate until the last of them has
/// converged. The CPU takes short cuts to the tolerance, so only with [`iterations`](Self::iterations)
/// are the scores those of `PageRank` to the last digits.
///
/// ```
/// use graphalg::{Device, Graph, PersonalizedPageRank};
///
/// let follows = Graph::from_edges(&[(0, 1), (0, 2), (1, 3), (2, 3), (2, 4), (4, 0)])?;
/// let found = PersonalizedPageRank::from_sources([0, 4]).recommend(&Device::auto(), &follows, 2)?;
/// let vertices = |best: &[(u32, f64)]| best.iter().map(|scored| scored.0).collect::<Vec<_>>();
/// assert_eq!(vertices(&found[0].best), [3, 4]);
/// assert_eq!(vertices(&found[1].best), [3, 1]);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PersonalizedPageRank {
    sources: Vec<u32>,
    options: PageRank,
    observer: Observer,
}

/// What [`PersonalizedPageRank::recommend`] finds for one source.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recommendations {
    /// Vertices with their scores, highest first. Ties go to the lowest vertex.
    pub best: Vec<(u32, f64)>,
    /// Why the source's iterations stopped.
    pub stop: Stop,
}

impl PersonalizedPageRank {
    /// Gives a result for each of these vertices, in their order. They may repeat.
    pub fn from_sources(sources: impl IntoIterator<Item = u32>) -> Self {
        let sources = sources.into_iter().collect();
        Self { sources, options: PageRank::default(), observer: Observer::default() }
    }

    /// Sets the chance of following an edge rather than returning to the source: from 0 to below 1.
    /// The default is 0.85.
    pub fn damping(self, damping: f64) -> Self {
        Self { options: self.options.damping(damping), ..self }
    }

    /// Stops once each source's [residual](Ranks::residual) is at most this. The default is 1e-10
    /// in `f64` and 1e-6 in `f32`.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { options: self.options.tolerance(tolerance), ..self }
    }

    /// Gives up on a source after this many iterations. The default is 10,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { options: self.options.max_iterations(max_iterations), ..self }
    }

    /// Runs exactly this many iterations, converged or not.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { options: self.options.iterations(iterations), ..self }
    }

    /// Shares a vertex's rank in proportion to its edges' weights, rather than equally.
    pub fn weighted(self, weighted: bool) -> Self {
        Self { options: self.options.weighted(weighted), ..self }
    }

    progress_option!("as iterations finish, with the number of sources that are done");

    /// Gives each source's scores, in `f64`.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Vec<Ranks>> {
        self.run_in(device, graph)
    }

    /// Gives each source's scores, in the precision `T`.
    #[inline(never)]
    pub fn run_in<T: Real>(&self, device: &Device, graph: &Graph) -> Result<Vec<Ranks<T>>> {
        let (solver, count) = (Solver::<T>::new(self, graph)?, graph.vertex_count());
        check_room::<T>(count.saturating_mul(self.sources.len()), "the scores of every source")?;
        let found = solver.solve(
            device,
            count * size_of::<T>(),
            |batch, sources| batch.scores(sources.len()),
            |batch, sources| batch.scores(sources.len()),
        )?;
        let ranks = |(scores, ending)| self.options.ranks(scores, ending, solver.tolerance);
        Ok(found.into_iter().map(ranks).collect())
    }

    /// Gives the `top` vertices of highest score for each source, in `f64`. It leaves out the
    /// source, the ends of its outgoing edges, and scores of 0.
    ///
    /// Only the running sources' scores are held, so any number of sources fit.
    pub fn recommend(
        &self,
        device: &Device,
        graph: &Graph,
        top: usize,
    ) -> Result<Vec<Recommendations>> {
        let (solver, top) = (Solver::<f64>::new(self, graph)?, top.min(graph.vertex_count()));
        let what = format_args!("{top} recommendations for each source");
        check_room::<(u32, f64)>(top.saturating_mul(self.sources.len()), what)?;
        let found = solver.solve(
            device,
            shortlist_bytes(graph.vertex_count(), top),
            |batch, sources| batch.best(graph, sources.len(), top),
            |batch, sources| batch.best(graph, sources, top),
        )?;
        let stop = |ending| self.options.stop(ending, solver.tolerance);
        Ok(found
            .into_iter()
            .map(|(best, ending)| Recommendations { best, stop: stop(ending) })
            .collect())
    }

    /// Checks each source's scores as [`PageRank::verify`] does.
    pub fn verify<T: Real>(&self, graph: &Graph, ranks: &[Ranks<T>]) -> Result<()> {
        let (have, need) = (ranks.len(), self.sources.len());
        ensure(have == need, format_args!("there are {have} results for {need} sources"))?;
        let fault = |(&source, ranks)| {
            self.options.clone().personalize([(source, 1.0)]).verify::<T>(graph, ranks).err()
        };
        self.sources.par_iter().zip(ranks).find_map_first(fault).map_or(Ok(()), Err)
    }
}

/// A source for every lane. Spare lanes repeat the first, so they never hold a batch up.
fn in_every_lane(sources: &[u32]) -> [u32; LANES] {
    std::array::from_fn(|lane| *sources.get(lane).unwrap_or(&sources[0]))
}

fn greatest(residuals: &[f64]) -> f64 {
    residuals.iter().copied().fold(0.0, f64::max)
}

pub(super) fn kernels() -> Vec<KernelInfo> {
    [gpu::kernels_in::<f32>(), gpu::kernels_in::<f64>(), gpu::common_kernels()].concat()
}
