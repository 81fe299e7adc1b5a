//! Spares a search most arcs of a small-world graph, by pulling instead of pushing once (after
//! Chakaravarthy and others, IPDPS 2014).
//!
//! Such a graph's busy vertices all lie at much the same distance, and their long arcs lead mostly
//! to each other. So when the search reaches them, it drops the offers beyond a horizon a little
//! way off, which needs no look at the target. On arriving there, each vertex still unsettled works
//! out the best of the offers that it missed. Those vertices have few arcs.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;

use super::buckets::{Buckets, Offer};
use super::tree::Tree;
use crate::NONE;
use crate::bitmap::{contains, set_bits, with_arcs};
use crate::memory::prefetch;

/// How many vertices ahead a row is fetched, and then the distances at its arcs' ends.
const ROWS_AHEAD: usize = 16;
const NEIGHBOURS_AHEAD: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Horizon {
    /// Only longer offers are dropped.
    pub limit: f64,
}

impl Horizon {
    /// No arc from this distance that is heavier stays within the limit, however `T` rounds.
    #[inline]
    pub fn room<T: Real>(self, distance: f64) -> f64 {
        let rounding = 4.0 * T::epsilon().widen() * self.limit + T::min_positive_value().widen();
        self.limit - distance + rounding
    }
}

impl<T: Real> Tree<'_, T> {
    /// Gives each unsettled vertex of some bitmap words the best that its neighbours offer. The rows
    /// must be symmetric, and no other thread may lower these vertices meanwhile.
    pub fn catch_up(&self, words: Range<usize>, buckets: &mut Buckets) {
        let (csr, settled) = (self.csr, &self.settled[..]);
        let unsettled = |word: usize| {
            let bits = with_arcs(csr, word) & !settled[word].load(Relaxed);
            set_bits(bits).map(move |bit| 64 * word + bit)
        };
        let vertices: Vec<usize> = words.flat_map(unsettled).collect();
        // All are found before any is acted on, since a branch on one would waste the later fetches.
        let pull = |(i, &vertex): (usize, &usize)| {
            vertices.get(i + ROWS_AHEAD).into_iter().for_each(|&later| self.prefetch_row(later));
            if let Some(&soon) = vertices.get(i + NEIGHBOURS_AHEAD) {
                csr.row(soon).iter().for_each(|&end| prefetch(&self.distances, end as usize));
            }
            self.best_offer(vertex)
        };
        let pulled: Vec<_> = vertices.iter().enumerate().map(pull).collect();
        for (offer, is_enclosed) in pulled.into_iter().filter(|pulled| pulled.0.parent != NONE) {
            self.distances[offer.vertex as usize].store(offer.distance.to_bits(), Relaxed);
            // Most have only settled neighbours, and so nothing more to hear or to offer.
            if is_enclosed {
                self.parents[offer.vertex as usize].store(offer.parent, Relaxed);
            } else {
                buckets.push(offer);
            }
        }
    }

    /// The shortest way through a neighbour, which has no parent unless it is shorter than the known
    /// one; and whether all the neighbours are settled.
    #[inline]
    fn best_offer(&self, vertex: usize) -> (Offer, bool) {
        // Distances are not negative, so they order like their bits.
        let (mut least, mut parent) = (self.distances[vertex].load(Relaxed), NONE);
        let mut is_enclosed = true;
        for (arc, &end) in self.csr.span(vertex).zip(self.csr.row(vertex)) {
            let through = Self::sum(self.distance(end), self.csr.weight(arc)).to_bits();
            parent = select_unpredictable(through < least, end, parent);
            least = least.min(through);
            is_enclosed &= contains(&self.settled, end);
        }
        (Offer { vertex: vertex as u32, parent, distance: f64::from_bits(least) }, is_enclosed)
    }
}
