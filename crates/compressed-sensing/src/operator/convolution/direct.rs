//! Convolution by sums, on the CPU.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::taps::Taps;
use crate::memory::bytes_of;
use crate::shape::Shape;
use crate::vector::{LEAST_TASK, pieces_of_lines, vectorize};

/// The outputs whose sums stay in registers while all the taps go by.
const LANES: usize = 32;
const OUTPUTS_IN_A_TASK: usize = LEAST_TASK / 4;

/// The length of a row with zeros on both sides, and of all such rows and the last lanes' overrun.
fn padded_lengths<T>(shape: Shape, taps: &Taps<T>) -> (usize, usize) {
    let width = shape.columns + taps.shape.columns - 1;
    (width, shape.rows * width + LANES)
}

pub(super) fn scratch_bytes<T>(shape: Shape, taps: &Taps<T>) -> f64 {
    bytes_of::<T>(padded_lengths(shape, taps).1)
}

/// The taps are those [for sums](Taps::for_sums).
pub(super) fn multiply<T: Real>(shape: Shape, taps: &Taps<T>, input: &[T], output: &mut [T]) {
    let (width, len) = padded_lengths(shape, taps);
    let mut padded = vec![T::zero(); len];
    for (padded, row) in padded.chunks_mut(width).zip(input.chunks(shape.columns)) {
        padded[taps.centre[1]..][..row.len()].copy_from_slice(row);
    }
    output.par_chunks_mut(OUTPUTS_IN_A_TASK).enumerate().for_each(|(task, piece)| {
        for (row, column, part) in pieces_of_lines(task * OUTPUTS_IN_A_TASK, piece, shape.columns) {
            // Only these rows of the kernel meet the picture.
            let first = taps.centre[0].saturating_sub(row);
            let end = taps.shape.rows.min(shape.rows + taps.centre[0] - row);
            let kernel = &taps.values[first * taps.shape.columns..end * taps.shape.columns];
            let corner = (row + first - taps.centre[0]) * width + column;
            sum_along_row((kernel, taps.shape.columns), (&padded[corner..], width), part);
        }
    });
}

/// The kernel and the input each come with the length of their rows.
fn sum_along_row<T: Real>(
    (kernel, kernel_width): (&[T], usize),
    (input, width): (&[T], usize),
    output: &mut [T],
) {
    vectorize(
        #[inline(always)]
        || {
            for (number, output) in output.chunks_mut(LANES).enumerate() {
                let mut sums = [T::zero(); LANES];
                for (taps, row) in kernel.chunks(kernel_width).zip(0..) {
                    let windows = input[row * width + number * LANES..].array_windows::<LANES>();
                    for (&tap, window) in taps.iter().zip(windows) {
                        (0..LANES).for_each(|lane| sums[lane] += tap * window[lane]);
                    }
                }
                match output.first_chunk_mut::<LANES>() {
                    Some(whole) => *whole = sums,
                    None => output.copy_from_slice(&{ sums }[..output.len()]),
                }
            }
        },
    );
}
