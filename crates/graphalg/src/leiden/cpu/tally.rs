//! Adds up edges by the label at their other end.
//!
//! Most edges of a settled vertex lead to its own label, and each addition to one sum in memory
//! waits for the last. So those edges are sifted out first, and added up in a register.

use std::hint::select_unpredictable;
use std::mem::take;

use crate::NONE;
use crate::leiden::level::Level;
use crate::memory::{prefetch, zeros};

/// The arcs that are sifted at a time.
const SIEVE: usize = 256;

/// One thread's sums, which are all 0 between uses.
pub(super) struct Tally {
    sums: Vec<u64>,
    /// The labels whose sums are not 0, and room for one more.
    seen: Vec<u32>,
    len: usize,
    sifted_labels: [u32; SIEVE],
    sifted_weights: [u64; SIEVE],
}

impl Tally {
    pub fn new(labels: usize) -> Self {
        Self {
            sums: zeros(labels),
            seen: zeros(labels + 1),
            len: 0,
            sifted_labels: [0; SIEVE],
            sifted_weights: [0; SIEVE],
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, label: u32) {
        prefetch(&self.sums, label as usize);
    }

    /// Adds the edges of `vertex`, except those that lead to `own`. It gives the weight of those.
    ///
    /// # Safety
    /// `label` must give labels below the number that this was made for.
    #[inline(always)]
    pub unsafe fn add(
        &mut self,
        level: &Level<'_>,
        vertex: u32,
        own: u32,
        label: impl Fn(usize) -> u32,
    ) -> u64 {
        let Self { sums, seen, sifted_labels, sifted_weights, .. } = self;
        let (mut arcs, mut len, mut inside) = (level.span(vertex), self.len, 0);
        // Neither what is sifted out nor whether a label is new can be predicted, so each is
        // written down, and kept by counting it.
        let mut add = |label: u32, weight| {
            // SAFETY: the caller's promise; and as weights are above 0, a label is counted once.
            let (sum, slot) =
                unsafe { (sums.get_unchecked_mut(label as usize), seen.get_unchecked_mut(len)) };
            *slot = label;
            len += usize::from(*sum == 0);
            *sum += weight;
        };
        while !arcs.is_empty() {
            let some = arcs.start..arcs.end.min(arcs.start + SIEVE);
            let (targets, mut kept) = (&level.targets[some.clone()], 0);
            arcs.start = some.end;
            if level.weights.is_empty() {
                for &next in targets {
                    let label = label(next as usize);
                    sifted_labels[kept % SIEVE] = label;
                    kept += usize::from(label != own);
                }
                inside += (targets.len() - kept) as u64;
                sifted_labels[..kept].iter().for_each(|&label| add(label, 1));
            } else {
                for (&next, &weight) in targets.iter().zip(&level.weights[some]) {
                    let label = label(next as usize);
                    (sifted_labels[kept % SIEVE], sifted_weights[kept % SIEVE]) = (label, weight);
                    kept += usize::from(label != own);
                    inside += select_unpredictable(label == own, weight, 0);
                }
                let sifted = sifted_labels[..kept].iter().zip(&*sifted_weights);
                sifted.for_each(|(&label, &weight)| add(label, weight));
            }
        }
        self.len = len;
        inside
    }

    /// Visits and forgets every label that has a sum.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(u32, u64)) {
        let sums = &mut self.sums[..];
        for &label in &self.seen[..take(&mut self.len)] {
            visit(label, take(&mut sums[label as usize]));
        }
    }

    /// Drains the sums, and gives the label of the greatest gain, with that gain.
    #[inline(always)]
    pub fn best(&mut self, gain: impl Fn(u32, u64) -> f64) -> (u32, f64) {
        let (mut rival, mut best) = (NONE, f64::NEG_INFINITY);
        self.drain(|label, sum| {
            let gain = gain(label, sum);
            let tied = select_unpredictable(gain >= best, rival.min(label), rival);
            rival = select_unpredictable(gain > best, label, tied);
            best = if gain > best { gain } else { best };
        });
        (rival, best)
    }
}
