//! Strong components by the Multistep method (Slota, Rajamanickam and Madduri, 2014).
//!
//! What a hub both reaches and is reached from is its component, which in a small-world graph is
//! the giant one. Both searches are parallel. A GPU first trims the vertices that no cycle can pass
//! through, and afterwards searches from many vertices at once. [Tarjan's algorithm](tarjan) takes
//! whatever is left, so the time is linear at any depth.

mod cpu;
mod gpu;
mod kernels;
mod tarjan;
mod verify;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::kernels;
pub(crate) use tarjan::Tarjan;

use crate::advance::Extent;
use crate::components::count_roots;
use crate::error::{Result, verified};
use crate::graph::Csr;
use crate::memory::check_room;
use crate::progress::{proceed, progress_option};
use crate::threads::Threads;
use crate::{Components, Graph, Partition, Progress};

/// A graph without such a vertex is likely a mesh, which need not have a giant component.
const HUB_DEGREE: u32 = 32;
/// Hubs are the targets of many arcs, so a few find one.
const SAMPLED_ARCS: usize = 256;

/// Strongly connected components: two vertices share one if each can reach the other.
///
/// On an undirected graph they are the [`Components`].
///
/// ```
/// use graphalg::{Device, Graph, StrongComponents};
///
/// let graph = Graph::from_edges(&[(0, 2), (2, 0), (2, 1), (1, 3), (3, 1), (3, 4)])?;
/// let found = StrongComponents::default().run(&Device::auto(), &graph)?;
/// assert_eq!((found.count, found.labels), (3, vec![0, 1, 0, 1, 4]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct StrongComponents {
    observer: Observer,
}

/// A vertex that is likely to have many arcs each way.
fn find_hub(rows: &Csr) -> Option<u32> {
    let sample = rows.targets.iter().step_by(rows.targets.len() / SAMPLED_ARCS + 1);
    let degree = |&vertex: &u32| rows.degree(vertex as usize);
    sample.copied().max_by_key(degree).filter(|hub| degree(hub) >= HUB_DEGREE)
}

fn estimate(device: &Device, graph: &Graph) -> Result<Estimate> {
    let (vertices, arcs) = (graph.vertex_count() as f64, graph.edge_count() as f64);
    let extent = Extent::of(graph, 1, u32::MAX)?;
    // Two searches trim and two find the giant component. A mesh takes many rounds of colours.
    let searches = if extent.is_mesh { 20.0 } else { 4.0 };
    Ok(Estimate {
        job: "strong components",
        cpu_seconds: if extent.is_mesh { 0.0 } else { 1.5e-9 * arcs },
        serial_cpu_seconds: if extent.is_mesh { 25e-9 } else { 12e-9 } * vertices,
        device_bytes: 150.0 * arcs + searches * (40.0 * vertices + 40.0 * arcs),
        launches: 20.0 + searches * extent.launches(),
        waits: 2.0 * searches,
        bus_bytes: 4.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    })
}

impl StrongComponents {
    progress_option!("as the job advances");

    /// Finds the components.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Partition> {
        if !graph.is_directed() {
            let observer = self.observer.clone();
            let pass_on = move |at: Progress| observer.report(at.step, at.total, None);
            return Components::default().on_progress(pass_on).run(device, graph);
        }
        let (count, hub) = (graph.vertex_count(), find_hub(&graph.outgoing));
        check_room::<[u32; 7]>(count, format_args!("the strong components of {count} vertices"))?;
        let report = |labelled| proceed(self.observer.report(labelled, Some(count), None));
        let labels = faster(device, &estimate(device, graph)?).dispatch(
            |gpu| gpu::label(gpu, graph, hub, &report),
            || {
                Threads::run(&graph.outgoing, |threads| {
                    cpu::label(&graph.outgoing, hub, threads, &report)
                })
            },
        )?;
        report(count)?;
        Ok(Partition { count: count_roots(&labels), labels })
    }

    /// Checks `partition` against Kosaraju's two plain searches, in time linear in the graph.
    pub fn verify(&self, graph: &Graph, partition: &Partition) -> Result<()> {
        graph.check_per_vertex("labels", &partition.labels)?;
        verify::check(graph, &partition.labels)?;
        verified(
            partition.count == count_roots(&partition.labels),
            "the count is not that of the labels",
        )
    }
}

/// Told how many vertices have their label, and fails if the job is cancelled.
type Report<'f> = &'f (dyn Fn(usize) -> Result<()> + Sync);
