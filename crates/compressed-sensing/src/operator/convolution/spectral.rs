//! Convolution as a product of spectra, and its products on the CPU.
//!
//! The kernel is real, so one complex transform serves two real arrays: the left half of the signal
//! is the real part, and the right half the imaginary. Each has a margin on both sides, as wide as
//! the kernel reaches. Rows of zeros below keep the top and the bottom from meeting.

use num_complex::Complex64;
use ptx_launch::Real;

use super::taps::Taps;
use crate::complex::Complex;
use crate::error::{Result, length};
use crate::fourier::{CpuPlan, fast_len, headroom};
use crate::memory::{bytes_of, check_memory};
use crate::operator::Direction;
use crate::shape::Shape;

#[derive(Clone)]
pub(super) struct Spectral<T> {
    pub signal: Shape,
    pub padded: Shape,
    /// The columns in the left half, and in a margin.
    pub half: usize,
    pub margin: usize,
    /// The factor before the first transform.
    pub headroom: T,
    /// The kernel's spectrum, with the rest of the factor that the two transforms lack.
    pub response: Vec<Complex<T>>,
    plan: CpuPlan<T>,
}

impl<T: Real> Spectral<T> {
    pub fn new(signal: Shape, taps: &Taps<T>) -> Result<Self> {
        let [below, margin] = [0, 1].map(|axis| taps.centre[axis].max(taps.after_centre()[axis]));
        let half = signal.columns.div_ceil(2);
        let lengths @ [rows, columns] = [signal.rows + below, half + 2 * margin].map(fast_len);
        let len = length(rows * columns)? as usize;
        // The spectrum and its scratch in `f64`, and the response.
        let bytes = 3.0 * bytes_of::<Complex64>(len) + 2.0 * CpuPlan::<f64>::bytes(&lengths);
        check_memory(bytes, format_args!("a convolution of {} values", signal.len()))?;

        let headroom = headroom(len);
        let (mut spectrum, scale) =
            (vec![Complex64::default(); len], 1.0 / (len as f64 * headroom));
        for (i, row) in taps.values.chunks(taps.shape.columns).enumerate() {
            let target = &mut spectrum[(i + rows - taps.centre[0]) % rows * columns..];
            for (j, tap) in row.iter().enumerate() {
                target[(j + columns - taps.centre[1]) % columns].re = tap.widen() * scale;
            }
        }
        CpuPlan::new(&lengths).par_run(Direction::Forward, &mut spectrum);
        let rounded = |value: &Complex64| Complex::new(T::of(value.re), T::of(value.im));
        Ok(Self {
            signal,
            padded: Shape { rows, columns },
            half,
            margin,
            headroom: T::of(headroom),
            response: spectrum.iter().map(rounded).collect(),
            plan: CpuPlan::new(&lengths),
        })
    }

    pub fn scratch_bytes(&self) -> f64 {
        bytes_of::<Complex<T>>(self.padded.len()) + self.plan.scratch_bytes(self.padded.len())
    }

    pub fn multiply(&self, direction: Direction, input: &[T], output: &mut [T]) {
        let (width, margin) = (self.padded.columns, self.margin);
        let mut values = vec![Complex::<T>::default(); self.padded.len()];
        for (padded, row) in values.chunks_mut(width).zip(input.chunks(self.signal.columns)) {
            let left = padded[margin..].iter_mut().zip(row);
            left.for_each(|(value, &x)| value.re = x * self.headroom);
            let right = padded[margin.saturating_sub(self.half)..].iter_mut();
            let right = right.zip(&row[self.half.saturating_sub(margin)..]);
            right.for_each(|(value, &x)| value.im = x * self.headroom);
        }

        // The rows below the signal start as zeros, and are not wanted at the end.
        let filled = self.signal.rows * width;
        self.plan.par_run_axis(1, Direction::Forward, &mut values[..filled]);
        self.plan.par_run_axis(0, Direction::Forward, &mut values);
        let sign = direction.pick([T::one(), -T::one()]);
        for (value, response) in values.iter_mut().zip(&self.response) {
            *value *= Complex::new(response.re, sign * response.im);
        }
        self.plan.par_run_axis(0, Direction::Adjoint, &mut values);
        self.plan.par_run_axis(1, Direction::Adjoint, &mut values[..filled]);

        for (padded, row) in values.chunks(width).zip(output.chunks_mut(self.signal.columns)) {
            let (left, right) = row.split_at_mut(self.half);
            left.iter_mut().zip(&padded[margin..]).for_each(|(y, value)| *y = value.re);
            right.iter_mut().zip(&padded[margin..]).for_each(|(y, value)| *y = value.im);
        }
    }
}
