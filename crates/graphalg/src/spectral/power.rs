//! The loop that the three jobs share, and its stopping rule.

use std::ops::ControlFlow::{Break, Continue};

use ptx_launch::unstable::{Estimate, Polling, faster, repeat};
use ptx_launch::{Device, Stop};

use super::{cpu, gpu};
use crate::advance::pull::in_pool_if_large;
use crate::error::{Result, ensure};
use crate::memory::check_room;
use crate::{Graph, Ranks};

/// The share of its score that a vertex keeps. It shifts the spectrum by a quarter of its radius,
/// whatever that is, so that a bipartite graph does not oscillate.
const KEPT: f64 = 0.2;
/// Without a cycle, the scores of eigenvector centrality shrink for ever. They count as gone here.
const VANISHED: f64 = 1e-60;
/// A residual below this that has not fallen for this many iterations is only rounding.
const STALL: (f64, usize) = (1e-13, 24);

/// Momentum starts after this many iterations, and then nears 1. It needs no estimate of the gap in
/// the spectrum, and takes about twice the iterations that the best fixed momentum would.
const PLAIN_ITERATIONS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Katz { alpha: f64 },
    Eigenvector { momentum: bool },
    Hits,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Power {
    pub weighted: bool,
    pub tolerance: f64,
    pub max_iterations: usize,
}

impl Default for Power {
    fn default() -> Self {
        Self { weighted: false, tolerance: 1e-10, max_iterations: 10_000 }
    }
}

/// One pull: x ← `gain` Aᵀx + `kept` x + `offset`.
#[derive(Clone, Copy)]
pub(super) struct Update {
    /// If there is none, it is 1 / Σx.
    pub gain: Option<f64>,
    pub kept: f64,
    pub offset: f64,
}

pub(super) struct Problem<'g> {
    pub graph: &'g Graph,
    /// The heaviest weight, if weights count.
    pub unit: Option<f64>,
    pub update: Update,
    /// Every vertex's first score.
    pub start: f64,
    pub has_hubs: bool,
    pub likely_iterations: usize,
}

/// How the latest iteration changed the scores.
#[derive(Clone, Copy)]
pub(super) struct Change {
    /// What momentum has left below 0 counts too.
    pub summed: f64,
    /// Needed only if the update has a gain.
    pub greatest: f64,
    /// The sum of the new scores.
    pub total: f64,
}

/// Whole iterations on one device.
pub(super) trait Iterate {
    /// The iterations to run between looks at the change.
    const STRIDE: usize;
    fn step(&mut self) -> Result<()>;
    /// Stretches by `factor` the way to the scores from where the step before the latest began.
    /// Once begun, with the factor 1, it must come between every two steps.
    fn extrapolate(&mut self, factor: f64) -> Result<()>;
    fn change(&mut self) -> Result<Change>;
    /// The scores and any hubs, in the graph's order and not yet scaled.
    fn vectors(self) -> Result<[Vec<f64>; 2]>;
}

/// What the weights are divided by, if they count.
pub(super) fn unit(graph: &Graph, weighted: bool) -> Result<Option<f64>> {
    (weighted && graph.is_weighted()).then(|| graph.heaviest()).transpose()
}

/// Told the iterations so far and the residual.
pub(super) type Watch<'w> = dyn Fn(usize, f64) -> Result<()> + Sync + 'w;

