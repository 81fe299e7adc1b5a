//! The orthonormal DCT-II and its transpose, by Makhoul's method (1980).
//!
//! Put a line's even points first and its odd points backwards after them. Coefficient k of the
//! DCT is the real part of coefficient k of that line's Fourier transform, rotated by −πk/2n. Two
//! real lines a and b share a transform, as a + ib.

use bytemuck::cast_slice_mut;
use ptx_launch::Real;

use super::fft::Fft;
use super::lines::Lines;
use super::{CpuPlan, headroom};
use crate::complex::Complex;
use crate::fourier::root;
use crate::memory::bytes_of;
use crate::operator::Direction;
use crate::vector::vectorize;

/// The DCT along every axis of a row-major array.
#[derive(Clone)]
pub(crate) struct CosinePlan<T> {
    axes: Vec<Cosines<T>>,
}

#[derive(Clone)]
struct Cosines<T> {
    lines: Lines,
    fft: Fft,
    /// The factor before the Fourier transform.
    headroom: T,
    /// For each frequency, with the rest of the factor that makes the DCT orthonormal.
    rotations: Vec<Complex<T>>,
}

impl<T: Real> CosinePlan<T> {
    pub fn new(lengths: &[usize]) -> Self {
        let axes = CpuPlan::<T>::new(lengths).axes.into_iter().filter(|(lines, _)| lines.len > 1);
        Self { axes: axes.map(|(lines, fft)| Cosines::new(lines, fft)).collect() }
    }

    /// The most that a plan takes.
    pub fn bytes(lengths: &[usize]) -> f64 {
        CpuPlan::<T>::bytes(lengths) + bytes_of::<Complex<T>>(lengths.iter().sum())
    }

    /// The most that [`par_run`](Self::par_run) allocates for so many values.
    pub fn scratch_bytes(&self, values: usize) -> f64 {
        let needed = |axis: &Cosines<T>| axis.lines.par_bytes::<T>(values, axis.scratch_len());
        self.axes.iter().map(needed).fold(0.0, f64::max)
    }

    #[inline(never)]
    pub fn par_run(&self, direction: Direction, values: &mut [T]) {
        for axis in self.axes.iter().rev() {
            axis.lines.par_change(values, axis.scratch_len(), &|lines, scratch| {
                axis.run(direction, lines, scratch)
            });
        }
    }
}

impl<T: Real> Cosines<T> {
    fn new(lines: Lines, fft: Fft) -> Self {
        let (len, headroom) = (lines.len, headroom(lines.len));
        let rotation = |frequency| {
            let gain = if frequency == 0 { 1.0 } else { 2.0 };
            let exact = root(frequency, 4 * len) * ((gain / len as f64).sqrt() / headroom);
            Complex::new(T::of(exact.re), T::of(exact.im))
        };
        Self { lines, fft, headroom: T::of(headroom), rotations: (0..len).map(rotation).collect() }
    }

    /// A partner for an odd line out, a complex line, and what its transform needs.
    fn scratch_len(&self) -> usize {
        3 * self.lines.len + 2 * self.fft.scratch_len()
    }

    fn run(&self, direction: Direction, lines: &mut [T], scratch: &mut [T]) {
        let len = self.lines.len;
        let (complex, partner) = scratch.split_at_mut(self.scratch_len() - len);
        let (shared, scratch) = cast_slice_mut(complex).split_at_mut(len);
        vectorize(
            #[inline(always)]
            || {
                for pair in lines.chunks_mut(2 * len) {
                    let (a, mut b) = pair.split_at_mut(len);
                    if b.is_empty() {
                        b = &mut partner[..len];
                        b.fill(T::zero());
                    }
                    match direction {
                        Direction::Forward => self.forward([a, b], shared, scratch),
                        Direction::Adjoint => self.adjoint([a, b], shared, scratch),
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn forward(
        &self,
        [a, b]: [&mut [T]; 2],
        shared: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        let (len, paired) = (a.len(), |a, b| Complex::new(a, b) * self.headroom);
        let (evens, odds) = shared.split_at_mut(len.div_ceil(2));
        // An odd length has one even point more, which the loop leaves.
        evens[evens.len() - 1] = paired(a[len - 1], b[len - 1]);
        let points = a.as_chunks::<2>().0.iter().zip(b.as_chunks::<2>().0);
        for ((even, odd), (a, b)) in evens.iter_mut().zip(odds.iter_mut().rev()).zip(points) {
            (*even, *odd) = (paired(a[0], b[0]), paired(a[1], b[1]));
        }
        self.fft.run(Direction::Forward, shared, scratch);

        let Complex { re, im } = shared[0] * self.rotations[0].re;
        (a[0], b[0]) = (re, im);
        let (half, spectrum) = (T::of(0.5), shared[1..].iter().zip(shared[1..].iter().rev()));
        let outputs = a[1..].iter_mut().zip(&mut b[1..]);
        for (((a, b), (low, high)), rotation) in outputs.zip(spectrum).zip(&self.rotations[1..]) {
            let rotation = rotation * half;
            *a = (low.re + high.re) * rotation.re - (low.im - high.im) * rotation.im;
            *b = (low.im + high.im) * rotation.re - (high.re - low.re) * rotation.im;
        }
    }

    /// The Fourier matrix is symmetric, so its transpose is the same transform.
    #[inline(always)]
    fn adjoint(
        &self,
        [a, b]: [&mut [T]; 2],
        shared: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
    ) {
        shared[0] = Complex::new(a[0], b[0]) * (self.rotations[0].re * self.headroom);
        let (scale, inputs) = (self.headroom * T::of(0.5), a[1..].iter().zip(&b[1..]));
        let outputs = shared[1..].iter_mut().zip(&self.rotations[1..]);
        for ((value, rotation), (low, high)) in outputs.zip(inputs.clone().zip(inputs.rev())) {
            *value = Complex::new(*low.0 - *high.1, *low.1 + *high.0) * (rotation * scale);
        }
        self.fft.run(Direction::Forward, shared, scratch);

        let (len, (evens, odds)) = (a.len(), shared.split_at(a.len().div_ceil(2)));
        (a[len - 1], b[len - 1]) = (evens[evens.len() - 1].re, evens[evens.len() - 1].im);
        let points = a.as_chunks_mut::<2>().0.iter_mut().zip(b.as_chunks_mut::<2>().0);
        for ((even, odd), (a, b)) in evens.iter().zip(odds.iter().rev()).zip(points) {
            (*a, *b) = ([even.re, odd.re], [even.im, odd.im]);
        }
    }
}
