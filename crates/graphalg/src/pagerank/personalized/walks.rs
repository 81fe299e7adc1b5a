//! A pass over the arcs for all lanes, on the CPU. Vertices are in the layout's order.

use std::ops::Range;

use ptx_launch::Real;
use pulp::Arch;

use super::lines::{Line, add, each};
use super::reached::Reached;
use super::{LANES, in_every_lane};
use crate::Graph;
use crate::advance::pull::{self, HubArcs};
use crate::memory::prefetch;
use crate::pagerank::shares::Shares;

/// Sums are taken in blocks of this many terms, to keep `f32` accurate.
const BLOCK: usize = 128;
/// How many arcs ahead a line is fetched. On Kronecker 18, 32 to 256 do about as well.
const PREFETCH_ARCS: usize = 64;
/// How many arcs ahead the sources of a long row are fetched.
const PREFETCH_SOURCES: usize = 1024;
/// The arcs that are taken in one turn of a loop.
const GROUP: usize = 4;

/// Sums rows, in which `term(arc, the line of its source)` arrives along an arc.
struct Summing<'a, T, S, F> {
    old: &'a [Line<T>],
    /// Each has a line.
    sources: &'a [S],
    term: F,
}

impl<T: Real, S: Copy + Into<u32>, F: Fn(usize, [T; LANES]) -> [T; LANES]> Summing<'_, T, S, F> {
    #[inline(always)]
    fn line(&self, source: S) -> &Line<T> {
        // SAFETY: each source has a line.
        unsafe { self.old.get_unchecked(source.into() as usize) }
    }

    /// Also starts fetching the line of a later source.
    #[inline(always)]
    fn arriving(&self, arc: usize, source: S, later: S) -> [T; LANES] {
        self.line(later).prefetch();
        (self.term)(arc, self.line(source).0)
    }

    /// Two running sums, so that an addition need not wait for the one before.
    #[inline(always)]
    fn block(&self, arcs: Range<usize>) -> [T; LANES] {
        let (groups, rest) = self.sources[arcs.clone()].as_chunks::<GROUP>();
        let later = arcs.start + PREFETCH_ARCS;
        let (later_groups, later_rest) =
            (self.sources.get(later..later + arcs.len())).map_or((groups, rest), <[S]>::as_chunks);
        let (mut even, mut odd, mut arc) = ([T::zero(); LANES], [T::zero(); LANES], arcs.start);
        for (group, later) in groups.iter().zip(later_groups) {
            even = add(even, self.arriving(arc, group[0], later[0]));
            odd = add(odd, self.arriving(arc + 1, group[1], later[1]));
            even = add(even, self.arriving(arc + 2, group[2], later[2]));
            odd = add(odd, self.arriving(arc + 3, group[3], later[3]));
            arc += GROUP;
        }
        for (i, (&source, &later)) in rest.iter().zip(later_rest).enumerate() {
            even = add(even, self.arriving(arc + i, source, later));
        }
        add(even, odd)
    }

    #[inline(always)]
    fn row(&self, arcs: Range<usize>) -> [T; LANES] {
        if arcs.len() <= BLOCK {
            return self.block(arcs);
        }
        let mut total = [0.0; LANES];
        for first in arcs.clone().step_by(BLOCK) {
            prefetch(self.sources, first + PREFETCH_SOURCES);
            total = add(total, each(self.block(first..arcs.end.min(first + BLOCK)), T::widen));
        }
        each(total, T::of)
    }
}

/// The random walks of a batch. Every array of lines is 0 wherever they have not [reached](Reached).
pub(super) struct Walks<'g> {
    graph: &'g Graph,
    pub shares: Shares<'g>,
    pub damping: f64,
    /// The place of each lane's source.
    pub sources: [usize; LANES],
    pub reached: Reached,
}

impl<'g> Walks<'g> {
    /// They have no sources yet.
    pub fn new(graph: &'g Graph, shares: Shares<'g>, damping: f64) -> Self {
        let reached = Reached::new(&shares.layout, &[]);
        Self { graph, shares, damping, sources: [0; LANES], reached }
    }

