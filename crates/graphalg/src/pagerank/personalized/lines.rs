//! Arithmetic on all lanes at once, on the CPU.

use std::array;

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use super::LANES;
use crate::error::Result;
use crate::memory::{prefetch, reserve};

/// One vertex's value in each lane, in whole cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Line<T>(pub [T; LANES]);

impl<T> Line<T> {
    #[inline(always)]
    pub fn prefetch(&self) {
        (0..LANES)
            .step_by(align_of::<Self>() / size_of::<T>())
            .for_each(|lane| prefetch(&self.0, lane));
    }
}

pub(super) fn zero_lines<T: Real>(count: usize) -> Result<Vec<Line<T>>> {
    let mut lines = reserve(count, "the scores of a batch of sources")?;
    (0..count).into_par_iter().map(|_| Line::default()).collect_into_vec(&mut lines);
    Ok(lines)
}

#[inline(always)]
pub(super) fn add<T: Real>(mut sums: [T; LANES], terms: [T; LANES]) -> [T; LANES] {
    for lane in 0..LANES {
        sums[lane] += terms[lane];
    }
    sums
}

#[inline(always)]
pub(super) fn subtract<T: Real>(from: [T; LANES], terms: [T; LANES]) -> [T; LANES] {
    add(from, each(terms, |term| -term))
}

#[inline(always)]
pub(super) fn multiply<T: Real>(mut products: [T; LANES], factors: [T; LANES]) -> [T; LANES] {
    for lane in 0..LANES {
        products[lane] *= factors[lane];
    }
    products
}

/// Each value, changed. Unlike `array::map`, it is sure to be compiled for the caller's SIMD.
#[inline(always)]
pub(super) fn each<T: Copy, U: Real>(values: [T; LANES], change: impl Fn(T) -> U) -> [U; LANES] {
    let mut changed = [U::zero(); LANES];
    for lane in 0..LANES {
        changed[lane] = change(values[lane]);
    }
    changed
}

/// Two figures for each lane, as the layout adds them up.
pub(super) fn joined(first: [f64; LANES], second: [f64; LANES]) -> [f64; 2 * LANES] {
    array::from_fn(|i| if i < LANES { first[i] } else { second[i - LANES] })
}

pub(super) fn halves(totals: [f64; 2 * LANES]) -> [[f64; LANES]; 2] {
    [0, LANES].map(|first| array::from_fn(|lane| totals[first + lane]))
}
