//! A fold as weights on the design's rows.
//!
//! No column is ever centred for it: a residual whose weighted mean is 0 has the same product with
//! a column whatever that column's mean.

use std::borrow::Cow;

use ptx_launch::unstable::parallel::*;

use super::{Fold, Misfit, Work};
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::regression::design::{Design, Packed, Spread};
use crate::regression::problem::Problem;
use crate::regression::working_set::{Descent, Tracker};
use crate::vector::{LEAST_TASK, dot, sum};

/// The new columns that share each read of an earlier one.
const OVERLAPS_TOGETHER: usize = 6;

/// The rows that one fit uses, and those that it holds out.
pub(in crate::regression) struct Split<'p> {
    problem: &'p Problem<'p>,
    /// They add up to 1.
    pub weights: Vec<f64>,
    held_out: &'p [usize],
}

impl<'p> Split<'p> {
    /// With no fold, it uses every row.
    pub fn new(problem: &'p Problem<'p>, fold: Option<usize>) -> Self {
        let holdout = fold.map(|fold| &problem.holdouts[fold]);
        let (mut weights, held_out) = match holdout {
            Some(holdout) => (holdout.fitted_weights(&problem.weights), &holdout.held_out[..]),
            None => (problem.weights.clone(), &[][..]),
        };
        let total = sum(&weights);
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { problem, weights, held_out }
    }

    /// In every row, with the intercept fitted.
    pub fn residual(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let mut residual = self.problem.target.clone();
        self.problem.design.subtract(terms, &mut residual);
        if self.problem.has_intercept {
            let mean = dot(&residual, &self.weights);
            residual.iter_mut().for_each(|value| *value -= mean);
        }
        residual
    }

    pub fn held_out_error(&self, residual: &[f64]) -> f64 {
        let (mut squares, mut total) = (0.0, 0.0);
        for &row in self.held_out {
            let weight = self.problem.weights[row];
            squares += weight * residual[row] * residual[row];
            total += weight;
        }
        if total > 0.0 { squares / total } else { 0.0 }
    }

    fn weighted(&self, vector: &[f64]) -> Vec<f64> {
        vector.iter().zip(&self.weights).map(|(value, weight)| value * weight).collect()
    }
}

pub(in crate::regression) struct Rows<'p> {
    split: Split<'p>,
    design: &'p dyn Design,
    spread: Cow<'p, Spread>,
}

impl<'p> Rows<'p> {
    /// They share one pass over the matrix.
    pub fn of_folds(problem: &'p Problem<'p>, folds: &[Option<usize>]) -> Vec<Self> {
        let splits: Vec<_> = folds.iter().map(|&fold| Split::new(problem, fold)).collect();
        let (design, weights) = (&*problem.design, splits.iter().map(|split| &split.weights[..]));
        let spreads = match folds {
            [None] => vec![Cow::Borrowed(&problem.spread)],
            _ => Spread::measure(design, &weights.collect::<Vec<_>>(), problem.has_intercept)
                .into_iter()
                .map(Cow::Owned)
                .collect(),
        };
        splits
            .into_iter()
            .zip(spreads)
            .map(|(split, spread)| Self { split, design, spread })
            .collect()
    }

    /// A column, centred and weighted.
    fn spread_out(&self, column: usize) -> Vec<f64> {
        let (weights, mean) = (&self.split.weights, self.spread.means[column]);
        let mut values: Vec<f64> = weights.iter().map(|weight| -mean * weight).collect();
        self.design.subtract_weighted((column, -1.0), weights, &mut values);
        values
    }
}