impl Power {
    /// The scores and any hubs, not yet scaled. If the scores overflow, the residual is infinite.
    pub fn run(
        &self,
        device: &Device,
        graph: &Graph,
        measure: Measure,
        watch: &Watch,
    ) -> Result<(Ranks, Vec<f64>)> {
        let (count, tolerance) = (graph.vertex_count(), self.tolerance);
        let complaint =
            format_args!("the tolerance is {tolerance}, but must be at least 0 and below 1");
        ensure((0.0..1.0).contains(&tolerance), complaint)?;
        ensure(self.max_iterations > 0, "there must be at least one iteration")?;
        check_room::<[f64; 7]>(count, format_args!("the scores of {count} vertices"))?;
        let (unit, has_hubs) = (unit(graph, self.weighted)?, measure == Measure::Hits);
        if graph.edge_count() == 0 || unit == Some(0.0) {
            let scores = vec![1.0; count];
            let hubs = if has_hubs { scores.clone() } else { Vec::new() };
            return Ok((
                Ranks { scores, iterations: 0, residual: 0.0, stop: Stop::Converged },
                hubs,
            ));
        }

        let (plain, equal) = (Update { gain: None, kept: 0.0, offset: 0.0 }, 1.0 / count as f64);
        let (update, start) = match measure {
            Measure::Katz { alpha } => {
                (Update { gain: Some(alpha * unit.unwrap_or(1.0)), offset: 1.0, ..plain }, 1.0)
            }
            Measure::Eigenvector { .. } => (Update { kept: KEPT, ..plain }, equal),
            Measure::Hits => (plain, equal),
        };
        // Nothing cheap tells the gap in the spectrum, which decides the iterations.
        let likely_iterations = self.max_iterations.min(50);
        let problem = Problem { graph, unit, update, start, has_hubs, likely_iterations };
        faster(device, &estimate(device, &problem)).dispatch(
            |gpu| self.iterate(gpu::Iteration::new(gpu, &problem)?, measure, watch),
            || {
                in_pool_if_large(graph, || {
                    self.iterate(cpu::Iteration::new(&problem)?, measure, watch)
                })
            },
        )
    }

    fn iterate<I: Iterate>(
        &self,
        mut steps: I,
        measure: Measure,
        watch: &Watch,
    ) -> Result<(Ranks, Vec<f64>)> {
        let (mut residual, mut stop) = (f64::INFINITY, Stop::IterationLimit);
        let (mut least, mut least_at) = (f64::INFINITY, 0);
        let look = |steps: &mut I, iterations| -> Result<_> {
            let Change { summed, greatest, total } = steps.change()?;
            residual = match measure {
                _ if !total.is_finite() => f64::INFINITY,
                Measure::Katz { .. } => greatest,
                Measure::Eigenvector { .. } | Measure::Hits => summed / total,
            };
            watch(iterations, residual)?;
            if residual < least {
                (least, least_at) = (residual, iterations);
            }
            let only_rounds = residual < STALL.0 && iterations - least_at >= STALL.1;
            if residual <= self.tolerance {
                stop = Stop::Converged;
            } else if only_rounds || total < VANISHED || residual.is_infinite() {
                stop = Stop::Stalled;
            }
            Ok(if stop == Stop::IterationLimit { Continue(()) } else { Break(()) })
        };
        let polling = Polling::every(I::STRIDE).at_most(self.max_iterations);
        let has_momentum =
            matches!(measure, Measure::Hits | Measure::Eigenvector { momentum: true });
        let mut done = 0;
        let step = |steps: &mut I| {
            if has_momentum && done >= PLAIN_ITERATIONS {
                steps.extrapolate(2.0 * done as f64 / (done + PLAIN_ITERATIONS) as f64)?;
            }
            done += 1;
            steps.step()
        };
        let iterations = repeat(&mut steps, polling, step, look)?;
        let [mut scores, mut hubs] = steps.vectors()?;
        // Momentum overshoots scores that tend to 0.
        scores.iter_mut().chain(&mut hubs).for_each(|score| *score = score.abs());
        Ok((Ranks { scores, iterations, residual, stop }, hubs))
    }
}

fn estimate(device: &Device, problem: &Problem) -> Estimate {
    let (graph, iterations) = (problem.graph, problem.likely_iterations as f64);
    let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
    let (pulls, weighted) = (if problem.has_hubs { 2.0 } else { 1.0 }, problem.unit.is_some());
    Estimate {
        job: "spectral",
        cpu_seconds: pulls * 1.2e-9 * (vertices + arcs) * iterations,
        device_bytes: pulls * (32.0 * vertices + 16.0 * arcs) * iterations,
        launches: pulls * iterations,
        waits: iterations / 8.0,
        bus_bytes: pulls * 8.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 8 * usize::from(weighted)),
        ..Estimate::default()
    }
}

/// Scales scores that are not negative to a Euclidean length of 1.
pub(super) fn to_unit_length(scores: &mut [f64]) {
    // Their squares could overflow or vanish otherwise.
    let greatest = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    scores.iter_mut().for_each(|score| *score /= greatest);
    let length = scores.iter().map(|score| score * score).sum::<f64>().sqrt();
    scores.iter_mut().for_each(|score| *score /= length);
}
