//! Topological order by Kahn's method (1962), a generation at a time.
//!
//! The vertices that no arc reaches are generation 0. Removing a generation frees the next, and
//! what is never freed lies on a cycle or after one.

mod cpu;
mod cycle;
mod gpu;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::{kernels, mark_generations};

use crate::Graph;
use crate::advance::Extent;
use crate::error::{Result, ensure, verified};
use crate::memory::check_room;
use crate::progress::{proceed, progress_option};
use crate::threads::Threads;

/// An order of a directed graph's vertices in which every edge leads forwards.
///
/// ```
/// use graphalg::{Device, Error, Graph, TopologicalOrder};
///
/// let (job, device) = (TopologicalOrder::default(), Device::auto());
/// let found = job.run(&device, &Graph::from_edges(&[(3, 1), (1, 0), (2, 0)])?)?;
/// assert_eq!((found.order, found.generations), (vec![2, 3, 1, 0], vec![2, 1, 0, 0]));
///
/// let refused = job.run(&device, &Graph::from_edges(&[(0, 2), (2, 1), (1, 2)])?);
/// assert!(matches!(refused, Err(Error::Cycle { vertices, .. }) if vertices == [1, 2]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TopologicalOrder {
    observer: Observer,
}

/// The result of [`TopologicalOrder`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generations {
    /// Every vertex, by rising generation and then by number.
    pub order: Vec<u32>,
    /// For each vertex, the edges on the longest path that ends there.
    pub generations: Vec<u32>,
}

fn estimate(device: &Device, graph: &Graph) -> Result<Estimate> {
    let (vertices, arcs) = (graph.vertex_count() as f64, graph.edge_count() as f64);
    let extent = Extent::of(graph, 1, u32::MAX)?;
    // The longest path runs through most of the hubs, so it is far longer than a search is deep.
    let rounds = if extent.is_mesh { extent.levels } else { arcs.sqrt() };
    Ok(Estimate {
        job: "order",
        cpu_seconds: 2.5e-9 * arcs,
        serial_cpu_seconds: 15e-9 * vertices,
        device_bytes: 200.0 * vertices + 72.0 * arcs,
        launches: 40.0 + 2.0 * rounds,
        waits: 3.0 + rounds / 32.0,
        bus_bytes: 8.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    })
}

impl TopologicalOrder {
    progress_option!("with the generations so far: on a GPU, after every eight or more");

    /// Orders the vertices. A graph with a cycle or a self-loop gives
    /// [`Error::Cycle`](crate::Error::Cycle), with the same cycle on every device. An undirected
    /// graph is refused.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Generations> {
        ensure(graph.is_directed(), "an undirected graph has no topological order")?;
        let count = graph.vertex_count();
        check_room::<[u32; 6]>(count, format_args!("ordering {count} vertices"))?;
        let report = |generations| proceed(self.observer.report(generations, None, None));
        faster(device, &estimate(device, graph)?).dispatch(
            |gpu| gpu::order(gpu, &graph.outgoing, report),
            || {
                Threads::run(&graph.outgoing, |threads| {
                    cpu::order(&graph.outgoing, threads, report)
                })
            },
        )
    }

    /// Checks `found` against every edge, in time linear in the graph.
    pub fn verify(&self, graph: &Graph, found: &Generations) -> Result<()> {
        let Generations { order, generations } = found;
        graph.check_per_vertex("order", order)?;
        graph.check_per_vertex("generations", generations)?;
        let mut earliest = vec![0; generations.len()];
        for (from, to, _) in graph.outgoing.arcs() {
            let after = u64::from(generations[from as usize]) + 1;
            earliest[to as usize] = after.max(earliest[to as usize]);
        }
        for (vertex, (&generation, earliest)) in generations.iter().zip(earliest).enumerate() {
            let complaint = format_args!("vertex {vertex} belongs in generation {earliest}");
            verified(u64::from(generation) == earliest, complaint)?;
        }
        let key = |vertex: u32| (generations[vertex as usize], vertex);
        verified(
            order.iter().all(|&vertex| (vertex as usize) < order.len())
                && order.is_sorted_by(|&a, &b| key(a) < key(b)),
            "the order is not that of the generations",
        )
    }
}
