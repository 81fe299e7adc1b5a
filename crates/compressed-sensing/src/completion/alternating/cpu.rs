//! The factors on the CPU.

use std::ops::Range;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::systems::{Context, LANES, Systems, Totals};
use super::{Beliefs, Figure, Pass, Prior, QUAD, Steps, TINY, width_of, with_squares};
use crate::completion::observed::Observed;
use crate::error::Result;
use crate::linalg::View;
use crate::operator::Lines;
use crate::partial_svd::gram;
use crate::vector::vectorize;

/// The entries in a task. A line's own system counts as a few more.
const TASK_ENTRIES: usize = 1 << 12;
const ENTRIES_FOR_A_LINE: usize = 8;

struct Side<'a, T> {
    lines: &'a Lines<T>,
    tasks: Vec<Range<usize>>,
    means: Vec<T>,
    variances: Vec<T>,
}

impl<'a, T: Real> Side<'a, T> {
    fn new(lines: &'a Lines<T>) -> Self {
        let (mut tasks, mut first) = (Vec::new(), 0);
        for end in 1..=lines.count() {
            let entries = (lines.starts[end] - lines.starts[first]) as usize;
            let is_full = entries + ENTRIES_FOR_A_LINE * (end - first) >= TASK_ENTRIES;
            if end == lines.count() || (is_full && end.is_multiple_of(LANES)) {
                tasks.push(std::mem::replace(&mut first, end)..end);
            }
        }
        let zeros = vec![T::zero(); lines.count() * QUAD];
        Self { lines, tasks, means: zeros.clone(), variances: zeros }
    }
}

pub(super) struct Factors<'a, T> {
    sides: [Side<'a, T>; 2],
    beliefs: Beliefs,
}

impl<'a, T: Real> Factors<'a, T> {
    pub fn new(observed: &'a Observed<T>) -> Self {
        Self { sides: observed.sides().map(Side::new), beliefs: Beliefs::default() }
    }
}

impl<T: Real> Steps<T> for Factors<'_, T> {
    fn refit(&mut self, side: usize, pass: Pass) -> Result<()> {
        let (beliefs, [left, right]) = (&mut self.beliefs, &mut self.sides);
        let (own, other) = if side == 0 { (left, &*right) } else { (right, &*left) };
        let (rank, [of_squares, of_doubt]) = (beliefs.rank(), pass.noise_weights);
        let context = Context {
            lines: own.lines,
            means: other.means.as_chunks().0,
            variances: other.variances.as_chunks().0,
            priors: &beliefs.priors[side],
            noise: of_squares * beliefs.figure(Figure::Squares)
                + of_doubt * beliefs.figure(Figure::Doubt),
            pass,
        };
        let (mut means, mut variances) = (&mut own.means[..], &mut own.variances[..]);
        let tasks = own.tasks.iter().flat_map(|lines| {
            let part = ..lines.len() * width_of(rank);
            Some((lines.start, means.split_off_mut(part)?, variances.split_off_mut(part)?))
        });
        let parts = tasks.collect::<Vec<_>>().into_par_iter().map_init(
            || Systems::new(rank),
            |systems, (first, means, variances)| {
                vectorize(
                    #[inline(always)]
                    || systems.refit(&context, first, means, variances),
                )
            },
        );
        let mut totals = Totals::new(rank);
        parts.collect::<Vec<_>>().iter().for_each(|part| totals.add(part));

        beliefs.figures = totals.figures;
        for (prior, moments) in beliefs.priors[side].iter_mut().zip(totals.moments) {
            let [shift, square] = moments.map(|sum| sum / totals.lines as f64);
            *prior =
                Prior { centre: prior.centre + shift, spread: (square - shift * shift).max(TINY) };
        }
        Ok(())
    }

    fn look(&mut self) -> Result<(Beliefs, [Vec<f64>; 2])> {
        let width = width_of(self.beliefs.rank());
        Ok((self.beliefs.clone(), self.sides.each_ref().map(|side| gram(&side.means, width))))
    }

    fn mix(&mut self, mixes: [&[T]; 2], beliefs: &Beliefs) -> Result<()> {
        let width = width_of(self.beliefs.rank());
        let mixed = |tall: &[T], mix: &[T]| {
            View::new(mix, width).transposed().times(View::new(tall, width))
        };
        for (side, mix) in self.sides.iter_mut().zip(mixes) {
            let both = with_squares(mix);
            (side.means, side.variances) = rayon::join(
                || mixed(&side.means, mix),
                || mixed(&side.variances, &both[mix.len()..]),
            );
        }
        self.beliefs = beliefs.clone();
        Ok(())
    }

    fn set_last_columns(&mut self, side: usize, count: usize, values: &[T]) -> Result<()> {
        let rank = self.beliefs.rank();
        let rows = self.sides[side].means.chunks_mut(width_of(rank)).zip(values.chunks(count));
        rows.for_each(|(row, values)| row[rank - count..rank].copy_from_slice(values));
        Ok(())
    }

    fn factor(&self, side: usize) -> Result<Vec<T>> {
        Ok(self.sides[side].means.clone())
    }
}
