//! The kernels of PageRank. Rows come longest first, and each gets as many threads as suit it.
//!
//! Every block leaves its part of the dangling rank, and the next launch adds the parts up, so
//! an iteration is a single launch and its sums have a fixed order.

use ptx_launch::ptx::{Emitter, Val, Var, WARP};
use ptx_launch::{Buffer, Kernel, Params, Real, parameters};

use crate::advance::Row;
use crate::graph::Rows;

/// The threads that share a row in each tier.
const TIERS: [u32; 4] = [Pull::<f32>::BLOCK.threads(), WARP, 4, 1];

/// The arcs that a thread has in flight at once.
const UNROLL: u32 = 4;

parameters! {
    /// Arrays of `n` values, except where a field says otherwise.
    pub(super) struct Vertices<'a, T> {
        n: u32,
        /// Turns a rank into what each arc carries; 0 if the vertex dangles.
        scales: &'a Buffer<T>,
        /// Read only if `uniform` is 0.
        seeds: &'a Buffer<T>,
        uniform: T,
        ranks: &'a mut Buffer<T>,
        sent: &'a mut Buffer<T>,
        /// One for each block.
        dangling: &'a mut Buffer<T>,
        /// One for each block.
        changes: &'a mut Buffer<T>,
    }
}

/// Writes new ranks, and keeps this thread's part of the totals.
struct Updater<'k, 'a, T: Real> {
    vertices: Params<'k, Vertices<'a, T>>,
    dangling: Var<'k, T>,
    change: Var<'k, T>,
}

impl<'k, 'a, T: Real> Updater<'k, 'a, T> {
    fn new(k: &'k Emitter, vertices: Params<'k, Vertices<'a, T>>) -> Self {
        Self { vertices, dangling: k.var(T::zero()), change: k.var(T::zero()) }
    }

    fn teleport(&self, vertex: Val<'k, u32>) -> Val<'k, T> {
        let uniform = self.vertices.uniform;
        self.vertices.seeds.load_if(uniform.eq(T::zero()), vertex, uniform)
    }

    fn set(&self, vertex: Val<'k, u32>, rank: Val<'k, T>) {
        let (scale, old) = (self.vertices.scales.load(vertex), self.vertices.ranks.load(vertex));
        self.vertices.ranks.store(vertex, rank);
        self.vertices.sent.store(vertex, rank * scale);
        self.change.update(|change| change + (rank - old).abs());
        self.dangling.update(|dangling| dangling + scale.eq(T::zero()).select(rank, T::zero()));
    }

    fn finish(self, k: &'k Emitter) {
        let [dangling, change] = [self.dangling, self.change].map(|part| k.block_sum(part.get()));
        k.when(k.thread().eq(0), || {
            self.vertices.dangling.store(k.block_index(), dangling);
            self.vertices.changes.store(k.block_index(), change);
        });
    }
}

parameters! {
    /// Gives each vertex its share of a teleport.
    pub(super) struct Start<'a, T> {
        vertices: Vertices<'a, T>,
    }
}

impl<T: Real> Kernel for Start<'_, T> {
    const NAME: &'static str = "pagerank_start";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let updater = Updater::new(k, p.vertices);
        k.grid_range(p.vertices.n, |vertex| updater.set(vertex, updater.teleport(vertex)));
        updater.finish(k);
    }
}

parameters! {
    /// One iteration, on the grid of the launch before.
    pub(super) struct Pull<'a, T> {
        vertices: Vertices<'a, T>,
        incoming: Rows<'a>,
        sent: &'a Buffer<T>,
        dangling: &'a Buffer<T>,
        damping: T,
        /// Where each of the first three tiers ends.
        block_rows: u32,
        warp_rows: u32,
        group_rows: u32,
    }
}

/// `weigh(real, arc, sent)` gives what arrives along an arc.
fn pull<'k, T: Real>(
    k: &'k Emitter,
    p: Params<'k, Pull<'_, T>>,
    weigh: impl Fn(Val<'k, bool>, Val<'k, u32>, Val<'k, T>) -> Val<'k, T>,
) {
    let dangling = k.var(T::zero());
    k.block_range(k.block_count(), |block| dangling.update(|sum| sum + p.dangling.load(block)));
    let teleporting =
        p.damping.mul_add(k.block_sum(dangling.get()), k.constant(T::one()) - p.damping);

    let updater = Updater::new(k, p.vertices);
    let bounds = [k.constant(0), p.block_rows, p.warp_rows, p.group_rows, p.vertices.n];
    for (threads, tier) in TIERS.into_iter().zip(bounds.windows(2)) {
        let (member, rows_per_block) = (k.thread() % threads, k.block().threads() / threads);
        let first = k.block_index().mul_add(rows_per_block, tier[0]);
        k.range(first, tier[1], k.block_count() * rows_per_block, |first_in_block| {
            let vertex = first_in_block + k.thread() / threads;
            let row = Row::load(p.incoming, vertex, vertex.lt(tier[1]));
            let sum = k.var(T::zero());
            k.range(member, row.len(), threads * UNROLL, |start| {
                let terms = (0..UNROLL).map(|ahead| {
                    let i = start + ahead * threads;
                    let (real, arc) = (i.lt(row.len()), row.begin + i);
                    let source = p.incoming.targets.load_if(real, arc, 0);
                    weigh(real, arc, p.sent.load_if(real, source, T::zero()))
                });
                sum.set(
                    sum.get() + terms.reduce(|a, b| a + b).expect("at least one arc is in flight"),
                );
            });
            let pulled = if threads > WARP {
                k.block_sum(sum.get())
            } else {
                k.warp_reduce(threads, sum.get(), |a, b| a + b)
            };
            k.when(vertex.lt(tier[1]) & member.eq(0), || {
                updater
                    .set(vertex, p.damping.mul_add(pulled, teleporting * updater.teleport(vertex)));
            });
        });
    }
    updater.finish(k);
}

impl<T: Real> Kernel for Pull<'_, T> {
    const NAME: &'static str = "pagerank_pull";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        pull(k, p, |_, _, sent| sent);
    }
}

parameters! {
    /// One iteration, with each arc's share of its source's rank.
    pub(super) struct PullWeighted<'a, T> {
        pull: Pull<'a, T>,
        shares: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for PullWeighted<'_, T> {
    const NAME: &'static str = "pagerank_pull_weighted";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        pull(k, p.pull, |real, arc, sent| sent * p.shares.load_if(real, arc, T::zero()));
    }
}
