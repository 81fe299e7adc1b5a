//! Complex values in a kernel, and tables of them.

use std::f64::consts::FRAC_PI_2;
use std::ops::{Add, Mul, Sub};

use num_complex::Complex64;
use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::unstable::parallel::*;
use ptx_launch::{Buffer, Gpu, Params, Real, parameters};

use crate::error::Result;
use crate::vector::LEAST_TASK;

/// A complex value that each thread holds.
#[derive(Clone, Copy)]
pub(crate) struct Complex<'k, T> {
    pub re: Val<'k, T>,
    pub im: Val<'k, T>,
}

impl<'k, T: Real> Complex<'k, T> {
    pub fn constant(k: &'k Emitter, value: Complex64) -> Self {
        Self { re: k.constant(T::of(value.re)), im: k.constant(T::of(value.im)) }
    }

    pub fn conjugate_if(self, wanted: Val<'k, bool>) -> Self {
        Self { re: self.re, im: wanted.select(-self.im, self.im) }
    }

    /// self + conj(other)
    pub fn plus_conjugate(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im - other.im }
    }

    /// self + i·other
    pub fn plus_i_times(self, other: Self) -> Self {
        Self { re: self.re - other.im, im: self.im + other.re }
    }

    /// self − i·other
    pub fn minus_i_times(self, other: Self) -> Self {
        Self { re: self.re + other.im, im: self.im - other.re }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { re: self.re * T::of(factor), im: self.im * T::of(factor) }
    }

    /// self + factor·other
    pub fn plus_scaled(self, factor: f64, other: Self) -> Self {
        let factor = T::of(factor);
        Self { re: other.re.mul_add(factor, self.re), im: other.im.mul_add(factor, self.im) }
    }
}

impl<T: Real> Add for Complex<'_, T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<T: Real> Sub for Complex<'_, T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<T: Real> Mul for Complex<'_, T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re.mul_add(other.re, -(self.im * other.im)),
            im: self.re.mul_add(other.im, self.im * other.re),
        }
    }
}

/// The root of unity that is `index / order` of a turn clockwise from 1.
pub(crate) fn root(index: usize, order: usize) -> Complex64 {
    // Whole quarter turns are exact, and a small angle has a small rounding error.
    let (quarters, order) = (4.0 * index as f64, order as f64);
    let whole = (quarters / order).round();
    let rest = Complex64::cis(-FRAC_PI_2 * (quarters - whole * order) / order);
    rest * (-Complex64::i()).powu(whole as u32)
}

/// Complex constants on a GPU. The parts lie apart, so that a warp's load of either is dense.
pub(crate) struct Table<T> {
    re: Buffer<T>,
    im: Buffer<T>,
}

parameters! {
    pub(crate) struct TableView<'a, T> {
        re: &'a Buffer<T>,
        im: &'a Buffer<T>,
    }
}

impl<T: Real> Table<T> {
    pub fn new(gpu: &Gpu, len: usize, entry: &(dyn Fn(usize) -> Complex64 + Sync)) -> Result<Self> {
        let entries = (0..len).into_par_iter().with_min_len(LEAST_TASK / 16).map(entry);
        let (re, im): (Vec<T>, Vec<T>) =
            entries.map(|entry| (T::of(entry.re), T::of(entry.im))).unzip();
        Ok(Self { re: gpu.upload(&re)?, im: gpu.upload(&im)? })
    }

    pub fn from_slice(gpu: &Gpu, entries: &[Complex64]) -> Result<Self> {
        Self::new(gpu, entries.len(), &|i| entries[i])
    }

    pub fn view(&self) -> TableView<'_, T> {
        TableView { re: &self.re, im: &self.im }
    }
}

pub(crate) fn look_up<'k, T: Real>(
    table: Params<'k, TableView<'_, T>>,
    index: Val<'k, u32>,
) -> Complex<'k, T> {
    Complex { re: table.re.load(index), im: table.im.load(index) }
}
