//! Which vertices the searches start from, and how their totals stand for those of all vertices.

use ptx_launch::unstable::parallel::*;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Betweenness, Brokerage};
use crate::Graph;
use crate::error::{Result, ensure};
use crate::graph::Csr;
use crate::memory::reserve;

#[derive(Clone, Debug)]
pub(super) enum Sources {
    All,
    Sampled { count: usize, seed: u64 },
    Given(Vec<u32>),
}

impl Sources {
    /// The sample: distinct vertices, in rising order.
    pub fn list(&self, graph: &Graph) -> Result<Vec<u32>> {
        let vertices = graph.vertex_count();
        let mut sample = match *self {
            Self::All => return Ok((0..vertices as u32).collect()),
            Self::Sampled { count, seed } => {
                ensure(count > 0, "`samples` must be at least 1")?;
                let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
                let drawn = rand::seq::index::sample(random, vertices, count.min(vertices));
                drawn.into_iter().map(|vertex| vertex as u32).collect()
            }
            Self::Given(ref sources) => {
                ensure(!sources.is_empty(), "`sources` must name at least one vertex")?;
                sources.iter().try_for_each(|&source| graph.check_vertex(source))?;
                sources.clone()
            }
        };
        sample.sort_unstable();
        sample.dedup();
        Ok(sample)
    }
}

/// The sources that have arcs, grouped by their busiest neighbour. A batch visits a vertex once for
/// each depth at which a source finds it, and sources beside one hub find it at few.
pub(super) fn search_order(csr: &Csr, sample: &[u32]) -> Vec<u32> {
    let with_hub = |&source: &u32| {
        let neighbours = csr.row(source as usize).iter();
        let hub = neighbours.map(|&vertex| (csr.degree(vertex as usize), vertex)).max()?;
        Some((hub, csr.degree(source as usize), source))
    };
    let mut keyed: Vec<_> = sample.par_iter().with_min_len(1024).filter_map(with_hub).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(.., source)| source).collect()
}

impl Betweenness {
    /// The score of a total from this many `sources`, where any of `ends` vertices could have been
    /// the source or the target of a path.
    pub(super) fn score(&self, graph: &Graph, total: f64, sources: usize, ends: usize) -> f64 {
        let (sources, ends) = (sources as f64, ends as f64);
        if total == 0.0 {
            0.0
        } else if self.normalized {
            total / (sources * (ends - 1.0))
        } else {
            // An undirected path is found from both of its ends.
            total * (ends / sources) / if graph.is_directed() { 1.0 } else { 2.0 }
        }
    }

    /// The result, from each vertex's and each arc's total over the sample.
    pub(super) fn scaled(
        &self,
        graph: &Graph,
        sample: &[u32],
        vertex_total: impl Fn(usize) -> f64,
        arc_total: impl Fn(usize) -> f64,
    ) -> Result<Brokerage> {
        let (csr, count) = (&graph.outgoing, graph.vertex_count());
        let mut upcoming = sample.iter().peekable();
        let vertex_score = |vertex: usize| {
            let is_source = upcoming.next_if_eq(&&(vertex as u32)).is_some();
            // Without endpoints, a vertex is no end of the paths that count for it.
            let sources = sample.len() - usize::from(is_source && !self.endpoints);
            self.score(graph, vertex_total(vertex), sources, count - usize::from(!self.endpoints))
        };
        let scores = (0..count).map(vertex_score).collect();
        if !self.edges {
            return Ok(Brokerage { scores, edges: Vec::new() });
        }

        let mut edges = reserve(graph.edge_count(), "the edges' scores")?;
        // Rows are sorted, so the arcs back to lower vertices come up in their own order.
        let mut next_back = csr.offsets.clone();
        for (arc, (from, to, _)) in csr.arcs().enumerate() {
            let mut total = arc_total(arc);
            if !graph.is_directed() {
                if to < from {
                    continue;
                }
                total += arc_total(next_back[to as usize] as usize);
                next_back[to as usize] += 1;
            }
            edges.push((from, to, self.score(graph, total, sample.len(), count)));
        }
        Ok(Brokerage { scores, edges })
    }
}
