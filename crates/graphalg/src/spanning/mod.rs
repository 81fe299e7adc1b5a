//! Minimum spanning forests by Borůvka's method (1926), with the filtering of Osipov, Sanders and
//! Singler (2009).
//!
//! In each round every tree takes its best edge to another, which at least halves the trees that
//! have one. Edges are in a strict [order], so the forest is unique. A dense graph's best few
//! edges go first: nearly all the others then lie within a tree, and are never listed.

mod cpu;
mod gpu;
mod kernels;
mod listing;
mod order;
mod verify;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use kernels::kernels;
use listing::row_of;
use order::Order;

use crate::Graph;
use crate::bitmap::set_bits;
use crate::error::{Result, ensure};
use crate::graph::{Csr, split_mut};
use crate::memory::{check_room, zeros};
use crate::progress::{proceed, progress_option};
use crate::threads::Threads;

/// The words of a bitmap of arcs that a thread turns into edges at a time.
const BATCH: usize = 1 << 11;

/// A spanning tree of least or greatest weight for each component, whatever the edges' direction.
///
/// Weights may be 0 or negative, and without them each edge counts 1. Of edges with equal weights,
/// the one with the lower source is preferred, and then the one with the lower target, so every
/// device finds the same forest.
///
/// ```
/// use graphalg::{Device, Graph, SpanningForest};
///
/// let edges = [(0, 1), (2, 1), (0, 2), (3, 4)];
/// let graph = Graph::builder().weighted_edges(&edges, &[0.0, 2.0, 3.0, -1.0])?;
/// let forest = SpanningForest::default().run(&Device::auto(), &graph)?;
/// assert_eq!(forest.edges, [(0, 1, 0.0), (2, 1, 2.0), (3, 4, -1.0)]);
/// assert_eq!(forest.weight, 1.0);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SpanningForest {
    maximum: bool,
    observer: Observer,
}

/// The result of [`SpanningForest`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forest {
    /// Each edge's source, target and weight, by rising source and then target. An undirected
    /// edge's source is its lower end.
    pub edges: Vec<(u32, u32, f64)>,
    /// The sum of their weights.
    pub weight: f64,
}

impl SpanningForest {
    /// Finds the forest of greatest weight, instead of the least.
    pub fn maximum(self, maximum: bool) -> Self {
        Self { maximum, ..self }
    }

    progress_option!("as rounds finish");

    /// Finds the forest. It is an error if the sum of its weights overflows.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Forest> {
        let order = Order::new(graph, self.maximum);
        let report = |rounds| proceed(self.observer.report(rounds, None, None));
        report(0)?;
        let csr = &graph.outgoing;
        let edges = faster(device, &estimate(device, graph)).dispatch(
            |gpu| {
                let chosen = gpu::choose(gpu, order, report)?;
                Threads::run(csr, |threads| edges_of(csr, &chosen, threads))
            },
            || {
                Threads::run(csr, |threads| {
                    edges_of(csr, &cpu::choose(order, threads, report)?, threads)
                })
            },
        )?;
        let weight = total_weight(&edges);
        ensure(weight.is_finite(), "the forest's weights add up to more than f64 can hold")?;
        Ok(Forest { edges, weight })
    }

    /// Checks `forest` against Kruskal's algorithm, which sorts the edges.
    pub fn verify(&self, graph: &Graph, forest: &Forest) -> Result<()> {
        verify::verify(graph, self.maximum, forest)
    }
}

fn total_weight(edges: &[(u32, u32, f64)]) -> f64 {
    edges.iter().fold(0.0, |sum, edge| sum + edge.2)
}

/// The arcs of a bitmap, in order.
fn edges_of(csr: &Csr, chosen: &[u64], threads: Threads) -> Result<Vec<(u32, u32, f64)>> {
    let count_in = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum();
    let counts: Vec<usize> = chosen.chunks(BATCH).map(count_in).collect();
    let total = counts.iter().sum();
    check_room::<(u32, u32, f64)>(total, "the forest")?;
    let mut edges = zeros(total);
    let batches = chosen.par_chunks(BATCH).zip(split_mut(&mut edges, counts.into_iter()));
    batches.enumerate().with_min_len(threads.min_len()).for_each(|(batch, (words, edges))| {
        let first = batch * BATCH;
        let mut row = csr.offsets.partition_point(|&offset| offset as usize <= 64 * first) - 1;
        let in_word = |(word, &bits)| set_bits(bits).map(move |bit| 64 * word + bit);
        for (edge, arc) in edges.iter_mut().zip((first..).zip(words).flat_map(in_word)) {
            row = row_of(csr, arc, row);
            *edge = (row as u32, csr.targets[arc], csr.weight(arc));
        }
    });
    Ok(edges)
}

fn estimate(device: &Device, graph: &Graph) -> Estimate {
    let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
    let listed = (graph.edge_count() as f64).min(4.0 * vertices);
    let weight_bytes = if graph.is_weighted() { size_of::<f64>() } else { 0 };
    Estimate {
        job: "spanning forest",
        cpu_seconds: 6e-9 * arcs + 40e-9 * listed,
        device_bytes: 70.0 * arcs + 1000.0 * listed,
        launches: 50.0,
        waits: 3.0,
        bus_bytes: arcs / 8.0,
        upload_bytes: graph.outgoing.bytes_to_upload(device, weight_bytes),
        ..Estimate::default()
    }
}
