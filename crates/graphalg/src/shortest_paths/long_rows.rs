//! Following long rows, where few arcs matter and memory sets the pace.
//!
//! One array sifts the arcs: the weights while there is a horizon, and else the targets, of which
//! most are settled. The other array, and then the distances, are fetched only for the arcs that
//! pass, and a batch at a time, so that their cache misses overlap.

use std::ops::Range;

use ptx_launch::Real;

use super::buckets::Offer;
use super::tree::{PENDING, PIECE, Tree, Worker, pieces};
use crate::bitmap::{contains, mask_of, packed, set_bits};
use crate::memory::prefetch;

/// How many pieces ahead a row is fetched.
const PIECES_AHEAD: usize = 8;

/// An arc that passed the sieve, and the place of its row's offer in the batch.
#[derive(Clone, Copy, Default)]
pub(super) struct Sifted {
    arc: u32,
    from: u32,
}

impl<T: Real> Tree<'_, T> {
    /// Makes and applies the offers along the arcs of `standing`.
    pub fn follow_long_rows(&self, standing: &[Offer], worker: &mut Worker) {
        let (targets, settled) = (&self.csr.targets[..], &self.settled[..]);
        let weights = self.csr.weights.as_deref().unwrap_or_default();
        match self.horizon {
            Some(horizon) => self.sift(standing, worker, (weights, targets), |from, arcs| {
                at_most(self.weights(arcs), horizon.room::<T>(from.distance))
            }),
            None => self.sift(standing, worker, (targets, weights), |_, arcs| {
                mask_of(&targets[arcs], |&target| !contains(settled, target))
            }),
        }
    }

    /// `passing` gives a bit for each arc of a piece, from the array `sieve`.
    #[inline(always)]
    fn sift<S, O>(
        &self,
        standing: &[Offer],
        worker: &mut Worker,
        (sieve, other): (&[S], &[O]),
        passing: impl Fn(&Offer, Range<usize>) -> u64,
    ) {
        let row = |from: &Offer| pieces(self.csr.span(from.vertex as usize));
        let fetch = |arcs: Range<usize>| {
            prefetch(sieve, arcs.end - 1);
            arcs.step_by(64 / size_of::<S>()).for_each(|arc| prefetch(sieve, arc));
        };
        let mut ahead = standing.iter().flat_map(row);
        ahead.by_ref().take(PIECES_AHEAD).for_each(fetch);
        let mut count = 0;
        for (place, from) in (0..).zip(standing) {
            worker.work += 1 + self.csr.degree(from.vertex as usize) as usize;
            for arcs in row(from) {
                ahead.next().into_iter().for_each(fetch);
                for arc in set_bits(passing(from, arcs.clone())).map(|bit| arcs.start + bit) {
                    prefetch(other, arc);
                    worker.sifted[count] = Sifted { arc: arc as u32, from: place };
                    count += 1;
                }
                if count + PIECE > PENDING {
                    self.offer_sifted(standing, worker, std::mem::take(&mut count));
                }
            }
        }
        self.offer_sifted(standing, worker, count);
    }

    fn offer_sifted(&self, standing: &[Offer], worker: &mut Worker, count: usize) {
        let (csr, settled, mut made) = (self.csr, &self.settled[..], 0);
        for sifted in worker.sifted[..count].chunks(64) {
            let open = mask_of(sifted, |it| !contains(settled, csr.targets[it.arc as usize]));
            for Sifted { arc, from } in set_bits(open).map(|bit| sifted[bit]) {
                let (from, vertex) = (standing[from as usize], csr.targets[arc as usize]);
                prefetch(&self.distances, vertex as usize);
                let distance = Self::sum(from.distance, csr.weight(arc as usize));
                worker.offers[made] = Offer { vertex, parent: from.vertex, distance };
                made += 1;
            }
        }
        self.apply::<false>(worker, made);
    }
}

/// A bit for each of up to [`PIECE`] weights that is no greater than `bound`.
#[inline]
fn at_most(weights: &[f64], bound: f64) -> u64 {
    match <&[f64; PIECE]>::try_from(weights) {
        Ok(whole) => packed(std::array::from_fn(|i| u8::from(whole[i] <= bound))),
        Err(_) => mask_of(weights, |&weight| weight <= bound),
    }
}
