//! PageRank iterations on the CPU.

use std::ops::Range;

use ptx_launch::Real;
use rayon::prelude::*;

use super::{Iterate, Problem};
use crate::error::Result;
use crate::graph::split_mut;

/// Long rows are summed in blocks of this many arcs, to keep `f32` accurate.
const BLOCK: usize = 256;

pub(super) struct Iteration<'p, T> {
    problem: &'p Problem<'p, T>,
    ranks: Vec<T>,
    /// What each vertex sends along an arc, now and after the running iteration.
    sent: Vec<T>,
    next_sent: Vec<T>,
    dangling: f64,
}

impl<T: Real> Problem<'_, T> {
    #[inline]
    fn teleport(&self, vertex: usize) -> T {
        self.seeds.get(vertex).copied().unwrap_or(self.uniform)
    }
}

/// Four running sums, so that an addition does not wait for the one before.
#[inline]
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

impl<'p, T: Real> Iteration<'p, T> {
    pub fn new(problem: &'p Problem<'p, T>) -> Self {
        let zeros = || vec![T::zero(); problem.layout.scales.len()];
        let mut iteration =
            Self { problem, ranks: zeros(), sent: zeros(), next_sent: zeros(), dangling: 0.0 };
        iteration.sweep(|vertex, _| problem.teleport(vertex));
        iteration
    }

    /// Gives each vertex the rank `new_rank(vertex, sent)`, and returns the total change.
    fn sweep(&mut self, new_rank: impl Fn(usize, &[T]) -> T + Sync) -> f64 {
        let layout = self.problem.layout;
        let lengths = || layout.tasks.iter().map(Range::len);
        let tasks = (
            &layout.tasks,
            split_mut(&mut self.ranks, lengths()),
            split_mut(&mut self.next_sent, lengths()),
        );
        let totals = tasks.into_par_iter().map(|(rows, ranks, next_sent)| {
            let (mut change, mut dangling) = (0.0, 0.0);
            let outputs = ranks.iter_mut().zip(next_sent).zip(&layout.scales[rows.clone()]);
            for (vertex, ((rank, next_sent), &scale)) in rows.clone().zip(outputs) {
                let new = new_rank(vertex, &self.sent);
                change += (new - *rank).abs().widen();
                dangling += if scale == 0.0 { new.widen() } else { 0.0 };
                (*rank, *next_sent) = (new, new * T::of(scale));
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
        self.sweep(|vertex, sent| {
            let pulled = sum(incoming.span(vertex), |arc| {
                // SAFETY: a row's span lies within `targets`, every target is a vertex, and `sent`
                // has a value for each vertex.
                share(arc, unsafe {
                    *sent.get_unchecked(*incoming.targets.get_unchecked(arc) as usize)
                })
            });
            problem.damping * pulled + teleporting * problem.teleport(vertex)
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

    fn scores(self) -> Result<Vec<T>> {
        Ok(self.ranks)
    }
}
