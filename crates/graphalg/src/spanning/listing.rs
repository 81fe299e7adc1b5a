//! Lists a stage's edges on the CPU.

use std::hint::select_unpredictable;
use std::mem::take;
use std::ops::Range;

use pulp::Arch;

use super::order::{Order, Place};
use crate::NONE;
use crate::bitmap::{packed, set_bits};
use crate::graph::Csr;
use crate::memory::prefetch;

/// How far ahead arcs are fetched. The processor foresees neither the few targets that are read,
/// nor the weights past the end of a page.
const PREFETCH_ARCS: usize = 512;
const TARGETS_PER_CACHE_LINE: usize = 16;
const WEIGHTS_PER_CACHE_LINE: usize = 8;
/// The arcs that are picked out before they are listed. They stay in the first-level cache.
const PICKED: usize = 256;
/// How many rows ahead those outside a giant tree are fetched.
const PREFETCH_ROWS: usize = 8;
/// The rows that are bisected at once.
const SEARCHES: usize = 16;

/// An edge between two trees.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub roots: [u32; 2],
    /// The high half of its cost, and then its arc, so that one atomic holds a tree's best.
    pub rank: u64,
}

#[inline]
fn rank(Place { cost, arc }: Place) -> u64 {
    // Adding 0 turns −0 into 0. With these bits flipped, floats order like integers.
    let bits = (cost + 0.0).to_bits();
    let rising = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
    rising >> 32 << 32 | u64::from(arc)
}

/// A bit for each of up to 64 arcs, which is set for every one up to `last`, and perhaps its ties.
#[inline(always)]
fn candidates(Order { graph, sign }: Order, arcs: Range<usize>, last: Place) -> u64 {
    let mut flags = [0; 64];
    match &graph.outgoing.weights {
        Some(weights) => {
            let pairs = flags.iter_mut().zip(&weights[arcs]);
            pairs.for_each(|(flag, weight)| *flag = u8::from(sign * weight <= last.cost));
        }
        None => flags[..arcs.len()].fill(u8::from(arcs.start <= last.arc as usize)),
    }
    packed(flags)
}

/// The row of an arc, which is `row` or a later one. Mostly it is near, and found without a branch.
#[inline(always)]
pub(super) fn row_of(csr: &Csr, arc: usize, mut row: usize) -> usize {
    let is_past = |row: usize| csr.offsets[row + 1] as usize <= arc;
    row += usize::from(is_past(row));
    row += usize::from(is_past(row));
    while is_past(row) {
        row += 1;
    }
    row
}

/// Which arcs are links cannot be predicted, so each is written down here, and kept by counting it.
struct Picker<'l> {
    order: Order<'l>,
    /// Their ranks are as yet only their arcs.
    picked: [Link; PICKED],
    len: usize,
    links: &'l mut Vec<Link>,
    /// The low halves of their costs, together.
    low_bits: u32,
}

impl<'l> Picker<'l> {
    fn new(order: Order<'l>, links: &'l mut Vec<Link>) -> Self {
        Self { order, picked: [Link::default(); PICKED], len: 0, links, low_bits: 0 }
    }

    #[inline(always)]
    fn push_if(&mut self, wanted: bool, roots: [u32; 2], arc: usize) {
        self.picked[self.len % PICKED] = Link { roots, rank: arc as u64 };
        self.len += usize::from(wanted);
        if self.len == PICKED {
            self.flush();
        }
    }

    /// Weights are read in a loop of their own, so that their cache misses overlap.
    fn flush(&mut self) {
        let (order, mut low_bits) = (self.order, 0);
        self.links.extend(self.picked[..take(&mut self.len)].iter().map(|link| {
            let place = order.place(link.rank as u32);
            low_bits |= place.cost.to_bits() as u32;
            Link { roots: link.roots, rank: rank(place) }
        }));
        self.low_bits |= low_bits;
    }

    /// Says whether each rank holds the whole of its cost.
    fn finish(mut self) -> bool {
        self.flush();
        self.low_bits == 0
    }
}