impl Fold for Rows<'_> {
    fn squares(&self) -> &[f64] {
        &self.spread.squares
    }

    fn prepare(&self, columns: &[usize]) -> Result<Work> {
        self.design.prepare(columns)?;
        let (len, rows) = (columns.len(), self.split.weights.len());
        let sweep: usize = columns.iter().map(|&j| self.design.entries(j)).sum();
        if !self.design.is_sparse() {
            return Ok(Work { sweep, overlaps: len * sweep / 2 });
        }
        check_memory(
            bytes_of::<(u32, f64)>(sweep),
            format_args!("a working set of {len} columns"),
        )?;
        Ok(Work { sweep, overlaps: len * (2 * sweep + 4 * rows) })
    }

    fn misfit(&self, terms: &[(usize, f64)]) -> Misfit {
        let residual = self.split.residual(terms);
        let vector = self.split.weighted(&residual);
        let (squares, held_out) = (dot(&vector, &residual), self.split.held_out_error(&residual));
        Misfit { vector, squares, held_out }
    }

    fn correlate(&self, terms: &[(usize, f64)], columns: &[usize]) -> Vec<f64> {
        let vector = self.split.weighted(&self.split.residual(terms));
        let mut products = vec![0.0; columns.len()];
        let each =
            products.par_chunks_mut(1).zip(columns).with_min_len(4 * LEAST_TASK / vector.len());
        each.for_each(|(product, &j)| self.design.correlate(j, &[&vector], product));
        products
    }

    fn overlaps(&self, columns: &[usize], first: usize) -> Vec<Vec<f64>> {
        let tasks = columns[first..].par_chunks(OVERLAPS_TOGETHER).enumerate();
        let with_earlier = |(task, new): (usize, &[usize])| {
            let start = first + task * OVERLAPS_TOGETHER;
            let vectors: Vec<_> = new.iter().map(|&j| self.spread_out(j)).collect();
            let vectors: Vec<_> = vectors.iter().map(Vec::as_slice).collect();
            let mut products = vec![0.0; (start + new.len()) * new.len()];
            for (products, &j) in products.chunks_mut(new.len()).zip(columns) {
                self.design.correlate(j, &vectors, products);
            }
            let own =
                |i| products[i..].iter().step_by(new.len()).take(start + i + 1).copied().collect();
            (0..new.len()).map(own).collect::<Vec<Vec<f64>>>()
        };
        tasks.map(with_earlier).collect::<Vec<_>>().into_iter().flatten().collect()
    }

    fn descend(&self, descent: &mut Descent, sweeps: usize) -> bool {
        let (weights, columns) = (&self.split.weights[..], descent.columns.clone());
        let means = columns.iter().map(|&j| self.spread.means[j]).collect();
        let factors: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let mut state = self.split.residual(&descent.terms());
        let packed = self.design.packed(&columns, &factors);
        let multipliers = if packed.is_some() { &factors } else { weights };
        state.iter_mut().zip(multipliers).for_each(|(value, multiplier)| *value *= multiplier);
        state.resize(state.len() + Packed::SPARE_ROWS + 1, 0.0);
        match packed {
            Some(packed) => descent.run(&OnPacked { packed, means }, state, sweeps),
            None => descent.run(&OnColumns { rows: self, columns, means }, state, sweeps),
        }
    }
}

/// Its state is the residual times the roots of the weights, and last the residual's mean. A move
/// thus changes one number for the intercept, and not every row.
struct OnPacked {
    packed: Packed,
    means: Vec<f64>,
}

impl Tracker for OnPacked {
    #[inline]
    fn correlation(&self, state: &[f64], place: usize) -> f64 {
        self.packed.dot(place, state) - self.means[place] * state[state.len() - 1]
    }

    #[inline]
    fn follow(&self, state: &mut [f64], place: usize, change: f64) {
        self.packed.subtract(place, change, state);
        state[state.len() - 1] -= change * self.means[place];
    }
}

/// The same on the design itself, with the residual times the weights.
struct OnColumns<'r> {
    rows: &'r Rows<'r>,
    columns: Vec<usize>,
    means: Vec<f64>,
}

impl Tracker for OnColumns<'_> {
    fn correlation(&self, state: &[f64], place: usize) -> f64 {
        let mut product = [0.0];
        self.rows.design.correlate(self.columns[place], &[state], &mut product);
        product[0] - self.means[place] * state[state.len() - 1]
    }

    fn follow(&self, state: &mut [f64], place: usize, change: f64) {
        let Rows { design, split, .. } = self.rows;
        design.subtract_weighted((self.columns[place], change), &split.weights, state);
        state[state.len() - 1] -= change * self.means[place];
    }
}
