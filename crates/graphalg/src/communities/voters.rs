//! Who votes for each vertex's label.

use std::sync::OnceLock;

use ptx_launch::unstable::parallel::*;

use super::colours::Colours;
use super::fingerprints::fingerprints;
use super::starts;
use crate::Graph;
use crate::error::{Result, check_limit};
use crate::graph::{Csr, Derived, MAX_ARCS, kept};
use crate::memory::{collected, zeros};

#[derive(Clone, Debug, Default)]
pub(crate) struct Voters {
    /// Both ends of every arc but a self-loop, unless the graph's own rows are already that.
    both_ways: Option<Csr>,
    fingerprints: OnceLock<Vec<u32>>,
    colours: OnceLock<Colours>,
    ranks: OnceLock<Vec<u32>>,
}

/// Both ends of each arc of a directed graph, but for self-loops.
fn both_ends(csr: &Csr) -> Result<Csr> {
    check_limit(2 * csr.targets.len(), MAX_ARCS, "ends of edges")?;
    let arcs = || csr.arcs().filter(|&(from, to, _)| from != to);
    let reversed = || arcs().map(|(from, to, weight)| (to, from, weight));
    Ok(Csr::gather(zeros(csr.rows()), false, || arcs().chain(reversed())))
}

/// The arcs of a sorted row before its self-loop and after it.
fn around_self_loop(csr: &Csr, vertex: usize) -> [&[u32]; 2] {
    let row = csr.row(vertex);
    match row.binary_search(&(vertex as u32)) {
        Ok(at) => [&row[..at], &row[at + 1..]],
        Err(_) => [row, &[]],
    }
}

fn without_self_loops(csr: &Csr) -> Csr {
    let degree = |vertex| around_self_loop(csr, vertex).map(|arcs| arcs.len() as u32).iter().sum();
    let mut copy = Csr::with_degrees(collected((0..csr.rows()).into_par_iter().map(degree)), false);
    copy.parts_mut(rayon::current_num_threads()).for_each(|part| {
        let mut filled = 0;
        for arcs in part.rows.flat_map(|vertex| around_self_loop(csr, vertex)) {
            part.targets[filled..][..arcs.len()].copy_from_slice(arcs);
            filled += arcs.len();
        }
    });
    copy
}

impl Derived for Voters {
    fn derive(graph: &Graph) -> Result<Self> {
        let csr = &graph.outgoing;
        let both_ways = if graph.is_directed() {
            Some(both_ends(csr)?)
        } else {
            let has_self_loops = csr.targets.len() < 2 * graph.edge_count();
            has_self_loops.then(|| without_self_loops(csr))
        };
        Ok(Self { both_ways, ..Self::default() })
    }
}

impl Voters {
    pub(crate) fn of(graph: &Graph) -> Result<&Self> {
        graph.derived()
    }

    pub(crate) fn rows<'g>(&'g self, graph: &'g Graph) -> &'g Csr {
        self.both_ways.as_ref().unwrap_or(&graph.outgoing)
    }

    fn fingerprints(&self, graph: &Graph) -> &Vec<u32> {
        kept(&self.fingerprints, || fingerprints(self.rows(graph)))
    }

    pub(super) fn colours(&self, graph: &Graph) -> &Colours {
        kept(&self.colours, || Colours::new(self.rows(graph), self.fingerprints(graph)))
    }

    pub(super) fn ranks(&self, graph: &Graph) -> &Vec<u32> {
        kept(&self.ranks, || starts::ranks(self.rows(graph), self.fingerprints(graph)))
    }
}
