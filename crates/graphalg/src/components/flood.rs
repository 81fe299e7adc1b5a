//! Finds most of a small-world graph's giant component with one bit for each vertex.
//!
//! The bits stay in the cache, where the union-find's array would not. Most vertices are within a
//! hop or two of a hub's neighbours, and see a marked vertex among their first few.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::unstable::parallel::*;

use crate::bitmap::{contains, for_each_row, with_arcs};
use crate::graph::Csr;
use crate::threads::Threads;

/// A graph without such a vertex is likely a mesh, where a flood would not get far.
const HUB_DEGREE: u32 = 32;
const SWEEPS: usize = 2;
/// The bitmap words that a thread takes at a time.
const BATCH: usize = 32;

/// Marks some vertices that are connected to `start`, which may be `NONE`. The rows must be
/// symmetric. Which vertices depends on timing.
pub(super) fn flood(rows: &Csr, start: u32, threads: Threads) -> Vec<AtomicU64> {
    let mut marked: Vec<_> = (0..rows.rows().div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
    if start as usize >= rows.rows() || rows.degree(start as usize) < HUB_DEGREE {
        return marked;
    }
    for &vertex in rows.row(start as usize).iter().chain([&start]) {
        *marked[vertex as usize / 64].get_mut() |= 1 << (vertex % 64);
    }
    for _ in 0..SWEEPS {
        let batches = marked.par_chunks(BATCH).with_min_len(threads.min_len());
        batches.enumerate().for_each(|(batch, words)| {
            let (first, mut found) = (batch * BATCH, [0; BATCH]);
            let unmarked = |word| with_arcs(rows, word) & !marked[word].load(Relaxed);
            for_each_row(rows, first..first + words.len(), unmarked, |vertex, row| {
                let touches = row.iter().any(|&next| contains(&marked, next));
                found[vertex / 64 - first] |= u64::from(touches) << (vertex % 64);
            });
            for (word, found) in words.iter().zip(found).filter(|pair| pair.1 != 0) {
                word.fetch_or(found, Relaxed);
            }
        });
    }
    marked
}
