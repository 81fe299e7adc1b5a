//! Dense products on the CPU.
//!
//! A product either combines the matrix's lines, or correlates each with a vector. Stored by
//! columns, Ax is the first kind and Aᵀy the second; stored by rows, it is the other way round.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::Dense;
use crate::linalg::{STREAMS, View, products_with};
use crate::operator::Direction;
use crate::vector::{LEAST_TASK, add_multiple, count_nonzero, vectorize};

/// The least and the most outputs that are summed together. They stay in L1, and the more they are,
/// the longer the runs in which memory is read. No sum depends on their number.
const BANDS: [usize; 2] = [512, 4096];
/// The lines summed before they join the total, to keep `f32` accurate.
const BLOCK: usize = 128;
/// The lines added in one pass over the sums.
const FUSED: usize = 4;
/// Lines that are shorter than this have too few bands to share out, so tasks take this many each.
const TASK_LINES: usize = 2048;
/// The values that each stream of a task reads, when lines are correlated.
const LEAST_STREAMED: usize = 1 << 15;
/// Picking one entry out of a row costs as much as running over this many.
const PICKING_COST: usize = 12;
/// With fewer signals, a matrix product is no faster than one product for each.
const LEAST_BATCH: usize = 3;
/// How many times faster a matrix product does the same arithmetic, and its fixed cost in signals.
const BATCH_SPEEDUP: usize = 5;
const BATCH_OVERHEAD: usize = 8;
/// The outputs of a matrix product that make one task.
const TASK_OUTPUTS: usize = 256;

/// Sets the output to the sum of the lines, each times its factor.
pub(in crate::operator) fn combine_lines<'a, T: Real>(
    terms: impl Iterator<Item = (&'a [T], T)>,
    output: &mut [T],
) {
    let mut terms: Vec<_> = terms.filter(|term| term.1 != T::zero()).collect();
    if let Some(&(line, _)) = terms.first() {
        terms.resize(terms.len().next_multiple_of(FUSED), (line, T::zero()));
    }
    if output.len() >= TASK_LINES || terms.len() <= TASK_LINES {
        return combine_by_bands(&terms, output);
    }
    let part = |terms| {
        let mut part = vec![T::zero(); output.len()];
        combine_by_bands(terms, &mut part);
        part
    };
    let parts: Vec<_> = terms.par_chunks(TASK_LINES).map(part).collect();
    output.fill(T::zero());
    parts.iter().for_each(|part| add_multiple(output, T::one(), part));
}

/// The terms are a multiple of [`FUSED`].
fn combine_by_bands<T: Real>(terms: &[(&[T], T)], output: &mut [T]) {
    let least_bands =
        output.len().div_ceil(BANDS[1]).next_multiple_of(rayon::current_num_threads());
    let width = output.len().div_ceil(least_bands.max(1)).next_multiple_of(16).max(BANDS[0]);
    let bands = output.par_chunks_mut(width).enumerate();
    bands.with_min_len(LEAST_TASK / width / terms.len().max(1)).for_each(|(band, output)| {
        let mut sums = vec![T::zero(); output.len()];
        vectorize(
            #[inline(always)]
            || {
                output.fill(T::zero());
                for block in terms.chunks(BLOCK) {
                    let sums = &mut sums[..output.len()];
                    sums.fill(T::zero());
                    for terms in block.as_chunks::<FUSED>().0 {
                        let [a, b, c, d] = terms.map(|term| &term.0[band * width..][..sums.len()]);
                        let [p, q, r, s] = terms.map(|term| term.1);
                        for i in 0..sums.len() {
                            sums[i] += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i]);
                        }
                    }
                    output.iter_mut().zip(sums).for_each(|(total, sum)| *total += *sum);
                }
            },
        );
    });
}

