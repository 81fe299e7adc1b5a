//! Delta-stepping on the CPU, with bucket fusion (Zhang and others, CGO 2020).
//!
//! Each thread has its own buckets, so on a mesh it keeps its part of the front in its cache.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::buckets::{Buckets, Offer};
use super::horizon::Horizon;
use super::tree::{BATCH, Tree, Worker};
use super::{Ends, Found, Lengths, MOST_NEGATIVE_ROUNDS, Watch};
use crate::batches::claim;
use crate::error::Result;
use crate::threads::{Threads, is_small};
use crate::{Graph, NONE};

/// The search gives up once it has done the work of this many passes over the graph. An ordinary one
/// takes under two, and Dijkstra's algorithm as long as about this many.
const MOST_PASSES: usize = 8;
/// With fewer vertices and arcs, Dijkstra's algorithm ends before buckets would be set up.
const TINY: usize = 512;
/// Fewer arcs than this are done sooner than another thread can take them.
const TASK_ARCS: usize = 512;
/// A thread goes on alone with its refilled bucket, unless it holds enough offers to share.
const FUSED_OFFERS: usize = 1024;
/// The search has reached a small world's core once one bucket has this share of the arcs.
const CORE_SHARE: usize = 256;
/// The bitmap words, of 64 vertices each, that a thread takes at a time at the horizon.
const CATCH_UP_BATCH: usize = 32;

/// One thread's part of the current bucket, which others help with once they have done their own.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    offers: Vec<Offer>,
    taken: AtomicUsize,
}

struct Search<'g, T> {
    tree: Tree<'g, T>,
    workers: Vec<Worker>,
    shares: Vec<Share>,
    /// The bucket of the latest round.
    bucket: u64,
    /// With negative weights a bucket may refill for ever, so each round must return.
    fuses: bool,
    /// How far off the horizon will be set, if that is still to come.
    horizon_reach: Option<f64>,
}

/// Finds nothing if it gives up.
pub(super) fn search<T: Real>(
    graph: &Graph,
    ends: Ends,
    watch: &Watch,
    threads: Threads,
) -> Result<Option<Found<T>>> {
    let lengths = Lengths::of::<T>(graph)?;
    let is_tiny = graph.outgoing.work() < TINY;
    if !lengths.suit_parallel_search::<T>() || (is_tiny && !lengths.any_negative) {
        return Ok(None);
    }
    let (mut search, mut rounds) = (Search::new(graph, lengths, ends.sources, threads), 0);
    while search.advance() {
        rounds += 1;
        watch.after(rounds)?;
        if ends.target.is_some_and(|target| search.has_passed(target)) {
            break;
        }
        let is_too_deep = lengths.any_negative && rounds >= MOST_NEGATIVE_ROUNDS as usize;
        if is_too_deep || search.work_left() == 0 {
            return Ok(None);
        }
    }
    let (distances, parents) = search.finish();
    Ok(Some(Found { distances, downhill: (!lengths.any_negative).then_some(parents) }))
}

impl<'g, T: Real> Search<'g, T> {
    fn new(graph: &'g Graph, lengths: Lengths, sources: &[u32], threads: Threads) -> Self {
        let (width, ahead) = (lengths.bucket_width, lengths.buckets_ahead);
        let worker = |_| Worker::new(Buckets::new(width, ahead, graph.vertex_count()));
        let mut workers: Vec<Worker> = (0..threads.count()).map(worker).collect();
        for &vertex in sources {
            workers[0].buckets.push(Offer { vertex, parent: NONE, distance: 0.0 });
        }
        // A small graph's distances stay in the cache, so no arc is worth avoiding.
        let horizon_reach = lengths.horizon_reach.filter(|_| !is_small(&graph.outgoing));
        Self {
            tree: Tree::new(&graph.outgoing, sources, horizon_reach.is_some(), threads),
            workers,
            shares: (0..threads.count()).map(|_| Share::default()).collect(),
            bucket: 0,
            fuses: !lengths.any_negative,
            // A transpose would cost more than the horizon saves.
            horizon_reach: horizon_reach.filter(|_| !graph.is_directed()),
        }
    }

    fn finish(mut self) -> (Vec<T>, Vec<u32>) {
        self.workers.iter_mut().for_each(|worker| self.tree.record_parents(worker, false));
        self.tree.into_distances_and_parents()
    }

    fn work_left(&self) -> usize {
        let budget = MOST_PASSES * self.tree.csr.work();
        budget.saturating_sub(self.workers.iter().map(|worker| worker.work).sum())
    }

