//! PageRank iterations on the CPU.

use std::ops::Range;

use ptx_launch::Real;
use pulp::Arch;

use super::shares::Shares;
use super::{Iterate, Problem};
use crate::advance::pull::{BATCH, Workload, total};
use crate::error::Result;
use crate::memory::zeros;

/// Everything but the ranks, in the layout's order.
struct Rule<'g, T> {
    shares: Shares<'g>,
    damping: T,
    /// Every vertex's share of a teleport; 0 if there are seeds.
    uniform: T,
    /// Rising places, each with its share of a teleport.
    seeds: Vec<(usize, T)>,
}

#[inline]
pub(super) fn parts<T: Real>(divisor: u32) -> T {
    // A degree is below 2³¹, and only the signed conversion vectorises.
    T::from(divisor.max(1) as i32).unwrap_or_else(T::one)
}

impl<T: Real> Rule<'_, T> {
    /// Turns what a batch of vertices pulled into what they send next, in place of `old`. Gives the
    /// change in their ranks, and the rank that dangles among them.
    fn finish(&self, vertices: Range<usize>, new: &mut [T], old: &[T], teleporting: T) -> [f64; 2] {
        Arch::new().dispatch(
            #[inline(always)]
            || self.finish_in_simd(vertices, new, old, teleporting),
        )
    }

    #[inline(always)]
    fn finish_in_simd(
        &self,
        vertices: Range<usize>,
        new: &mut [T],
        old: &[T],
        teleporting: T,
    ) -> [f64; 2] {
        let (damping, each) = (self.damping, teleporting * self.uniform);
        new.iter_mut().for_each(|rank| *rank = damping * *rank + each);
        let later = &self.seeds[self.seeds.partition_point(|seed| seed.0 < vertices.start)..];
        for &(place, share) in later.iter().take_while(|seed| seed.0 < vertices.end) {
            new[place - vertices.start] += teleporting * share;
        }

        let (len, bounds) = (new.len().min(BATCH), &self.shares.bounds[vertices.start..]);
        let (old, starts, ends) = (&old[..len], &bounds[..len], &bounds[1..][..len]);
        let (mut changes, mut dangling) = ([T::zero(); BATCH], [T::zero(); BATCH]);
        for i in 0..len {
            let divisor = ends[i] - starts[i];
            dangling[i] = if divisor == 0 { new[i] } else { T::zero() };
            new[i] /= parts(divisor);
            changes[i] = (new[i] - old[i]).abs() * parts(divisor);
        }
        [total(&changes[..len]), total(&dangling[..len])]
    }
}

pub(super) struct Iteration<'g, T> {
    rule: Rule<'g, T>,
    /// What each vertex sends along an arc, now and after the running iteration. Memory
    /// traffic sets the pace, so the ranks themselves are not kept.
    sent: Vec<T>,
    next_sent: Vec<T>,
    dangling: f64,
    residual: f64,
}

impl<'g, T: Real> Iteration<'g, T> {
    pub fn new(problem: &Problem<'g, T>, likely_iterations: usize) -> Result<Self> {
        let workload = Workload { value_bytes: size_of::<T>(), pulls: likely_iterations };
        let shares = Shares::of(problem.graph, problem.weighted, workload)?;
        let placed = |&(vertex, share): &(u32, f64)| (shares.layout.place(vertex), T::of(share));
        let mut seeds: Vec<_> = problem.seeds.iter().map(placed).collect();
        seeds.sort_unstable_by_key(|seed| seed.0);
        let rule = Rule { shares, damping: problem.damping, uniform: problem.uniform(), seeds };
        let (layout, count) = (&rule.shares.layout, problem.graph.vertex_count());
        // Nothing has been pulled, and all the rank teleports.
        let (mut sent, nothing) = (zeros(count), [T::zero(); BATCH]);
        let [_, dangling] = layout.in_batches(&mut sent, |vertices, new| {
            // Reading a fresh page before writing it would fault twice.
            new.fill(T::zero());
            rule.finish(vertices, new, &nothing, T::one())
        });
        Ok(Self { rule, sent, next_sent: zeros(count), dangling, residual: f64::INFINITY })
    }

    /// In the graph's order.
    pub fn scores(self) -> Vec<T> {
        let (Shares { layout, bounds }, mut ranks) = (self.rule.shares, self.sent);
        for (sent, bounds) in ranks.iter_mut().zip(bounds.windows(2)) {
            *sent *= parts(bounds[1] - bounds[0]);
        }
        layout.restore(ranks)
    }
}

impl<T: Real> Iterate for Iteration<'_, T> {
    const STRIDE: usize = 1;

    fn step(&mut self) -> Result<()> {
        let (rule, sent) = (&self.rule, &self.sent[..]);
        let teleporting = T::one() - rule.damping + rule.damping * T::of(self.dangling);
        [self.residual, self.dangling] =
            rule.shares.layout.pull(sent, &mut self.next_sent, &|vertices, pulled| {
                rule.finish(vertices.clone(), pulled, &sent[vertices], teleporting)
            });
        std::mem::swap(&mut self.sent, &mut self.next_sent);
        Ok(())
    }

    fn residual(&mut self) -> Result<f64> {
        Ok(self.residual)
    }
}