/// Sets output i to the product of `line(i)` with the input.
pub(in crate::operator) fn correlate_lines<'a, T: Real>(
    line: impl Fn(usize) -> &'a [T] + Sync,
    input: &[T],
    outputs: &mut [T],
) {
    let task = (LEAST_STREAMED / input.len()).max(1) * STREAMS;
    outputs.par_chunks_mut(task).enumerate().for_each(|(index, outputs)| {
        // Each stream has a run of neighbouring lines, which the processor sees coming.
        let (run, last) = (outputs.len().div_ceil(STREAMS), outputs.len() - 1);
        for step in 0..run {
            let places: [usize; STREAMS] = std::array::from_fn(|i| last.min(i * run + step));
            let products = products_with(input, places.map(|place| line(index * task + place)));
            places.into_iter().zip(products).for_each(|(place, sum)| outputs[place] = T::of(sum));
        }
    });
}

impl<T: Real> Dense<'_, T> {
    /// Whether the product in this direction combines lines.
    fn combines(self, direction: Direction) -> bool {
        (direction == Direction::Adjoint) == self.is_by_rows()
    }

    pub(in crate::operator) fn multiply(self, direction: Direction, input: &[T], output: &mut [T]) {
        if self.combines(direction) {
            let terms = input.iter().enumerate().filter(|term| *term.1 != T::zero());
            combine_lines(terms.map(|(i, &factor)| (self.line(i), factor)), output);
        } else if self.is_by_rows() && count_nonzero(input) * PICKING_COST < input.len() {
            self.pick_from_rows(input, output);
        } else {
            correlate_lines(|i| self.line(i), input, output);
        }
    }

    /// Sets y = Ax for a sparse x, when the matrix is stored by rows.
    fn pick_from_rows(self, x: &[T], y: &mut [T]) {
        let nonzero = x.iter().map(|value| value.widen()).enumerate().filter(|term| term.1 != 0.0);
        let terms: Vec<(usize, f64)> = nonzero.collect();
        let least_rows = LEAST_TASK / PICKING_COST / terms.len().max(1);
        y.par_iter_mut().enumerate().with_min_len(least_rows).for_each(|(i, output)| {
            let (row, mut sums) = (self.line(i), [0.0; FUSED]);
            for terms in terms.chunks(FUSED) {
                for (sum, &(column, factor)) in sums.iter_mut().zip(terms) {
                    *sum += factor * row[column].widen();
                }
            }
            *output = T::of(sums.iter().sum());
        });
    }

    /// Multiplies each input into its output by one matrix product, if that is the faster way.
    /// Says whether it did.
    pub(crate) fn multiply_together(
        self,
        direction: Direction,
        pairs: &mut [(&[T], &mut [T])],
    ) -> bool {
        let (rows, columns) = self.shape();
        let mostly_zero = || {
            let nonzeros: usize = pairs.iter().map(|pair| count_nonzero(pair.0)).sum();
            let cost = if self.is_by_rows() { nonzeros * PICKING_COST } else { nonzeros };
            cost * BATCH_SPEEDUP < (pairs.len() + BATCH_OVERHEAD) * columns
        };
        if pairs.len() < LEAST_BATCH || (direction == Direction::Forward && mostly_zero()) {
            return false;
        }
        let [outputs, terms] = direction.pick([[rows, columns], [columns, rows]]);
        let inputs = pairs.iter().map(|pair| pair.0).collect::<Vec<_>>().concat();
        let tasks = (0..outputs).into_par_iter().step_by(TASK_OUTPUTS).with_max_len(1);
        let products = tasks.map(|first| {
            let len = TASK_OUTPUTS.min(outputs - first);
            let part = if self.combines(direction) {
                View::strided(&self.values[first..], len, self.stride)
            } else {
                let lines = &self.values[first * self.stride..][..len * self.stride];
                View::strided(lines, terms, self.stride).transposed()
            };
            part.times(View::new(&inputs, terms))
        });
        let products: Vec<Vec<T>> = products.collect();
        let signals = pairs.par_iter_mut().enumerate().with_min_len(LEAST_TASK / outputs);
        signals.for_each(|(signal, (_, output))| {
            for (output, product) in output.chunks_mut(TASK_OUTPUTS).zip(&products) {
                output.copy_from_slice(&product[signal * output.len()..][..output.len()]);
            }
        });
        true
    }
}
