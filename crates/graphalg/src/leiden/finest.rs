//! The finest level: the graph's edges from both ends, with weights in fixed point.

use ptx_launch::Resident;
use ptx_launch::unstable::parallel::*;

use super::level::Level;
use crate::Graph;
use crate::communities::Voters;
use crate::error::{Result, check_limit};
use crate::graph::{Csr, Derived, MAX_ARCS};
use crate::memory::{check_room, collected, zeros};

/// The strengths add up to about 2⁶⁰, which leaves room for sums of a few such.
const TOTAL: f64 = (1u64 << 60) as f64;
/// The vertices that a thread takes at least.
const LEAST_SHARE: usize = 1 << 14;

pub(super) struct Finest {
    /// Unless the rows of label propagation will do.
    rows: Option<Csr>,
    weights: Vec<u64>,
    strengths: Vec<u64>,
    pub resident: Resident,
}

struct Unweighted(Finest);
struct Weighted(Finest);

impl Finest {
    pub fn of(graph: &Graph, weighted: bool) -> Result<&Self> {
        Ok(match weighted && graph.is_weighted() {
            true => &graph.derived::<Weighted>()?.0,
            false => &graph.derived::<Unweighted>()?.0,
        })
    }

    pub fn rows<'g>(&'g self, graph: &'g Graph) -> Result<&'g Csr> {
        self.rows.as_ref().map_or_else(|| Ok(Voters::of(graph)?.rows(graph)), Ok)
    }

    pub fn level<'g>(&'g self, rows: &'g Csr) -> Level<'g> {
        let Csr { offsets, targets, .. } = rows;
        let (weights, strengths, arcs) = (&self.weights, &self.strengths, targets.len());
        Level { starts: offsets, ends: &offsets[1..], targets, weights, strengths, arcs }
    }
}

fn self_loop(csr: &Csr, vertex: usize) -> Option<f64> {
    let position = csr.row(vertex).binary_search(&(vertex as u32)).ok()?;
    Some(csr.weight(csr.span(vertex).start + position))
}

fn per_vertex(rows: &Csr, value: impl Fn(usize) -> u64 + Send + Sync) -> Vec<u64> {
    collected((0..rows.rows()).into_par_iter().with_min_len(LEAST_SHARE).map(value))
}

impl Derived for Unweighted {
    fn derive(graph: &Graph) -> Result<Self> {
        let rows = Voters::of(graph)?.rows(graph);
        let has_loops = rows.targets.len() < 2 * graph.edge_count();
        let strengths = per_vertex(rows, |vertex| {
            let loops = has_loops && self_loop(&graph.outgoing, vertex).is_some();
            u64::from(rows.degree(vertex)) + 2 * u64::from(loops)
        });
        let (weights, resident) = (Vec::new(), Resident::default());
        Ok(Self(Finest { rows: None, weights, strengths, resident }))
    }
}

impl Derived for Weighted {
    fn derive(graph: &Graph) -> Result<Self> {
        let (csr, heaviest) = (&graph.outgoing, graph.heaviest()?);
        let ends = 2 * graph.edge_count();
        check_limit(ends, MAX_ARCS, "ends of edges")?;
        check_room::<[u32; 5]>(ends, "the weighted edges")?;
        // Dividing first keeps the sum finite.
        let unit = TOTAL / csr.arcs().map(|(.., weight)| weight / heaviest).sum::<f64>();
        let fixed = |weight: f64| match weight > 0.0 {
            true => ((weight / heaviest * unit) as u64).max(1),
            false => 0,
        };

        let arcs = || csr.arcs().filter(|&(from, to, weight)| from != to && weight > 0.0);
        let reversed = || arcs().map(|(from, to, weight)| (to, from, weight));
        let mut rows = match graph.is_directed() {
            true => Csr::gather(zeros(csr.rows()), true, || arcs().chain(reversed())),
            false => Csr::gather(zeros(csr.rows()), true, arcs),
        };
        let weights = rows.weights.take().unwrap_or_default();
        let weights: Vec<u64> = weights.into_iter().map(fixed).collect();
        let strengths = per_vertex(&rows, |vertex| {
            let inside = self_loop(csr, vertex).map_or(0, fixed);
            weights[rows.span(vertex)].iter().sum::<u64>() + 2 * inside
        });
        Ok(Self(Finest { rows: Some(rows), weights, strengths, resident: Resident::default() }))
    }
}
