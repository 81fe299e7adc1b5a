//! PageRank iterations on the CPU.

use std::ops::Range;

use ptx_launch::Real;
use rayon::prelude::*;

use super::{Iterate, Problem};
use crate::error::Result;
use crate::graph::split_mut;
use crate::memory::zeros;

/// Sums are taken in blocks of this many terms, to keep `f32` accurate.
const BLOCK: usize = 256;

pub(super) struct Iteration<'p, T> {
    problem: &'p Problem<'p, T>,
    /// What each vertex sends along an arc, now and after the running iteration. Memory
    /// traffic sets the pace, so the ranks themselves are not kept.
    sent: Vec<T>,
    next_sent: Vec<T>,
    dangling: f64,
}

impl<T: Real> Problem<'_, T> {
    /// Damps what the vertices pulled, and adds their shares of the rank that is teleporting.
    fn blend(&self, vertices: Range<usize>, ranks: &mut [T], teleporting: T) {
        let (damping, each) = (self.damping, teleporting * self.uniform);
        ranks.iter_mut().for_each(|rank| *rank = damping * *rank + each);
        let seeds = self.seeds.get(vertices).unwrap_or_default();
        ranks.iter_mut().zip(seeds).for_each(|(rank, &share)| *rank += teleporting * share);
    }
}

/// Four running sums, so that an addition does not wait for the one before.
#[inline(always)]
fn sum<T: Real>(arcs: Range<usize>, term: impl Fn(usize) -> T) -> T {
    if arcs.len() < 8 {
        return arcs.map(term).sum();
    }
    let block_sum = |start: usize| {
        let end = arcs.end.min(start + BLOCK);
        let (mut sums, tail) = ([T::zero(); 4], end - (end - start) % 4);
        for arc in (start..tail).step_by(4) {
            (0..4).for_each(|i| sums[i] += term(arc + i));
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3]) + (tail..end).map(&term).sum()).widen()
    };
    T::of(arcs.clone().step_by(BLOCK).map(block_sum).sum())
}

fn parts<T: Real>(divisor: u32) -> T {
    T::of(divisor.max(1).into())
}

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>) -> Self {
        let count = problem.layout.divisors.len();
        let mut iteration =
            Self { problem, sent: zeros(count), next_sent: zeros(count), dangling: 0.0 };
        iteration.sweep(|vertices, _, zeros| problem.blend(vertices, zeros, T::one()));
        iteration
    }

    /// Has `rank(vertices, sent, ranks)` write the new ranks of a few vertices at a time, and
    /// returns the total change. Finishing them is a separate loop, which vectorises.
    fn sweep(&mut self, rank: impl Fn(Range<usize>, &[T], &mut [T]) + Sync) -> f64 {
        let (layout, sent) = (self.problem.layout, &self.sent[..]);
        let outputs = split_mut(&mut self.next_sent, layout.tasks.iter().map(Range::len));
        let totals = layout.tasks.par_iter().zip(outputs).map(|(rows, next_sent)| {
            let (mut change, mut dangling) = (0.0, 0.0);
            for (first, new) in rows.clone().step_by(BLOCK).zip(next_sent.chunks_mut(BLOCK)) {
                let (vertices, len) = (first..first + new.len(), new.len());
                rank(vertices.clone(), sent, new);
                let (old, divisors) = (&sent[vertices.clone()], &layout.divisors[vertices]);
                let (mut changes, mut lost) = ([T::zero(); BLOCK], [T::zero(); BLOCK]);
                for i in 0..len.min(BLOCK) {
                    lost[i] = if divisors[i] == 0 { new[i] } else { T::zero() };
                    new[i] /= parts(divisors[i]);
                    changes[i] = (new[i] - old[i]).abs() * parts(divisors[i]);
                }
                change += sum(0..BLOCK, |i| changes[i]).widen();
                dangling += sum(0..BLOCK, |i| lost[i]).widen();
            }
            (change, dangling)
        });
        let (changes, dangling): (Vec<f64>, Vec<f64>) = totals.unzip();
        std::mem::swap(&mut self.sent, &mut self.next_sent);
        self.dangling = dangling.iter().sum();
        changes.iter().sum()
    }

    fn pull(&mut self, share: impl Fn(usize, T) -> T + Sync) -> f64 {
        let (problem, incoming) = (self.problem, &self.problem.layout.incoming);
        let teleporting = T::one() - problem.damping + problem.damping * T::of(self.dangling);
        self.sweep(|vertices, sent, ranks| {
            let (targets, bounds) =
                (&incoming.targets[..], &incoming.offsets[vertices.start..=vertices.end]);
            let arriving = |arc| {
                // SAFETY: a row's arcs lie within `targets`, every target is a vertex, and `sent`
                // has a value for each vertex.
                share(arc, unsafe { *sent.get_unchecked(*targets.get_unchecked(arc) as usize) })
            };
            for (rank, row) in ranks.iter_mut().zip(bounds.windows(2)) {
                *rank = sum(row[0] as usize..row[1] as usize, arriving);
            }
            problem.blend(vertices, ranks, teleporting);
        })
    }
}

impl<T: Real> Iterate<T> for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn advance(&mut self, count: usize) -> Result<f64> {
        Ok((0..count).fold(0.0, |_, _| match &self.problem.layout.incoming.weights {
            Some(shares) => self.pull(|arc, sent| sent * T::of(shares[arc])),
            None => self.pull(|_, sent| sent),
        }))
    }

    fn scores(mut self) -> Result<Vec<T>> {
        self.sent
            .iter_mut()
            .zip(&self.problem.layout.divisors)
            .for_each(|(sent, &divisor)| *sent *= parts(divisor));
        Ok(self.sent)
    }
}