/// The edges of some rows up to `last`, while each vertex is still a tree. They are few, so one
/// pass over the weights picks them out, whatever the rows. Says whether their ranks are exact.
pub(super) fn first_edges(
    order: Order,
    rows: Range<usize>,
    last: Place,
    links: &mut Vec<Link>,
) -> bool {
    let (csr, is_directed) = (&order.graph.outgoing, order.graph.is_directed());
    let (mut row, end) = (rows.start, csr.offsets[rows.end] as usize);
    let (mut picker, arch) = (Picker::new(order, links), Arch::new());
    for first in (csr.offsets[rows.start] as usize..end).step_by(64) {
        for arc in (first..first + 64).step_by(TARGETS_PER_CACHE_LINE) {
            prefetch(&csr.targets, arc + PREFETCH_ARCS);
        }
        for arc in (first..first + 64).step_by(WEIGHTS_PER_CACHE_LINE) {
            prefetch(csr.weights.as_deref().unwrap_or_default(), arc + PREFETCH_ARCS);
        }
        let arcs = first..end.min(first + 64);
        let found = arch.dispatch(
            #[inline(always)]
            || candidates(order, arcs, last),
        );
        for arc in set_bits(found).map(|bit| first + bit) {
            row = row_of(csr, arc, row);
            let (from, to) = (row as u32, csr.targets[arc]);
            let is_edge = (from < to) | (is_directed & (from != to));
            let is_early = (arc as u32 <= last.arc) | (order.place(arc as u32).cost < last.cost);
            picker.push_if(is_edge & is_early, [from, to], arc);
        }
    }
    picker.finish()
}

/// All the edges of some rows that join two trees. Says whether their ranks are exact.
pub(super) fn joining_edges(
    order: Order,
    rows: Range<usize>,
    root: impl Fn(u32) -> u32,
    links: &mut Vec<Link>,
) -> bool {
    let (csr, is_directed) = (&order.graph.outgoing, order.graph.is_directed());
    let mut picker = Picker::new(order, links);
    for from in rows {
        let own = root(from as u32);
        for (arc, &to) in csr.span(from).zip(csr.row(from)) {
            let other = root(to);
            picker.push_if(
                (other != own) & (is_directed | (from < to as usize)),
                [own, other],
                arc,
            );
        }
    }
    picker.finish()
}

/// The same where one tree of an undirected graph has most of the arcs. Its own rows are skipped,
/// and each other vertex lists only its best edge to it.
pub(super) fn edges_around(
    giant: u32,
    order: Order,
    rows: Range<usize>,
    root: impl Fn(u32) -> u32,
    links: &mut Vec<Link>,
) -> bool {
    let (csr, mut picker) = (&order.graph.outgoing, Picker::new(order, links));
    let is_outside = |from: &u32| root(*from) != giant && csr.degree(*from as usize) > 0;
    let outside: Vec<u32> = rows.map(|from| from as u32).filter(is_outside).collect();
    let mut inward = Vec::with_capacity(outside.len());
    for (i, &from) in outside.iter().enumerate() {
        if let Some(&later) = outside.get(i + PREFETCH_ROWS) {
            let arc = csr.offsets[later as usize] as usize;
            prefetch(&csr.targets, arc);
            prefetch(csr.weights.as_deref().unwrap_or_default(), arc);
        }
        let (own, mut least, mut nearest) = (root(from), f64::INFINITY, NONE);
        for (arc, &to) in csr.span(from as usize).zip(csr.row(from as usize)) {
            let (other, cost) = (root(to), order.place(arc as u32).cost);
            // Within a row, the edges that tie are in their order.
            let is_best = (other == giant) & (cost < least);
            (least, nearest) = select_unpredictable(is_best, (cost, to), (least, nearest));
            picker.push_if((other != own) & (other != giant) & (from < to), [own, other], arc);
        }
        inward.extend((nearest != NONE).then_some([from.min(nearest), from.max(nearest)]));
    }
    for edges in inward.chunks(SEARCHES) {
        for (ends, arc) in edges.iter().zip(arcs_of(csr, edges)) {
            picker.push_if(true, ends.map(&root), arc);
        }
    }
    picker.finish()
}

/// Finds arcs by their ends. The bisections go in step, so that their cache misses overlap.
fn arcs_of(csr: &Csr, ends: &[[u32; 2]]) -> [usize; SEARCHES] {
    let (mut firsts, mut lens) = ([0; SEARCHES], [0; SEARCHES]);
    for (i, &[from, _]) in ends.iter().enumerate() {
        let span = csr.span(from as usize);
        (firsts[i], lens[i]) = (span.start, span.len());
    }
    while lens.iter().any(|&len| len > 1) {
        for ((first, len), &[_, to]) in firsts.iter_mut().zip(&mut lens).zip(ends) {
            let middle = *first + *len / 2;
            *first = select_unpredictable(csr.targets[middle] <= to, middle, *first);
            *len -= *len / 2;
        }
    }
    firsts
}