    /// Starts afresh. Every array of lines must have been [cleared](Self::clear).
    pub fn start(&mut self, sources: &[u32]) {
        let layout = &self.shares.layout;
        self.sources = in_every_lane(sources).map(|source| layout.place(source));
        self.reached = Reached::new(layout, sources);
    }

    /// Must come before each [pull](Self::pull).
    pub fn spread(&mut self) {
        self.reached.spread(self.graph, &self.shares.layout);
    }

    pub fn clear<T: Real>(&self, lines: &mut [Line<T>]) {
        self.in_batches(lines, |_, lines| {
            lines.fill(Line::default());
            []
        });
    }

    /// As the layout's `in_batches`, but only on what is reached. An inlined `update` is compiled for
    /// this processor's SIMD.
    pub fn in_batches<V: Send, const TOTALS: usize>(
        &self,
        values: &mut [V],
        update: impl Fn(Range<usize>, &mut [V]) -> [f64; TOTALS] + Sync,
    ) -> [f64; TOTALS] {
        let arch = Arch::new();
        self.shares.layout.in_batches(values, |batch, values| {
            let mut totals = [0.0; TOTALS];
            for run in self.reached.runs(batch.clone()) {
                let values = &mut values[run.start - batch.start..run.end - batch.start];
                let of_run = arch.dispatch(
                    #[inline(always)]
                    || update(run, values),
                );
                totals = pull::add(totals, of_run);
            }
            totals
        })
    }

    /// Finds the rank that walks to each vertex, if all send as `old` says. While some vertices'
    /// are in the cache, `finish` is called on them as by [`in_batches`](Self::in_batches).
    pub fn pull<T: Real, const TOTALS: usize>(
        &self,
        old: &[Line<T>],
        new: &mut [Line<T>],
        finish: impl Fn(Range<usize>, &mut [Line<T>]) -> [f64; TOTALS] + Sync,
    ) -> [f64; TOTALS] {
        self.shares.layout.in_long_rows(new, &|rows, lines| {
            for run in self.reached.runs(rows.clone()) {
                self.pull_from_hubs(old, run.clone(), &mut lines[run.start - rows.start..]);
            }
        });
        self.in_batches(
            new,
            #[inline(always)]
            |vertices, new| {
                self.pull_the_rest(old, vertices.clone(), new);
                finish(vertices, new)
            },
        )
    }

    #[inline(never)]
    fn pull_from_hubs<T: Real>(&self, old: &[Line<T>], rows: Range<usize>, new: &mut [Line<T>]) {
        let layout = &self.shares.layout;
        assert_eq!(old.len(), layout.vertex_count(), "each vertex needs a line");
        Arch::new().dispatch(
            #[inline(always)]
            || {
                let HubArcs { rows: long_rows, sources } = layout.hubs();
                let summing = Summing { old, sources, term: |_, sent| sent };
                for (row, line) in long_rows[rows].iter().zip(new) {
                    line.0 = summing.row(row.hub_arcs());
                }
            },
        );
    }

    #[inline(never)]
    fn pull_the_rest<T: Real>(&self, old: &[Line<T>], rows: Range<usize>, new: &mut [Line<T>]) {
        let (layout, damping) = (&self.shares.layout, T::of(self.damping));
        assert_eq!(old.len(), layout.vertex_count(), "each vertex needs a line");
        Arch::new().dispatch(
            #[inline(always)]
            || {
                let (offsets, sources) = (layout.offsets(), layout.sources());
                let (long_rows, weights) = (&layout.hubs().rows[..], layout.weights());
                for (row, line) in rows.zip(new) {
                    // Every `finish` reads it.
                    old[row].prefetch();
                    let (begun, arcs) = match long_rows.get(row) {
                        Some(long) => (line.0, long.other_arcs()),
                        None => {
                            ([T::zero(); LANES], offsets[row] as usize..offsets[row + 1] as usize)
                        }
                    };
                    let pulled = match weights {
                        Some(shares) => {
                            let term = |arc: usize, sent| {
                                let share = T::of(shares[arc]);
                                each(sent, |sent: T| sent * share)
                            };
                            Summing { old, sources, term }.row(arcs)
                        }
                        None => Summing { old, sources, term: |_, sent| sent }.row(arcs),
                    };
                    line.0 = each(add(begun, pulled), |pulled| damping * pulled);
                }
            },
        );
    }
}
