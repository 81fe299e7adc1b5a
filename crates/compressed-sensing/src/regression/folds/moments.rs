//! Folds of a tall dense design, from the products of its columns with each other.
//!
//! Each row is held out by one fold, so one pass gives the products over every fold's held-out
//! rows. A fold is fitted to the sum of the others', and tested on its own. No path reads the matrix.

use ptx_launch::unstable::parallel::*;
use ptx_launch::unstable::zeros;

use super::{Fold, Holdout, Misfit, Work};
use crate::error::Result;
use crate::linalg::{Panel, STREAMS, add_products, products_with};
use crate::memory::{bytes_of, check_memory};
use crate::regression::design::{Spread, add_multiples};
use crate::regression::problem::Problem;
use crate::regression::working_set::{Descent, Tracker};
use crate::vector::{add_multiple, dot};

/// Beyond these, the products cost more than the passes that they save.
const MOST_COLUMNS: usize = 2048;
const MOST_FOLDS: usize = 32;
/// They may take as much room as the matrix, or this many values.
const ALWAYS_ALLOWED: usize = 1 << 25;
/// The rows that are copied at a time, and the columns of their products that make one task.
const PANEL_ROWS: usize = 384;
const STRIPE: usize = 24;

/// For each fold, the weighted products over its held-out rows of the columns, the target and a
/// column of ones, in that order.
pub(in crate::regression) struct Moments {
    held_out: Vec<f64>,
    columns: usize,
    has_intercept: bool,
}

/// The values in one fold's matrix. The folds' lie together, so that they can fill huge pages.
fn matrix_len(columns: usize) -> usize {
    (columns + 2).pow(2)
}

fn set_products(problem: &Problem<'_>, rows: &[usize], products: &mut [f64]) {
    let (columns, side) = (problem.shape().1, problem.shape().1 + 2);
    // A page that is read before it is written costs two faults.
    products.fill(0.0);
    let mut panel = Panel::new(side, PANEL_ROWS.min(rows.len()));
    for rows in rows.chunks(PANEL_ROWS) {
        let factors: Vec<f64> = rows.iter().map(|&row| problem.weights[row].sqrt()).collect();
        let mut copies = panel.vectors(rows.len());
        problem.design.copy_rows(rows, &factors, &mut copies[..columns]);
        for (place, (&row, &factor)) in rows.iter().zip(&factors).enumerate() {
            copies[columns][place] = problem.target[row] * factor;
            copies[columns + 1][place] = factor;
        }
        let copies: Vec<&[f64]> = copies.into_iter().map(|copy| &*copy).collect();
        let stripes = products.par_chunks_mut(STRIPE * side).zip(copies.par_chunks(STRIPE));
        stripes.enumerate().for_each(|(index, (products, stripe))| {
            add_products(stripe, &copies[..index * STRIPE + stripe.len()], products);
        });
    }
    for i in 0..side {
        (0..i).for_each(|j| products[j * side + i] = products[i * side + j]);
    }
}

impl Moments {
    /// None, unless they are the faster way and fit in memory. Free columns rule them out, since
    /// they may fit so closely that the rest is lost in the products' rounding.
    pub fn of(problem: &Problem<'_>) -> Option<Self> {
        let ((rows, columns), folds) = (problem.shape(), problem.holdouts.len());
        let is_suited = !problem.design.is_sparse()
            && (1..=MOST_FOLDS).contains(&folds)
            && columns <= rows.min(MOST_COLUMNS)
            && !problem.has_free_columns
            && Holdout::take_turns(&problem.holdouts, rows);
        let values = is_suited.then(|| (folds + problem.batch_len) * matrix_len(columns));
        let values = values.filter(|&values| values <= ALWAYS_ALLOWED.max(rows * columns))?;
        check_memory(bytes_of::<f64>(2 * values), "the columns' products").ok()?;
        let mut held_out = zeros(folds * matrix_len(columns));
        let matrices =
            problem.holdouts.par_iter().zip(held_out.par_chunks_mut(matrix_len(columns)));
        matrices.for_each(|(fold, products)| set_products(problem, &fold.held_out, products));
        Some(Self { held_out, columns, has_intercept: problem.has_intercept })
    }

