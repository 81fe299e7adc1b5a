//! A parallel counting sort of edges into rows.
//!
//! Each thread takes a stretch of the edges, and counts its arcs in every row. That gives it places
//! of its own to write them to, so each row keeps the order of the edges. Edges that come sorted, by
//! either end, thus give sorted rows.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ptx_launch::unstable::parallel::*;

use super::GraphBuilder;
use crate::error::Result;
use crate::graph::Csr;
use crate::graph::csr::counts_to_starts;
use crate::memory::{check_room, filled, prefetch, zeros};

/// How many edges ahead a place is fetched. Its cursor is fetched twice as far ahead.
const AHEAD: usize = 16;
/// Fewer edges than this are not worth handing to another thread.
const LEAST_STRETCH: usize = 1 << 14;

impl GraphBuilder {
    /// Every end of `edges` is below `count`, and the arcs number less than 2³².
    pub(super) fn scatter(
        &self,
        count: usize,
        edges: &[(u32, u32)],
        weight: Option<impl Fn(usize) -> f64 + Sync>,
    ) -> Result<Csr> {
        // Each stretch has a counter for every row, and these must not outweigh the edges.
        let stretches = rayon::current_num_threads().min(2 * edges.len() / count.max(1)).max(1);
        let stretch = edges.len().div_ceil(stretches).max(LEAST_STRETCH);
        let arcs = edges.len() << usize::from(self.undirected);
        let words = (stretches + 1) * count + arcs * if weight.is_some() { 3 } else { 1 };
        check_room::<u32>(words, format_args!("{count} vertices and {arcs} arcs"))?;

        let mut cursors: Vec<Vec<u32>> =
            edges.par_chunks(stretch).map(|edges| self.degrees(count, edges)).collect();
        // A page that is read before it is written costs two faults.
        let mut offsets = filled(count + 1, || 0);
        for cursors in &mut cursors {
            // A stretch's count becomes its first place in the row, after those of earlier stretches.
            for (degree, cursor) in offsets.iter_mut().zip(cursors) {
                let arcs = std::mem::replace(cursor, *degree);
                *degree += arcs;
            }
        }
        let total = counts_to_starts(&mut offsets);

        // The places are distinct, so the atomics cost nothing: they only let threads share arrays.
        let targets: Vec<_> = zeros(total as usize).into_iter().map(AtomicU32::new).collect();
        let weights = zeros(if weight.is_some() { total as usize } else { 0 });
        let weights: Vec<_> = weights.into_iter().map(AtomicU64::new).collect();
        (edges.par_chunks(stretch), cursors).into_par_iter().enumerate().for_each(
            |(part, (edges, mut cursors))| {
                cursors.iter_mut().zip(&offsets).for_each(|(cursor, start)| *cursor += start);
                let weight =
                    weight.as_ref().map(|weight| move |edge| weight(part * stretch + edge));
                let places = Places { cursors: &mut cursors, targets: &targets, weights: &weights };
                match self.undirected {
                    true => places.fill::<true>(edges, weight, self.drop_self_loops),
                    false => places.fill::<false>(edges, weight, self.drop_self_loops),
                }
            },
        );
        Ok(Csr {
            offsets,
            targets: targets.into_iter().map(AtomicU32::into_inner).collect(),
            weights: weight.map(|_| {
                weights.into_iter().map(|bits| f64::from_bits(bits.into_inner())).collect()
            }),
            resident: Default::default(),
        })
    }

    fn degrees(&self, count: usize, edges: &[(u32, u32)]) -> Vec<u32> {
        let mut degrees = zeros::<u32>(count);
        let (backward, loops) = (self.undirected, u32::from(!self.drop_self_loops));
        for &(from, to) in edges {
            if from == to {
                degrees[from as usize] += loops;
                continue;
            }
            degrees[from as usize] += 1;
            if backward {
                degrees[to as usize] += 1;
            }
        }
        degrees
    }
}

/// Where the arcs of one stretch go.
struct Places<'a> {
    /// Its next place in each row.
    cursors: &'a mut [u32],
    targets: &'a [AtomicU32],
    weights: &'a [AtomicU64],
}

impl Places<'_> {
    #[inline(never)]
    fn fill<const UNDIRECTED: bool>(
        self,
        edges: &[(u32, u32)],
        weight: Option<impl Fn(usize) -> f64>,
        drop_self_loops: bool,
    ) {
        let Self { cursors, targets, weights } = self;
        for (edge, &(from, to)) in edges.iter().enumerate() {
            if let Some(&later) = edges.get(edge + 2 * AHEAD) {
                let fetch = |later: u32, soon: u32| {
                    prefetch(cursors, later as usize);
                    prefetch(targets, cursors[soon as usize] as usize);
                    if weight.is_some() {
                        prefetch(weights, cursors[soon as usize] as usize);
                    }
                };
                let soon = edges[edge + AHEAD];
                fetch(later.0, soon.0);
                if UNDIRECTED {
                    fetch(later.1, soon.1);
                }
            }
            let mut place = |row: u32, target| {
                let arc = cursors[row as usize] as usize;
                cursors[row as usize] += 1;
                targets[arc].store(target, Relaxed);
                if let Some(weight) = &weight {
                    weights[arc].store(weight(edge).to_bits(), Relaxed);
                }
            };
            if from != to || !drop_self_loops {
                place(from, to);
            }
            if from != to && UNDIRECTED {
                place(to, from);
            }
        }
    }
}
