//! LASSO on a few blocks: coordinate descent a block at a time, helped by Newton steps when it is
//! slow. A block's columns have length 1 between them, so its step is always 1.

use std::iter::once;
use std::ops::Range;

use ptx_launch::Real;

use super::newton;
use crate::lasso::regulariser::Regulariser;
use crate::linalg::Factor;
use crate::operator::AnyCombination;
use crate::solver::HostVectors;
use crate::vector::vectorize;

/// A round ends after this many spells of sweeps, finished or not.
const SPELLS: usize = 12;
const SHORTEST_SPELL: usize = 12;
/// A factorisation costs about a sweep for each this many columns.
const COLUMNS_PER_SWEEP: usize = 8;
/// No block's slack is more than this many times another's, which each of its moves disturbs.
const SLACK_RANGE: f64 = 100.0;

/// One of the regulariser's blocks, in the solver's units.
#[derive(Clone, Copy)]
struct Block {
    index: usize,
    /// Where its members start among the subproblem's columns.
    first_place: usize,
    threshold: f64,
    ridge: f64,
    /// It has settled when no member moves by more than this.
    slack: f64,
}

pub(super) struct Subproblem<'r, R> {
    regulariser: &'r R,
    blocks: Vec<Block>,
    /// The members of each block in turn, and their values.
    pub columns: Vec<usize>,
    pub x: Vec<f64>,
    /// How each value moved when its block was last relaxed.
    changes: Vec<f64>,
}

/// gradient += factor · row
fn add_row<T: Real>(gradient: &mut [f64], factor: f64, row: &[T]) {
    vectorize(
        #[inline(always)]
        || gradient.iter_mut().zip(row).for_each(|(total, entry)| *total += factor * entry.widen()),
    );
}

impl<'r, R: Regulariser> Subproblem<'r, R> {
    /// It is solved when no value moves by more than the fraction `slack` of its penalty.
    pub fn new<T: Real>(
        regulariser: &'r R,
        v: &HostVectors<'_, T>,
        set: &[usize],
        lambda: f64,
        slack: f64,
    ) -> Self {
        let (mut blocks, mut columns) = (Vec::new(), Vec::new());
        for &index in set {
            let scale = v.scales[regulariser.first_member(index)].widen();
            let weight = regulariser.value(index, regulariser.members(index).map(|_| 1.0));
            blocks.push(Block {
                index,
                first_place: columns.len(),
                threshold: lambda * scale,
                ridge: regulariser.ridge().map_or(0.0, |ridge| ridge * scale * scale),
                slack: slack * (lambda * scale * weight),
            });
            columns.extend(regulariser.members(index));
        }
        let least = blocks.iter().map(|block| block.slack).fold(f64::INFINITY, f64::min);
        let most = (SLACK_RANGE * least).max(f64::EPSILON);
        blocks.iter_mut().for_each(|block| block.slack = block.slack.min(most));
        let x = columns.iter().map(|&j| v.estimate[j].widen()).collect();
        Self { regulariser, blocks, changes: vec![0.0; columns.len()], columns, x }
    }

    #[inline]
    fn places(&self, block: Block) -> Range<usize> {
        block.first_place..block.first_place + self.regulariser.members(block.index).count()
    }

    /// Takes a proximal step on one block, which for a single column is to its best value. Says
    /// whether any value moved by more than its slack and its `rounding`.
    #[inline]
    fn relax(&mut self, block: Block, gradient: &[f64], rounding: f64) -> bool {
        let stepped = self.places(block).map(|j| self.x[j] + gradient[j]);
        let shrinkage = self.regulariser.shrinkage(block.index, stepped, block.threshold);
        let mut moved = false;
        for j in self.places(block) {
            let mut new = self.regulariser.shrink(self.x[j] + gradient[j], shrinkage);
            if self.regulariser.ridge().is_some() {
                new /= 1.0 + block.ridge;
            }
            self.changes[j] = new - self.x[j];
            self.x[j] = new;
            moved |= self.changes[j].abs() > block.slack.max(rounding * new.abs());
        }
        moved
    }

    /// `gradient` is each column's product with the residual.
    pub fn solve_with_gram<T: Real>(&mut self, gram: &[T], mut gradient: Vec<f64>) {
        let len = self.x.len();
        for _ in 0..SPELLS {
            for _ in 0..SHORTEST_SPELL.max(len / COLUMNS_PER_SWEEP) {
                if !self.sweep_with_gram(gram, &mut gradient) {
                    return;
                }
            }
            // A norm is linear on each side of 0 only if it is that of one number.
            if self.blocks.len() == len {
                self.take_newton_steps(gram, &mut gradient);
            }
        }
    }

    /// Says whether anything moved.
    fn sweep_with_gram<T: Real>(&mut self, gram: &[T], gradient: &mut [f64]) -> bool {
        let (len, mut moved) = (self.x.len(), false);
        for place in 0..self.blocks.len() {
            let block = self.blocks[place];
            moved |= self.relax(block, gradient, f64::EPSILON);
            for j in self.places(block).filter(|&j| self.changes[j] != 0.0) {
                add_row(gradient, -self.changes[j], &gram[j * len..][..len]);
            }
        }
        moved
    }

    /// The regulariser's derivative at a block of one value, which is not 0.
    fn slope(&self, j: usize) -> f64 {
        let (Block { index, threshold, ridge, .. }, sign) = (self.blocks[j], self.x[j].signum());
        sign * threshold * self.regulariser.value(index, once(sign)) + ridge * self.x[j]
    }

    fn take_newton_steps<T: Real>(&mut self, gram: &[T], gradient: &mut [f64]) {
        let len = self.x.len();
        let support: Vec<usize> = (0..len).filter(|&j| self.x[j] != 0.0).collect();
        if support.is_empty() {
            return;
        }
        let hessian = |row: usize, column: usize| {
            let (i, j) = (support[row], support[column]);
            gram[i * len + j].widen() + if i == j { self.blocks[j].ridge } else { 0.0 }
        };
        let Some(factor) = Factor::of(support.len(), hessian) else { return };
        let pull = support.iter().map(|&j| gradient[j] - self.slope(j)).collect();
        let mut values: Vec<f64> = support.iter().map(|&j| self.x[j]).collect();
        newton::descend(&mut values, factor, pull);
        for (j, value) in support.into_iter().zip(values) {
            add_row(gradient, self.x[j] - value, &gram[j * len..][..len]);
            self.x[j] = value;
        }
    }

    /// For a set too large for a Gram matrix: each move reads its columns instead.
    pub fn solve_with_residual<T: Real>(
        &mut self,
        mut residual: AnyCombination<'_, T>,
        scales: &[T],
    ) {
        let scales: Vec<f64> = self.columns.iter().map(|&column| scales[column].widen()).collect();
        let mut gradient = vec![0.0; self.x.len()];
        for _ in 0..SPELLS * SHORTEST_SPELL {
            let mut moved = false;
            for place in 0..self.blocks.len() {
                let block = self.blocks[place];
                for j in self.places(block) {
                    gradient[j] = scales[j] * residual.dot(self.columns[j]);
                }
                moved |= self.relax(block, &gradient, T::epsilon().widen());
                for j in self.places(block).filter(|&j| self.changes[j] != 0.0) {
                    residual.add(T::of(-self.changes[j] * scales[j]), self.columns[j]);
                }
            }
            if !moved {
                return;
            }
        }
    }
}
