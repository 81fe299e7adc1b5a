//! Takes the sources through a device, batch after batch.

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Gpu, Real};

use super::conjugate::is_symmetric;
use super::{LANES, PersonalizedPageRank, cpu, gpu};
use crate::Graph;
use crate::error::Result;
use crate::pagerank::{Ending, Problem};
use crate::progress::proceed;

/// Up to here, threads would lose more by sharing a batch's iterations than they would gain.
const SMALL_GRAPH: usize = 1 << 15;

pub(super) struct Solver<'a, T> {
    job: &'a PersonalizedPageRank,
    problem: Problem<'a, T>,
    /// In the order in which they run, and where each is among the job's.
    sources: Vec<u32>,
    positions: Vec<usize>,
    pub tolerance: f64,
}

impl<'a, T: Real> Solver<'a, T> {
    pub fn new(job: &'a PersonalizedPageRank, graph: &'a Graph) -> Result<Self> {
        let tolerance = job.options.checked_tolerance::<T>()?;
        job.sources.iter().try_for_each(|&source| graph.check_vertex(source))?;
        let weighted = job.options.weighted && graph.is_weighted();
        let damping = T::of(job.options.damping);
        let problem = Problem { graph, weighted, damping, seeds: Vec::new() };
        let mut positions: Vec<usize> = (0..job.sources.len()).collect();
        positions.sort_by_cached_key(|&position| room_to_spread(graph, job.sources[position]));
        let sources = positions.iter().map(|&position| job.sources[position]).collect();
        Ok(Self { job, problem, sources, positions, tolerance })
    }

    /// The closures take a result for each source from a finished batch. On a GPU, each result
    /// costs `result_bytes` on the bus.
    pub fn solve<R: Send>(
        &self,
        device: &Device,
        result_bytes: usize,
        from_gpu: impl Fn(&mut gpu::Batch<T>, &[u32]) -> Result<Vec<R>>,
        from_cpu: impl Fn(&cpu::Batch<T>, &[u32]) -> Vec<R> + Sync,
    ) -> Result<Vec<(R, Ending)>> {
        if self.sources.is_empty() {
            return Ok(Vec::new());
        }
        let found = faster(device, &self.estimate(device, result_bytes)).dispatch(
            |gpu| self.on_gpu(gpu, from_gpu),
            // From inside the pool, sharing an iteration costs no sleeping and waking.
            || in_pool(|| self.on_cpu(&from_cpu)),
        )?;
        let mut found: Vec<_> = self.positions.iter().zip(found).collect();
        found.sort_unstable_by_key(|&(&position, _)| position);
        Ok(found.into_iter().map(|(_, result)| result).collect())
    }

    fn report(&self, done: usize, residual: Option<f64>) -> Result<()> {
        proceed(self.job.observer.report(done, Some(self.sources.len()), residual))
    }

    fn on_gpu<R>(
        &self,
        gpu: &Gpu,
        results: impl Fn(&mut gpu::Batch<T>, &[u32]) -> Result<Vec<R>>,
    ) -> Result<Vec<(R, Ending)>> {
        let (mut batch, mut found) = (gpu::Batch::new(gpu, &self.problem)?, Vec::new());
        for sources in self.sources.chunks(LANES) {
            batch.start(sources)?;
            let report = |ending: Ending| self.report(found.len(), Some(ending.residual));
            let ending = self.job.options.iterate(&mut batch, 0, self.tolerance, report)?;
            let endings = of_lanes(ending, batch.residuals);
            found.extend(results(&mut batch, sources)?.into_iter().zip(endings));
            self.report(found.len(), None)?;
        }
        Ok(found)
    }

    fn on_cpu<R: Send>(
        &self,
        results: &(impl Fn(&cpu::Batch<T>, &[u32]) -> Vec<R> + Sync),
    ) -> Result<Vec<(R, Ending)>> {
        let (options, all) = (&self.job.options, &self.sources);
        let is_small = self.problem.graph.vertex_count() <= SMALL_GRAPH;
        let at_once = if is_small { rayon::current_num_threads() } else { 1 };
        let mut batches = (0..at_once.min(all.len().div_ceil(LANES)))
            .map(|_| cpu::Batch::new(&self.problem, options, self.tolerance))
            .collect::<Result<Vec<_>>>()?;
        let mut found = Vec::new();
        for round in all.chunks(at_once * LANES) {
            let done = found.len();
            let report = |residual| self.report(done, Some(residual));
            let run = |(batch, sources): (&mut cpu::Batch<T>, &[u32])| {
                let spent = batch.start(sources, options.limit() - 1, self.tolerance, &report)?;
                let ending =
                    options.iterate(batch, spent, self.tolerance, |at| report(at.residual))?;
                Ok(results(batch, sources).into_iter().zip(of_lanes(ending, batch.residuals())))
            };
            let finished = batches.par_iter_mut().zip(round.par_chunks(LANES)).map(run);
            found.extend(finished.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            self.report(found.len(), None)?;
        }
        Ok(found)
    }

    fn estimate(&self, device: &Device, result_bytes: usize) -> Estimate {
        let single = self.job.options.estimate(device, &self.problem, self.tolerance);
        let (graph, sources) = (self.problem.graph, self.sources.len());
        let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
        let batches = sources.div_ceil(LANES) as f64;
        let passes = batches * single.launches;
        let arc_seconds = if is_symmetric(&self.problem) { 1e-9 } else { 2e-9 };
        Estimate {
            job: "personalized_pagerank",
            cpu_seconds: single.cpu_seconds + arc_seconds * (8.0 * vertices + arcs) * passes,
            device_bytes: (LANES * size_of::<T>()) as f64 * (2.0 * vertices + arcs) * passes,
            launches: 2.0 * passes,
            waits: passes / 8.0 + 2.0 * batches,
            bus_bytes: sources as f64 * result_bytes as f64,
            ..single
        }
    }
}

/// A batch takes as long as its slowest source, so like sources should share one. A source without
/// edges is done at once, and rank that has little room swings to and fro for longest.
fn room_to_spread(graph: &Graph, source: u32) -> Option<usize> {
    let onward = graph.neighbours(source).iter().map(|&next| graph.neighbours(next).len());
    onward.reduce(|sum, more| sum + more)
}

/// A batch's ending, with each lane's own residual.
fn of_lanes(ending: Ending, residuals: [f64; LANES]) -> [Ending; LANES] {
    residuals.map(|residual| Ending { residual, ..ending })
}
