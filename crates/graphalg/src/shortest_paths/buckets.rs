//! A queue of vertices by distance, in buckets of equal width.

use std::collections::BTreeMap;

/// The most offers that a bucket has room for before it first grows. They fill a page.
const MOST_FIRST_ROOM: usize = 256;

/// A way to a vertex. If a shorter one has been found since, it is stale.
#[derive(Clone, Copy, Default)]
pub(super) struct Offer {
    pub vertex: u32,
    pub parent: u32,
    pub distance: f64,
}

/// The buckets just ahead lie in a ring. A map holds the rest, so no spread of weights is slow.
pub(super) struct Buckets {
    per_length: f64,
    /// No earlier bucket holds anything.
    current: u64,
    ring: Vec<Vec<Offer>>,
    /// A bit for each slot of the ring that holds anything, so that empty ones are quickly passed.
    occupied: Vec<u64>,
    far: BTreeMap<u64, Vec<Offer>>,
    /// Emptied buckets, whose memory is still in the cache.
    spare: Vec<Vec<Offer>>,
    /// The offers that a new bucket has room for.
    first_room: usize,
}

impl Buckets {
    /// The ring has at least `near` buckets of width `delta`, for a graph of so many vertices.
    pub fn new(delta: f64, near: usize, vertices: usize) -> Self {
        let ring = vec![Vec::new(); near.min(vertices).next_power_of_two()];
        Self {
            per_length: delta.recip(),
            current: 0,
            occupied: vec![0; ring.len().div_ceil(64)],
            first_room: (vertices / ring.len()).clamp(4, MOST_FIRST_ROOM),
            ring,
            far: BTreeMap::new(),
            spare: Vec::new(),
        }
    }

    #[inline]
    pub fn bucket_of(&self, distance: f64) -> u64 {
        // Processors convert to a signed number faster.
        (distance * self.per_length) as i64 as u64
    }

    fn slot(&self, bucket: u64) -> usize {
        bucket as usize & (self.ring.len() - 1)
    }

    /// The offer must not be nearer than the current bucket.
    #[inline(always)]
    pub fn push(&mut self, offer: Offer) {
        let bucket = self.bucket_of(offer.distance);
        let (slot, is_near) = (self.slot(bucket), bucket - self.current < self.ring.len() as u64);
        match &mut self.ring[slot] {
            offers if is_near && offers.len() < offers.capacity() => offers.push(offer),
            _ if is_near => self.open(slot).push(offer),
            _ => self.far_bucket(bucket).push(offer),
        }
    }

    #[cold]
    fn open(&mut self, slot: usize) -> &mut Vec<Offer> {
        let offers = &mut self.ring[slot];
        if offers.capacity() == 0 {
            *offers = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(self.first_room));
            self.occupied[slot / 64] |= 1 << (slot % 64);
        }
        offers
    }

    #[cold]
    fn far_bucket(&mut self, bucket: u64) -> &mut Vec<Offer> {
        self.far.entry(bucket).or_default()
    }

    /// The first slot from `start` to the end of the ring that holds anything.
    fn first_occupied(&self, start: usize) -> Option<usize> {
        let mut word = start / 64;
        let mut bits = self.occupied[word] & u64::MAX << (start % 64);
        while bits == 0 {
            word += 1;
            bits = *self.occupied.get(word)?;
        }
        Some(word * 64 + bits.trailing_zeros() as usize)
    }

    /// The first bucket that holds anything.
    pub fn first(&self) -> Option<u64> {
        let start = self.slot(self.current);
        let slot = self.first_occupied(start).or_else(|| self.first_occupied(0));
        let ahead = slot.map(|slot| slot.wrapping_sub(start) & (self.ring.len() - 1));
        let near = ahead.map(|ahead| self.current + ahead as u64);
        near.into_iter().chain(self.far.keys().next().copied()).min()
    }

    /// How many offers have come to the current bucket since it was taken.
    pub fn refilled(&self) -> usize {
        self.ring[self.slot(self.current)].len()
    }

    /// Makes `bucket` the current one, and replaces `offers` with its contents. It must not be
    /// beyond the first.
    pub fn take(&mut self, bucket: u64, offers: &mut Vec<Offer>) {
        self.current = bucket;
        let slot = self.slot(bucket);
        self.occupied[slot / 64] &= !(1 << (slot % 64));
        let emptied = std::mem::replace(offers, std::mem::take(&mut self.ring[slot]));
        self.recycle(emptied);
        offers.extend(self.far.remove(&bucket).into_iter().flatten());
    }

    /// Keeps the memory of offers that have been dealt with.
    pub fn recycle(&mut self, mut offers: Vec<Offer>) {
        if offers.capacity() > 0 {
            offers.clear();
            self.spare.push(offers);
        }
    }
}
