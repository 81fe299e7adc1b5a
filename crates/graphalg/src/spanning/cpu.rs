//! Borůvka's rounds on the CPU. Each thread keeps the edges of its own rows that still join two
//! trees, so a round never visits the vertices.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ptx_launch::unstable::parallel::*;

use super::listing::{Link, edges_around, first_edges, joining_edges};
use super::order::{Order, Place};
use crate::error::Result;
use crate::memory::{check_room, collected, filled, reserve};
use crate::threads::Threads;

/// These tell whether one tree has most of the arcs.
const SAMPLED_ARCS: usize = 32;
/// The links that are sifted at a time.
const SIFTED_LINKS: usize = 256;
/// The vertices that a thread takes at least.
const BATCH: usize = 1 << 14;
/// The rank of no edge: no finite cost has such high bits.
const NO_EDGE: u64 = u64::MAX;

/// A root, and the rank of one of its links.
type Offer = (u32, u64);

/// One thread's work.
struct Part {
    rows: Range<usize>,
    links: Vec<Link>,
    put_off: Vec<Offer>,
    /// The roots that its links have hung under others in this round.
    hung: Vec<u32>,
}

/// Relaxed atomics suffice, because each pass ends before the next starts.
struct Trees<'g> {
    order: Order<'g>,
    /// Whether each link's rank holds the whole of its cost, as it does for small whole numbers.
    are_ranks_exact: bool,
    parents: Vec<AtomicU32>,
    /// The root of each vertex that a link names.
    roots: Vec<AtomicU32>,
    /// The rank of each root's best link.
    best: Vec<AtomicU64>,
    /// A bit for each arc of the forest.
    chosen: Vec<AtomicU64>,
}

/// A bitmap of the forest's arcs. `report` is told the rounds so far.
pub(super) fn choose(
    order: Order,
    threads: Threads,
    report: impl Fn(usize) -> Result<()>,
) -> Result<Vec<u64>> {
    let (csr, mut trees, mut rounds) = (&order.graph.outgoing, Trees::new(order, threads)?, 0);
    let part = |rows: Range<usize>| {
        let arcs = (csr.offsets[rows.end] - csr.offsets[rows.start]) as usize;
        Ok(Part {
            rows,
            links: reserve(arcs, "a list of edges")?,
            put_off: Vec::new(),
            hung: Vec::new(),
        })
    };
    let ranges = csr.balanced_ranges(threads.count());
    let mut parts: Vec<Part> = ranges.into_iter().map(part).collect::<Result<_>>()?;
    for (stage, last) in order.stages().enumerate() {
        let mut giant = None;
        if stage > 0 {
            each(&mut parts, &|part| part.rows.clone().for_each(|it| trees.note_root(it as u32)));
            giant = trees.giant();
        }
        trees.are_ranks_exact =
            parts.par_iter_mut().map(|part| trees.list(part, last, giant)).min() == Some(true);
        each(&mut parts, &|part| trees.offer(&part.links, part.rows.clone(), &mut part.put_off));
        while parts.iter().any(|part| !part.links.is_empty()) {
            each(&mut parts, &|part| trees.offer_rest(part));
            each(&mut parts, &|part| trees.join(part));
            each(&mut parts, &|part| part.hung.iter().for_each(|&it| trees.note_root(it)));
            each(&mut parts, &|part| trees.carry_over(part));
            rounds += 1;
            report(rounds)?;
        }
    }
    Ok(trees.chosen.into_iter().map(AtomicU64::into_inner).collect())
}

/// A lone part stays on this thread.
fn each(parts: &mut [Part], work: &(dyn Fn(&mut Part) + Sync)) {
    parts.par_iter_mut().for_each(work);
}

impl<'g> Trees<'g> {
    fn new(order: Order<'g>, threads: Threads) -> Result<Self> {
        let (count, arcs) = (order.graph.vertex_count(), order.graph.outgoing.targets.len());
        // A link is as large as all that is kept for a vertex.
        check_room::<Link>(count + arcs + arcs / 64, "a spanning forest")?;
        let vertices =
            || (0..count as u32).into_par_iter().with_min_len(BATCH.max(threads.min_len()));
        Ok(Self {
            order,
            are_ranks_exact: false,
            parents: collected(vertices().map(AtomicU32::new)),
            roots: collected(vertices().map(AtomicU32::new)),
            best: collected(vertices().map(|_| AtomicU64::new(NO_EDGE))),
            chosen: filled(arcs.div_ceil(64), AtomicU64::default),
        })
    }

    #[inline]
    fn root(&self, vertex: u32) -> u32 {
        self.roots[vertex as usize].load(Relaxed)
    }

