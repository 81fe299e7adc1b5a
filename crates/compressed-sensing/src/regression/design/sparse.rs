//! A sparse design, which stays sparse.
//!
//! Only a column that has an entry in every row that counts is given a centre. No other needs one:
//! a single 0 among n rows keeps the mean within √n standard deviations of 0.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::{Design, Frame, Packed, centre, typical_rows};
use crate::SparseMatrix;
use crate::operator::Lines;
use crate::vector::{LEAST_TASK, vectorize};

/// The vectors that share each look-up of a row.
const SHARED: usize = 6;
/// An entry takes as long as this many of a dense product's operations.
const ENTRY_COST: usize = 8;
/// Columns shorter than this cost less in arithmetic than in mispredicting their ends. Going along
/// the rows then takes half the time (0.16 ms against 0.33 for 20,000 columns of 12), if there are
/// at most so many columns, whose sums stay in L2.
const SHORT_COLUMN: usize = 32;
const MOST_SCATTERED: usize = 1 << 16;

pub(super) struct SparseDesign<'a, T> {
    rows: &'a Lines<T>,
    columns: &'a Lines<T>,
    frame: Frame,
}

impl<'a, T: Real> SparseDesign<'a, T> {
    pub fn new(matrix: &'a SparseMatrix<T>, units: Vec<f64>, weights: &[f64]) -> Self {
        let columns = matrix.columns();
        let (rows, counted) = (typical_rows(weights), weights.iter().filter(|&&w| w > 0.0).count());
        let centre_of = |j: usize| {
            let indices = &columns.indices[columns.range(j)];
            let stored = || indices.iter().filter(|&&row| weights[row as usize] > 0.0).count();
            if indices.len() < counted || stored() < counted {
                return 0.0;
            }
            let place = |row: usize| indices.partition_point(|&other| (other as usize) < row);
            centre(&rows, |row| columns.values[columns.range(j)][place(row)].widen())
        };
        let frame = Frame { centres: (0..units.len()).map(centre_of).collect(), units };
        Self { rows: matrix.rows(), columns, frame }
    }

    fn task_columns(&self) -> usize {
        1 + LEAST_TASK / ENTRY_COST / (1 + self.columns.values.len() / self.columns.count())
    }

    #[inline]
    fn column(&self, j: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let (centre, unit) = (self.frame.centres[j], self.frame.units[j]);
        self.columns.line(j).map(move |(row, value)| (row, (value.widen() - centre) * unit))
    }

    /// One vector's products with the columns.
    fn pass_alone(&self, vector: &[f64]) -> Vec<f64> {
        let (count, Frame { centres, units }) = (self.columns.count(), &self.frame);
        let product = |j| self.column(j).map(|(row, value)| value * vector[row]).sum::<f64>();
        let is_short =
            self.columns.values.len() < SHORT_COLUMN * count && self.rows.count() < count;
        if !is_short || count > MOST_SCATTERED {
            return (0..count)
                .into_par_iter()
                .with_min_len(self.task_columns())
                .map(product)
                .collect();
        }
        let mut sums = vec![0.0; count];
        for (row, &factor) in vector.iter().enumerate() {
            self.rows.line(row).for_each(|(j, value)| sums[j] += value.widen() * factor);
        }
        for (j, sum) in sums.iter_mut().enumerate() {
            *sum = if centres[j] == 0.0 { *sum * units[j] } else { product(j) };
        }
        sums
    }

    /// One vector's products with the columns, and then with their squares.
    fn pass_alone_with_squares(&self, vector: &[f64]) -> Vec<Vec<f64>> {
        let both = |j| {
            self.column(j).fold((0.0, 0.0), |(plain, squared): (f64, f64), (row, value)| {
                (plain + value * vector[row], squared + value * value * vector[row])
            })
        };
        let (mut plain, mut squared) = (Vec::new(), Vec::new());
        let columns = (0..self.columns.count()).into_par_iter().with_min_len(self.task_columns());
        columns.map(both).unzip_into_vecs(&mut plain, &mut squared);
        vec![plain, squared]
    }

    /// The products of at most [`SHARED`] vectors with `term` of each entry.
    fn pass_together(&self, vectors: &[&[f64]], term: impl Fn(f64) -> f64 + Sync) -> Vec<Vec<f64>> {
        let mut by_rows = vec![[0.0; SHARED]; vectors[0].len()];
        for (lane, vector) in vectors.iter().enumerate() {
            by_rows.iter_mut().zip(*vector).for_each(|(row, &value)| row[lane] = value);
        }
        let count = self.columns.count();
        let task = self.task_columns();
        let mut sums = vec![[0.0; SHARED]; count];
        sums.par_chunks_mut(task).enumerate().for_each(|(index, sums)| {
            vectorize(
                #[inline(always)]
                || {
                    for (j, sums) in (index * task..).zip(sums) {
                        let mut totals = [0.0; SHARED];
                        for (row, value) in self.column(j) {
                            let (value, factors) = (term(value), &by_rows[row]);
                            for lane in 0..SHARED {
                                totals[lane] += value * factors[lane];
                            }
                        }
                        *sums = totals;
                    }
                },
            );
        });
        (0..vectors.len()).map(|lane| sums.iter().map(|sums| sums[lane]).collect()).collect()
    }

    fn pass_of(&self, vectors: &[&[f64]], term: impl Fn(f64) -> f64 + Sync) -> Vec<Vec<f64>> {
        vectors.chunks(SHARED).flat_map(|some| self.pass_together(some, &term)).collect()
    }
}

impl<T: Real> Design for SparseDesign<'_, T> {
    fn frame(&self) -> &Frame {
        &self.frame
    }

    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.frame
    }

    fn is_sparse(&self) -> bool {
        true
    }

    fn entries(&self, column: usize) -> usize {
        self.columns.range(column).len()
    }

    fn pass(&self, vectors: &[&[f64]], with_squares: bool) -> Vec<Vec<f64>> {
        if let [vector] = vectors {
            return match with_squares {
                true => self.pass_alone_with_squares(vector),
                false => vec![self.pass_alone(vector)],
            };
        }
        let mut products = self.pass_of(vectors, |value| value);
        if with_squares {
            products.extend(self.pass_of(vectors, |value| value * value));
        }
        products
    }

    fn correlate(&self, column: usize, vectors: &[&[f64]], products: &mut [f64]) {
        for (product, vector) in products.iter_mut().zip(vectors) {
            *product = self.column(column).map(|(row, value)| value * vector[row]).sum();
        }
    }

    fn subtract(&self, terms: &[(usize, f64)], vector: &mut [f64]) {
        for &(j, multiple) in terms {
            self.column(j).for_each(|(row, value)| vector[row] -= multiple * value);
        }
    }

    fn subtract_weighted(&self, (j, multiple): (usize, f64), weights: &[f64], vector: &mut [f64]) {
        self.column(j).for_each(|(row, value)| vector[row] -= multiple * value * weights[row]);
    }

    fn packed(&self, columns: &[usize], factors: &[f64]) -> Option<Packed> {
        let entries = columns.iter().map(|&j| self.entries(j)).sum();
        let mut packed = Packed::new(factors.len(), columns.len(), entries);
        for &j in columns {
            packed.push(self.column(j).map(|(row, value)| (row, value * factors[row])));
        }
        Some(packed)
    }
}
