//! The distances that the CPU's threads share, and how one thread relaxes arcs.
//!
//! Only one offer to a vertex has its final distance, and that offer names its parent.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ptx_launch::Real;

use super::buckets::{Buckets, Offer};
use super::horizon::Horizon;
use super::long_rows::Sifted;
use crate::NONE;
use crate::bitmap::{mask_of, set_bits};
use crate::graph::Csr;
use crate::memory::{filled, prefetch};
use crate::threads::Threads;

/// The offers that go through each step together, so that their cache misses overlap.
pub(super) const BATCH: usize = 64;
/// The arcs of a row that are sifted at once, with a bit for each.
pub(super) const PIECE: usize = 64;
/// The offers that are made before they are applied.
pub(super) const PENDING: usize = 256;
/// How many offers ahead a parent is fetched.
const PREFETCH_DISTANCE: usize = 24;

/// Relaxed atomics only let threads share the arrays.
pub(super) struct Tree<'g, T> {
    pub csr: &'g Csr,
    pub horizon: Option<Horizon>,
    /// The bits of `f64`s, each rounded to `T`.
    pub distances: Vec<AtomicU64>,
    pub parents: Vec<AtomicU32>,
    /// Some of the vertices whose distances are final. With long rows, most arcs lead to one, and
    /// the bits stay in the cache where the distances would not. Empty if rows are short, or the graph
    /// is small.
    pub settled: Vec<AtomicU64>,
    precision: PhantomData<T>,
}

/// One thread's own state. It is aligned so that no two share a cache line.
#[repr(align(128))]
pub(super) struct Worker {
    pub buckets: Buckets,
    /// The offers that stood when they were taken, and whose parents are not yet recorded.
    pub followed: Vec<Offer>,
    /// The vertices and arcs that it has followed.
    pub work: usize,
    /// Room for the offers that are yet to be applied.
    pub offers: Box<[Offer; PENDING]>,
    pub sifted: Box<[Sifted; PENDING]>,
}

impl Worker {
    pub fn new(buckets: Buckets) -> Self {
        Self {
            buckets,
            followed: Vec::new(),
            work: 0,
            offers: Box::new([Offer::default(); _]),
            sifted: Box::new([Sifted::default(); _]),
        }
    }
}

/// Cuts a row into pieces of up to [`PIECE`] arcs.
#[inline(always)]
pub(super) fn pieces(mut arcs: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let piece = arcs.start..arcs.end.min(arcs.start + PIECE);
        arcs.start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

impl<'g, T: Real> Tree<'g, T> {
    pub fn new(csr: &'g Csr, sources: &[u32], long_rows: bool, threads: Threads) -> Self {
        let (distances, parents) = threads.join(
            || filled(csr.rows(), || AtomicU64::new(f64::INFINITY.to_bits())),
            || filled(csr.rows(), || AtomicU32::new(NONE)),
        );
        for &source in sources {
            distances[source as usize].store(0f64.to_bits(), Relaxed);
        }
        let settled =
            filled(if long_rows { csr.rows().div_ceil(64) } else { 0 }, AtomicU64::default);
        Self { csr, horizon: None, distances, parents, settled, precision: PhantomData }
    }

    #[inline(always)]
    pub fn distance(&self, vertex: u32) -> f64 {
        f64::from_bits(self.distances[vertex as usize].load(Relaxed))
    }

    #[inline(always)]
    pub fn is_shorter(&self, offer: Offer) -> bool {
        offer.distance < self.distance(offer.vertex)
    }

    /// Rounded as `T` rounds it.
    #[inline(always)]
    pub fn sum(distance: f64, weight: f64) -> f64 {
        (T::of(distance) + T::of(weight)).widen()
    }

    /// The weights of a piece of a row.
    #[inline(always)]
    pub fn weights(&self, arcs: Range<usize>) -> &[f64] {
        match &self.csr.weights {
            Some(weights) => &weights[arcs],
            None => &[1.0; PIECE][..arcs.len()],
        }
    }

    #[inline(always)]
    pub fn prefetch_row(&self, vertex: usize) {
        let Range { start, end } = self.csr.span(vertex);
        // Even a short row may straddle two cache lines.
        for arc in [start, end.min(start + 9).wrapping_sub(1)] {
            prefetch(&self.csr.targets, arc);
            self.csr.weights.iter().for_each(|weights| prefetch(weights, arc));
        }
    }

    /// Takes up to [`BATCH`] offers, and makes new ones along the arcs of those that still stand.
    /// Other threads may do the same meanwhile, unless this one `is_alone`.
    pub fn relax(&self, offers: &[Offer], worker: &mut Worker, is_alone: bool) {
        let stands = mask_of(offers, |offer| {
            prefetch(&self.csr.offsets, offer.vertex as usize);
            self.distance(offer.vertex) == offer.distance
        });
        let mut followed = std::mem::take(&mut worker.followed);
        let first = followed.len();
        followed.extend(set_bits(stands).map(|bit| offers[bit]));
        let standing = &followed[first..];
        if !self.settled.is_empty() {
            self.follow_long_rows(standing, worker);
        } else if is_alone {
            self.follow_short_rows::<true>(standing, worker);
            followed.truncate(first);
        } else {
            self.follow_short_rows::<false>(standing, worker);
        }
        worker.followed = followed;
    }

    /// Lowers a distance to the offer's and queues that, unless it is no shorter. A thread that is
    /// `ALONE` needs no locked instruction.
    #[inline(always)]
    pub fn lower<const ALONE: bool>(&self, offer: Offer, buckets: &mut Buckets) {
        let (cell, bits) = (&self.distances[offer.vertex as usize], offer.distance.to_bits());
        let lowered = |known| (offer.distance < f64::from_bits(known)).then_some(bits);
        if !ALONE {
            if cell.fetch_update(Relaxed, Relaxed, lowered).is_ok() {
                buckets.push(offer);
            }
        } else if let Some(bits) = lowered(cell.load(Relaxed)) {
            cell.store(bits, Relaxed);
            buckets.push(offer);
        }
    }

    /// Lowers distances by the worker's first `made` offers, many of which may be too long.
    pub fn apply<const ALONE: bool>(&self, worker: &mut Worker, made: usize) {
        for offers in worker.offers[..made].chunks(64) {
            let shorter = mask_of(offers, |&offer| self.is_shorter(offer));
            set_bits(shorter).for_each(|bit| self.lower::<ALONE>(offers[bit], &mut worker.buckets));
        }
    }

    /// No other thread may lower the followed vertices meanwhile, or a stale parent could win.
    pub fn record_parents(&self, worker: &mut Worker, are_settled: bool) {
        let settled = if are_settled { &self.settled[..] } else { &[] };
        for (i, offer) in worker.followed.iter().enumerate() {
            if let Some(later) = worker.followed.get(i + PREFETCH_DISTANCE) {
                prefetch(&self.distances, later.vertex as usize);
                prefetch(&self.parents, later.vertex as usize);
            }
            if self.distance(offer.vertex) == offer.distance {
                self.parents[offer.vertex as usize].store(offer.parent, Relaxed);
            }
        }
        for offer in worker.followed.drain(..) {
            if let Some(word) = settled.get(offer.vertex as usize / 64) {
                word.fetch_or(1 << (offer.vertex % 64), Relaxed);
            }
        }
    }

    pub fn into_distances_and_parents(self) -> (Vec<T>, Vec<u32>) {
        let value = |bits: AtomicU64| T::of(f64::from_bits(bits.into_inner()));
        let parents = self.parents.into_iter().map(AtomicU32::into_inner);
        (self.distances.into_iter().map(value).collect(), parents.collect())
    }
}
