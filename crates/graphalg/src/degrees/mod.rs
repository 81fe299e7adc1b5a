//! The number, or the weight, of the edges that reach and leave each vertex.

mod cpu;
mod gpu;

use ptx_launch::unstable::{Estimate, faster};
use ptx_launch::{Device, Observer};

pub(crate) use gpu::kernels;

use crate::error::{Result, verified};
use crate::memory::check_room;
use crate::progress::{proceed, progress_option};
use crate::{Error, Graph};

/// Each vertex's in-degree and out-degree. In an undirected graph both are its degree, in which a
/// self-loop counts twice.
///
/// ```
/// use graphalg::{Degrees, Device, Graph};
///
/// let graph = Graph::builder().weighted_edges(&[(0, 1), (0, 2), (1, 2)], &[0.5, 2.0, 4.0])?;
/// let sums = Degrees::default().weighted(true).run(&Device::auto(), &graph)?;
/// assert_eq!((sums.incoming, sums.outgoing), (vec![0.0, 0.5, 6.0], vec![2.5, 4.0, 0.0]));
/// # Ok::<(), graphalg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Degrees {
    weighted: bool,
    observer: Observer,
}

/// The result of [`Degrees`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DegreeSums {
    /// For each vertex, the sum over the edges that reach it.
    pub incoming: Vec<f64>,
    /// For each vertex, the sum over the edges that leave it.
    pub outgoing: Vec<f64>,
}

impl Degrees {
    /// Adds up the edges' weights, rather than counting 1 for each.
    pub fn weighted(self, weighted: bool) -> Self {
        Self { weighted, ..self }
    }

    progress_option!("before and after the job");

    /// Finds the sums.
    pub fn run(&self, device: &Device, graph: &Graph) -> Result<DegreeSums> {
        let (count, weighted) = (graph.vertex_count(), self.weighted && graph.is_weighted());
        check_room::<[f64; 2]>(count, format_args!("the degrees of {count} vertices"))?;
        proceed(self.observer.report(0, Some(1), None))?;
        let sums = faster(device, &estimate(device, graph, weighted))
            .dispatch(|gpu| gpu::sums(gpu, graph, weighted), || cpu::sums(graph, weighted))?;
        if weighted && !sums.incoming.iter().chain(&sums.outgoing).all(|sum| sum.is_finite()) {
            let complaint = "the weights at a vertex add up to more than f64 can hold";
            return Err(Error::Invalid(complaint.to_owned()));
        }
        proceed(self.observer.report(1, Some(1), None)).map(|()| sums)
    }

    /// Checks `sums` by one plain pass over the edges.
    pub fn verify(&self, graph: &Graph, sums: &DegreeSums) -> Result<()> {
        for (name, found, end) in [("outgoing", &sums.outgoing, 0), ("incoming", &sums.incoming, 1)]
        {
            graph.check_per_vertex(name, found)?;
            // Each sum, and how far its rounding could take it.
            let mut expected = vec![(0.0, 0.0); found.len()];
            let rounding =
                if self.weighted { (found.len() + 1) as f64 * f64::EPSILON } else { 0.0 };
            for (from, to, weight) in graph.outgoing.arcs() {
                let ends = if from == to && !graph.is_directed() { 2.0 } else { 1.0 };
                let term = if self.weighted { ends * weight } else { ends };
                let (sum, allowed) = &mut expected[[from, to][end] as usize];
                *sum += term;
                *allowed += rounding * term.abs();
            }
            for (vertex, (found, (sum, allowed))) in found.iter().zip(expected).enumerate() {
                let complaint = format_args!("the {name} edges of vertex {vertex} add up to {sum}");
                verified((found - sum).abs() <= allowed, complaint)?;
            }
        }
        Ok(())
    }
}

fn estimate(device: &Device, graph: &Graph, weighted: bool) -> Estimate {
    let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
    let summed = if weighted { arcs } else { 0.0 };
    let scattered = if graph.is_directed() { arcs } else { 0.0 };
    Estimate {
        job: "degrees",
        cpu_seconds: 10e-9 * vertices + 1e-9 * summed + 2e-9 * scattered,
        device_bytes: 64.0 * vertices
            + 8.0 * summed
            + if weighted { 300.0 } else { 36.0 } * scattered,
        launches: 2.0,
        waits: 2.0,
        bus_bytes: 16.0 * vertices,
        upload_bytes: graph.outgoing.bytes_to_upload(device, 8 * usize::from(weighted)),
        ..Estimate::default()
    }
}
