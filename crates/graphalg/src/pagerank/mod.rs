//! PageRank by synchronous power iteration.
//!
//! An iteration is one [pull](crate::advance::pull): each vertex sums the shares of rank that arrive
//! at it. The rank of vertices without outgoing weight teleports, as the undamped share does.

mod cpu;
mod gpu;
mod gpu_shares;
mod kernels;
mod personalized;
mod shares;
mod step;
mod verify;

use std::ops::ControlFlow;

use ptx_launch::unstable::{Estimate, Polling, faster, repeat};
use ptx_launch::{Device, KernelInfo, Observer, Real, Stop};

pub use personalized::{PersonalizedPageRank, Recommendations};
pub use step::{pagerank_step, pagerank_step_ptx};

use crate::Graph;
use crate::advance::pull::in_pool_if_large;
use crate::error::{Result, ensure};
use crate::progress::{proceed, progress_option};

/// In exact arithmetic the residual falls at every iteration, so only rounding can hold it up
/// for this long.
const STALL_ITERATIONS: usize = 24;

/// PageRank. Scores sum to 1.
///
/// ```
/// use graphalg::{Device, Graph, PageRank};
///
/// let graph = Graph::from_edges(&[(0, 3), (1, 3), (2, 3)])?;
/// let ranks = PageRank::default().run(&Device::auto(), &graph)?;
/// assert!(ranks.stop.is_converged());
/// assert!((ranks.scores[3] - 0.541984733).abs() < 1e-8);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PageRank {
    damping: f64,
    tolerance: Option<f64>,
    max_iterations: usize,
    fixed_iterations: Option<usize>,
    weighted: bool,
    seeds: Option<Vec<(u32, f64)>>,
    observer: Observer,
}

/// The result of [`PageRank`], [`Katz`](crate::Katz) or [`Eigenvector`](crate::Eigenvector).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranks<T = f64> {
    /// Each vertex's score.
    pub scores: Vec<T>,
    /// The iterations run. A GPU tests for convergence after every eighth.
    pub iterations: usize,
    /// How much the last iteration changed the scores. For PageRank it is summed over all vertices,
    /// and their summed error is at most this times `damping / (1 - damping)`.
    pub residual: f64,
    /// Why it stopped.
    pub stop: Stop,
}

impl Default for PageRank {
    fn default() -> Self {
        Self {
            damping: 0.85,
            tolerance: None,
            max_iterations: 10_000,
            fixed_iterations: None,
            weighted: false,
            seeds: None,
            observer: Observer::default(),
        }
    }
}

/// What an iteration needs to know.
struct Problem<'g, T> {
    graph: &'g Graph,
    /// Only if the graph has weights.
    weighted: bool,
    damping: T,
    /// Distinct vertices, each with its share of a teleport; none if all vertices share alike.
    seeds: Vec<(u32, f64)>,
}

impl<T: Real> Problem<'_, T> {
    /// Every vertex's share of a teleport; 0 if there are seeds.
    fn uniform(&self) -> T {
        T::of(if self.seeds.is_empty() { 1.0 / self.graph.vertex_count() as f64 } else { 0.0 })
    }
}

/// Whole iterations on one device.
trait Iterate {
    /// The iterations to run between looks at the residual.
    const STRIDE: usize;
    fn step(&mut self) -> Result<()>;
    /// That of the latest iteration.
    fn residual(&mut self) -> Result<f64>;
}

/// Where the iterations ended.
#[derive(Clone, Copy)]
struct Ending {
    iterations: usize,
    residual: f64,
}

