//! Complex arrays in a kernel. A block's y is its slice, or its coil of a slice.

use ptx_launch::Real;
use ptx_launch::ptx::{Emitter, Ptr, Val};

use crate::fourier::Complex;

/// This block's array, in a batch of arrays of `len` complex values.
pub(super) fn own<'k, T: Real, A: Copy>(
    k: &'k Emitter,
    batch: Ptr<'k, T, A>,
    len: Val<'k, u32>,
) -> Ptr<'k, T, A> {
    batch.at(k.block_xy()[1].mul_wide(len * 2))
}

pub(super) fn load<'k, T: Real, A: Copy>(array: Ptr<'k, T, A>, i: Val<'k, u32>) -> Complex<'k, T> {
    let value = array.at(i * 2);
    Complex { re: value.load(0), im: value.load(1) }
}

pub(super) fn store<'k, T: Real>(array: Ptr<'k, T>, i: Val<'k, u32>, value: Complex<'k, T>) {
    let place = array.at(i * 2);
    place.store(0, value.re);
    place.store(1, value.im);
}

pub(super) fn times<'k, T: Real>(value: Complex<'k, T>, factor: Val<'k, T>) -> Complex<'k, T> {
    Complex { re: value.re * factor, im: value.im * factor }
}

pub(super) fn squared_modulus<T: Real>(value: Complex<'_, T>) -> Val<'_, T> {
    value.re.mul_add(value.re, value.im * value.im)
}

/// Leaves this block's part of a sum, in an array with a value for each block of the grid.
pub(super) fn leave_sum<'k, T: Real>(k: &'k Emitter, parts: Ptr<'k, T>, term: Val<'k, T>) {
    let (sum, [x, y]) = (k.block_sum(term), k.block_xy());
    k.when(k.thread().eq(0), || parts.store(y.mul_add(k.block_count(), x), sum));
}
