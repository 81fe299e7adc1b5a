//! Afforest on the CPU.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::unstable::parallel::*;

use super::SAMPLED;
use super::flood::flood;
use super::forest::{Forest, Grove};
use crate::bitmap::{contains, for_each_row, set_bits, with_arcs};
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::zeros;
use crate::threads::Threads;
use crate::{Graph, NONE};

/// The bitmap words, of 64 vertices each, that a thread takes at a time.
const BATCH: usize = 64;
/// The edges left after sampling are linked in this many stages, with a report after each.
const LINKING_STAGES: usize = 8;
/// Up to this mean degree, a vertex has hardly more lower neighbours than would be sampled.
const THIN_DEGREE: usize = 5;
/// Nor does sampling pay for this many arcs more.
const FEW_ARCS: usize = 1 << 16;
/// A flood from a vertex with this many arcs pays even in a thin graph.
const GREAT_HUB_DEGREE: u32 = 256;

/// Calls `report` with the stages done and the stages in all.
pub(super) fn label(
    graph: &Graph,
    giant: u32,
    threads: Threads,
    report: &dyn Fn(usize, usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let (rows, stages) = (&graph.outgoing, LINKING_STAGES + 2);
    if giant != NONE
        && rows.targets.len() <= THIN_DEGREE * rows.rows() + FEW_ARCS
        && rows.degree(giant as usize) < GREAT_HUB_DEGREE
    {
        return label_thin(rows, threads, report);
    }
    let flooded = flood(rows, giant, threads);
    report(1, stages)?;

    let (forest, unsampled) = plant(rows, &flooded, threads);
    for_each_batch(0..flooded.len(), threads, &|words| {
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
        for_each_batch(stage_start(stage)..stage_start(stage + 1), threads, &|words| {
            for_each_row(rows, words, outsiders, |vertex, row| {
                forest.link(vertex as u32, row.get(SAMPLED as usize..).unwrap_or_default());
            });
        });
        report(stage + 3, stages)?;
    }
    Ok(forest.into_roots())
}

/// Links each edge of symmetric rows from its higher end: within one thread's vertices if it can,
/// and else afterwards.
fn label_thin(
    rows: &Csr,
    threads: Threads,
    report: &dyn Fn(usize, usize) -> Result<()>,
) -> Result<Vec<u32>> {
    let (offsets, targets) = (&rows.offsets[..], &rows.targets[..]);
    let (forest, unlinked) = in_groves(rows, threads, &|grove, word| {
        let bounds = offsets[64 * word..].windows(2).take(64);
        bounds.enumerate().fold(0, |left, (bit, bounds)| {
            let row = &targets[bounds[0] as usize..bounds[1] as usize];
            left | u64::from(!grove.add((64 * word + bit) as u32, row)) << bit
        })
    });
    report(1, 2)?;

    let grove_len = 64 * grove_words(rows, threads);
    let link_outside = |vertex: usize, row: &[u32]| {
        let first = (vertex - vertex % grove_len) as u32;
        forest.link(vertex as u32, &row[..row.partition_point(|&next| next < first)]);
    };
    for_each_batch(0..unlinked.len(), threads, &|words| {
        for_each_row(rows, words, |word| unlinked[word], link_outside);
    });
    report(2, 2)?;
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
fn plant(rows: &Csr, flooded: &[AtomicU64], threads: Threads) -> (Forest, Vec<u64>) {
    let words = || flooded.iter().map(|word| word.load(Relaxed));
    let first_flooded = (0..).zip(words()).find(|word| word.1 != 0);
    let first_flooded = first_flooded.map_or(NONE, |(i, word)| 64 * i + word.trailing_zeros());

    // A flooded vertex points out of the grove.
    let is_usable = |vertex| first_flooded == NONE || !contains(flooded, vertex);
    let (offsets, targets) = (&rows.offsets[..], &rows.targets[..]);
    in_groves(rows, threads, &|grove, word| {
        let parents = &mut grove.parents[64 * word - grove.first as usize..];
        parents.iter_mut().take(64).zip(64 * word as u32..).for_each(|(cell, own)| *cell = own);
        set_bits(flooded[word].load(Relaxed)).for_each(|bit| parents[bit] = first_flooded);
        set_bits(unflooded(rows, flooded, word)).fold(0, |left, bit| {
            let vertex = 64 * word + bit;
            let row = &targets[offsets[vertex] as usize..offsets[vertex + 1] as usize];
            left | u64::from(!grove.link(vertex as u32, sample(row), is_usable)) << bit
        })
    })
}

/// The bitmap words of each grove. A few for each thread even out their work.
fn grove_words(rows: &Csr, threads: Threads) -> usize {
    let groves = if threads.count() == 1 { 1 } else { 4 * threads.count() };
    rows.rows().div_ceil(64 * groves).max(BATCH)
}

/// A forest whose vertices `grow` gives their parents, a bitmap word at a time and in order within
/// each grove, and the bitmap of the words that it returns.
fn in_groves(
    rows: &Csr,
    threads: Threads,
    grow: &(dyn Fn(&mut Grove, usize) -> u64 + Sync),
) -> (Forest, Vec<u64>) {
    let (mut parents, mut bitmap) = (zeros(rows.rows()), vec![0; rows.rows().div_ceil(64)]);
    let share = grove_words(rows, threads);
    let shares = parents.par_chunks_mut(64 * share).zip(bitmap.par_chunks_mut(share));
    shares.enumerate().for_each(|(i, (parents, words))| {
        let mut grove = Grove { first: (64 * i * share) as u32, parents };
        (i * share..).zip(words).for_each(|(word, bits)| *bits = grow(&mut grove, word));
    });
    (Forest::new(parents), bitmap)
}

fn for_each_batch(words: Range<usize>, threads: Threads, visit: &(dyn Fn(Range<usize>) + Sync)) {
    let end = words.end;
    let firsts = words.into_par_iter().step_by(BATCH).with_min_len(threads.min_len());
    firsts.for_each(|first| visit(first..end.min(first + BATCH)));
}
