//! The sums of rows on the CPU. Their lengths cannot be predicted, so branching on them is avoided.
//!
//! Short rows are taken together with those of the same length in their batch, by straight code.
//! The last terms of a longer row run on into the next, and those to spare are multiplied by 0.

use std::array;
use std::ops::Range;

use ptx_launch::Real;

use super::schedule::{SHORT, STENCIL, Turn};
use crate::memory::prefetch;

/// Sums are taken in blocks of this many terms, to keep `f32` accurate.
const BLOCK: usize = 256;
/// The terms at the end of a block, of which any may be to spare.
const TAIL: usize = 3;
/// How many arcs ahead their sources are fetched, which saves a tenth on a large graph.
const PREFETCH_ARCS: usize = 1024;
/// The same, in stencils.
const PREFETCH_STENCILS: usize = 16;

/// Sums the stencils that `turns` starts with, by whole vectors of values. Gives the other turns.
pub(super) fn sum_stencils<'t, T: Real>(
    bounds: &[u32],
    sources: &[u32],
    values: &[T],
    mut turns: &'t [Turn],
    sums: &mut [T],
) -> &'t [Turn] {
    while let Some(first) = turns.first().filter(|turn| turn.is_in_stencil).map(|turn| turn.row()) {
        let (arcs, mut totals) =
            (bounds[first] as usize..bounds[first + 1] as usize, [T::zero(); STENCIL]);
        prefetch(sources, arcs.start + PREFETCH_STENCILS * STENCIL * arcs.len());
        for &source in &sources[arcs] {
            let values = &values[source as usize..][..STENCIL];
            (0..STENCIL).for_each(|i| totals[i] += values[i]);
        }
        sums[first..][..STENCIL].copy_from_slice(&totals);
        turns = &turns[STENCIL..];
    }
    turns
}

/// Sums rows, in which `term(arc, its source)` arrives along an arc. Every term must be finite.
pub(super) struct Summing<'a, T, S, F> {
    sources: &'a [S],
    term: F,
    /// For each length of a tail, that many ones and then zeros.
    masks: [[T; TAIL + 1]; TAIL + 1],
}

impl<'a, T: Real, S: Copy, F: Fn(usize, S) -> T> Summing<'a, T, S, F> {
    pub fn new(sources: &'a [S], term: F) -> Self {
        let mask = |len| array::from_fn(|i| if i < len { T::one() } else { T::zero() });
        Self { sources, term, masks: array::from_fn(mask) }
    }

    /// Sums those of the rows between `bounds` that have these turns, none of them in a stencil.
    #[inline(never)]
    pub fn rows(&self, bounds: &[u32], mut turns: &[Turn], sums: &mut [T]) {
        let bounds = &bounds[..=sums.len()];
        while let Some(row) = turns.first().map(|turn| turn.row())
            && bounds[row + 1] - bounds[row] > SHORT as u32
        {
            sums[row] = self.row(bounds[row] as usize..bounds[row + 1] as usize);
            turns = &turns[1..];
        }
        turns = self.rows_of::<SHORT>(bounds, turns, sums);
        turns = self.rows_of::<3>(bounds, turns, sums);
        turns = self.rows_of::<2>(bounds, turns, sums);
        turns = self.rows_of::<1>(bounds, turns, sums);
        turns.iter().for_each(|turn| sums[turn.row()] = T::zero());
    }

    /// Sums rows for as long as they have `LEN` arcs, and gives the other turns.
    #[inline(always)]
    fn rows_of<'t, const LEN: usize>(
        &self,
        bounds: &[u32],
        turns: &'t [Turn],
        sums: &mut [T],
    ) -> &'t [Turn] {
        let (starts, ends) = (&bounds[..sums.len()], &bounds[1..][..sums.len()]);
        for (done, turn) in turns.iter().enumerate() {
            let (row, start) = (turn.row(), starts[turn.row()] as usize);
            if start + LEN != ends[row] as usize {
                return &turns[done..];
            }
            prefetch(self.sources, start + PREFETCH_ARCS);
            sums[row] = self.few(start, &self.sources[start..start + LEN]);
        }
        &[]
    }

    #[inline(always)]
    fn few(&self, first_arc: usize, sources: &[S]) -> T {
        let term = |i: usize| (self.term)(first_arc + i, sources[i]);
        (1..sources.len()).fold(term(0), |sum, i| sum + term(i))
    }

    #[inline(always)]
    pub fn row(&self, arcs: Range<usize>) -> T {
        match self.sources.get(arcs.start..arcs.end + TAIL) {
            Some(sources) if sources.len() <= BLOCK + TAIL => self.block(arcs.start, sources),
            _ => self.in_blocks(arcs),
        }
    }

    #[inline(never)]
    fn in_blocks(&self, arcs: Range<usize>) -> T {
        let sum = |first: usize| {
            let end = arcs.end.min(first + BLOCK);
            let mut padded;
            let sources = match self.sources.get(first..end + TAIL) {
                Some(sources) => sources,
                None => {
                    padded = self.sources[first..end].to_vec();
                    padded.extend([self.sources[first]; TAIL]);
                    &padded
                }
            };
            self.block(first, sources).widen()
        };
        T::of(arcs.clone().step_by(BLOCK).map(sum).fold(0.0, |total, sum| total + sum))
    }

    /// The last [`TAIL`] sources are to spare. There are two running sums, so that an addition need
    /// not wait for the one before.
    #[inline(always)]
    fn block(&self, mut arc: usize, mut sources: &[S]) -> T {
        let (mut even, mut odd) = (T::zero(), T::zero());
        while sources.len() >= 8 + TAIL {
            prefetch(sources, PREFETCH_ARCS);
            even += self.few(arc, &sources[..4]);
            odd += self.few(arc + 4, &sources[4..6]) + self.few(arc + 6, &sources[6..8]);
            (arc, sources) = (arc + 8, &sources[8..]);
        }
        if sources.len() >= 4 + TAIL {
            even += self.few(arc, &sources[..4]);
            (arc, sources) = (arc + 4, &sources[4..]);
        }
        let (tail, mask) = (&sources[..TAIL], self.masks[sources.len() - TAIL]);
        let term = |i: usize| (self.term)(arc + i, tail[i]) * mask[i];
        (even + odd) + (term(0) + term(1) + term(2))
    }
}
