//! Roots of unity worked out in a kernel, where a table of them would be as large as the data.

use std::f64::consts::{FRAC_PI_2, PI};

use ptx_launch::Real;
use ptx_launch::ptx::{Emitter, Val};

use super::complex::Complex;

/// Those of one order, which must be below 2³¹.
#[derive(Clone, Copy)]
pub(crate) struct Roots<'k, T> {
    k: &'k Emitter,
    order: Val<'k, u32>,
    /// A quarter of the angle between neighbours.
    quarter_step: Val<'k, T>,
}

impl<'k, T: Real> Roots<'k, T> {
    pub fn new(k: &'k Emitter, order: Val<'k, u32>) -> Self {
        Self { k, order, quarter_step: k.constant(T::of(FRAC_PI_2)) / order.cast::<T>() }
    }

    /// As [`root`](super::root), whole quarter turns are exact, and leave at most an eighth.
    pub fn at(self, index: Val<'k, u32>) -> Complex<'k, T> {
        let turned = index.cast::<T>() * self.quarter_step;
        let quarters = turned.mul_add(T::of(8.0 / PI), T::of(0.5)).cast::<u32>();
        // Both products may wrap, but their difference is small.
        let (wanted, whole) = (index * 4, quarters * self.order);
        let (past, short) = (wanted - whole, whole - wanted);
        let size = past.min(short).cast::<T>() * self.quarter_step;
        let angle = past.lt(short).select(-size, size);

        let square = angle * angle;
        let (re, im) = (self.series(square, 0), angle * self.series(square, 1));
        let (is_odd, is_opposite) = ((quarters & 1).ne(0), (quarters & 2).ne(0));
        let parts = [is_odd.select(im, re), is_odd.select(-re, im)];
        let [re, im] = parts.map(|part| is_opposite.select(-part, part));
        Complex { re, im }
    }

    /// The Taylor series of cos x for a `first` power of 0, or of (sin x) / x for 1.
    fn series(self, square: Val<'k, T>, first: u32) -> Val<'k, T> {
        let terms = if size_of::<T>() == size_of::<f32>() { 5 } else { 9 };
        let coefficient = |term: u32| {
            let factorial: f64 = (1..=2 * term + first).map(f64::from).product();
            T::of(if term.is_multiple_of(2) { 1.0 } else { -1.0 } / factorial)
        };
        let last = self.k.constant(coefficient(terms - 1));
        (0..terms - 1).rfold(last, |higher, term| higher.mul_add(square, coefficient(term)))
    }
}
