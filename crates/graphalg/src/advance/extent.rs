//! A guess at how far a search will go, for choosing its device.
//!
//! A GPU pays for every level, and the levels are unknown until the search has run. But a graph
//! with hubs or long rows is nearly always shallow, and one without is likely a mesh.

use std::f64::consts::LN_2;

use ptx_launch::Device;
use ptx_launch::unstable::Estimate;

use crate::Graph;
use crate::error::Result;
use crate::graph::{Csr, Derived};

/// Hubs own many of the arcs, so a few find one.
const SAMPLED_ARCS: usize = 256;
/// Looking at this many rows is quicker than finding those of the sample.
const FEW_ROWS: usize = 1 << 14;
/// No vertex of a mesh has more arcs than this.
const MESH_DEGREE: u32 = 32;

/// The greatest degree among the rows of a sample of the arcs, or among all of a few rows.
struct GreatestDegree(u32);

impl Derived for GreatestDegree {
    fn derive(graph: &Graph) -> Result<Self> {
        let csr = &graph.outgoing;
        if csr.rows() <= FEW_ROWS {
            return Ok(Self(csr.offsets.windows(2).map(|row| row[1] - row[0]).fold(0, u32::max)));
        }
        let sample = (0..csr.targets.len()).step_by(csr.targets.len() / SAMPLED_ARCS + 1);
        let row_of = |arc| csr.offsets.partition_point(|&offset| offset as usize <= arc) - 1;
        Ok(Self(sample.map(|arc| csr.degree(row_of(arc))).max().unwrap_or(0)))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub is_mesh: bool,
    pub levels: f64,
    /// The arcs of the vertices that are reached.
    pub arcs: f64,
}

impl Extent {
    pub fn of(graph: &Graph, sources: usize, max_depth: u32) -> Result<Self> {
        let (vertices, arcs) = (graph.vertex_count() as f64, graph.outgoing.targets.len() as f64);
        let (mean_degree, sources) = (arcs / vertices.max(1.0), sources.max(1) as f64);
        let GreatestDegree(greatest) = *graph.derived()?;
        let is_mesh = greatest <= MESH_DEGREE;
        // A first call of `ln` and `powf` loads the maths library, which outlasts a small search.
        let logarithm = LN_2 * f64::from(graph.vertex_count().max(1).ilog2());
        let full_depth = if is_mesh { 2.0 * (vertices / sources).sqrt() } else { logarithm };
        let levels = full_depth.clamp(1.0, f64::from(max_depth.max(1)));
        let from_each = if is_mesh {
            2.0 * levels * levels * mean_degree
        } else {
            // After the first hop, a search meets degrees between the mean and the greatest.
            mean_degree * (mean_degree * f64::from(greatest)).sqrt().powi((levels - 0.5) as i32)
        };
        Ok(Self { is_mesh, levels, arcs: arcs.min(sources * from_each) })
    }

    /// What the levels cost a GPU, in launches. The first run of rounds is queued in any case.
    pub fn launches(self) -> f64 {
        24.0 + 2.0 * self.levels
    }
}

/// The estimate of a named kernel that takes `arcs` of a graph, each in about `arc_seconds` on one
/// CPU thread. It has `arrays` with a word for each vertex to copy in or out.
pub(crate) fn one_step(
    job: &'static str,
    device: &Device,
    csr: &Csr,
    arcs: usize,
    arc_seconds: f64,
    arrays: u32,
) -> Estimate {
    let words = f64::from(arrays) * csr.rows() as f64;
    Estimate {
        job,
        cpu_seconds: arc_seconds * arcs as f64 + 0.5e-9 * words,
        device_bytes: 36.0 * arcs as f64,
        bus_bytes: 4.0 * words,
        upload_bytes: csr.bytes_to_upload(device, 0),
        ..Estimate::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate;

    #[test]
    fn a_grid_is_deep_and_a_kronecker_graph_shallow() {
        let undirected = |edges: Vec<_>| Graph::builder().undirected(true).edges(&edges).unwrap();
        let grid = undirected(generate::grid(64, 64).unwrap());
        let skewed = undirected(generate::kronecker(12, 8, 1).unwrap());
        for (graph, levels) in [(&grid, 100.0..150.0), (&skewed, 4.0..12.0)] {
            let [whole, hop] = [u32::MAX, 1].map(|depth| Extent::of(graph, 1, depth).unwrap());
            assert!(levels.contains(&whole.levels), "{whole:?}");
            assert_eq!(whole.arcs, graph.outgoing.targets.len() as f64);
            assert!(hop.levels == 1.0 && hop.arcs < 20.0, "{hop:?}");
        }
    }
}
