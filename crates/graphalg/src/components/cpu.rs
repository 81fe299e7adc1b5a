//! Afforest on the CPU.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::SAMPLED;
use super::flood::flood;
use crate::bitmap::{contains, for_each_row, set_bits, with_arcs};
use crate::error::Result;
use crate::memory::collected;
use crate::{Graph, NONE};

/// The bitmap words, of 64 vertices each, that a thread takes at a time.
const BATCH: usize = 64;
/// The edges left after sampling are linked in this many stages, with a report after each.
const LINKING_STAGES: usize = 8;

/// Each vertex points to a lower one of its component, or to itself.
struct Forest(Vec<AtomicU32>);

impl Forest {
    /// Halves the path on the way. Any ancestor is a valid parent, so racing stores do no harm.
    #[inline]
    fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.0[vertex as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    #[inline]
    fn link(&self, vertex: u32, neighbours: &[u32]) {
        let mut own = vertex;
        for mut other in neighbours.iter().copied() {
            loop {
                (own, other) = (self.root(own), self.root(other));
                (own, other) = (own.min(other), own.max(other));
                let higher = &self.0[other as usize];
                if own == other || higher.compare_exchange(other, own, Relaxed, Relaxed).is_ok() {
                    break;
                }
            }
        }
    }

    /// A parent is lower than its child, so one rising pass finds every root.
    fn into_roots(self) -> Vec<u32> {
        let mut roots: Vec<u32> = self.0.into_iter().map(AtomicU32::into_inner).collect();
        for vertex in 0..roots.len() {
            roots[vertex] = roots[roots[vertex] as usize];
        }
        roots
    }
}

/// Calls `report` with the stages done and the stages in all.
pub(super) fn label(
    graph: &Graph,
    giant: u32,
    report: impl Fn(usize, usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let (rows, stages) = (&graph.outgoing, LINKING_STAGES + 2);
    let vertices = || (0..graph.vertex_count() as u32).into_par_iter().with_min_len(64 * BATCH);
    let flooded = flood(rows, giant);
    report(1, stages)?;

    let first_flooded = (0..).zip(&flooded).find(|(_, word)| word.load(Relaxed) != 0);
    let first_flooded =
        first_flooded.map_or(NONE, |(i, word)| 64 * i + word.load(Relaxed).trailing_zeros());
    // Rows are sorted, so a vertex can hang under its lowest neighbour with no search and no lock.
    let forest = Forest(collected(vertices().map(|vertex| {
        AtomicU32::new(match contains(&flooded, vertex) {
            true => first_flooded,
            false => rows.row(vertex as usize).first().map_or(vertex, |&first| first.min(vertex)),
        })
    })));
    let unflooded = |word| with_arcs(rows, word) & !flooded[word].load(Relaxed);

    batches(0..flooded.len()).for_each(|words| {
        for_each_row(rows, words, unflooded, |vertex, row| {
            let hung = usize::from(row[0] as usize <= vertex);
            forest.link(vertex as u32, &row[hung..row.len().min(SAMPLED as usize)]);
        });
    });
    report(2, stages)?;

    let skipped = if giant == NONE { NONE } else { forest.root(giant) };
    let outsiders = |word| {
        let outside = |&bit: &usize| forest.root((64 * word + bit) as u32) != skipped;
        set_bits(unflooded(word)).filter(outside).fold(0, |mask, bit| mask | 1 << bit)
    };
    let stage_start = |stage| flooded.len() * stage / LINKING_STAGES;
    for stage in 0..LINKING_STAGES {
        batches(stage_start(stage)..stage_start(stage + 1)).for_each(|words| {
            for_each_row(rows, words, outsiders, |vertex, row| {
                forest.link(vertex as u32, row.get(SAMPLED as usize..).unwrap_or_default());
            });
        });
        report(stage + 3, stages)?;
    }
    Ok(forest.into_roots())
}

fn batches(words: Range<usize>) -> impl ParallelIterator<Item = Range<usize>> {
    let end = words.end;
    words.into_par_iter().step_by(BATCH).map(move |first| first..end.min(first + BATCH))
}
