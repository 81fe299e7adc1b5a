//! Triangle counting on the CPU in a graph's own rows, for meshes and other graphs without hubs.
//!
//! A triangle is found from its highest corner, by merging the start of its row with that of the
//! middle corner. Where all rows are short, that is done sooner than the vertices could be ordered.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::unstable::parallel::*;

use super::{Report, TriangleCounts, clustering};
use crate::Graph;
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{collected, filled};

/// The greatest mean length of the row that an arc leads to. Merging is three times as fast as
/// ordering at 9, level with it at 25, and a third as fast at 100.
const MOST_MEAN_LENGTH: u64 = 24;
/// Progress is reported up to this many times, and at most once in this many arcs.
const STAGES: (usize, usize) = (32, 1 << 20);
/// The vertices that a thread takes at a time.
const BATCH: usize = 1 << 11;

/// Whether the graph is undirected, and merging takes only a few steps for each edge.
pub(super) fn suits(graph: &Graph) -> bool {
    let rows = &graph.outgoing;
    let lengths = rows.offsets.iter().zip(&rows.offsets[1..]).map(|(start, end)| end - start);
    let squares = || lengths.map(|length| u64::from(length).pow(2)).sum::<u64>();
    !graph.is_directed() && squares() <= MOST_MEAN_LENGTH * rows.targets.len() as u64
}

/// Counts the triangles whose highest corners are among `tops`, and tells `credit(corner, count)`.
#[inline(always)]
fn close(rows: &Csr, tops: Range<usize>, credit: impl Fn(u32, u64)) -> u64 {
    let mut total = 0;
    for top in tops {
        let (row, before) = (rows.row(top), total);
        for (position, &middle) in row.iter().enumerate().skip(1) {
            if middle as usize >= top {
                break;
            }
            let (mut theirs, before) = (rows.offsets[middle as usize] as usize, total);
            for &low in &row[..position] {
                // The middle's row has the top in it, so this stays within that row.
                while rows.targets[theirs] < low {
                    theirs += 1;
                }
                if rows.targets[theirs] == low {
                    total += 1;
                    credit(low, 1);
                }
            }
            credit(middle, total - before);
        }
        credit(top as u32, total - before);
    }
    total
}

/// Adds up `count` over ranges that cover the vertices.
fn in_stages(
    rows: &Csr,
    report: &Report,
    count: &(dyn Fn(Range<usize>) -> u64 + Sync),
) -> Result<u64> {
    let (stages, mut total) = ((rows.targets.len() / STAGES.1).clamp(1, STAGES.0), 0);
    let start = |stage: usize| rows.rows().min(stage * rows.rows().div_ceil(stages));
    for stage in 0..stages {
        let (firsts, end) = (start(stage)..start(stage + 1), start(stage + 1));
        let batches = firsts.into_par_iter().step_by(BATCH);
        total += batches.map(|first| count(first..end.min(first + BATCH))).sum::<u64>();
        report(stage + 1, stages)?;
    }
    Ok(total)
}

pub(super) fn total(graph: &Graph, report: &Report) -> Result<u64> {
    in_stages(&graph.outgoing, report, &|tops| close(&graph.outgoing, tops, |_, _| ()))
}

pub(super) fn count(graph: &Graph, report: &Report) -> Result<TriangleCounts> {
    let (rows, credits) = (&graph.outgoing, filled(graph.vertex_count(), AtomicU64::default));
    let credit = |corner: u32, count| {
        if count > 0 {
            credits[corner as usize].fetch_add(count, Relaxed);
        }
    };
    let total = in_stages(rows, report, &|tops| close(rows, tops, credit))?;
    let per_vertex: Vec<u64> = credits.into_iter().map(AtomicU64::into_inner).collect();
    let coefficient = |(vertex, &triangles): (usize, &u64)| {
        let others = || rows.row(vertex).iter().filter(|&&next| next as usize != vertex).count();
        if triangles == 0 { 0.0 } else { clustering(2 * triangles, others()) }
    };
    let clustering =
        collected(per_vertex.par_iter().enumerate().with_min_len(BATCH).map(coefficient));
    Ok(TriangleCounts { total, per_vertex, clustering })
}
