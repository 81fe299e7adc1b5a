//! A Cholesky factor L that gains and loses rows, each for the price of one solve.

use super::Triangle;
use crate::vector::vectorize;

const LANES: usize = 8;

#[derive(Default)]
pub(crate) struct Factor {
    /// Each from the diagonal down.
    columns: Vec<Vec<f64>>,
}

impl Factor {
    /// Of the symmetric matrix that has this entry in each row and each column up to that, unless
    /// rounding has left it indefinite.
    pub fn of(size: usize, entry: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let mut square = vec![0.0; size * size];
        for row in 0..size {
            (0..=row).for_each(|column| square[column * size + row] = entry(row, column));
        }
        let Triangle { values, .. } = Triangle::cholesky(square, size)?;
        let columns = values.chunks(size).enumerate().map(|(j, column)| column[j..].to_vec());
        Some(Self { columns: columns.collect() })
    }

    /// Multiplies a vector by L⁻¹.
    pub fn solve(&self, vector: &mut [f64]) {
        vectorize(
            #[inline(always)]
            || {
                for (j, column) in self.columns.iter().enumerate() {
                    if vector[j] != 0.0 {
                        vector[j] /= column[0];
                        let value = vector[j];
                        for (later, entry) in vector[j + 1..].iter_mut().zip(&column[1..]) {
                            *later -= value * entry;
                        }
                    }
                }
            },
        );
    }

    /// Multiplies a vector by L⁻ᵀ.
    pub fn solve_transposed(&self, vector: &mut [f64]) {
        vectorize(
            #[inline(always)]
            || {
                for (j, column) in self.columns.iter().enumerate().rev() {
                    // The newest values come last, so that the long sum need not wait for them.
                    let (entries, later) =
                        (column[1..].as_rchunks::<LANES>(), vector[j + 1..].as_rchunks::<LANES>());
                    let mut sums = [0.0; LANES];
                    for (entries, later) in entries.1.iter().zip(later.1).rev() {
                        for lane in 0..LANES {
                            sums[lane] += entries[lane] * later[lane];
                        }
                    }
                    let [a, b, c, d, e, f, g, h] = std::hint::black_box(sums);
                    let head: f64 = entries.0.iter().zip(later.0).map(|(a, b)| a * b).sum();
                    let known = ((a + e) + (c + g)) + ((b + f) + (d + h)) + head;
                    vector[j] = (vector[j] - known) / column[0];
                }
            },
        );
    }

    /// Adds a last row: L⁻¹ times the matrix's new row, and then the diagonal.
    pub fn push(&mut self, row: &[f64], diagonal: f64) {
        self.columns.iter_mut().zip(row).for_each(|(column, &value)| column.push(value));
        self.columns.push(vec![diagonal]);
    }

    /// Drops a row of the matrix and its column. `solved` is L⁻¹ times some vector, and stays so.
    pub fn remove(&mut self, gone: usize, solved: &mut Vec<f64>) {
        for (j, column) in self.columns[..gone].iter_mut().enumerate() {
            column.remove(gone - j);
        }
        let (mut spare, mut spare_solved) = (self.columns.remove(gone), solved.remove(gone));
        // Givens rotations fold the column that went into those after it.
        vectorize(
            #[inline(always)]
            || {
                let later = self.columns[gone..].iter_mut().zip(&mut solved[gone..]);
                for (step, (column, solved)) in later.enumerate() {
                    let spare = &mut spare[step + 1..];
                    let length = (column[0] * column[0] + spare[0] * spare[0]).sqrt();
                    let (cosine, sine) = (column[0] / length, spare[0] / length);
                    let rotate = |kept: &mut f64, spare: &mut f64| {
                        (*kept, *spare) =
                            (cosine * *kept + sine * *spare, cosine * *spare - sine * *kept);
                    };
                    for (kept, spare) in column.iter_mut().zip(spare) {
                        rotate(kept, spare);
                    }
                    rotate(solved, &mut spare_solved);
                }
            },
        );
    }
}
