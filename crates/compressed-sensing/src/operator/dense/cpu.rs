//! Dense products on the CPU.

use ptx_launch::Real;
use rayon::prelude::*;

use super::DenseMatrix;
use crate::linalg::View;
use crate::operator::Direction;
use crate::vector::{LEAST_TASK, count_nonzero, dot, vectorize};

/// The rows whose sums stay in L1 together.
const BAND: usize = 512;
/// The columns summed before they join the total, to keep `f32` accurate.
const BLOCK: usize = 128;
/// The columns added in one pass over the sums.
const FUSED: usize = 4;
/// With fewer signals, a matrix product is no faster than one product for each.
const LEAST_BATCH: usize = 3;
/// How many times faster a matrix product does the same arithmetic, and its fixed cost in signals.
const BATCH_SPEEDUP: usize = 5;
const BATCH_OVERHEAD: usize = 8;
/// The outputs of a matrix product that make one task.
const TASK_OUTPUTS: usize = 256;

impl<T: Real> DenseMatrix<T> {
    /// Sets y to the sum of the columns, each times its factor.
    pub(crate) fn combine_columns(&self, factors: impl Iterator<Item = (usize, T)>, y: &mut [T]) {
        let nonzero = factors.filter(|term| term.1 != T::zero());
        let mut terms: Vec<_> =
            nonzero.map(|(j, factor)| (self.stored_column(j), factor)).collect();
        terms.resize(terms.len().next_multiple_of(FUSED), (self.stored_column(0), T::zero()));
        let bands =
            y.par_chunks_mut(BAND).enumerate().with_min_len(LEAST_TASK / BAND / terms.len().max(1));
        bands.for_each(|(band, y)| {
            vectorize(
                #[inline(always)]
                || {
                    y.fill(T::zero());
                    for block in terms.chunks(BLOCK) {
                        let sums = &mut [T::zero(); BAND][..y.len()];
                        for terms in block.as_chunks::<FUSED>().0 {
                            let [a, b, c, d] =
                                terms.map(|term| &term.0[band * BAND..][..sums.len()]);
                            let [p, q, r, s] = terms.map(|term| term.1);
                            for i in 0..sums.len() {
                                sums[i] += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i]);
                            }
                        }
                        y.iter_mut().zip(sums).for_each(|(total, sum)| *total += *sum);
                    }
                },
            );
        });
    }

    /// Sets output i to the product of y with column `column(i)`.
    pub(crate) fn correlate(
        &self,
        y: &[T],
        outputs: &mut [T],
        column: impl Fn(usize) -> usize + Sync,
    ) {
        let outputs = outputs.par_iter_mut().enumerate().with_min_len(LEAST_TASK / self.stride);
        outputs.for_each(|(i, output)| *output = T::of(dot(self.stored_column(column(i)), y)));
    }

    /// Multiplies each input into its output by one matrix product, if that is the faster way.
    /// Says whether it did.
    pub(crate) fn multiply_together(
        &self,
        direction: Direction,
        pairs: &mut [(&[T], &mut [T])],
    ) -> bool {
        let (rows, columns) = (self.rows, self.norms.len());
        let mostly_zero = || {
            let nonzeros: usize = pairs.iter().map(|pair| count_nonzero(pair.0)).sum();
            nonzeros * BATCH_SPEEDUP < (pairs.len() + BATCH_OVERHEAD) * columns
        };
        if pairs.len() < LEAST_BATCH || (direction == Direction::Forward && mostly_zero()) {
            return false;
        }
        let [outputs, terms] = direction.pick([[rows, columns], [columns, rows]]);
        let inputs = pairs.iter().map(|pair| pair.0).collect::<Vec<_>>().concat();
        let tasks = (0..outputs).into_par_iter().step_by(TASK_OUTPUTS).with_max_len(1);
        let products = tasks.map(|first| {
            let len = TASK_OUTPUTS.min(outputs - first);
            let part = match direction {
                Direction::Forward => View::strided(&self.values[first..], len, self.stride),
                Direction::Adjoint => {
                    let values = &self.values[first * self.stride..][..len * self.stride];
                    View::strided(values, rows, self.stride).transposed()
                }
            };
            part.times(View::new(&inputs, terms))
        });
        let products: Vec<Vec<T>> = products.collect();
        pairs.par_iter_mut().enumerate().with_min_len(LEAST_TASK / outputs).for_each(
            |(signal, (_, output))| {
                for (output, product) in output.chunks_mut(TASK_OUTPUTS).zip(&products) {
                    output.copy_from_slice(&product[signal * output.len()..][..output.len()]);
                }
            },
        );
        true
    }
}
