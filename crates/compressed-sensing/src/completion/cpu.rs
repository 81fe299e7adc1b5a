//! Completion's steps on the CPU.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::motion::Motion;
use super::observed::Observed;
use super::thresholding::Steps;
use crate::error::Result;
use crate::operator::{Direction, Lines};
use crate::partial_svd::{HostMatrix, HostSweeps};
use crate::vector::{LEAST_TASK, vectorize};

/// The columns of a tall matrix that are summed together in registers.
const LANES: usize = 8;

/// Y by rows, or by columns. Keeping both spares each product any scattering.
struct Side<'a, T> {
    observed: &'a Lines<T>,
    /// For each observed entry, its value in Y and its velocity.
    entries: Vec<[T; 2]>,
}

impl<T: Real> Side<'_, T> {
    fn lines_in_a_task(&self, work_for_an_entry: usize) -> usize {
        LEAST_TASK / (1 + self.entries.len() * work_for_an_entry / self.observed.count()) + 1
    }

    /// Adds this side times `input` to `output`.
    fn add_product(&self, input: &[T], width: usize, output: &mut [T]) {
        let lines =
            output.par_chunks_mut(width).enumerate().with_min_len(self.lines_in_a_task(width));
        lines.for_each(|(line, output)| {
            let range = self.observed.range(line);
            let terms = self.observed.indices[range.clone()].iter().zip(&self.entries[range]);
            vectorize(
                #[inline(always)]
                || {
                    let (groups, rest) = output.as_chunks_mut::<LANES>();
                    for (first, output) in (0..).step_by(LANES).zip(groups) {
                        let mut sums = *output;
                        for (&index, &[value, _]) in terms.clone() {
                            let row = &input[index as usize * width + first..][..LANES];
                            (0..LANES).for_each(|lane| sums[lane] += value * row[lane]);
                        }
                        *output = sums;
                    }
                    for (column, output) in (width - rest.len()..).zip(rest) {
                        let products = terms
                            .clone()
                            .map(|(&index, y)| y[0] * input[index as usize * width + column]);
                        *output += products.sum();
                    }
                },
            );
        });
    }

    /// Moves Y by what `own · otherᵀ` misses, and gives the sum of the squares of that.
    fn update(&mut self, [own, other]: [&[T]; 2], rank: usize, motion: Motion<T>) -> f64 {
        let (observed, least) = (self.observed, self.lines_in_a_task(rank));
        let Motion { step, momentum } = motion;
        let update_line = |(line, entries): (usize, &mut [[T; 2]])| {
            let (own, mut squares) = (&own[line * rank..][..rank], 0.0);
            for ((index, value), [y, velocity]) in observed.line(line).zip(entries) {
                let fitted: T = own.iter().zip(&other[index * rank..]).map(|(&a, &b)| a * b).sum();
                let misfit = value - fitted;
                *velocity = momentum * *velocity + step * misfit;
                *y += momentum * *velocity + step * misfit;
                squares += misfit.widen().powi(2);
            }
            squares
        };
        let mut rest = &mut self.entries[..];
        let lines: Vec<_> = (0..observed.count())
            .flat_map(|line| rest.split_off_mut(..observed.range(line).len()))
            .collect();
        let misfits = lines.into_par_iter().enumerate().with_min_len(least).map(update_line);
        misfits.collect::<Vec<f64>>().into_iter().sum()
    }
}

/// The matrix Y.
pub(super) struct Dual<'a, T> {
    rows: Side<'a, T>,
    columns: Side<'a, T>,
    misfit: f64,
}

/// The state at Y = 0.
pub(super) fn start<'a, T: Real>(observed: &'a Observed<T>) -> HostSweeps<T, Dual<'a, T>> {
    let side = |observed: &'a Lines<T>| Side {
        observed,
        entries: vec![[T::zero(); 2]; observed.values.len()],
    };
    HostSweeps::new(Dual {
        rows: side(&observed.rows),
        columns: side(&observed.columns),
        misfit: 0.0,
    })
}

impl<T: Real> HostMatrix<T> for Dual<'_, T> {
    fn rows(&self) -> usize {
        self.rows.observed.count()
    }

    fn add_product(&self, direction: Direction, input: &[T], width: usize, output: &mut [T]) {
        direction.pick([&self.rows, &self.columns]).add_product(input, width, output);
    }
}

impl<T: Real> Steps<T> for HostSweeps<T, Dual<'_, T>> {
    fn update(&mut self, rank: usize, motion: Motion<T>) -> Result<()> {
        let (dual, [left, right]) = (&mut self.matrix, &self.factors);
        dual.misfit = dual.rows.update([left, right], rank, motion);
        dual.columns.update([right, left], rank, motion);
        Ok(())
    }

    fn misfit(&self) -> f64 {
        self.matrix.misfit
    }
}
