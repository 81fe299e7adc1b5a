//! Completion's steps on the CPU.

use ptx_launch::Real;
use rayon::prelude::*;

use super::observed::Observed;
use super::subspace::{Grams, SHIFT};
use super::{Pace, Steps};
use crate::error::Result;
use crate::linalg::View;
use crate::operator::Lines;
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
    fn update(&mut self, [own, other]: [&[T]; 2], rank: usize, pace: Pace<T>) -> f64 {
        let (observed, least) = (self.observed, self.lines_in_a_task(rank));
        let mut rest = &mut self.entries[..];
        let lines: Vec<_> = (0..observed.count())
            .flat_map(|line| rest.split_off_mut(..observed.range(line).len()))
            .collect();
        let misfits =
            lines.into_par_iter().enumerate().with_min_len(least).map(|(line, entries)| {
                let (own, mut squares) = (&own[line * rank..][..rank], 0.0);
                for ((index, value), [y, velocity]) in observed.line(line).zip(entries) {
                    let misfit =
                        value - own.iter().zip(&other[index * rank..]).map(|(&a, &b)| a * b).sum();
                    *velocity = pace.momentum * *velocity + pace.step * misfit;
                    *y += pace.momentum * *velocity + pace.step * misfit;
                    squares += misfit.widen().powi(2);
                }
                squares
            });
        misfits.collect::<Vec<f64>>().into_iter().sum()
    }
}

pub(super) struct Iteration<'a, T> {
    rows: Side<'a, T>,
    columns: Side<'a, T>,
    width: usize,
    /// V, B and C.
    basis: Vec<T>,
    image: Vec<T>,
    power: Vec<T>,
    factors: [Vec<T>; 2],
    misfit: f64,
}

impl<'a, T: Real> Iteration<'a, T> {
    pub fn new(observed: &'a Observed<T>) -> Self {
        let side = |observed: &'a Lines<T>| Side {
            observed,
            entries: vec![[T::zero(); 2]; observed.values.len()],
        };
        let [basis, image, power] = Default::default();
        let (rows, columns) = (side(&observed.rows), side(&observed.columns));
        Self {
            rows,
            columns,
            width: 0,
            basis,
            image,
            power,
            factors: Default::default(),
            misfit: 0.0,
        }
    }

    fn mixed(&self, tall: &[T], mix: &[T]) -> Vec<T> {
        if mix.is_empty() {
            return Vec::new();
        }
        View::new(mix, self.width).transposed().times(View::new(tall, self.width))
    }

    fn gram(&self, tall: &[T]) -> Vec<f64> {
        let transposed = View::new(tall, self.width);
        transposed.times(transposed.transposed()).into_iter().map(T::widen).collect()
    }
}

impl<T: Real> Steps<T> for Iteration<'_, T> {
    fn basis(&self) -> Result<Vec<T>> {
        Ok(self.basis.clone())
    }

    fn set_basis(&mut self, basis: &[T], width: usize) -> Result<()> {
        (self.basis, self.width) = (basis.to_vec(), width);
        Ok(())
    }

    fn sweep(&mut self) -> Result<Grams> {
        self.image = vec![T::zero(); self.rows.observed.count() * self.width];
        self.rows.add_product(&self.basis, self.width, &mut self.image);
        self.power = self.basis.iter().map(|&value| T::of(SHIFT) * value).collect();
        self.columns.add_product(&self.image, self.width, &mut self.power);
        let (image, power) = rayon::join(|| self.gram(&self.image), || self.gram(&self.power));
        Ok(Grams { image, power, misfit: self.misfit })
    }

    fn rotate(&mut self, mix: &[T]) -> Result<()> {
        self.basis = self.mixed(&self.power, mix);
        Ok(())
    }

    fn update(&mut self, left: &[T], right: &[T], pace: Pace<T>) -> Result<()> {
        let rank = left.len() / self.width;
        self.factors = [self.mixed(&self.image, left), self.mixed(&self.basis, right)];
        let [left, right] = &self.factors;
        self.misfit = self.rows.update([left, right], rank, pace);
        self.columns.update([right, left], rank, pace);
        Ok(())
    }

    fn factors(self) -> Result<[Vec<T>; 2]> {
        Ok(self.factors)
    }
}
