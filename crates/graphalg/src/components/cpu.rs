//! Afforest on the CPU.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::SAMPLED;
use super::flood::flood;
use super::forest::{Forest, Grove};
use crate::bitmap::{contains, for_each_row, set_bits, with_arcs};
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::zeros;
use crate::{Graph, NONE};

/// The bitmap words, of 64 vertices each, that a thread takes at a time.
const BATCH: usize = 64;
/// The edges left after sampling are linked in this many stages, with a report after each.
const LINKING_STAGES: usize = 8;

/// Calls `report` with the stages done and the stages in all.
pub(super) fn label(
    graph: &Graph,
    giant: u32,
    report: impl Fn(usize, usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let (rows, stages) = (&graph.outgoing, LINKING_STAGES + 2);
    let flooded = flood(rows, giant);
    report(1, stages)?;

    let (forest, unsampled) = plant(rows, &flooded);
    batches(0..flooded.len()).for_each(|words| {
        let link = |vertex, row: &[u32]| forest.link(vertex as u32, sample(row));
        for_each_row(rows, words, |word| unsampled[word], link);
    });
    report(2, stages)?;

    let skipped = if giant == NONE { NONE } else { forest.root(giant) };
    let outsiders = |word| {
        // Vertices side by side often have the same parent.
        let (mut inside, mut mask) = (skipped, 0);
        for bit in set_bits(unflooded(rows, &flooded, word)) {
            match forest.parent((64 * word + bit) as u32) {
                parent if parent == inside => {}
                parent if forest.root(parent) == skipped => inside = parent,
                _ => mask |= 1 << bit,
            }
        }
        mask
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

fn sample(row: &[u32]) -> &[u32] {
    &row[..row.len().min(SAMPLED as usize)]
}

#[inline]
fn unflooded(rows: &Csr, flooded: &[AtomicU64], word: usize) -> u64 {
    with_arcs(rows, word) & !flooded[word].load(Relaxed)
}

/// Joins the flooded vertices, and links the sampled edges that stay within one thread's vertices,
/// as nearly all of a mesh's do. The bitmap has the vertices with sampled edges left over.
fn plant(rows: &Csr, flooded: &[AtomicU64]) -> (Forest, Vec<u64>) {
    let words = || flooded.iter().map(|word| word.load(Relaxed));
    let first_flooded = (0..).zip(words()).find(|word| word.1 != 0);
    let first_flooded = first_flooded.map_or(NONE, |(i, word)| 64 * i + word.trailing_zeros());

    let (mut parents, mut unsampled) = (zeros(rows.rows()), vec![0; flooded.len()]);
    let share = flooded.len().div_ceil(4 * rayon::current_num_threads()).max(BATCH);
    let shares = parents.par_chunks_mut(64 * share).zip(unsampled.par_chunks_mut(share));
    shares.enumerate().for_each(|(i, (parents, unsampled))| {
        let mut grove = Grove { first: (64 * i * share) as u32, parents };
        // A flooded vertex points out of the grove.
        let avoided = if first_flooded == NONE { &[] } else { flooded };
        let is_usable = |vertex| avoided.is_empty() || !contains(avoided, vertex);
        let (offsets, targets) = (&rows.offsets[..], &rows.targets[..]);
        for (at, unsampled) in unsampled.iter_mut().enumerate() {
            let (word, parents) = (i * share + at, &mut grove.parents[64 * at..]);
            parents.iter_mut().take(64).zip(64 * word as u32..).for_each(|(cell, own)| *cell = own);
            set_bits(flooded[word].load(Relaxed)).for_each(|bit| parents[bit] = first_flooded);
            *unsampled = set_bits(unflooded(rows, flooded, word)).fold(0, |left, bit| {
                let vertex = 64 * word + bit;
                let row = &targets[offsets[vertex] as usize..offsets[vertex + 1] as usize];
                left | u64::from(!grove.link(vertex as u32, sample(row), is_usable)) << bit
            });
        }
    });
    (Forest::new(parents), unsampled)
}

fn batches(words: Range<usize>) -> impl ParallelIterator<Item = Range<usize>> {
    let end = words.end;
    words.into_par_iter().step_by(BATCH).map(move |first| first..end.min(first + BATCH))
}
