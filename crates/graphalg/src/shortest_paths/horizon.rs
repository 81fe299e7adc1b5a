//! Spares a search most arcs of a small-world graph, by pulling instead of pushing once (after
//! Chakaravarthy and others, IPDPS 2014).
//!
//! Such a graph's busy vertices all lie at much the same distance, and their long arcs lead mostly
//! to each other. So when the search reaches them, it drops every offer beyond a horizon a little
//! way off, which needs no look at the target. On arriving there, each vertex still unsettled works
//! out the best of the offers that it missed. Those vertices have few arcs.

use std::sync::atomic::AtomicU64;

use ptx_launch::Real;

use crate::bitmap::contains;
use crate::graph::Csr;

#[derive(Clone, Copy)]
pub(super) struct Horizon {
    /// No vertex that dropped an offer is nearer.
    pub floor: f64,
    /// Longer offers are dropped. When the search arrives, every settled vertex is within this.
    pub limit: f64,
}

impl Horizon {
    /// Calls `candidate` with the far end and weight of a few arcs of `vertex`, among which is the
    /// best one that it missed an offer along. The rows must be symmetric.
    #[inline]
    pub fn missed<T: Real>(
        self,
        csr: &Csr,
        settled: &[AtomicU64],
        vertex: usize,
        mut candidate: impl FnMut(u32, f64),
    ) {
        let arcs = || {
            csr.span(vertex).zip(csr.row(vertex)).map(|(arc, &end)| {
                let barrier = [f64::INFINITY, 0.0][usize::from(contains(settled, end))];
                (end, csr.weight(arc) + barrier)
            })
        };
        // Weights are not negative, so they order like their bits.
        let lightest = arcs().map(|arc| arc.1.to_bits()).min().map(f64::from_bits);
        let Some(lightest) = lightest.filter(|weight| weight.is_finite()) else { return };
        let assured = T::of(self.limit) + T::of(lightest);
        for (end, weight) in arcs().filter(|arc| T::of(self.floor) + T::of(arc.1) <= assured) {
            candidate(end, weight);
        }
    }
}
