//! Following rows that are short, or whose targets' distances are all in the cache.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;

use super::buckets::Offer;
use super::tree::{PENDING, PIECE, Tree, Worker, pieces};
use crate::bitmap::{mask_of, set_bits};
use crate::memory::prefetch;

/// From this many arcs on, it is quicker to look at their ends' distances before making offers.
const SIFTED_ARCS: usize = 8;
/// How many rows ahead more than the start of one is fetched.
const ROWS_AHEAD: usize = 2;

impl<T: Real> Tree<'_, T> {
    /// Makes and applies the offers along the arcs of `standing`. A thread that is `ALONE` records
    /// their parents at once.
    pub fn follow_short_rows<const ALONE: bool>(&self, standing: &[Offer], worker: &mut Worker) {
        let (csr, distances, parents) = (self.csr, &self.distances[..], &self.parents[..]);
        for from in standing {
            self.prefetch_row(from.vertex as usize);
            if ALONE {
                prefetch(parents, from.vertex as usize);
            }
        }
        let mut made = 0;
        for (i, &Offer { vertex: from, parent, distance: start }) in standing.iter().enumerate() {
            if ALONE {
                parents[from as usize].store(parent, Relaxed);
            }
            worker.work += 1 + csr.degree(from as usize) as usize;
            let row = csr.span(from as usize);
            for arcs in pieces(row.clone()) {
                if made + arcs.len() > PENDING {
                    self.apply::<ALONE>(worker, std::mem::take(&mut made));
                }
                let (targets, weights) = (&csr.targets[arcs.clone()], self.weights(arcs.clone()));
                let offer = |(&vertex, &weight)| Offer {
                    vertex,
                    parent: from,
                    distance: Self::sum(start, weight),
                };
                let offers = targets.iter().zip(weights).map(offer);
                if targets.len() < SIFTED_ARCS {
                    for (slot, offer) in worker.offers[made..].iter_mut().zip(offers) {
                        prefetch(distances, offer.vertex as usize);
                        *slot = offer;
                    }
                    made += targets.len();
                } else {
                    if arcs.end < row.end {
                        self.prefetch_piece(arcs.end..row.end);
                    } else if let Some(soon) = standing.get(i + ROWS_AHEAD) {
                        self.prefetch_piece(csr.span(soon.vertex as usize));
                    }
                    for bit in set_bits(mask_of(offers, |offer| self.is_shorter(offer))) {
                        let offer = offer((&targets[bit], &weights[bit]));
                        self.lower::<ALONE>(offer, &mut worker.buckets);
                    }
                }
            }
        }
        self.apply::<ALONE>(worker, made);
    }

    /// Fetches the first piece of these arcs, without a branch on its length.
    #[inline(always)]
    fn prefetch_piece(&self, arcs: Range<usize>) {
        let weights = self.csr.weights.as_deref().unwrap_or_default();
        let every =
            |step| (0..PIECE / step).map(move |i| arcs.end.min(arcs.start + (i + 1) * step));
        every(16).for_each(|arc| prefetch(&self.csr.targets, arc));
        every(8).take_while(|_| !weights.is_empty()).for_each(|arc| prefetch(weights, arc));
    }
}
