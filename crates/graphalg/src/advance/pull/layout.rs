//! The order in which the CPU takes a matrix's rows: the graph's own, unless renumbering will pay.

use std::marker::PhantomData;
use std::ops::Range;

use ptx_launch::unstable::parallel::*;

use super::renumbered::{HubArcs, Renumbered};
use super::schedule::{Turn, schedule};
use crate::Graph;
use crate::error::Result;
use crate::graph::{Csr, Derived, Renumbering, split_mut};
use crate::memory::{filled, zeros};

/// Rows are cut into tasks whatever the number of threads, so that sums do not depend on it.
const MOST_TASKS: usize = 512;
/// The least arcs and rows of a task.
const LEAST_TASK: usize = 1 << 13;
/// With fewer arcs and rows than this, one thread is done before two have met.
const LEAST_SHARED: usize = 1 << 15;

/// Fills in the weights of a row's arcs.
pub(crate) type Weigher<'g> = dyn Fn(usize, &mut [f64]) + Sync + 'g;

/// What is pulled along. A graph keeps what is worked out for each such type.
pub(crate) trait Matrix: 'static {
    /// Row v lists the vertices that v pulls from.
    fn rows(graph: &Graph) -> &Csr {
        graph.incoming()
    }

    /// None if every arc weighs 1.
    fn weigher(_: &Graph) -> Result<Option<Box<Weigher<'_>>>> {
        Ok(None)
    }
}

/// The incoming arcs, without weights.
pub(crate) struct Adjacency;

impl Matrix for Adjacency {}

/// What a job will ask of its layout. The choice must follow from this and the graph alone, not
/// from what earlier calls have left, because the order of the rows decides how sums round.
#[derive(Clone, Copy)]
pub(crate) struct Workload {
    /// The size of a vertex's value.
    pub value_bytes: usize,
    /// The likely number of pulls.
    pub pulls: usize,
}

impl Workload {
    /// Whether values that are read at random would miss the cache often enough to repay a copy of
    /// the arcs. On Kronecker 18, that takes about 40 pulls in `f32` and 16 in `f64`. On Kronecker
    /// 20 it takes as many in `f32`, but 7 in `f64`, whose values spill from the last-level cache.
    fn misses_cache(self, vertices: usize) -> bool {
        let megabytes = vertices.saturating_mul(self.value_bytes) >> 20;
        let least_pulls = match megabytes {
            0 => return false,
            1..6 => 160 / self.value_bytes,
            _ => 56 / self.value_bytes,
        };
        self.pulls >= least_pulls
    }
}

/// Whether rows of four times the mean length have a quarter of the arcs. If not, no vertices are
/// busy enough to be worth keeping together.
fn is_skewed(rows: &Csr) -> bool {
    let arcs = rows.targets.len();
    let long = 4 * arcs.div_ceil(rows.rows().max(1));
    let lengths = rows.offsets.windows(2).map(|row| (row[1] - row[0]) as usize);
    4 * lengths.filter(|&length| length >= long).sum::<usize>() > arcs
}

/// The weights of a matrix's arcs, in the graph's order.
struct WeightsOf<M>(Option<Vec<f64>>, PhantomData<fn() -> M>);

impl<M: Matrix> Derived for WeightsOf<M> {
    fn derive(graph: &Graph) -> Result<Self> {
        let weights = M::weigher(graph)?.map(|weigher| weigh(M::rows(graph), &weigher));
        Ok(Self(weights, PhantomData))
    }
}

fn weigh(rows: &Csr, weigher: &Weigher) -> Vec<f64> {
    let (mut weights, tasks) = (zeros(rows.targets.len()), tasks(rows));
    let arcs = |task: &Range<usize>| (rows.offsets[task.end] - rows.offsets[task.start]) as usize;
    let pieces = split_mut(&mut weights, tasks.iter().map(arcs));
    tasks.into_par_iter().zip(pieces).for_each(|(task, mut rest)| {
        for row in task {
            weigher(row, rest.split_off_mut(..rows.span(row).len()).unwrap_or_default());
        }
    });
    weights
}

struct RenumberedOf<M>(Renumbered, PhantomData<fn() -> M>);

impl<M: Matrix> Derived for RenumberedOf<M> {
    fn derive(graph: &Graph) -> Result<Self> {
        Ok(Self(Renumbered::new(M::rows(graph), M::weigher(graph)?.as_deref()), PhantomData))
    }
}

