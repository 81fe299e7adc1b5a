//! Transforms on the CPU, of any size, in place and in the caller's precision.
//!
//! rustfft transforms lines that lie in one piece. Along any other axis, a few neighbouring lines
//! at a time are copied out, transformed while they are in the cache, and copied back.

mod cosine;
mod fft;
mod lines;
mod transpose;

use std::marker::PhantomData;

use ptx_launch::Real;

use crate::complex::Complex;
use crate::operator::Direction;
pub(crate) use cosine::CosinePlan;
use fft::Fft;
use lines::Lines;

/// A power of two near 1 / √`len`. Values times this can be transformed without normalising, and
/// overflow no sooner than the normalised result would.
pub(crate) fn headroom(len: usize) -> f64 {
    0.5f64.powi(len.next_power_of_two().ilog2().div_ceil(2) as i32)
}

/// The unnormalised Fourier transform of row-major complex arrays, which lie one after another.
///
/// Forward, the exponent is negative. The adjoint is the inverse, times the number of points. The
/// result does not depend on the number of threads.
#[derive(Clone)]
pub(crate) struct CpuPlan<T> {
    axes: Vec<(Lines, Fft)>,
    precision: PhantomData<T>,
}

impl<T: Real> CpuPlan<T> {
    /// The lengths must be above 0.
    pub fn new(lengths: &[usize]) -> Self {
        let mut axes: Vec<(Lines, Fft)> = Vec::new();
        for lines in Lines::all_of(lengths) {
            let planned = axes.iter().find(|(earlier, _)| earlier.len == lines.len);
            let fft = planned.map_or_else(|| Fft::new::<T>(lines.len), |(_, fft)| fft.clone());
            axes.push((lines, fft));
        }
        Self { axes, precision: PhantomData }
    }

    /// The most that a plan takes.
    pub fn bytes(lengths: &[usize]) -> f64 {
        lengths.iter().map(|&len| Fft::bytes::<T>(len)).sum()
    }

    /// The complex values that a thread needs to work in.
    pub fn scratch_len(&self) -> usize {
        let needed =
            |(lines, fft): &(Lines, Fft)| lines.copy_len::<Complex<T>>() + fft.scratch_len();
        self.axes.iter().map(needed).max().unwrap_or(0)
    }

    /// The most that [`par_run`](Self::par_run) allocates for so many values.
    pub fn scratch_bytes(&self, values: usize) -> f64 {
        let needed =
            |(lines, fft): &(Lines, Fft)| lines.par_bytes::<Complex<T>>(values, fft.scratch_len());
        self.axes.iter().filter(|(lines, _)| lines.len > 1).map(needed).fold(0.0, f64::max)
    }

    /// On this thread, without allocating.
    pub fn run(&self, direction: Direction, values: &mut [Complex<T>], scratch: &mut [Complex<T>]) {
        (0..self.axes.len()).rev().for_each(|axis| self.run_axis(axis, direction, values, scratch));
    }

    /// Along one axis. The values need be whole only from that axis on, such as some rows.
    pub fn run_axis(
        &self,
        axis: usize,
        direction: Direction,
        values: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        let (lines, fft) = &self.axes[axis];
        if lines.len > 1 {
            lines.change(values, scratch, &|lines, scratch| fft.run(direction, lines, scratch));
        }
    }

    /// On all threads, each with scratch of its own.
    pub fn par_run(&self, direction: Direction, values: &mut [Complex<T>]) {
        (0..self.axes.len()).rev().for_each(|axis| self.par_run_axis(axis, direction, values));
    }

    pub fn par_run_axis(&self, axis: usize, direction: Direction, values: &mut [Complex<T>]) {
        let (lines, fft) = &self.axes[axis];
        if lines.len > 1 {
            lines.par_change(values, fft.scratch_len(), &|lines, scratch| {
                fft.run(direction, lines, scratch)
            });
        }
    }
}
