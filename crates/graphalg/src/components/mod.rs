//! Weakly connected components by Afforest (Sutton, Ben-Nun and Barak, 2018).
//!
//! A lock-free union-find always hangs the higher root under the lower. Linking two neighbours of
//! each vertex finds most of the giant component, whose other edges can then be skipped: any that
//! leaves it is seen from its far end. A directed graph has no such far end, so nothing is skipped.
//! On the CPU, a flood from a hub comes first, and what it covers needs no linking at all.
//! But in an undirected graph with few arcs and no great hub, each vertex just links its lower
//! neighbours.

mod cpu;
mod flood;
mod forest;
mod gpu;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::{kernels, link, root};

use crate::error::{Result, verified};
use crate::progress::{proceed, progress_option};
use crate::threads::Threads;
use crate::{Graph, NONE};

/// The neighbours of each vertex that are linked first.
const SAMPLED: u32 = 2;

/// Weakly connected components: edges join their ends whatever their direction.
///
/// ```
/// use graphalg::{Components, Device, Graph};
///
/// let graph = Graph::from_edges(&[(3, 0), (2, 4)])?;
/// let found = Components::default().run(&Device::auto(), &graph)?;
/// assert_eq!((found.count, found.labels), (3, vec![0, 1, 2, 0, 2]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Components {
    observer: Observer,
}

/// The result of [`Components`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// For each vertex, the smallest vertex of its component.
    pub labels: Vec<u32>,
    /// The number of components.
    pub count: usize,
}

/// Replaces each label but [`NONE`] by the smallest vertex that has it. Labels are vertices.
pub(crate) fn name_by_smallest_vertex(labels: &mut [u32]) {
    let mut smallest = vec![NONE; labels.len()];
    for (vertex, label) in (0..).zip(labels).filter(|(_, label)| **label != NONE) {
        let name = &mut smallest[*label as usize];
        *name = vertex.min(*name);
        *label = *name;
    }
}

/// The vertices that are their own label.
pub(crate) fn count_roots(labels: &[u32]) -> usize {
    const PART: usize = 1 << 18;
    let roots_in = |(part, labels): (usize, &[u32])| {
        let first = (part * PART) as u32;
        let is_root = |(i, &label): (usize, &u32)| u32::from(first + i as u32 == label);
        labels.iter().enumerate().map(is_root).sum::<u32>() as usize
    };
    labels.par_chunks(PART).enumerate().map(roots_in).sum()
}

/// The busiest end of a few arcs, which is all but certainly in the giant component.
fn busy_vertex(graph: &Graph) -> u32 {
    let rows = &graph.outgoing;
    let sample = rows.targets.iter().step_by(rows.targets.len() / 64 + 1);
    sample.copied().max_by_key(|&vertex| rows.degree(vertex as usize)).unwrap_or(NONE)
}

fn estimate(device: &Device, graph: &Graph) -> Estimate {
    let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
    let linked = if graph.is_directed() { arcs } else { arcs / 20.0 };
    Estimate {
        job: "components",
        cpu_seconds: 16e-9 * vertices + 4e-9 * linked,
        device_bytes: 300.0 * vertices + 68.0 * linked,
        launches: 5.0,
        bus_bytes: 4.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    }
}

impl Components {
    progress_option!("as the job advances: on a GPU, only before and after it");

    /// Finds the components.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<Partition> {
        let giant = if graph.is_directed() { NONE } else { busy_vertex(graph) };
        let report = |done, stages| proceed(self.observer.report(done, Some(stages), None));
        let labels = faster(device, &estimate(device, graph)).dispatch(
            |gpu| {
                report(0, 1)?;
                let labels = gpu::label(gpu, graph, giant)?;
                report(1, 1).map(|()| labels)
            },
            || Threads::run(&graph.outgoing, |threads| cpu::label(graph, giant, threads, &report)),
        )?;
        Ok(Partition { count: count_roots(&labels), labels })
    }

    /// Checks `partition` against a plain search, in time linear in the graph.
    pub fn verify(&self, graph: &Graph, partition: &Partition) -> Result<()> {
        graph.check_per_vertex("labels", &partition.labels)?;
        let mut seen = vec![false; graph.vertex_count()];
        for first in 0..graph.vertex_count() as u32 {
            let mut waiting = vec![first];
            while let Some(vertex) = waiting.pop().map(|vertex| vertex as usize) {
                if !std::mem::replace(&mut seen[vertex], true) {
                    verified(
                        partition.labels[vertex] == first,
                        format_args!("vertex {vertex} belongs with {first}"),
                    )?;
                    waiting.extend(
                        graph.outgoing.row(vertex).iter().chain(graph.incoming().row(vertex)),
                    );
                }
            }
        }
        verified(
            partition.count == count_roots(&partition.labels),
            "the count is not that of the labels",
        )
    }
}