/// Ranges of rows with like amounts of work.
fn tasks(rows: &Csr) -> Vec<Range<usize>> {
    let work = rows.work();
    let count = if work < LEAST_SHARED { 1 } else { MOST_TASKS.min(work / LEAST_TASK) };
    let start = |task: usize| rows.first_row_after(task * work.div_ceil(count));
    (0..count).map(|task| start(task)..start(task + 1)).collect()
}

/// Runs a job of many pulls. From inside the pool, sharing one costs no sleeping and waking; a
/// small graph leaves the pool asleep.
pub(crate) fn in_pool_if_large<R: Send>(graph: &Graph, job: impl FnOnce() -> R + Send) -> R {
    if graph.outgoing.work() < LEAST_SHARED { job() } else { in_pool(job) }
}

/// A matrix, ready for pulling. A vertex's number in it is its *place*.
#[derive(Clone)]
pub(crate) struct Layout<'g> {
    /// A [long row](Self::hubs)'s arcs are not where its offsets say.
    rows: &'g Csr,
    weights: Option<&'g [f64]>,
    renumbered: Option<&'g Renumbered>,
    pub(super) tasks: Vec<Range<usize>>,
    /// For each batch, the [order](schedule) in which its rows are summed.
    pub(super) turns: Vec<Turn>,
}

impl<'g> Layout<'g> {
    pub fn of<M: Matrix>(graph: &'g Graph, workload: Workload) -> Result<Self> {
        if workload.misses_cache(graph.vertex_count()) && is_skewed(M::rows(graph)) {
            return Ok(Self::renumbered(&graph.derived::<RenumberedOf<M>>()?.0));
        }
        let (rows, weights) = (M::rows(graph), graph.derived::<WeightsOf<M>>()?.0.as_deref());
        Ok(Self::new(rows, weights, None))
    }

    pub(super) fn renumbered(renumbered: &'g Renumbered) -> Self {
        Self::new(&renumbered.rows, renumbered.rows.weights.as_deref(), Some(renumbered))
    }

    fn new(rows: &'g Csr, weights: Option<&'g [f64]>, renumbered: Option<&'g Renumbered>) -> Self {
        let layout = Self { rows, weights, renumbered, tasks: tasks(rows), turns: Vec::new() };
        let may_have_stencils = weights.is_none() && renumbered.is_none();
        let sources = if may_have_stencils { &rows.targets[..] } else { &[] };
        let mut turns = filled(rows.rows(), Turn::default);
        layout.in_batches(&mut turns, |batch, turns| {
            schedule(&rows.offsets[batch.start..=batch.end], sources, turns);
            []
        });
        Self { turns, ..layout }
    }

    pub fn vertex_count(&self) -> usize {
        self.rows.rows()
    }

    /// The running total of the rows' lengths, from 0.
    pub fn offsets(&self) -> &'g [u32] {
        &self.rows.offsets
    }

    /// The places that arcs come from, but for those [from hubs](Self::hubs).
    pub fn sources(&self) -> &'g [u32] {
        &self.rows.targets
    }

    /// A weight for each of the [sources](Self::sources), if the matrix has any.
    pub fn weights(&self) -> Option<&'g [f64]> {
        self.weights
    }

    /// The first rows, if they are split in two. Rows with weights never are.
    pub fn hubs(&self) -> &'g HubArcs {
        static NONE: HubArcs = HubArcs::NONE;
        self.renumbered.map_or(&NONE, |renumbered| &renumbered.hubs)
    }

    /// None if each vertex is its own place.
    pub fn numbers(&self) -> Option<&'g Renumbering> {
        self.renumbered.map(|renumbered| &renumbered.numbers)
    }

    #[inline]
    pub fn place(&self, vertex: u32) -> usize {
        self.numbers().map_or(vertex, |numbers| numbers.places[vertex as usize]) as usize
    }

    #[inline]
    pub fn vertex(&self, place: usize) -> u32 {
        self.numbers().map_or(place as u32, |numbers| numbers.order[place])
    }

    /// A value for each vertex, from this order to the graph's.
    pub fn restore<T: Copy + Send + Sync>(&self, values: Vec<T>) -> Vec<T> {
        match self.numbers() {
            Some(numbers) => numbers.restore(&values),
            None => values,
        }
    }
}
