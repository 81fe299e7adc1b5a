//! Numbers that look random, but depend on the graph's shape and not on how it was listed.
//!
//! Label propagation is a game of chance: who votes first, and whose label wins a tie. Drawing those
//! lots by fingerprint gives a graph the same luck however its vertices are numbered.

use ptx_launch::unstable::parallel::*;

use crate::graph::Csr;
use crate::memory::collected;

/// A fingerprint covers the degrees within this many hops. Only vertices that are alike so far out
/// are left to be told apart by their numbers.
const HOPS: usize = 2;
/// The vertices that a thread takes at least.
const BATCH: usize = 1024;

/// Spreads numbers about, one-to-one.
pub(super) fn scramble(number: u32) -> u32 {
    let x = (number ^ number >> 16).wrapping_mul(0x9E37_79B1);
    (x ^ x >> 15).wrapping_mul(0x85EB_CA6B)
}

/// A hash of each vertex's surroundings (after Weisfeiler and Leman, 1968).
pub(super) fn fingerprints(rows: &Csr) -> Vec<u32> {
    let vertices = || (0..rows.rows()).into_par_iter().with_min_len(BATCH);
    let mut prints = collected(vertices().map(|vertex| scramble(rows.degree(vertex))));
    for _ in 0..HOPS {
        prints = collected(vertices().map(|vertex| {
            let around = rows.row(vertex).iter().map(|&next| prints[next as usize]);
            scramble(around.fold(scramble(!prints[vertex]), u32::wrapping_add))
        }));
    }
    prints
}

/// The vertices below `count` by rising `key`, which is worked out once for each.
pub(super) fn vertices_by<K: Ord + Send>(
    count: usize,
    key: impl Fn(u32) -> K + Sync,
) -> impl Iterator<Item = u32> {
    let mut keyed: Vec<_> =
        (0..count as u32).into_par_iter().map(|vertex| (key(vertex), vertex)).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, vertex)| vertex)
}
