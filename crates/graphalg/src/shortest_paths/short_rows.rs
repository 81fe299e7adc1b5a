//! Following rows that are short, or whose targets' distances are all in the cache.

use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;

use super::buckets::Offer;
use super::tree::{PENDING, Tree, Worker, pieces};
use crate::bitmap::{mask_of, set_bits};
use crate::memory::prefetch;

/// From this many arcs on, it is quicker to look at their ends' distances before making offers.
const SIFTED_ARCS: usize = 8;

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
        for &Offer { vertex: from, parent, distance: start } in standing {
            if ALONE {
                parents[from as usize].store(parent, Relaxed);
            }
            worker.work += 1 + csr.degree(from as usize) as usize;
            for arcs in pieces(csr.span(from as usize)) {
                if made + arcs.len() > PENDING {
                    self.apply::<ALONE>(worker, std::mem::take(&mut made));
                }
                let (targets, weights) = (&csr.targets[arcs.clone()], self.weights(arcs));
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
                    for bit in set_bits(mask_of(offers, |offer| self.is_shorter(offer))) {
                        worker.offers[made] = offer((&targets[bit], &weights[bit]));
                        made += 1;
                    }
                }
            }
        }
        self.apply::<ALONE>(worker, made);
    }
}
