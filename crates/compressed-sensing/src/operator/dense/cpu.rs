//! Dense products on the CPU.

use ptx_launch::Real;
use rayon::prelude::*;

use super::DenseMatrix;
use crate::vector::{LEAST_TASK, dot, vectorize};

/// The rows whose sums stay in L1 together.
const BAND: usize = 512;
/// The columns summed before they join the total, to keep `f32` accurate.
const BLOCK: usize = 128;

pub(super) fn apply<T: Real>(matrix: &DenseMatrix<T>, x: &[T], y: &mut [T]) {
    let support: Vec<(&[T], T)> =
        matrix.columns().zip(x.iter().copied()).filter(|term| term.1 != T::zero()).collect();
    let bands =
        y.par_chunks_mut(BAND).enumerate().with_min_len(LEAST_TASK / BAND / support.len().max(1));
    bands.for_each(|(band, y)| {
        vectorize(
            #[inline(always)]
            || {
                y.fill(T::zero());
                for block in support.chunks(BLOCK) {
                    let mut sums = [T::zero(); BAND];
                    for &(column, factor) in block {
                        for (sum, &value) in sums.iter_mut().zip(&column[band * BAND..]) {
                            *sum += factor * value;
                        }
                    }
                    y.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            },
        );
    });
}

pub(super) fn apply_adjoint<T: Real>(matrix: &DenseMatrix<T>, y: &[T], x: &mut [T]) {
    let share = LEAST_TASK.div_ceil(matrix.stride);
    x.par_chunks_mut(share).zip(matrix.values.par_chunks(share * matrix.stride)).for_each(
        |(x, columns)| {
            vectorize(
                #[inline(always)]
                || {
                    for (result, column) in x.iter_mut().zip(columns.chunks(matrix.stride)) {
                        *result = T::of(dot(&column[..y.len()], y));
                    }
                },
            );
        },
    );
}
