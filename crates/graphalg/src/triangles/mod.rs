//! Triangle counting on a graph oriented by degree (Schank and Wagner, 2005).
//!
//! Each edge points from its less busy end to its busier one. A triangle is then found once, and
//! no row is longer than √(2m). Where rows are short already, the CPU takes them as they are.

mod count;
mod cpu;
mod gpu;
mod gpu_oriented;
mod oriented;
mod unordered;

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, KernelInfo, Observer};

pub use count::{triangle_count, triangle_count_ptx};

use crate::Graph;
use crate::error::{Result, verified};
use crate::progress::{proceed, progress_option};

/// Counts triangles. Direction and self-loops are ignored, except in the clustering coefficient.
///
/// ```
/// use graphalg::{Device, Graph, Triangles};
///
/// let graph = Graph::builder().undirected(true).edges(&[(0, 1), (1, 2), (2, 0), (2, 3)])?;
/// let found = Triangles::default().run(&Device::auto(), &graph)?;
/// assert_eq!((found.total, found.per_vertex), (1, vec![1, 1, 1, 0]));
/// assert_eq!(found.clustering, [1.0, 1.0, 1.0 / 3.0, 0.0]);
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Triangles {
    observer: Observer,
}

/// The result of [`Triangles`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleCounts {
    /// The triangles in the graph.
    pub total: u64,
    /// The triangles that each vertex is a corner of.
    pub per_vertex: Vec<u64>,
    /// LDBC's local clustering coefficient: the arcs among a vertex's d neighbours, in either
    /// direction, divided by d(d − 1). An undirected edge is two arcs.
    pub clustering: Vec<f64>,
}

impl TriangleCounts {
    fn new(per_vertex: Vec<u64>, clustering: Vec<f64>) -> Self {
        let corners: u64 =
            per_vertex.par_chunks(1 << 16).map(|part| part.iter().sum::<u64>()).sum();
        Self { total: corners / 3, per_vertex, clustering }
    }
}

/// Is told the stages done and the stages in all, and may cancel.
type Report<'a> = dyn Fn(usize, usize) -> Result<()> + 'a;
/// A way to count on the CPU.
type Method<R> = fn(&Graph, &Report) -> Result<R>;

fn clustering(arcs: u64, degree: usize) -> f64 {
    if degree < 2 { 0.0 } else { arcs as f64 / (degree as f64 * (degree - 1) as f64) }
}

/// About how many arcs are looked at for each edge. It grows with the mean degree, but hubs matter
/// less once that is high.
fn steps_per_edge(graph: &Graph) -> f64 {
    let mean = graph.edge_count() as f64 / graph.vertex_count().max(1) as f64;
    5.0 * mean.min(30.0 + mean / 10.0)
}

fn estimate(device: &Device, graph: &Graph) -> Estimate {
    let edges = graph.edge_count() as f64;
    let steps = edges * steps_per_edge(graph);
    Estimate {
        job: "triangles",
        cpu_seconds: 50e-9 * edges + 3e-9 * steps,
        device_bytes: 64.0 * steps,
        launches: 4.0,
        waits: 2.0,
        bus_bytes: 16.0 * graph.vertex_count() as f64,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 0),
        ..Estimate::default()
    }
}

impl Triangles {
    progress_option!("as the count advances: on a GPU, only before and after it");

    /// Counts.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<TriangleCounts> {
        self.dispatch(device, graph, |counts| counts, [unordered::count, cpu::count])
    }

    /// Gives only the [total](TriangleCounts::total), which on the CPU takes less time and memory.
    ///
    /// ```
    /// use graphalg::{Device, Graph, Triangles};
    ///
    /// let graph = Graph::from_edges(&[(0, 1), (1, 2), (2, 0), (2, 3), (3, 0)])?;
    /// assert_eq!(Triangles::default().total(&Device::auto(), &graph)?, 2);
    /// # Ok::<(), graphalg::Error>(())
    /// ```
    pub fn total(&self, device: &Device, graph: &Graph) -> Result<u64> {
        self.dispatch(device, graph, |counts| counts.total, [unordered::total, cpu::total])
    }

    fn dispatch<R: Send>(
        &self,
        device: &Device,
        graph: &Graph,
        from_gpu: fn(TriangleCounts) -> R,
        [unordered, ordered]: [Method<R>; 2],
    ) -> Result<R> {
        let report = |done, stages| proceed(self.observer.report(done, Some(stages), None));
        faster(device, &estimate(device, graph)).dispatch(
            |gpu| {
                report(0, 1)?;
                let counts = gpu::count(gpu, graph)?;
                report(1, 1).map(|()| from_gpu(counts))
            },
            || {
                let count = if unordered::suits(graph) { unordered } else { ordered };
                // From inside the pool, sharing a stage costs no sleeping and waking.
                in_pool(|| count(graph, &report))
            },
        )
    }

    /// Checks `counts` from the definitions. This takes several times as long as counting.
    pub fn verify(&self, graph: &Graph, counts: &TriangleCounts) -> Result<()> {
        graph.check_per_vertex("per_vertex", &counts.per_vertex)?;
        graph.check_per_vertex("clustering", &counts.clustering)?;
        let mut neighbour_of = vec![usize::MAX; graph.vertex_count()];
        for vertex in 0..graph.vertex_count() {
            let around: Vec<_> =
                oriented::either_way(graph, vertex).map(|side| side.0 as usize).collect();
            around.iter().for_each(|&next| neighbour_of[next] = vertex);
            let sides = around
                .iter()
                .flat_map(|&next| oriented::either_way(graph, next))
                .filter(|side| neighbour_of[side.0 as usize] == vertex);
            let (ends, arc_ends) =
                sides.fold((0, 0), |(ends, arcs), side| (ends + 1, arcs + u64::from(side.1)));
            let right = counts.per_vertex[vertex] == ends / 2
                && counts.clustering[vertex] == clustering(arc_ends / 2, around.len());
            verified(right, format_args!("vertex {vertex} is in {} triangles", ends / 2))?;
        }
        verified(
            counts.total == counts.per_vertex.iter().sum::<u64>() / 3,
            "the total is not that of the vertices",
        )
    }
}

pub(crate) fn kernels() -> Vec<KernelInfo> {
    [vec![KernelInfo::of::<count::TriangleCount>()], gpu::kernels()].concat()
}