    fn first_bucket(&self) -> Option<u64> {
        self.workers.iter().filter_map(|worker| worker.buckets.first()).min()
    }

    /// Whether every vertex that is no farther than `target` has its final distance.
    fn has_passed(&self, target: u32) -> bool {
        let distance = self.tree.distance(target);
        let bucket = self.workers[0].buckets.bucket_of(distance);
        self.tree.horizon.is_none_or(|horizon| distance <= horizon.limit)
            && self.first_bucket().is_none_or(|first| bucket < first)
    }

    /// Makes up for the dropped offers, if the next bucket could have held one.
    fn cross_horizon(&mut self) {
        let Some(horizon) = self.tree.horizon else { return };
        let last = self.workers[0].buckets.bucket_of(horizon.limit);
        if self.first_bucket().is_some_and(|first| first < last) {
            return;
        }
        self.tree.horizon = None;
        self.workers.par_iter_mut().for_each(|worker| self.tree.record_parents(worker, true));
        let (next, count) = (AtomicUsize::new(0), self.tree.csr.rows().div_ceil(64));
        self.workers.par_iter_mut().with_max_len(1).for_each(|worker| {
            for batch in claim(&next, CATCH_UP_BATCH, count) {
                self.tree.catch_up(batch, &mut worker.buckets);
            }
        });
    }

    /// Deals out a bucket, and gives the number of threads that it can keep busy.
    fn take(&mut self, bucket: u64) -> usize {
        for (worker, share) in self.workers.iter_mut().zip(&mut self.shares) {
            worker.buckets.take(bucket, &mut share.offers);
            *share.taken.get_mut() = 0;
            // The list of a bucket that keeps refilling must not outgrow the graph.
            if self.tree.horizon.is_none() && worker.followed.len() > self.tree.csr.rows() {
                self.tree.record_parents(worker, false);
            }
        }
        let (csr, offers) = (self.tree.csr, || self.shares.iter().flat_map(|share| &share.offers));
        let count: usize = self.shares.iter().map(|share| share.offers.len()).sum();
        // A few offers stand for all, since looking at each would cost a cache miss. It takes
        // more to notice a few hubs.
        let sampled = if self.horizon_reach.is_some() { 1024 } else { 16 };
        let degrees =
            offers().take(sampled).map(|offer| csr.degree(offer.vertex as usize) as usize);
        let arcs = degrees.sum::<usize>() * count / count.clamp(1, sampled);
        if let Some(reach) = self.horizon_reach.take_if(|_| arcs > csr.targets.len() / CORE_SHARE) {
            let floor = offers().map(|offer| offer.distance).fold(f64::INFINITY, f64::min);
            let horizon = Horizon { limit: floor + reach };
            let is_ahead = self.workers[0].buckets.bucket_of(horizon.limit) > bucket;
            self.tree.horizon = is_ahead.then_some(horizon);
        }
        (arcs / TASK_ARCS).min(count).clamp(1, self.workers.len())
    }

    /// Runs a round, or says that none is left.
    fn advance(&mut self) -> bool {
        self.cross_horizon();
        let Some(bucket) = self.first_bucket() else { return false };
        let (threads, tree, shares) = (self.take(bucket), &self.tree, &self.shares);
        // Distances in earlier buckets are final.
        let has_moved_on = std::mem::replace(&mut self.bucket, bucket) < bucket;
        let work_each = self.work_left() / threads;
        let work = |(own, worker): (usize, &mut Worker)| {
            let fuses_until = if self.fuses { worker.work + work_each } else { 0 };
            if has_moved_on {
                tree.record_parents(worker, true);
            }
            for Share { offers, taken } in shares[own..].iter().chain(&shares[..own]) {
                // A few offers may be hubs, with work enough for every thread.
                let parts = if threads == 1 { 1 } else { 4 * threads };
                let batch = (offers.len() / parts).clamp(1, BATCH);
                while let Some(rest @ [_, ..]) = offers.get(taken.fetch_add(batch, Relaxed)..) {
                    tree.relax(&rest[..batch.min(rest.len())], worker, threads == 1);
                }
                while worker.work < fuses_until
                    && (1..FUSED_OFFERS).contains(&worker.buckets.refilled())
                {
                    let mut offers = Vec::new();
                    worker.buckets.take(bucket, &mut offers);
                    offers.chunks(BATCH).for_each(|batch| tree.relax(batch, worker, threads == 1));
                    worker.buckets.recycle(offers);
                }
            }
        };
        self.workers[..threads].par_iter_mut().enumerate().with_max_len(1).for_each(work);
        true
    }
}