impl PageRank {
    /// Sets the chance of following an edge rather than teleporting: from 0 to below 1.
    /// The default is 0.85.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// Stops once the [residual](Ranks::residual) is at most this, whatever the graph's size.
    /// The default is 1e-10 in `f64` and 1e-6 in `f32`.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Gives up after this many iterations. The default is 10,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Runs exactly this many iterations, converged or not.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { fixed_iterations: Some(iterations), ..self }
    }

    /// Shares a vertex's rank in proportion to its edges' weights, rather than equally.
    pub fn weighted(self, weighted: bool) -> Self {
        Self { weighted, ..self }
    }

    /// Teleports only to these vertices, in proportion to their weights, and starts from them.
    pub fn personalize(self, seeds: impl IntoIterator<Item = (u32, f64)>) -> Self {
        Self { seeds: Some(seeds.into_iter().collect()), ..self }
    }

    progress_option!("as iterations finish");

    /// Runs in `f64`.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Ranks> {
        self.run_in(device, graph)
    }

    /// Runs in the precision `T`.
    #[inline(never)]
    pub fn run_in<T: Real>(&self, device: &Device, graph: &Graph) -> Result<Ranks<T>> {
        let tolerance = self.checked_tolerance::<T>()?;
        let seeds = self.seed_shares(graph)?;
        if graph.vertex_count() == 0 {
            return Ok(Ranks {
                scores: Vec::new(),
                iterations: 0,
                residual: 0.0,
                stop: Stop::Converged,
            });
        }
        let weighted = self.weighted && graph.is_weighted();
        let problem = Problem { graph, weighted, damping: T::of(self.damping), seeds };
        let report = |Ending { iterations, residual }| {
            proceed(self.observer.report(iterations, self.fixed_iterations, Some(residual)))
        };
        let on_cpu = || {
            let mut steps = cpu::Iteration::new(&problem, self.likely_iterations::<T>(tolerance))?;
            let ending = self.iterate(&mut steps, 0, tolerance, report)?;
            Ok(self.ranks(steps.scores(), ending, tolerance))
        };
        faster(device, &self.estimate(device, &problem, tolerance)).dispatch(
            |gpu| {
                let mut steps = gpu::Iteration::new(gpu, &problem)?;
                let ending = self.iterate(&mut steps, 0, tolerance, report)?;
                Ok(self.ranks(steps.scores()?, ending, tolerance))
            },
            || in_pool_if_large(graph, on_cpu),
        )
    }

    /// Checks that one more plain iteration changes `ranks` by no more than its residual allows.
    pub fn verify<T: Real>(&self, graph: &Graph, ranks: &Ranks<T>) -> Result<()> {
        check_damping(self.damping)?;
        verify::verify(graph, self, &self.seed_shares(graph)?, ranks)
    }

    /// The tolerance in the precision `T`, if all the options are usable.
    fn checked_tolerance<T: Real>(&self) -> Result<f64> {
        let tolerance = self.tolerance.unwrap_or(if size_of::<T>() == 4 { 1e-6 } else { 1e-10 });
        check_damping(T::of(self.damping))?;
        ensure(
            tolerance >= 0.0,
            format_args!("the tolerance is {tolerance}, but must be 0 or more"),
        )?;
        ensure(self.limit() > 0, "PageRank needs at least one iteration")?;
        Ok(tolerance)
    }

    fn limit(&self) -> usize {
        self.fixed_iterations.unwrap_or(self.max_iterations)
    }

    /// As [`Problem::seeds`].
    fn seed_shares(&self, graph: &Graph) -> Result<Vec<(u32, f64)>> {
        let Some(seeds) = &self.seeds else { return Ok(Vec::new()) };
        let total: f64 = seeds.iter().map(|seed| seed.1).sum();
        for &(vertex, weight) in seeds {
            graph.check_vertex(vertex)?;
            ensure(
                weight >= 0.0,
                format_args!("seed {vertex} has weight {weight}, but needs 0 or more"),
            )?;
        }
        ensure(
            total > 0.0 && total.is_finite(),
            format_args!("the seeds' weights add up to {total}"),
        )?;
        let mut seeds = seeds.clone();
        seeds.sort_by_key(|seed| seed.0);
        let merged =
            |alike: &[(u32, f64)]| (alike[0].0, alike.iter().map(|seed| seed.1 / total).sum());
        Ok(seeds.chunk_by(|a, b| a.0 == b.0).map(merged).collect())
    }

    fn likely_iterations<T: Real>(&self, tolerance: f64) -> usize {
        // The residual falls at least by the damping, and commonly by its square.
        let to_converge = tolerance.max(T::epsilon().widen()).ln() / self.damping.ln() / 2.0;
        self.fixed_iterations.unwrap_or((to_converge as usize).max(1).min(self.max_iterations))
    }

    fn estimate<T: Real>(&self, device: &Device, problem: &Problem<T>, tolerance: f64) -> Estimate {
        let iterations = self.likely_iterations::<T>(tolerance) as f64;
        let (graph, size) = (problem.graph, size_of::<T>() as f64);
        let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
        Estimate {
            job: "pagerank",
            cpu_seconds: 1.2e-9 * (vertices + arcs) * iterations,
            device_bytes: (4.0 * size * vertices + 16.0 * arcs) * iterations,
            launches: iterations,
            waits: iterations / 8.0,
            bus_bytes: size * vertices,
            upload_bytes: graph.outgoing.bytes_to_upload(device, 8 * usize::from(problem.weighted)),
            ..Estimate::default()
        }
    }

    /// Goes on after `spent` iterations, which must be fewer than the limit.
    fn iterate<I: Iterate>(
        &self,
        steps: &mut I,
        spent: usize,
        tolerance: f64,
        report: impl Fn(Ending) -> Result<()>,
    ) -> Result<Ending> {
        let (mut residual, mut least, mut least_at) = (f64::INFINITY, f64::INFINITY, 0);
        let look = |steps: &mut I, taken| -> Result<_> {
            residual = steps.residual()?;
            report(Ending { iterations: spent + taken, residual })?;
            if residual < least {
                (least, least_at) = (residual, taken);
            }
            let settled = residual <= tolerance || taken - least_at >= STALL_ITERATIONS;
            match settled && self.fixed_iterations.is_none() {
                true => Ok(ControlFlow::Break(())),
                false => Ok(ControlFlow::Continue(())),
            }
        };
        let polling = Polling::every(I::STRIDE).at_most(self.limit() - spent);
        let iterations = spent + repeat(steps, polling, I::step, look)?;
        Ok(Ending { iterations, residual })
    }

    fn stop(&self, Ending { iterations, residual }: Ending, tolerance: f64) -> Stop {
        if residual <= tolerance {
            Stop::Converged
        } else if iterations == self.limit() {
            Stop::IterationLimit
        } else {
            Stop::Stalled
        }
    }

    fn ranks<T>(&self, scores: Vec<T>, ending: Ending, tolerance: f64) -> Ranks<T> {
        let Ending { iterations, residual } = ending;
        Ranks { scores, iterations, residual, stop: self.stop(ending, tolerance) }
    }
}

fn check_damping<T: Real>(damping: T) -> Result<()> {
    let valid = (T::zero()..T::one()).contains(&damping);
    ensure(valid, format_args!("the damping is {damping}, but must be at least 0 and below 1"))
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    fn tuned<T: Real>() -> Vec<KernelInfo> {
        let by_kind = vec![
            KernelInfo::of::<kernels::Pull<T>>(),
            KernelInfo::of::<kernels::PullWeighted<T>>(),
            KernelInfo::of::<gpu_shares::Share<T>>(),
        ];
        [gpu::common_kernels::<T>(), by_kind].concat()
    }
    let shared =
        vec![KernelInfo::of::<step::PageRankStep>(), KernelInfo::of::<gpu_shares::Weigh>()];
    [shared, tuned::<f32>(), tuned::<f64>(), personalized::kernels()].concat()
}
