//! The labels that vertices start with. At first nearly every vote is a tie, which the smallest
//! label wins, so their order matters.
//!
//! The first start gives hubs the smallest. Each then gathers its own followers, who hold it back
//! from the other hubs; at random, a dense core often agrees first and then floods the graph. No one
//! order suits every graph, though, so a small one gets several, and the best outcome is kept.

use std::cmp::Reverse;

use super::fingerprints::{scramble, vertices_by};
use crate::graph::Csr;

const MOST_STARTS: usize = 8;
/// Further starts are made while all of them together cover no more vertices and arcs than this,
/// which takes some hundredths of a second.
const SPARE_WORK: usize = 1 << 20;

pub(super) fn count(rows: &Csr) -> usize {
    (SPARE_WORK / rows.work().max(1)).clamp(1, MOST_STARTS)
}

/// Each vertex's place in the order of falling degree.
pub(super) fn ranks(rows: &Csr, fingerprints: &[u32]) -> Vec<u32> {
    // In order of number, the smallest label would flood a mesh whose numbering is local.
    let key = |vertex: u32| {
        let lot = (scramble(fingerprints[vertex as usize]), scramble(vertex));
        (Reverse(rows.degree(vertex as usize)), lot)
    };
    let mut ranks = vec![0; rows.rows()];
    for (rank, vertex) in (0..).zip(vertices_by(rows.rows(), key)) {
        ranks[vertex as usize] = rank;
    }
    ranks
}

/// Hubs come first, then last, and in later starts anywhere.
pub(super) fn labels(ranks: &[u32], start: usize) -> Vec<u32> {
    let label = |&rank: &u32| match start {
        0 => rank,
        1 => !rank,
        _ => scramble(scramble(rank) ^ scramble(start as u32)),
    };
    ranks.iter().map(label).collect()
}
