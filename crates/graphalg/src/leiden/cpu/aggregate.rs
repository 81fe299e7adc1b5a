//! Makes a vertex of each part, on the CPU.

use std::ops::Range;

use super::tally::Tally;
use super::{AHEAD, LEAST_SHARED, share};
use crate::graph::{counts_to_starts, split_mut};
use crate::leiden::level::{Coarse, Level};
use crate::memory::zeros;

/// So that threads end together, although rows take unequal times.
const PIECES_PER_THREAD: usize = 8;

/// Renumbers labels from 0, in their order, and counts them. They are below twice their number.
pub(super) fn renumbered(labels: &[u32]) -> (Vec<u32>, usize) {
    let mut numbers = zeros(2 * labels.len());
    labels.iter().for_each(|&label| numbers[label as usize] = 1);
    let count = counts_to_starts(&mut numbers);
    (labels.iter().map(|&label| numbers[label as usize]).collect(), count as usize)
}

/// The vertices of each part.
struct Members {
    ends: Vec<u32>,
    vertices: Vec<u32>,
}

impl Members {
    fn new(parts: &[u32], count: usize) -> Self {
        let (mut ends, mut vertices) = (zeros(count + 1), zeros(parts.len()));
        parts.iter().for_each(|&part| ends[part as usize + 1] += 1);
        counts_to_starts(&mut ends);
        for (vertex, &part) in (0..).zip(parts) {
            let end = &mut ends[part as usize + 1];
            vertices[*end as usize] = vertex;
            *end += 1;
        }
        Self { ends, vertices }
    }

    fn places(&self, part: usize) -> Range<usize> {
        self.ends[part] as usize..self.ends[part + 1] as usize
    }
}

/// Consecutive parts, whose rows one thread writes from `first_arc` on.
#[derive(Clone, Copy, Default)]
struct Piece {
    first_part: usize,
    parts: usize,
    first_arc: usize,
    /// The most arcs that they can have.
    room: usize,
}

/// Cuts parts with these numbers of finer arcs into pieces of about equal work.
fn pieces(arcs: &[u32], work: usize) -> Vec<Piece> {
    let (mut pieces, mut piece, mut done) = (Vec::new(), Piece::default(), 0);
    for &of_part in arcs {
        piece.parts += 1;
        piece.room += arcs.len().min(of_part as usize);
        done += of_part as usize;
        if done >= work {
            pieces.push(piece);
            let (first_part, first_arc) =
                (piece.first_part + piece.parts, piece.first_arc + piece.room);
            (piece, done) = (Piece { first_part, first_arc, ..Piece::default() }, 0);
        }
    }
    pieces.push(piece);
    pieces
}

/// Each piece gets room for the most that it could write, so no row is counted first or copied
/// afterwards. The parts are below `count`, and the tallies have room for that many.
pub(super) fn coarsen(
    level: &Level<'_>,
    parts: &[u32],
    count: usize,
    tallies: &mut [Tally],
) -> Coarse {
    assert_eq!(parts.len(), level.vertices(), "each vertex needs a part");
    let members = Members::new(parts, count);
    let (mut strengths, mut finer_arcs) = (zeros(count), zeros(count));
    for (vertex, &part) in (0..).zip(parts) {
        strengths[part as usize] += level.strengths[vertex as usize];
        finer_arcs[part as usize] += level.degree(vertex) as u32;
    }
    let work = match tallies.len() {
        1 => usize::MAX,
        threads => (level.arcs / (threads * PIECES_PER_THREAD)).max(2 * LEAST_SHARED),
    };
    let pieces = pieces(&finer_arcs, work);
    let (rooms, lens) =
        (pieces.iter().map(|piece| piece.room), pieces.iter().map(|piece| piece.parts));
    let room = rooms.clone().sum();
    let (mut starts, mut ends) = (zeros(count), zeros(count));
    let (mut targets, mut weights) = (zeros(room), zeros(room));
    let bounds = split_mut(&mut starts, lens.clone()).into_iter().zip(split_mut(&mut ends, lens));
    let arcs =
        split_mut(&mut targets, rooms.clone()).into_iter().zip(split_mut(&mut weights, rooms));
    let outputs = pieces.iter().zip(bounds.zip(arcs));
    let written =
        share(tallies, outputs, |tally, (piece, ((starts, ends), (targets, weights)))| {
            let mut len = 0;
            for (part, (start, end)) in (piece.first_part..).zip(starts.iter_mut().zip(ends)) {
                for place in members.places(part) {
                    if let Some(&later) = members.vertices.get(place + AHEAD) {
                        level.prefetch_row(later);
                    }
                    let vertex = members.vertices[place];
                    // SAFETY: every vertex has a part, and the tally has room for those.
                    unsafe { tally.add(level, vertex, part as u32, |at| *parts.get_unchecked(at)) };
                }
                *start = (piece.first_arc + len) as u32;
                tally.drain(|next, weight| {
                    (targets[len], weights[len]) = (next, weight);
                    len += 1;
                });
                *end = (piece.first_arc + len) as u32;
            }
            len
        });
    Coarse { starts, ends, targets, weights, strengths, arcs: written.iter().sum() }
}
