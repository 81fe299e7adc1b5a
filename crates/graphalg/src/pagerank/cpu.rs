//! PageRank iterations on the CPU.

use std::ops::Range;

use ptx_launch::Real;
use rayon::prelude::*;

use super::hubs::HUBS;
use super::{Iterate, Problem};
use crate::error::Result;
use crate::graph::split_mut;
use crate::memory::{prefetch, zeros};

/// Sums are taken in blocks of this many terms, to keep `f32` accurate.
const BLOCK: usize = 256;
/// How many rows ahead the arcs that are not from hubs are fetched.
const PREFETCH_ROWS: usize = 4;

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
    let (mut total, mut arc) = (0.0, arcs.start);
    loop {
        let (end, mut sums) = (arcs.end.min(arc + BLOCK), [T::zero(); 4]);
        while arc + 4 <= end {
            (0..4).for_each(|i| sums[i] += term(arc + i));
            arc += 4;
        }
        (arc..end).for_each(|arc| sums[0] += term(arc));
        total += ((sums[0] + sums[2]) + (sums[1] + sums[3])).widen();
        if end == arcs.end {
            return T::of(total);
        }
    }
}

/// The sum of a block, in enough lanes to vectorise.
#[inline(always)]
fn total<T: Real>(values: &[T]) -> f64 {
    let (groups, rest) = values.as_chunks::<16>();
    let add = |sums: [T; 16], group: &[T; 16]| std::array::from_fn(|i| sums[i] + group[i]);
    let sums = groups.iter().fold([T::zero(); 16], add);
    sums.iter().chain(rest).map(|sum| sum.widen()).sum()
}

/// Sums consecutive rows of `DEGREE` arcs each, which need no offsets and no inner loop.
#[inline(always)]
fn sum_rows_of<const DEGREE: usize, T: Real>(
    first: usize,
    sums: &mut [T],
    term: impl Fn(usize) -> T,
) {
    for (row, sum) in sums.iter_mut().enumerate() {
        let start = first + row * DEGREE;
        *sum = (1..DEGREE).fold(term(start), |sum, i| sum + term(start + i));
    }
}

/// Sums the rows between `bounds`, whose lengths fall.
#[inline(always)]
fn sum_rows<T: Real>(bounds: &[u32], sums: &mut [T], term: impl Fn(usize) -> T) {
    let ([start, second, ..], [.., last, end]) = (bounds, bounds) else { return };
    let (first, all_alike) = (*start as usize, second - start == end - last);
    match all_alike.then_some(end - last) {
        Some(0) => sums.fill(T::zero()),
        Some(1) => sum_rows_of::<1, T>(first, sums, term),
        Some(2) => sum_rows_of::<2, T>(first, sums, term),
        Some(3) => sum_rows_of::<3, T>(first, sums, term),
        Some(4) => sum_rows_of::<4, T>(first, sums, term),
        Some(5) => sum_rows_of::<5, T>(first, sums, term),
        Some(6) => sum_rows_of::<6, T>(first, sums, term),
        _ => {
            for (total, row) in sums.iter_mut().zip(bounds.windows(2)) {
                *total = sum(row[0] as usize..row[1] as usize, &term);
            }
        }
    }
}

fn parts<T: Real>(divisor: u32) -> T {
    // A degree is below 2³¹, and only the signed conversion vectorises.
    T::from(divisor.max(1) as i32).unwrap_or_else(T::one)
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
            let (mut changes, mut lost) = ([T::zero(); BLOCK], [T::zero(); BLOCK]);
            for (first, new) in rows.clone().step_by(BLOCK).zip(next_sent.chunks_mut(BLOCK)) {
                let (vertices, len) = (first..first + new.len(), new.len());
                rank(vertices.clone(), sent, new);
                let (old, divisors) = (&sent[vertices.clone()], &layout.divisors[vertices]);
                for i in 0..len.min(BLOCK) {
                    lost[i] = if divisors[i] == 0 { new[i] } else { T::zero() };
                    new[i] /= parts(divisors[i]);
                    changes[i] = (new[i] - old[i]).abs() * parts(divisors[i]);
                }
                change += total(&changes[..len]);
                dangling += total(&lost[..len]);
            }
            (change, dangling)
        });
        let (changes, dangling): (Vec<f64>, Vec<f64>) = totals.unzip();
        std::mem::swap(&mut self.sent, &mut self.next_sent);
        self.dangling = dangling.iter().sum();
        changes.iter().sum()
    }

    /// Leaves in `next_sent` what each long row pulls from the hubs, and gives the number of them.
    fn pull_from_hubs(&mut self) -> usize {
        let (layout, hubs) = (self.problem.layout, self.problem.layout.hub_arcs());
        let Some(sent) = self.sent.first_chunk::<HUBS>() else { return 0 };
        let outputs =
            split_mut(&mut self.next_sent[..hubs.rows()], layout.tasks.iter().map(Range::len));
        layout.tasks.par_iter().zip(outputs).for_each(|(rows, sums)| {
            for (row, pulled) in rows.clone().zip(sums) {
                let sources = hubs.row(row);
                // SAFETY: `sum` asks only for the terms in its range.
                let source = |i: usize| unsafe { *sources.get_unchecked(i) };
                *pulled = sum(0..sources.len(), |i: usize| sent[usize::from(source(i))]);
            }
        });
        hubs.rows()
    }

    fn pull(&mut self, share: impl Fn(usize, T) -> T + Sync) -> f64 {
        let (problem, begun_rows) = (self.problem, self.pull_from_hubs());
        let (incoming, hubs) = (&problem.layout.incoming, problem.layout.hub_arcs());
        let teleporting = T::one() - problem.damping + problem.damping * T::of(self.dangling);
        self.sweep(|vertices, sent, ranks| {
            let targets = &incoming.targets[..];
            let arriving = |arc| {
                // SAFETY: a row's arcs lie within `targets`, every target is a vertex, and `sent`
                // has a value for each vertex.
                share(arc, unsafe { *sent.get_unchecked(*targets.get_unchecked(arc) as usize) })
            };
            let first_fresh = begun_rows.clamp(vertices.start, vertices.end);
            let (begun, fresh) = ranks.split_at_mut(first_fresh - vertices.start);
            for (row, rank) in vertices.clone().zip(begun) {
                let later = hubs.rest(incoming, (row + PREFETCH_ROWS).min(begun_rows - 1));
                [later.start, later.start + 16].into_iter().for_each(|arc| prefetch(targets, arc));
                *rank += sum(hubs.rest(incoming, row), arriving);
            }
            sum_rows(&incoming.offsets[first_fresh..=vertices.end], fresh, arriving);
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
