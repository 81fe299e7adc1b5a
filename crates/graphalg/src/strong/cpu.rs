//! Strong components on the CPU.
//!
//! Transposing the graph would take longer than all the rest. So there is no backward search: in a
//! few sweeps, the vertices that the hub reaches look along their own arcs for a way back to it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ptx_launch::unstable::parallel::*;

use super::{Report, Tarjan};
use crate::NONE;
use crate::advance::levels::cpu::{self as levels, Frontier, Rule};
use crate::bitmap::{contains, for_each_row, with_arcs};
use crate::error::Result;
use crate::graph::Csr;
use crate::memory::{filled, zeros};
use crate::threads::Threads;

/// These find nearly all of a small-world graph's giant component.
const SWEEPS: usize = 3;
/// The bitmap words that a thread takes at a time.
const BATCH: usize = 32;
/// The roots of Tarjan's searches between two reports.
const REPORTED_ROOTS: u32 = 1 << 16;

fn bit_of(vertex: u32) -> u64 {
    1 << (vertex % 64)
}

fn bitmap_of(rows: &Csr, vertex: u32) -> Vec<AtomicU64> {
    let mut words = filled(rows.rows().div_ceil(64), AtomicU64::default);
    *words[vertex as usize / 64].get_mut() = bit_of(vertex);
    words
}

struct Forward<'f> {
    reached: Vec<AtomicU64>,
    report: Report<'f>,
}

impl Rule for Forward<'_> {
    #[inline(always)]
    fn follow<const CONTESTED: bool>(&self, _: u32, targets: &[u32], next: &mut Vec<u32>) {
        let reached = &self.reached[..];
        for &vertex in targets.iter().filter(|&&vertex| !contains(reached, vertex)) {
            let bit = bit_of(vertex);
            if reached[vertex as usize / 64].fetch_or(bit, Relaxed) & bit == 0 {
                next.push(vertex);
            }
        }
    }

    fn close(&mut self, _: &Frontier, _: u32) -> Result<()> {
        (self.report)(0)
    }
}

/// The component of a hub, as far as it is known.
struct Giant<'g> {
    rows: &'g Csr,
    /// All that the hub reaches.
    reached: Vec<AtomicU64>,
    /// Those of them that are known to reach the hub.
    members: Vec<AtomicU64>,
}

impl<'g> Giant<'g> {
    fn around(rows: &'g Csr, hub: u32, report: Report) -> Result<Self> {
        let mut forward = Forward { reached: bitmap_of(rows, hub), report };
        levels::search(rows, &mut forward, vec![hub], u32::MAX)?;
        Ok(Self { rows, reached: forward.reached, members: bitmap_of(rows, hub) })
    }

    fn leads_in(&self, row: &[u32]) -> bool {
        row.iter().any(|&next| contains(&self.members, next))
    }

    /// Each word has one writer.
    fn admit(&self, vertex: u32) {
        let word = &self.members[vertex as usize / 64];
        word.store(word.load(Relaxed) | bit_of(vertex), Relaxed);
    }

    fn sweep(&self, threads: Threads) {
        let Self { rows, reached, members } = self;
        let undecided = |word: usize| {
            with_arcs(rows, word) & reached[word].load(Relaxed) & !members[word].load(Relaxed)
        };
        let firsts = (0..members.len()).into_par_iter().step_by(BATCH);
        firsts.with_min_len(threads.min_len()).for_each(|first| {
            for_each_row(
                rows,
                first..members.len().min(first + BATCH),
                undecided,
                |vertex, row| {
                    if self.leads_in(row) {
                        self.admit(vertex as u32);
                    }
                },
            );
        });
    }

    /// Takes in a component of the other vertices, if the sweeps missed its way back. It must come
    /// after every component that it has an arc to.
    #[inline]
    fn absorb(&self, piece: &[u32]) {
        let leads_in = |&vertex: &u32| self.leads_in(self.rows.row(vertex as usize));
        if contains(&self.reached, piece[0]) && piece.iter().any(leads_in) {
            piece.iter().for_each(|&vertex| self.admit(vertex));
        }
    }

    fn label(&self, labels: &mut [u32]) {
        let mut smallest = NONE;
        for (vertex, label) in (0..).zip(labels) {
            let is_member = contains(&self.members, vertex);
            smallest = smallest.min(if is_member { vertex } else { NONE });
            *label = if is_member { smallest } else { *label };
        }
    }
}

/// Labels all that `tarjan` has not left out, and shows each component to `see`.
pub(super) fn label_rest(
    mut tarjan: Tarjan,
    labels: &mut [u32],
    mut labelled: usize,
    report: Report,
    see: impl Fn(&[u32]),
) -> Result<()> {
    for root in 0..labels.len() as u32 {
        if root % REPORTED_ROOTS == 0 {
            report(labelled)?;
        }
        tarjan.search(root, |members| {
            let smallest = members.iter().copied().fold(NONE, u32::min);
            members.iter().for_each(|&member| labels[member as usize] = smallest);
            labelled += members.len();
            see(members);
        });
    }
    Ok(())
}

pub(super) fn label(
    rows: &Csr,
    hub: Option<u32>,
    threads: Threads,
    report: Report,
) -> Result<Vec<u32>> {
    let mut labels = zeros(rows.rows());
    let Some(hub) = hub else {
        label_rest(Tarjan::new(rows, |_| false), &mut labels, 0, report, |_| ())?;
        return Ok(labels);
    };
    let giant = Giant::around(rows, hub, report)?;
    (0..SWEEPS).for_each(|_| giant.sweep(threads));
    let known = giant.members.iter().map(|word| word.load(Relaxed).count_ones() as usize).sum();
    let others = Tarjan::new(rows, |vertex| contains(&giant.members, vertex));
    label_rest(others, &mut labels, known, report, |piece| giant.absorb(piece))?;
    giant.label(&mut labels);
    Ok(labels)
}