    /// Halves the path on the way. Any ancestor is a valid parent, so racing stores do no harm.
    #[inline]
    fn note_root(&self, vertex: u32) {
        let parent_of = |vertex: u32| self.parents[vertex as usize].load(Relaxed);
        // Most roots are within three steps, and taking them all is cheaper than a wrong guess.
        let mut at = parent_of(parent_of(vertex));
        let mut parent = parent_of(at);
        while parent != parent_of(parent) {
            let grandparent = parent_of(parent);
            self.parents[at as usize].store(grandparent, Relaxed);
            (at, parent) = (grandparent, parent_of(grandparent));
        }
        self.roots[vertex as usize].store(parent, Relaxed);
    }

    /// The root of a tree that has most of an undirected graph's arcs.
    fn giant(&self) -> Option<u32> {
        let targets = &self.order.graph.outgoing.targets;
        let sample = targets.iter().step_by(targets.len() / SAMPLED_ARCS + 1);
        let roots: Vec<u32> = sample.map(|&vertex| self.root(vertex)).collect();
        let has_most = |root: &&u32| 2 * roots.iter().filter(|it| it == root).count() > roots.len();
        roots.iter().find(has_most).filter(|_| !self.order.graph.is_directed()).copied()
    }

    /// Lists the part's edges up to `last` that join two trees. Says whether their ranks are exact.
    fn list(&self, Part { rows, links, .. }: &mut Part, last: Place, giant: Option<u32>) -> bool {
        let (order, rows, root) = (self.order, rows.clone(), |vertex| self.root(vertex));
        match giant {
            Some(giant) => edges_around(giant, order, rows, root, links),
            None if last.cost < f64::INFINITY => first_edges(order, rows, last, links),
            None => joining_edges(order, rows, root, links),
        }
    }

    #[inline(always)]
    fn better(&self, rank: u64, other: u64) -> u64 {
        if self.are_ranks_exact || rank >> 32 != other >> 32 {
            return rank.min(other);
        }
        let is_first = self.order.place(rank as u32) < self.order.place(other as u32);
        if is_first { rank } else { other }
    }

    /// Makes each link the best of its trees, if it is better than any yet. No other thread touches
    /// the roots among the part's own rows, so they need no lock. Offers to the rest are put off.
    #[inline(always)]
    fn offer(&self, links: &[Link], rows: Range<usize>, put_off: &mut Vec<Offer>) {
        let own = &self.best[rows.clone()];
        for &Link { roots, rank } in links {
            for root in roots {
                match own.get((root as usize).wrapping_sub(rows.start)) {
                    Some(best) => best.store(self.better(rank, best.load(Relaxed)), Relaxed),
                    None => put_off.push((root, rank)),
                }
            }
        }
    }

    /// Makes the offers that were put off, once every part has made its others.
    fn offer_rest(&self, part: &mut Part) {
        for (root, rank) in part.put_off.drain(..) {
            let lower = |best| (self.better(rank, best) != best).then_some(rank);
            _ = self.best[root as usize].fetch_update(Relaxed, Relaxed, lower);
        }
    }

    /// Hangs each tree under the one that its best link leads to. Of two that lead to each other,
    /// one stays a root.
    fn join(&self, Part { links, hung, .. }: &mut Part) {
        let is_best = |root: u32, rank| self.best[root as usize].load(Relaxed) == rank;
        let mut winners = [0; SIFTED_LINKS];
        hung.clear();
        for links in links.chunks(SIFTED_LINKS) {
            // Which win is unpredictable, so each is written down, and kept by counting it.
            let mut len = 0;
            for (i, &Link { roots: [a, b], rank }) in links.iter().enumerate() {
                winners[len % SIFTED_LINKS] = i;
                len += usize::from(is_best(a, rank) | is_best(b, rank));
            }
            hung.extend(winners[..len].iter().map(|&i| {
                let Link { roots: [a, b], rank } = links[i];
                let (child, parent) = select_unpredictable(is_best(b, rank), (b, a), (a, b));
                // A parent that stays a root starts afresh. The child's best no longer matters.
                let cleared = select_unpredictable(is_best(parent, rank), parent, child);
                self.best[cleared as usize].store(NO_EDGE, Relaxed);
                self.parents[child as usize].store(parent, Relaxed);
                self.chosen[rank as u32 as usize / 64].fetch_or(1 << (rank % 64), Relaxed);
                child
            }));
        }
    }

    /// Keeps the links that still join two trees, and offers them while they are in the cache.
    fn carry_over(&self, Part { rows, links, put_off, .. }: &mut Part) {
        let (all, mut kept) = (&mut links[..], 0);
        for first in (0..all.len()).step_by(SIFTED_LINKS) {
            let offered = kept;
            for i in first..all.len().min(first + SIFTED_LINKS) {
                let roots = all[i].roots.map(|root| self.root(root));
                all[kept] = Link { roots, rank: all[i].rank };
                kept += usize::from(roots[0] != roots[1]);
            }
            self.offer(&all[offered..kept], rows.clone(), put_off);
        }
        links.truncate(kept);
    }
}
