//! Core numbers by peeling (Matula and Beck, 1983), a frontier at a time (Kabir and Madduri, 2017).
//!
//! For k = 0, 1, 2, …, the vertices with k neighbours left are removed, and then those that this
//! brings down to k, until none is. They have core number k. A vertex is looked at for each k up to
//! its degree at most, so the work is linear.

mod cpu;
mod gpu;
mod kernels;
mod one_way;
mod verify;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::kernels;

use crate::Graph;
use crate::advance::Extent;
use crate::error::Result;
use crate::memory::check_room;
use crate::progress::{proceed, progress_option};
use crate::threads::Threads;

/// How deep in the graph each vertex lies, ignoring direction, weights and self-loops.
///
/// The k-core is the largest subgraph in which every vertex has at least k neighbours. A vertex's
/// core number is the greatest k whose core has it.
///
/// ```
/// use graphalg::{Cores, Device, Graph};
///
/// let graph = Graph::from_edges(&[(0, 1), (1, 2), (2, 0), (2, 3), (4, 4)])?;
/// assert_eq!(Cores::default().run(&Device::auto(), &graph)?.cores, [2, 2, 2, 1, 0]);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cores {
    observer: Observer,
}

/// The result of [`Cores`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoreNumbers {
    /// Each vertex's core number.
    pub cores: Vec<u32>,
}

fn estimate(device: &Device, graph: &Graph) -> Result<Estimate> {
    let (vertices, edges) = (graph.vertex_count() as f64, graph.edge_count() as f64);
    let extent = Extent::of(graph, 1, u32::MAX)?;
    // Hubs make many cores, and each takes a few rounds.
    let rounds = if extent.is_mesh { extent.levels } else { edges.sqrt() / 2.0 };
    let to_mirror = if graph.is_directed() { edges } else { 0.0 };
    Ok(Estimate {
        job: "cores",
        cpu_seconds: 3e-9 * edges + 12e-9 * to_mirror,
        serial_cpu_seconds: 20e-9 * vertices,
        device_bytes: 200.0 * vertices + 104.0 * edges + 300.0 * to_mirror,
        launches: 40.0 + 2.0 * rounds,
        waits: 2.0 + rounds / 32.0,
        bus_bytes: 4.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    })
}

impl Cores {
    progress_option!("with the rounds of peeling so far: on a GPU, after every eight or more");

    /// Finds the core numbers.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<CoreNumbers> {
        let count = graph.vertex_count();
        check_room::<[u32; 5]>(count, format_args!("the cores of {count} vertices"))?;
        let report = |rounds| proceed(self.observer.report(rounds, None, None));
        let cores = faster(device, &estimate(device, graph)?).dispatch(
            |gpu| gpu::peel(gpu, graph, report),
            || Threads::run(&graph.outgoing, |threads| cpu::peel(graph, threads, report)),
        )?;
        Ok(CoreNumbers { cores })
    }

    /// Checks that no core number is too high or too low, in time linear in the graph.
    pub fn verify(&self, graph: &Graph, numbers: &CoreNumbers) -> Result<()> {
        graph.check_per_vertex("cores", &numbers.cores)?;
        verify::check(&graph.undirected()?.outgoing, &numbers.cores)
    }
}
