//! Triangle counting on the CPU, with a mark on each vertex instead of merging rows.
//!
//! A triangle is found from its middle corner, which marks the vertices above it. Each vertex below
//! then looks for marks in the part of its own row beyond the middle. That is a fraction of the
//! work of starting from the lowest corner, which must read the whole row of every middle.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use ptx_launch::unstable::parallel::*;

use super::oriented::Oriented;
use super::{Report, TriangleCounts, clustering};
use crate::Graph;
use crate::batches::claim;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{collected, prefetch, zeros};

/// Progress is reported up to this many times.
const STAGES: usize = 32;
/// The middles that a thread takes at a time.
const BATCH: usize = 16;
/// How many lows ahead a row is fetched. Its offset is fetched from twice as far.
const PREFETCH_DISTANCE: usize = 6;
/// The low bits of a cell hold the vertex's mark, and the rest its credit, so that a step of the
/// inner loop touches one word.
const MARK_BITS: u32 = 2;
const MARK: u64 = (1 << MARK_BITS) - 1;

/// Credits the corners of the triangles around `middle`. No cell is marked before or after.
#[inline(always)]
fn close<const WEIGHTED: bool>(up: &Csr, down: &Csr, middle: usize, cells: &mut [u64]) {
    let weight = |rows: &Csr, arc| if WEIGHTED { rows.weight(arc) as u64 } else { 1 };
    let toggle_marks = |cells: &mut [u64]| {
        up.span(middle).for_each(|arc| cells[up.targets[arc] as usize] ^= weight(up, arc));
    };
    let (targets, mut middle_credit) = (&up.targets[..], 0);
    toggle_marks(cells);
    for side in down.span(middle) {
        if let Some(&later) = down.targets.get(side + 2 * PREFETCH_DISTANCE) {
            prefetch(&up.offsets, later as usize + 1);
            let end = up.offsets[down.targets[side + PREFETCH_DISTANCE] as usize + 1] as usize;
            [1, 17, 33, 49].into_iter().for_each(|back| prefetch(targets, end.wrapping_sub(back)));
        }
        let (low, base) = (down.targets[side] as usize, weight(down, side) << MARK_BITS);
        let mut low_credit = 0;
        for (arc, &top) in up.span(low).zip(up.row(low)).rev() {
            if top as usize == middle {
                break;
            }
            // SAFETY: every target is a vertex, and there is a cell for each vertex.
            let cell = unsafe { cells.get_unchecked_mut(top as usize) };
            // Whether a side closes is unpredictable, so this has no branch.
            let mark = *cell & MARK;
            let closes = if WEIGHTED { u64::from(mark != 0) } else { mark };
            *cell += closes * base;
            low_credit += mark;
            middle_credit += if WEIGHTED { closes * weight(up, arc) } else { 0 };
        }
        middle_credit += if WEIGHTED { 0 } else { low_credit };
        cells[low] += low_credit << MARK_BITS;
    }
    cells[middle] += middle_credit << MARK_BITS;
    toggle_marks(cells);
}

pub(super) fn total(graph: &Graph, report: &Report) -> Result<u64> {
    Ok(tally(graph.derived()?, false, report)?.iter().sum::<u64>() / 3)
}

pub(super) fn count(graph: &Graph, report: &Report) -> Result<TriangleCounts> {
    let (oriented, passes) = (graph.derived::<Oriented>()?, 1 + usize::from(graph.is_directed()));
    let pass = |weighted: bool| -> Result<Vec<u64>> {
        let report = |done, stages| report(usize::from(weighted) * stages + done, passes * stages);
        Ok(oriented.numbers.restore(&tally(oriented, weighted, &report)?))
    };
    let per_vertex = pass(false)?;
    let directed_arcs = graph.is_directed().then(|| pass(true)).transpose()?;
    let coefficients =
        collected(oriented.degrees.par_iter().enumerate().map(|(vertex, &degree)| {
            let arcs = directed_arcs.as_ref().map_or(2 * per_vertex[vertex], |arcs| arcs[vertex]);
            clustering(arcs, degree as usize)
        }));
    Ok(TriangleCounts::new(per_vertex, coefficients))
}

/// Each corner's credits: for each triangle 1, or with `weighted` the arcs along the opposite side.
fn tally(oriented: &Oriented, weighted: bool, report: &Report) -> Result<Vec<u64>> {
    let (up, down) = (&oriented.rows, oriented.downward_rows());
    let stages = down.balanced_ranges(STAGES);
    // A small graph has few stages, and is not worth a set of cells for every thread.
    let threads = rayon::current_num_threads().min(stages.len()).max(1);
    let mut tallies: Vec<Vec<u64>> = (0..threads).map(|_| zeros(up.rows())).collect();
    for (done, &Range { start, end }) in stages.iter().enumerate() {
        let next = AtomicUsize::new(start);
        tallies.par_iter_mut().with_max_len(1).for_each(|cells| {
            for batch in claim(&next, BATCH.max((end - start) / (64 * threads)), end) {
                for middle in batch.filter(|&row| up.degree(row) > 0) {
                    match weighted {
                        true => close::<true>(up, down, middle, cells),
                        false => close::<false>(up, down, middle, cells),
                    }
                }
            }
        });
        report(done + 1, stages.len())?;
    }
    let mut credits = tallies.swap_remove(0);
    credits.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(vertex, credit)| {
        *credit = tallies.iter().fold(*credit, |sum, cells| sum + cells[vertex]) >> MARK_BITS;
    });
    Ok(credits)
}
