//! The singular values above 1, and their vectors, of a matrix Y that is known only by its products.
//!
//! This is subspace iteration. A sweep takes a basis V to B = YV and C = YᵀB + shift·V, and C is
//! the next basis. From the small matrices VᵀV and BᵀB the host finds the best singular triplets
//! within V's span (Rayleigh-Ritz), so V need not be orthonormal, and nothing tall leaves the
//! device. The basis carries on from one Y to the next, and grows with the rank.
//!
//! A client scales its matrix so that its threshold is 1. Tall matrices are stored row by row.

mod cpu;
mod gpu;
mod kernels;
mod ritz;
#[cfg(test)]
mod tests;

use std::marker::PhantomData;

use ptx_launch::Real;

pub(crate) use cpu::{HostMatrix, HostSweeps, gram};
pub(crate) use gpu::{DeviceMatrix, DeviceSweeps, add_up, gram_parts, launch_gram, mix};
pub(crate) use kernels::{ROW_THREADS, for_each_cell, kernels};
pub(crate) use ritz::Ritz;

use crate::error::Result;
use crate::generate::gaussian_values;
use crate::linalg::View;
use crate::memory::{bytes_of, check_memory};
use ritz::orthonormaliser;

/// Keeps C at full rank even where Y is not.
const SHIFT: f64 = 0.05;
/// The basis grows by this many columns at a time, and keeps half as many beyond the rank.
const GROWTH: usize = 8;
/// The sweeps that bring new random columns into line.
const SETTLING_SWEEPS: usize = 4;

/// VᵀV and BᵀB.
pub(crate) struct Grams {
    basis: Vec<f64>,
    image: Vec<f64>,
}

/// V, B and C on one device.
pub(crate) trait Sweeps<T> {
    fn basis(&self) -> Result<Vec<T>>;
    fn set_basis(&mut self, basis: &[T], width: usize) -> Result<()>;
    /// Works out B and C.
    fn sweep(&mut self) -> Result<()>;
    /// This is the one step of an iteration that waits for a GPU.
    fn grams(&mut self) -> Result<Grams>;
    /// Makes C the basis, as it is.
    fn advance(&mut self);
    /// Makes C the basis, with each column near one singular vector.
    fn rotate(&mut self, ritz: &Ritz<T>) -> Result<()>;
    /// Sets the factors to U(S − 1) and V, for the singular values above 1, and then rotates.
    fn shrink(&mut self, ritz: &Ritz<T>) -> Result<()>;
    fn into_factors(self) -> Result<[Vec<T>; 2]>;
}

/// For each Y, call [`begin`](Self::begin), [`finish`](Self::finish) and [`Sweeps::shrink`].
pub(crate) struct PartialSvd<T, S> {
    pub sweeps: S,
    /// Y's columns, and so the basis's rows.
    len: usize,
    width: usize,
    /// Whether the latest singular values let a sweep follow another with no rotation between.
    may_skip_rotation: bool,
    precision: PhantomData<T>,
}

impl<T: Real, S: Sweeps<T>> PartialSvd<T, S> {
    pub fn new(sweeps: S, columns: usize) -> Result<Self> {
        let mut svd = Self {
            sweeps,
            len: columns,
            width: 0,
            may_skip_rotation: false,
            precision: PhantomData,
        };
        svd.widen(&[])?;
        Ok(svd)
    }

    /// The device's part of the work. After it, a client can still give up on a Y that has blown
    /// up, before the basis grows to match.
    pub fn begin(&mut self) -> Result<Grams> {
        if self.may_skip_rotation {
            self.sweeps.sweep()?;
            self.sweeps.advance();
        }
        self.sweeps.sweep()?;
        self.sweeps.grams()
    }

    /// The triplets after two sweeps in all, or after more if the basis has to grow.
    pub fn finish(&mut self, grams: &Grams) -> Result<Ritz<T>> {
        let mut ritz = Ritz::new(grams, self.width)?;
        if !(self.may_skip_rotation && ritz.is_well_conditioned()) {
            self.sweeps.rotate(&ritz)?;
            ritz = self.sweep_once()?;
        }
        while ritz.rank() + GROWTH / 2 > self.width && self.width < self.len {
            let basis = self.sweeps.basis()?;
            self.widen(&basis)?;
            ritz = self.sweep_once()?;
            for _ in 1..SETTLING_SWEEPS {
                self.sweeps.rotate(&ritz)?;
                ritz = self.sweep_once()?;
            }
        }
        self.may_skip_rotation = ritz.is_well_conditioned();
        Ok(ritz)
    }

    fn sweep_once(&mut self) -> Result<Ritz<T>> {
        self.sweeps.sweep()?;
        Ritz::new(&self.sweeps.grams()?, self.width)
    }

    /// Adds random columns to a basis, and makes it orthonormal.
    fn widen(&mut self, old: &[T]) -> Result<()> {
        let a_quarter = self.width / 4 / GROWTH * GROWTH;
        let width = (self.width + a_quarter.max(GROWTH)).min(self.len);
        // Three copies of it, and the square matrices of an eigenproblem.
        let bytes = bytes_of::<f64>(width) * (3 * self.len + 12 * width) as f64;
        check_memory(bytes, format_args!("{width} singular vectors"))?;
        let mut basis = gaussian_values::<f64>(width, self.len, self.width as u64)?;
        for (row, old) in basis.chunks_mut(width).zip(old.chunks(self.width.max(1))) {
            row.iter_mut().zip(old).for_each(|(entry, old)| *entry = old.widen());
        }
        // Stored row by row, the basis reads as its own transpose.
        let transposed = View::new(&basis, width);
        let mix = orthonormaliser::<f64>(&transposed.times(transposed.transposed()), width)?;
        let orthonormal = View::new(&mix, width).transposed().times(transposed);
        self.width = width;
        self.sweeps.set_basis(&Vec::from_iter(orthonormal.into_iter().map(T::of)), width)
    }
}