    /// Some folds, which keep their own products in `room`.
    pub fn folds<'m>(
        &'m self,
        folds: &[Option<usize>],
        room: &'m mut Vec<f64>,
    ) -> Vec<impl Fold + use<'m>> {
        *room = zeros(folds.len() * matrix_len(self.columns));
        let grams = folds.par_iter().zip(room.par_chunks_mut(matrix_len(self.columns)));
        grams.map(|(&fold, gram)| self.fold(fold, gram)).collect()
    }

    fn fold<'m>(&'m self, fold: Option<usize>, gram: &'m mut [f64]) -> Gram<'m> {
        let side = self.columns + 2;
        let held_out = || self.held_out.chunks(side * side);
        let fitted = || held_out().enumerate().filter(|other| Some(other.0) != fold);
        let weight: f64 = fitted().map(|(_, products)| products[side * side - 1]).sum();
        gram.fill(0.0);
        fitted().for_each(|(_, products)| add_multiple(gram, weight.recip(), products));
        let squares = gram.iter().step_by(side + 1).copied().collect();
        let spread = Spread::new(gram[side * (side - 1)..].to_vec(), squares, self.has_intercept);
        for (row, &mean) in gram.chunks_mut(side).zip(&spread.means) {
            add_multiple(row, -mean, &spread.means);
        }
        Gram {
            gram,
            columns: self.columns,
            spread,
            held_out: fold.and_then(|fold| held_out().nth(fold)),
        }
    }
}

/// One fold, whose products are centred. The target counts as the column after the last.
struct Gram<'m> {
    gram: &'m [f64],
    columns: usize,
    spread: Spread,
    held_out: Option<&'m [f64]>,
}

impl Gram<'_> {
    fn row(&self, column: usize) -> &[f64] {
        &self.gram[column * (self.columns + 2)..][..=self.columns]
    }

    /// The residual's products with the columns and the target.
    fn correlations(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let mut correlations = self.row(self.columns).to_vec();
        add_multiples(&mut correlations, terms, |(j, value)| (self.row(j), 0.0, -value));
        correlations
    }

    /// The products of a vector with some rows of a matrix of moments.
    fn products(&self, moments: &[f64], rows: &[usize], vector: &[f64]) -> Vec<f64> {
        let row = |index: usize| &moments[index * (self.columns + 2)..][..vector.len()];
        let few = |rows: &[usize]| {
            let padded = std::array::from_fn(|i| row(rows[i.min(rows.len() - 1)]));
            products_with(vector, padded)
        };
        rows.chunks(STREAMS).flat_map(few).take(rows.len()).collect()
    }

    fn held_out_error(&self, products: &[f64], terms: &[(usize, f64)]) -> f64 {
        let side = self.columns + 2;
        let mut multiples = vec![0.0; side];
        terms.iter().for_each(|&(j, value)| multiples[j] = -value);
        multiples[side - 2] = 1.0;
        multiples[side - 1] = -dot(&multiples, &self.spread.means);
        let used: Vec<usize> = (0..side).filter(|&j| multiples[j] != 0.0).collect();
        let parts = self.products(products, &used, &multiples).into_iter().zip(used);
        let squares: f64 = parts.map(|(product, j)| multiples[j] * product).sum();
        squares.max(0.0) / products[side * side - 1]
    }
}

impl Fold for Gram<'_> {
    fn squares(&self) -> &[f64] {
        &self.spread.squares
    }

    fn prepare(&self, columns: &[usize]) -> Result<Work> {
        Ok(Work { sweep: columns.len() * self.columns, overlaps: 0 })
    }

    fn misfit(&self, terms: &[(usize, f64)]) -> Misfit {
        let vector = self.correlations(terms);
        let explained: f64 = terms.iter().map(|&(j, value)| value * vector[j]).sum();
        let held_out = self.held_out.map_or(0.0, |products| self.held_out_error(products, terms));
        Misfit { squares: (vector[self.columns] - explained).max(0.0), held_out, vector }
    }

    fn correlate(&self, terms: &[(usize, f64)], columns: &[usize]) -> Vec<f64> {
        if columns.len() < terms.len() {
            let mut multiples = vec![0.0; self.columns + 1];
            terms.iter().for_each(|&(j, value)| multiples[j] = -value);
            multiples[self.columns] = 1.0;
            return self.products(self.gram, columns, &multiples);
        }
        let correlations = self.correlations(terms);
        columns.iter().map(|&j| correlations[j]).collect()
    }

    fn overlaps(&self, columns: &[usize], first: usize) -> Vec<Vec<f64>> {
        let with_earlier = |place: usize| {
            let row = self.row(columns[place]);
            columns[..=place].iter().map(|&j| row[j]).collect()
        };
        (first..columns.len()).map(with_earlier).collect()
    }

    fn descend(&self, descent: &mut Descent, sweeps: usize) -> bool {
        let state = self.correlations(&descent.terms());
        descent.run(&OnGram { gram: self, columns: descent.columns.clone() }, state, sweeps)
    }
}

/// Its state is the correlations themselves.
struct OnGram<'g> {
    gram: &'g Gram<'g>,
    columns: Vec<usize>,
}

impl Tracker for OnGram<'_> {
    fn correlation(&self, state: &[f64], place: usize) -> f64 {
        state[self.columns[place]]
    }

    fn follow(&self, state: &mut [f64], place: usize, change: f64) {
        add_multiple(state, -change, self.gram.row(self.columns[place]));
    }
}
